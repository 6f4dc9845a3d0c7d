package workload

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

const reasonFailedCreate = "FailedCreate"

// creationFault is a controller's error in creating replicas.
func creationFault(reason, message string) *progress.Fault {
	kind := progress.FaultCreation
	if strings.Contains(message, "exceeded quota") {
		kind = progress.FaultQuota
	}
	return &progress.Fault{Kind: kind, Reason: reason, Message: WithoutObjectDump(message)}
}

// readCreationEvents sets Fault for a controller that reports creation errors only as events. Call it
// only while pods are missing that the controller should have made. An error older than the newest pod has healed.
func (r *Reading) readCreationEvents(view View, owner *kube.Object, pods []*kube.Object) error {
	events, _ := view.Detail(kube.Query{Resource: kube.Events, Namespace: owner.Namespace, Fields: "reason=" + reasonFailedCreate})
	var newest time.Time
	for _, pod := range pods {
		if pod.CreationTimestamp.After(newest) {
			newest = pod.CreationTimestamp.Time
		}
	}
	for _, object := range events {
		event, err := kube.Decode[corev1.Event](object)
		if err != nil {
			return err
		}
		if at := LastSeen(event); event.InvolvedObject.UID == owner.UID && !at.Before(newest) {
			newest = at
			r.Fault = creationFault(reasonFailedCreate, strings.TrimPrefix(event.Message, "(combined from similar events): "))
		}
	}
	return nil
}

// WithoutObjectDump cuts off the whole pod or claim, environment values included, that OpenKruise appends to an error.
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
