package kube

import (
	"maps"
	"reflect"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
)

// Form says how much of each object a [Decoder] keeps.
type Form int

// The forms of an object.
const (
	// Whole keeps the object's JSON.
	Whole Form = iota
	// PodFields keeps only a [Pod].
	PodFields
	// NodeFields keeps only a [Node].
	NodeFields
)

// maxSiblings bounds what a long watch holds for controllers that are gone.
const maxSiblings = 4096

var decodes atomic.Int64

// Decodes counts the objects that this process has decoded beyond their metadata. It is for diagnostics.
func Decodes() int64 { return decodes.Load() }

// Decoder makes objects from one list or watch. It must be used from one goroutine.
type Decoder struct {
	form Form
	// siblings holds the latest pod of each controller.
	siblings map[types.UID]*Pod
}

// NewDecoder returns a decoder that keeps objects in the given form.
func NewDecoder(form Form) *Decoder {
	return &Decoder{form: form, siblings: map[types.UID]*Pod{}}
}

// Next makes one object. It calls decode once, with the value to fill.
func (d *Decoder) Next(decode func(into any) error) (*Object, error) {
	switch d.form {
	case PodFields:
		decodes.Add(1)
		pod := new(Pod)
		if err := decode(pod); err != nil {
			return nil, err
		}
		pod.Status.Conditions = slices.Clone(pod.Status.Conditions) // Decoding leaves spare room in it.
		d.shareWithSibling(pod)
		return PodObject(pod), nil
	case NodeFields:
		decodes.Add(1)
		node := new(Node)
		if err := decode(node); err != nil {
			return nil, err
		}
		node.Annotations = nil
		return &Object{Meta: node.Meta, part: node}, nil
	default:
		object := new(Object)
		return object, decode(object)
	}
}

// shareWithSibling lets the pods of one controller hold a single copy of what comes from their template.
func (d *Decoder) shareWithSibling(pod *Pod) {
	controller := pod.Controller().UID
	sibling := d.siblings[controller]
	if len(d.siblings) >= maxSiblings {
		clear(d.siblings)
	}
	d.siblings[controller] = pod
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
