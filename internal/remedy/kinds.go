package remedy

import (
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

const (
	argoGroup    = "argoproj.io"
	kruiseGroup  = "apps.kruise.io"
	knativeGroup = "serving.knative.dev"
)

// Kind is a kind of workload whose pod template the gate can restore.
type Kind struct {
	// Resource has no version for a custom resource.
	Resource kube.Resource
	Name     string
	// History is the resource that holds its earlier templates.
	History kube.Resource
	// RevisionAnnotation numbers its ReplicaSets.
	RevisionAnnotation string
	// Ordered says that a pod which is not ready keeps its controller from going on.
	Ordered bool
}

// FindKind reports false for a kind whose template the gate does not restore.
func FindKind(group, name string) (Kind, bool) {
	custom := func(group, plural string) kube.Resource { return kube.Resource{Group: group, Plural: plural} }
	for _, kind := range []Kind{
		{Resource: kube.Deployments, Name: "Deployment", History: kube.ReplicaSets, RevisionAnnotation: "deployment.kubernetes.io/revision"},
		{Resource: kube.StatefulSets, Name: "StatefulSet", History: kube.ControllerRevisions, Ordered: true},
		{Resource: kube.DaemonSets, Name: "DaemonSet", History: kube.ControllerRevisions},
		{Resource: custom(argoGroup, "rollouts"), Name: "Rollout", History: kube.ReplicaSets, RevisionAnnotation: "rollout.argoproj.io/revision"},
		{Resource: custom(kruiseGroup, "clonesets"), Name: "CloneSet", History: kube.ControllerRevisions},
		{Resource: custom(kruiseGroup, "statefulsets"), Name: "StatefulSet", History: kube.ControllerRevisions, Ordered: true},
		{Resource: custom(kruiseGroup, "daemonsets"), Name: "DaemonSet", History: kube.ControllerRevisions},
	} {
		if kind.Resource.Group == group && kind.Name == name {
			return kind, true
		}
	}
	return Kind{}, false
}

// IsRollout reports whether the kind is Argo's Rollout.
func (k Kind) IsRollout() bool { return k.Resource.Group == argoGroup }

// IsKruise reports whether the kind is one of OpenKruise's.
func (k Kind) IsKruise() bool { return k.Resource.Group == kruiseGroup }
