package workload

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// controllerRevision is an entry in the history of a StatefulSet or DaemonSet.
type controllerRevision struct {
	Metadata kube.Meta
	Revision int64
	Data     struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
}

// readHistory returns the owner's revisions, the newest first.
func readHistory(view View, owner *kube.Object, selector string) ([]*controllerRevision, bool, error) {
	objects, known := view.Detail(kube.Query{Resource: kube.ControllerRevisions, Namespace: owner.Namespace, Labels: selector})
	var history []*controllerRevision
	for _, object := range objects {
		if !ownedBy(owner)(object) {
			continue
		}
		revision, err := kube.Decode[controllerRevision](object)
		if err != nil {
			return nil, false, err
		}
		history = append(history, revision)
	}
	slices.SortFunc(history, func(a, b *controllerRevision) int { return cmp.Compare(b.Revision, a.Revision) })
	return history, known, nil
}
