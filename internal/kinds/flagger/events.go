package flagger

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// maxFailedChecks is how many different failures of a check become causes.
const maxFailedChecks = 3

// runEvents are the warnings of a Canary's latest run, the latest first. All of Flagger's events have the same
// reason, so only their text tells them apart:
// https://github.com/fluxcd/flagger/blob/v1.36.1/pkg/controller/scheduler_metrics.go
type runEvents []string

func readEvents(view workload.View, canary *kube.Object) runEvents {
	objects, _ := view.LookUp(kube.Query{Resource: kube.Events, Namespace: canary.Namespace, Fields: "involvedObject.uid=" + string(canary.UID)})
	var events []*corev1.Event
	for _, object := range objects {
		if event, err := kube.Decode[corev1.Event](object); err == nil {
			events = append(events, event)
		}
	}
	// The times are in whole seconds. A name ends in the time of its first occurrence, which settles most ties.
	slices.Reverse(events)
	slices.SortStableFunc(events, func(a, b *corev1.Event) int { return workload.LastSeen(b).Compare(workload.LastSeen(a)) })
	var warnings runEvents
	for _, event := range events {
		message := strings.TrimPrefix(event.Message, "(combined from similar events): ")
		if strings.HasPrefix(message, "New revision detected!") {
			break
		}
		if event.Type == corev1.EventTypeWarning && !slices.Contains(warnings, message) {
			warnings = append(warnings, message)
		}
	}
	return warnings
}

// failedChecks leaves out Flagger's words for halting, which come before each.
func (events runEvents) failedChecks() []string {
	var checks []string
	for _, message := range events {
		_, check, halted := strings.Cut(message, " advancement ")
		switch {
		case halted && !strings.HasPrefix(check, "waiting for"):
			checks = append(checks, check)
		case strings.HasPrefix(message, "Metric "), strings.HasPrefix(message, "Prometheus query failed"):
			checks = append(checks, message)
		}
	}
	return checks[:min(len(checks), maxFailedChecks)]
}

func (events runEvents) addFailedChecks(r *workload.Reading) {
	for _, check := range events.failedChecks() {
		r.AddCause("CheckFailed", check)
	}
}

// whyRolledBack is empty if no event says.
func (events runEvents) whyRolledBack() string {
	if slices.ContainsFunc(events, func(message string) bool { return strings.HasSuffix(message, "manual webhook invoked") }) {
		return "a rollback webhook asked for it"
	}
	if checks := events.failedChecks(); len(checks) > 0 {
		return checks[0]
	}
	return workload.Find(events, func(message string) bool { return strings.Contains(message, " not ready") })
}

func (events runEvents) awaitsTrafficApproval() bool {
	return len(events) > 0 && strings.Contains(events[0], "waiting for traffic increase approval")
}
