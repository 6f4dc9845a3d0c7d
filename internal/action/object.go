package action

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// object is a workload as the server sent it.
type object struct {
	query kube.Query
	raw   json.RawMessage

	Metadata struct {
		kube.Meta
		ManagedFields []metav1.ManagedFieldsEntry `json:"managedFields"`
	} `json:"metadata"`
	Spec struct {
		Template            template              `json:"template"`
		Selector            *metav1.LabelSelector `json:"selector"`
		Paused              bool                  `json:"paused"`
		PodManagementPolicy string                `json:"podManagementPolicy"`
		UpdateStrategy      struct {
			brakes
			Type          string `json:"type"`
			RollingUpdate brakes `json:"rollingUpdate"`
		} `json:"updateStrategy"`
		Ordinals struct {
			Start int `json:"start"`
		} `json:"ordinals"`
	} `json:"spec"`
	Status struct {
		// ObservedGeneration is a string in an Argo Rollout.
		ObservedGeneration intstr.IntOrString `json:"observedGeneration"`
		CurrentRevision    string             `json:"currentRevision"`
		UpdateRevision     string             `json:"updateRevision"`
		CurrentPodHash     string             `json:"currentPodHash"`
	} `json:"status"`
}

func (o *object) owner() remedy.Owner {
	meta := o.Metadata.Meta
	for _, entry := range o.Metadata.ManagedFields {
		meta.NoteManager(entry.Manager)
	}
	return remedy.OwnerOf(&meta)
}

// brakes are the fields with which OpenKruise holds an update back.
type brakes struct {
	Partition intstr.IntOrString `json:"partition"`
	Paused    bool               `json:"paused"`
}

// template is a pod template with every field that it came with. A Go type would drop those of a newer Kubernetes.
type template map[string]any

// UnmarshalJSON keeps large integers exact.
func (t *template) UnmarshalJSON(data []byte) error {
	return utiljson.Unmarshal(data, (*map[string]any)(t))
}

// child returns the map at a path, or nil.
func (t template) child(path ...string) template {
	for _, key := range path {
		t, _ = t[key].(map[string]any)
	}
	return t
}

func (t template) typed() *workload.PodTemplate {
	var typed workload.PodTemplate
	data, _ := json.Marshal(t)       // It was read from JSON.
	_ = json.Unmarshal(data, &typed) // The API server has validated it.
	return &typed
}

func (a *Actor) read(ctx context.Context, q kube.Query) (*object, error) {
	o := &object{query: q}
	if err := a.Client.GetWhole(ctx, q, &o.raw); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(o.raw, o); err != nil {
		return nil, fmt.Errorf("%s has an unexpected shape: %s", q.Name, kube.DescribeShape(err))
	}
	return o, nil
}

// readJudged refuses an object that is not the one with that UID.
func (a *Actor) readJudged(ctx context.Context, q kube.Query, uid string) (*object, error) {
	o, err := a.read(ctx, q)
	switch {
	case kube.ClassOf(err) == kube.NotFound:
		return nil, refuse("it does not exist in this cluster")
	case err != nil:
		return nil, err
	case string(o.Metadata.UID) != uid:
		return nil, refuse("it is not the object that was judged: it has been created again, or this is another cluster")
	case o.Metadata.DeletionTimestamp != nil:
		return nil, refuse("it is being deleted")
	}
	return o, nil
}

func (o *object) observed() bool {
	return o.Status.ObservedGeneration.String() == strconv.FormatInt(o.Metadata.Generation, 10)
}

// revision is a ReplicaSet or a ControllerRevision of a workload.
type revision struct {
	kube.Meta
	number string
	// template is as it would stand in the workload.
	template template
}

// readHistory returns the owner's revisions by name.
func (a *Actor) readHistory(ctx context.Context, kind remedy.Kind, owner *object, selector *metav1.LabelSelector) (map[string]*revision, error) {
	labels, err := workload.SelectorText(selector)
	if err != nil {
		return nil, err
	}
	listed, _, err := a.Client.List(ctx, kube.Query{Resource: kind.History, Namespace: owner.Metadata.Namespace, Labels: labels})
	if err != nil {
		return nil, err
	}
	history := map[string]*revision{}
	for _, item := range listed {
		if item.Controller().UID != owner.Metadata.UID {
			continue
		}
		var whole template
		if err := json.Unmarshal(item.Raw, &whole); err != nil {
			return nil, err
		}
		entry := &revision{Meta: item.Meta, number: item.Annotations[kind.RevisionAnnotation], template: whole.child("spec", "template")}
		if kind.History == kube.ControllerRevisions {
			entry.number = fmt.Sprint(whole["revision"])
			entry.template = whole.child("data", "spec", "template")
			delete(entry.template, "$patch")
		}
		if kind.Resource == kube.Deployments {
			delete(entry.template.child("metadata", "labels"), "pod-template-hash")
		}
		if kind.IsRollout() {
			removeInjected(entry)
		}
		history[item.Name] = entry
	}
	return history, nil
}
