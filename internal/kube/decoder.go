package kube

import (
	"slices"
	"sync/atomic"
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

var decodes atomic.Int64

// Decodes counts the objects that this process has decoded beyond their metadata. It is for diagnostics.
func Decodes() int64 { return decodes.Load() }

// Decoder makes objects from one list or watch.
type Decoder struct {
	form     Form
	siblings *Siblings
}

// NewDecoder returns a decoder that keeps objects in the given form.
func NewDecoder(form Form, siblings *Siblings) *Decoder {
	return &Decoder{form: form, siblings: siblings}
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
		d.siblings.share(pod)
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
