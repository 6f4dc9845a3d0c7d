package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var (
	// harmless warnings appear on healthy pods too.
	harmless = []string{"MissingClusterDNS", "DNSConfigForming"}
	// echoes repeat what the pod's status says, or said before it moved on.
	echoes = []string{"BackOff", "Failed", "InspectFailed", "ErrImageNeverPull", "Unhealthy", "FailedScheduling", "Evicted"}
)

// eventsOf returns the events that a field selector picks, the latest first.
func eventsOf(view View, namespace, fields string) []*corev1.Event {
	objects, _ := view.LookUp(kube.Query{Resource: kube.Events, Namespace: namespace, Fields: fields})
	var events []*corev1.Event
	for _, object := range objects {
		if event, err := kube.Decode[corev1.Event](object); err == nil && !slices.Contains(harmless, event.Reason) {
			events = append(events, event)
		}
	}
	slices.SortStableFunc(events, func(a, b *corev1.Event) int { return workload.LastSeen(b).Compare(workload.LastSeen(a)) })
	return events
}

func warningsOf(view View, namespace string, uid types.UID) []*corev1.Event {
	return eventsOf(view, namespace, "type=Warning,involvedObject.uid="+string(uid))
}

// consultEvents improves a finding from the events of its sample pod, and returns what else they show.
func consultEvents(view View, f *finding, covered []*finding) []*finding {
	warnings := warningsOf(view, f.pod.Namespace, f.pod.UID)
	if f.refine != nil {
		f.refine(f, warnings)
	}
	if f.mayAwaitClaim {
		blameClaim(view, f)
	}
	return otherWarnings(warnings, covered, []string{f.pod.Name})
}

func recent(warnings []*corev1.Event, now time.Time) []*corev1.Event {
	return slices.DeleteFunc(warnings, func(event *corev1.Event) bool { return now.Sub(workload.LastSeen(event)) > longAgo })
}

// otherWarnings returns one finding for each reason that nothing else has covered.
func otherWarnings(warnings []*corev1.Event, covered []*finding, pods []string) []*finding {
	var findings []*finding
	for _, event := range warnings {
		cause := causeOf(event)
		sameReason := func(f *finding) bool { return f.Reason == cause.Reason }
		echo := len(pods) > 0 && slices.Contains(echoes, event.Reason)
		if echo || slices.ContainsFunc(covered, sameReason) || slices.ContainsFunc(findings, sameReason) {
			continue
		}
		cause.Pods = pods
		findings = append(findings, &finding{rank: rankEvent, Cause: cause})
	}
	return findings
}

func causeOf(event *corev1.Event) result.Cause {
	cause := result.Cause{Reason: event.Reason, Message: workload.WithoutObjectDump(event.Message)}
	if isMultiAttach(event) {
		cause.Reason = result.ReasonMultiAttach
	}
	return cause
}

func isMultiAttach(event *corev1.Event) bool {
	return strings.HasPrefix(event.Message, "Multi-Attach error")
}

// blameWarning is for a pod whose status shows no cause, as with a volume that cannot be mounted.
func blameWarning(f *finding, warnings []*corev1.Event) {
	// A volume that another node holds also makes the mount time out, which says less.
	event := cmp.Or(
		workload.Find(warnings, isMultiAttach),
		workload.Find(warnings, func(event *corev1.Event) bool { return !slices.Contains(echoes, event.Reason) }),
	)
	if event != nil {
		cause := causeOf(event)
		f.rank = rankScheduling
		f.blame(cause.Reason, cause.Message)
	}
}

// addPullError brings in the registry's answer, which older kubelets leave out during the back-off.
func addPullError(f *finding, warnings []*corev1.Event) {
	for _, event := range warnings {
		if strings.HasPrefix(event.Message, "Failed to pull image") {
			f.Message = "container " + f.Container + ": " + pullError(event.Message)
			return
		}
	}
}

var pullWrapping = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`rpc error: code = \w+ desc = |failed to (?:pull and unpack image|resolve reference) "[^"]*": `)
})

// pullError drops the runtime's layers of wrapping, each of which names the image again.
func pullError(message string) string { return pullWrapping().ReplaceAllString(message, "") }
