package load

import (
	"maps"
	"slices"
	"strconv"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// change is one event of a collection. Its object is never written to again.
type change struct {
	Type   watch.EventType `json:"type"`
	Object metav1.Object   `json:"object"`

	version int
}

type collection struct {
	objects map[string]metav1.Object
	history []change
	// changed is closed and replaced at each change.
	changed chan struct{}
}

// store holds every collection, by its plural name.
type store struct {
	mu          sync.Mutex
	version     int
	collections map[string]*collection
}

func newStore() *store {
	s := &store{collections: map[string]*collection{}}
	for _, resource := range resources {
		s.collections[resource.Name] = &collection{objects: map[string]metav1.Object{}, changed: make(chan struct{})}
	}
	return s
}

func (s *store) put(resource string, object metav1.Object) { s.write(resource, object, false) }

func (s *store) remove(resource string, object metav1.Object) { s.write(resource, object, true) }

func (s *store) write(resource string, object metav1.Object, deleted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version++
	object.SetResourceVersion(strconv.Itoa(s.version))
	c := s.collections[resource]
	event := change{Type: watch.Modified, Object: object, version: s.version}
	if c.objects[object.GetName()] == nil {
		event.Type = watch.Added
	}
	c.objects[object.GetName()] = object
	if deleted {
		event.Type = watch.Deleted
		delete(c.objects, object.GetName())
	}
	c.history = append(c.history, event)
	close(c.changed)
	c.changed = make(chan struct{})
}

func (s *store) get(resource, name string) metav1.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.collections[resource].objects[name]
}

// list returns the matching objects in the order of their names, and the store's version.
func (s *store) list(resource string, matches func(metav1.Object) bool) ([]metav1.Object, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := map[string]metav1.Object{}
	for name, object := range s.collections[resource].objects {
		if matches(object) {
			found[name] = object
		}
	}
	objects := make([]metav1.Object, 0, len(found))
	for _, name := range slices.Sorted(maps.Keys(found)) {
		objects = append(objects, found[name])
	}
	return objects, s.version
}

// since returns the changes after a version, and a channel that is closed once there are more.
func (s *store) since(resource string, version int) ([]change, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.collections[resource]
	first, _ := slices.BinarySearchFunc(c.history, version+1, func(c change, version int) int { return c.version - version })
	return c.history[first:], c.changed
}

func (s *store) currentVersion() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.version
}
