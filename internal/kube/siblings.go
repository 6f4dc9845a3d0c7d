package kube

import (
	"maps"
	"reflect"
	"sync"
	"weak"

	"k8s.io/apimachinery/pkg/types"
)

// maxSiblings bounds what a long run holds for controllers that are gone.
const maxSiblings = 4096

// Siblings lets the pods of one controller hold a single copy of what comes from their template, whichever list
// or watch they arrive in. The zero value is ready, and may be used from several goroutines.
type Siblings struct {
	mu sync.Mutex
	// latest points to the latest pod of each controller, without keeping a deleted one in memory.
	latest map[types.UID]weak.Pointer[Pod]
}

func (s *Siblings) share(pod *Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	controller := pod.Controller().UID
	sibling := s.latest[controller].Value()
	if s.latest == nil || len(s.latest) >= maxSiblings {
		s.latest = map[types.UID]weak.Pointer[Pod]{}
	}
	s.latest[controller] = weak.Make(pod)
	if sibling == nil {
		return
	}
	shareMap(&pod.Labels, sibling.Labels)
	shareMap(&pod.Annotations, sibling.Annotations)
	shareMap(&pod.Spec.NodeSelector, sibling.Spec.NodeSelector)
	share(&pod.OwnerReferences, sibling.OwnerReferences)
	share(&pod.Spec.Affinity, sibling.Spec.Affinity)
	share(&pod.Spec.InitContainers, sibling.Spec.InitContainers)
	share(&pod.Spec.Containers, sibling.Spec.Containers)
	share(&pod.Spec.Volumes, sibling.Spec.Volumes)
}

func share[T any](value *T, other T) {
	if reflect.DeepEqual(*value, other) {
		*value = other
	}
}

// shareMap avoids the allocations that reflection makes for each entry.
func shareMap(value *map[string]string, other map[string]string) {
	if maps.Equal(*value, other) {
		*value = other
	}
}
