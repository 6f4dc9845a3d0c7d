package kubelet

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const evictionMessage = "The node was low on resource: memory. Threshold quantity: 100Mi, available: 52Mi."

// change edits the pod's state and publishes its status, unless ctx has ended or the pod has finished.
func (p *pod) change(ctx context.Context, edit func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if ctx.Err() != nil || finished(p.published.Phase) {
		return
	}
	edit()
	phase := p.phase()
	if finished(phase) {
		p.killAll(0, "Completed")
	}
	p.published = p.status(phase)
	object := p.object.Load()
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch := []operation{{"test", "/metadata/uid", object.UID}, {"replace", "/status", p.published}}
	p.persist(ctx, func() error { return p.kubelet.client.Patch(ctx, object, types.JSONPatchType, patch, "status") })
}

func finished(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

func (p *pod) killAll(code int32, reason string) {
	for _, c := range slices.Concat(p.inits, p.mains) {
		if c.status.State.Running != nil {
			c.setTerminated(code, reason)
		}
	}
}

func (p *pod) phase() corev1.PodPhase {
	failedForGood := func(c *container) bool { return c.ended && c.status.State.Terminated.ExitCode != 0 }
	allEnded := !slices.ContainsFunc(p.mains, func(c *container) bool { return !c.ended })
	killed := p.object.Load().DeletionTimestamp != nil &&
		!slices.ContainsFunc(p.mains, func(c *container) bool { return c.status.State.Running != nil })
	switch {
	case p.evicted, slices.ContainsFunc(p.inits, failedForGood), allEnded && slices.ContainsFunc(p.mains, failedForGood):
		return corev1.PodFailed
	case allEnded:
		return corev1.PodSucceeded
	case killed:
		return corev1.PodFailed
	case slices.ContainsFunc(p.mains, func(c *container) bool { return c.status.ContainerID == "" }):
		return corev1.PodPending
	}
	return corev1.PodRunning
}

func (p *pod) status(phase corev1.PodPhase) corev1.PodStatus {
	object := p.object.Load()
	status := corev1.PodStatus{Phase: phase, QOSClass: object.Status.QOSClass, StartTime: p.published.StartTime, HostIP: "127.0.0.1"}
	if status.StartTime == nil {
		status.StartTime = new(metav1.Now())
	}
	if p.evicted {
		status.Reason, status.Message = "Evicted", evictionMessage
	}
	var incomplete, unready []string
	for _, c := range p.inits {
		status.InitContainerStatuses = append(status.InitContainerStatuses, c.status)
		if !c.status.Ready && (!c.isSidecar() || c.status.ContainerID == "") {
			incomplete = append(incomplete, c.spec.Name)
		}
		if c.isSidecar() && !c.status.Ready {
			unready = append(unready, c.spec.Name)
		}
	}
	for _, c := range p.mains {
		status.ContainerStatuses = append(status.ContainerStatuses, c.status)
		if !c.status.Ready {
			unready = append(unready, c.spec.Name)
		}
	}
	status.Conditions = []corev1.PodCondition{
		p.condition(corev1.PodInitialized, "ContainersNotInitialized", "incomplete", incomplete),
		p.condition(corev1.PodReady, "ContainersNotReady", "unready", unready),
		p.condition(corev1.ContainersReady, "ContainersNotReady", "unready", unready),
		p.condition(corev1.PodScheduled, "", "", nil),
	}
	if gates := object.Spec.ReadinessGates; len(gates) > 0 && len(unready) == 0 {
		status.Conditions[1] = corev1.PodCondition{
			Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: *status.StartTime, Reason: "ReadinessGatesNotReady",
			Message: fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gates[0].ConditionType),
		}
	}
	return status
}

// condition is true unless some containers hold it up.
func (p *pod) condition(kind corev1.PodConditionType, reason, adjective string, holding []string) corev1.PodCondition {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
	if len(holding) > 0 {
		condition.Status, condition.Reason = corev1.ConditionFalse, reason
		condition.Message = fmt.Sprintf("containers with %s status: %v", adjective, holding)
	}
	for _, before := range p.published.Conditions {
		if before.Type == kind && before.Status == condition.Status {
			condition.LastTransitionTime = before.LastTransitionTime
		}
	}
	return condition
}

// warn records a Warning event, or counts one more of the same. Like the kubelet, it drops what it cannot send.
func (p *pod) warn(ctx context.Context, fieldPath, reason, message string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	event := p.warnings[reason+message]
	if event == nil {
		event = &corev1.Event{
			TypeMeta:   coreKind("Event"),
			ObjectMeta: metav1.ObjectMeta{Namespace: p.key.Namespace, Name: fmt.Sprintf("%s.%x", p.key.Name, time.Now().UnixNano())},
			InvolvedObject: corev1.ObjectReference{
				APIVersion: "v1", Kind: "Pod", Namespace: p.key.Namespace, Name: p.key.Name, UID: p.object.Load().UID, FieldPath: fieldPath,
			},
			Type: corev1.EventTypeWarning, Reason: reason, Message: message,
			Source: corev1.EventSource{Component: "kubelet"}, FirstTimestamp: metav1.Now(),
		}
		p.warnings[reason+message] = event
	}
	event.Count++
	event.LastTimestamp = metav1.Now()
	_ = p.kubelet.client.Apply(ctx, event)
}
