package kube

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// Meta is the part of an object's metadata that the gate uses.
type Meta struct {
	Name              string       `json:"name,omitempty"`
	Namespace         string       `json:"namespace,omitempty"`
	UID               types.UID    `json:"uid,omitempty"`
	ResourceVersion   string       `json:"resourceVersion,omitempty"`
	Generation        int64        `json:"generation,omitempty"`
	CreationTimestamp metav1.Time  `json:"creationTimestamp,omitzero"`
	DeletionTimestamp *metav1.Time `json:"deletionTimestamp,omitempty"`
	// DeletionGracePeriodSeconds is how long before DeletionTimestamp the deletion was asked for.
	DeletionGracePeriodSeconds *int64                  `json:"deletionGracePeriodSeconds,omitempty"`
	Labels                     map[string]string       `json:"labels,omitempty"`
	Annotations                map[string]string       `json:"annotations,omitempty"`
	OwnerReferences            []metav1.OwnerReference `json:"ownerReferences,omitempty"`

	// EditedAt is the last write of anything but the status, and StatusWrittenAt is the last write of the
	// status. Both come from managedFields, in whole seconds of the API server's clock. They are zero where
	// that is unknown, and on pods and nodes that were found by a selector.
	EditedAt        time.Time `json:"-"`
	StatusWrittenAt time.Time `json:"-"`
	// WrittenByArgoCD also comes from managedFields. It is the only sure mark where Argo CD tracks by a label,
	// since any chart may set the same one.
	WrittenByArgoCD bool `json:"-"`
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

// DeletionRequestedAt is zero for an object that is not being deleted.
func (m *Meta) DeletionRequestedAt() time.Time {
	if m.DeletionTimestamp == nil {
		return time.Time{}
	}
	return m.DeletionTimestamp.Add(-time.Duration(ptr.Deref(m.DeletionGracePeriodSeconds, 0)) * time.Second)
}
