package kube

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
)

// Object is one version of an API object. It is never changed: a new version is a new Object.
type Object struct {
	Meta
	// APIVersion is empty on the items of a list of a built-in kind.
	APIVersion string
	// Raw is the object as the server sent it, except that managedFields keeps only what [Meta] has of it.
	// It is nil on a pod or node that was found by a selector, which is kept as a [Pod] or [Node] alone, and after [Reduce].
	Raw json.RawMessage

	// part is the decoded value that is kept in place of Raw.
	part    any
	decoded map[reflect.Type]any
}

// PodObject wraps a pod that is already decoded.
func PodObject(pod *Pod) *Object { return &Object{Meta: pod.Meta, part: pod} }

// UnmarshalJSON reads the metadata and keeps the rest for [Decode].
func (o *Object) UnmarshalJSON(data []byte) error {
	var head struct {
		APIVersion string `json:"apiVersion"`
		Metadata   struct {
			Meta
			ManagedFields json.RawMessage `json:"managedFields"`
		} `json:"metadata"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	*o = Object{Meta: head.Metadata.Meta, APIVersion: head.APIVersion}
	// This copy of the whole manifest is never read, and is often the largest part of an object.
	delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
	managedFields := head.Metadata.ManagedFields
	if len(managedFields) <= len("null") {
		o.Raw = bytes.Clone(data)
		return nil
	}
	summary, err := o.readManagedFields(managedFields)
	if err != nil {
		return err
	}
	o.Raw = bytes.Replace(data, managedFields, summary, 1)
	return nil
}

// MarshalJSON returns all that is kept of the object.
func (o *Object) MarshalJSON() ([]byte, error) {
	if o.Raw == nil {
		return json.Marshal(o.part)
	}
	return o.Raw, nil
}

// Pod reads the object as a pod, on the same terms as [Decode].
func (o *Object) Pod() (*Pod, error) { return Decode[Pod](o) }

// Decode reads the object as a T. The value is kept for the next call, so callers must not change it,
// and one object must not be decoded from two goroutines.
func Decode[T any](o *Object) (*T, error) {
	if part, ok := o.part.(*T); ok {
		return part, nil
	}
	kind := reflect.TypeFor[T]()
	if kept, ok := o.decoded[kind].(*T); ok {
		return kept, nil
	}
	data, err := o.MarshalJSON()
	if err != nil {
		return nil, err
	}
	decodes.Add(1)
	value := new(T)
	if err := json.Unmarshal(data, value); err != nil {
		return nil, fmt.Errorf("%s has an unexpected shape: %s", o.Name, DescribeShape(err))
	}
	if o.decoded == nil {
		o.decoded = map[reflect.Type]any{}
	}
	o.decoded[kind] = value
	return value, nil
}

// Reduce is [Decode] for an object that is never read as anything but a T. It lets go of the object's JSON.
func Reduce[T any](o *Object) (*T, error) {
	value, err := Decode[T](o)
	if err != nil {
		return nil, err
	}
	o.part = value
	o.Raw = nil
	o.decoded = nil
	return value, nil
}

// DescribeShape words a decoding error by the field's path, without the names of Go types.
func DescribeShape(err error) string {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return err.Error()
	case mismatch.Field == "":
		return "it cannot be a JSON " + mismatch.Value
	default:
		// The path includes the Go names of embedded structs, which the object does not have.
		path := slices.DeleteFunc(strings.Split(mismatch.Field, "."), func(name string) bool { return strings.IndexFunc(name, unicode.IsUpper) == 0 })
		return fmt.Sprintf("%s cannot be a JSON %s", strings.Join(path, "."), mismatch.Value)
	}
}
