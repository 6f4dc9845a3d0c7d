package kube

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Object is an API object as the server sent it. It is never changed: a new version is a new Object.
type Object struct {
	Meta
	// APIVersion is empty on the items of a list of a built-in kind.
	APIVersion string
	Raw        json.RawMessage

	decoded map[reflect.Type]any
}

// Meta is the part of an object's metadata that the gate uses.
type Meta struct {
	Name              string       `json:"name"`
	Namespace         string       `json:"namespace"`
	UID               types.UID    `json:"uid"`
	ResourceVersion   string       `json:"resourceVersion"`
	Generation        int64        `json:"generation"`
	CreationTimestamp metav1.Time  `json:"creationTimestamp"`
	DeletionTimestamp *metav1.Time `json:"deletionTimestamp"`
	// DeletionGracePeriodSeconds is how long before DeletionTimestamp the deletion was asked for.
	DeletionGracePeriodSeconds *int64                  `json:"deletionGracePeriodSeconds"`
	Labels                     map[string]string       `json:"labels"`
	Annotations                map[string]string       `json:"annotations"`
	OwnerReferences            []metav1.OwnerReference `json:"ownerReferences"`
}

// Key is unique among the objects of one resource.
func (m *Meta) Key() string { return m.Namespace + "/" + m.Name }

// Controller returns the owner that manages the object, or the zero value.
func (m *Meta) Controller() metav1.OwnerReference {
	for _, owner := range m.OwnerReferences {
		if owner.Controller != nil && *owner.Controller {
			return owner
		}
	}
	return metav1.OwnerReference{}
}

// UnmarshalJSON reads the metadata and keeps the rest for [Decode].
func (o *Object) UnmarshalJSON(data []byte) error {
	var head struct {
		APIVersion string `json:"apiVersion"`
		Metadata   Meta   `json:"metadata"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	*o = Object{Meta: head.Metadata, APIVersion: head.APIVersion, Raw: bytes.Clone(data)}
	return nil
}

// MarshalJSON returns the object as the server sent it.
func (o *Object) MarshalJSON() ([]byte, error) { return o.Raw, nil }

// Decode reads the object as a T. The value is kept for the next call, so callers must not change it,
// and one object must not be decoded from two goroutines.
func Decode[T any](o *Object) (*T, error) {
	kind := reflect.TypeFor[T]()
	if kept, ok := o.decoded[kind].(*T); ok {
		return kept, nil
	}
	value := new(T)
	if err := json.Unmarshal(o.Raw, value); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, fmt.Errorf("%s has an unexpected shape: %s cannot be a JSON %s", o.Name, mismatch.Field, mismatch.Value)
		}
		return nil, fmt.Errorf("%s has an unexpected shape: %w", o.Name, err)
	}
	if o.decoded == nil {
		o.decoded = map[reflect.Type]any{}
	}
	o.decoded[kind] = value
	return value, nil
}
