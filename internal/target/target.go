// Package target turns what the user asked for, in kubectl's terms, into a list of objects to follow.
package target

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
	// Object is set where a selector found the target, which saves reading it again.
	Object *kube.Object `json:"-"`
}

// Query picks the target's object.
func (t Target) Query() kube.Query {
	return kube.Query{Resource: t.Resource, Namespace: t.Namespace, Name: t.Name}
}

// String is the target as people write it, such as "deployment/web".
func (t Target) String() string { return strings.ToLower(t.Kind) + "/" + t.Name }
