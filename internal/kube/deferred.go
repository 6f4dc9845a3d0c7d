package kube

import "encoding/json"

// Deferred is a field that is seldom read, and is kept as JSON until then. That is smaller than maps and lists
// of strings, and spares each change of the object their decoding.
type Deferred[T any] struct{ json.RawMessage }

// Value decodes the field anew. It is the zero value where the field is absent.
func (d Deferred[T]) Value() T {
	var value T
	_ = json.Unmarshal(d.RawMessage, &value) // The API server has checked its shape.
	return value
}
