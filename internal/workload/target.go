package workload

import (
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// Target is one object to follow.
type Target struct {
	// Resource always has its version.
	Resource  kube.Resource `json:"resource"`
	Kind      string        `json:"kind"`
	Namespace string        `json:"namespace,omitempty"`
	Name      string        `json:"name"`
	// ManifestImages are the images that the target's manifest names, if it came from one.
	ManifestImages []string `json:"manifestImages,omitempty"`
	// Optional marks a custom resource that is followed only because a manifest holds it. It is skipped if it
	// turns out to report no readiness.
	Optional bool `json:"optional,omitempty"`
	// Declared says that a manifest brought the target in, and that the user did not name it.
	Declared bool `json:"declared,omitempty"`
	// Destination is as in [kube.Query].
	Destination bool `json:"destination,omitempty"`
	// Object is set where a selector found the target, which saves reading it again.
	Object *kube.Object `json:"-"`
}

// Query picks the target's object.
func (t Target) Query() kube.Query {
	if t.Resource == kube.HelmReleases {
		return kube.HelmRecords(kube.Secrets, t.Namespace, t.Name)
	}
	return kube.Query{Resource: t.Resource, Namespace: t.Namespace, Name: t.Name, Destination: t.Destination}
}

// String is the target as people write it, such as "deployment/web".
func (t Target) String() string { return strings.ToLower(t.Kind) + "/" + t.Name }
