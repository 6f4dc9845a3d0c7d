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
	patch := statusPatch(object.UID, p.published)
	p.persist(ctx, func() error {
		// A request that was given up could still be stored, after the next one.
		return p.kubelet.client.Patch(context.WithoutCancel(ctx), object, types.StrategicMergePatchType, patch, "status")
	})
}

// statusPatch leaves alone the conditions that others write, such as those of readiness gates.
func statusPatch(uid types.UID, status corev1.PodStatus) any {
	// The outer fields hide the embedded ones. They are sent when empty too, which clears the earlier text.
	type condition struct {
		corev1.PodCondition
		Reason  string `json:"reason"`
		Message string `json:"message"`
	}
	patched := struct {
		corev1.PodStatus
		Conditions []condition `json:"conditions"`
	}{PodStatus: status}
	for _, c := range status.Conditions {
		patched.Conditions = append(patched.Conditions, condition{c, c.Reason, c.Message})
	}
	return map[string]any{"metadata": map[string]any{"uid": uid}, "status": patched}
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
	ready := heldBy(corev1.PodReady, "ContainersNotReady", "unready", unready)
	if gate := unmetGate(object); gate != "" && len(unready) == 0 {
		ready = corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, Reason: "ReadinessGatesNotReady", Message: gate}
	}
	status.Conditions = []corev1.PodCondition{
		p.dated(heldBy(corev1.PodInitialized, "ContainersNotInitialized", "incomplete", incomplete)),
		p.dated(ready),
		p.dated(heldBy(corev1.ContainersReady, "ContainersNotReady", "unready", unready)),
		p.dated(heldBy(corev1.PodScheduled, "", "", nil)),
	}
	return status
}

// heldBy returns a condition that is true unless some containers hold it up.
func heldBy(kind corev1.PodConditionType, reason, adjective string, containers []string) corev1.PodCondition {
	if len(containers) == 0 {
		return corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue}
	}
	message := fmt.Sprintf("containers with %s status: %v", adjective, containers)
	return corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message}
}

// dated gives a condition the time at which its status last changed.
func (p *pod) dated(condition corev1.PodCondition) corev1.PodCondition {
	condition.LastTransitionTime = metav1.Now()
	for _, before := range p.published.Conditions {
		if before.Type == condition.Type && before.Status == condition.Status {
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
