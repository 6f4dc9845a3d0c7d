package workload

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// CreationFault is a controller's error in creating replicas.
func CreationFault(reason, message string) *progress.Fault {
	kind := progress.FaultCreation
	if strings.Contains(message, "exceeded quota") {
		kind = progress.FaultQuota
	}
	return &progress.Fault{Kind: kind, Reason: reason, Message: WithoutObjectDump(message)}
}

// ReadCreationEvents sets Fault for a controller that reports creation errors only as events. Call it
// only while pods are missing that the controller should have made.
func (r *Reading) ReadCreationEvents(view View, owner *kube.Object) error {
	return r.ReadErrorEvents(view, ErrorEvents{
		Namespace: owner.Namespace,
		Reason:    result.ReasonFailedCreate,
		Concerns:  func(about corev1.ObjectReference) bool { return about.UID == owner.UID },
	})
}

// ErrorEvents picks the events in which a controller says that it cannot create a pod.
type ErrorEvents struct {
	Namespace string
	Reason    string
	// Since leaves out earlier events.
	Since time.Time
	// Concerns accepts the objects whose events count.
	Concerns func(corev1.ObjectReference) bool
}

// ReadErrorEvents sets Fault from the latest such event. An error older than the newest pod has healed.
func (r *Reading) ReadErrorEvents(view View, wanted ErrorEvents) error {
	events, _ := view.LookUp(kube.Query{Resource: kube.Events, Namespace: wanted.Namespace, Fields: "reason=" + wanted.Reason})
	if len(events) == 0 {
		return nil
	}
	newest := wanted.Since
	for _, pod := range r.Pods.All() {
		if pod.CreatedAt.After(newest) {
			newest = pod.CreatedAt
		}
	}
	for _, object := range events {
		event, err := kube.Decode[corev1.Event](object)
		if err != nil {
			return err
		}
		if wanted.Concerns(event.InvolvedObject) && !LastSeen(event).Before(newest) {
			newest = LastSeen(event)
			r.Fault = CreationFault(result.ReasonFailedCreate, strings.TrimPrefix(event.Message, "(combined from similar events): "))
		}
	}
	return nil
}

// WithoutObjectDump cuts off the whole pod or claim, environment values included, that OpenKruise appends to an error:
// https://github.com/openkruise/kruise/blob/master/pkg/controller/cloneset/sync/cloneset_scale.go
func WithoutObjectDump(message string) string {
	for _, dump := range []string{", pod: {", ", pvc: {"} {
		message, _, _ = strings.Cut(message, dump)
	}
	return message
}

// LastSeen is when an event last happened, whichever of the two event APIs wrote it.
func LastSeen(event *corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	default:
		return event.CreationTimestamp.Time
	}
}
