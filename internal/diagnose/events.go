package diagnose

import (
	"regexp"
	"slices"
	"strings"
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

// warningsOf returns an object's Warning events, the latest first.
func warningsOf(view View, namespace string, uid types.UID) []*corev1.Event {
	objects, _ := view.Detail(kube.Query{Resource: kube.Events, Namespace: namespace, Fields: "type=Warning,involvedObject.uid=" + string(uid)})
	var warnings []*corev1.Event
	for _, object := range objects {
		if event, err := kube.Decode[corev1.Event](object); err == nil && !slices.Contains(harmless, event.Reason) {
			warnings = append(warnings, event)
		}
	}
	slices.SortStableFunc(warnings, func(a, b *corev1.Event) int { return workload.LastSeen(b).Compare(workload.LastSeen(a)) })
	return warnings
}

func recent(warnings []*corev1.Event, now time.Time) []*corev1.Event {
	return slices.DeleteFunc(warnings, func(event *corev1.Event) bool { return now.Sub(workload.LastSeen(event)) > longAgo })
}

// otherWarnings returns one finding for each reason that nothing else has covered.
func otherWarnings(warnings []*corev1.Event, covered []*finding, pods []string) []*finding {
	var findings []*finding
	for _, event := range warnings {
		sameReason := func(f *finding) bool { return f.Reason == event.Reason }
		if len(pods) > 0 && slices.Contains(echoes, event.Reason) || slices.ContainsFunc(covered, sameReason) || slices.ContainsFunc(findings, sameReason) {
			continue
		}
		findings = append(findings, &finding{rank: rankEvent, Cause: result.Cause{Reason: event.Reason, Message: workload.WithoutObjectDump(event.Message), Pods: pods}})
	}
	return findings
}

// blameWarning is for a pod whose status shows no cause, as with a volume that cannot be mounted.
func blameWarning(f *finding, warnings []*corev1.Event) {
	for _, event := range warnings {
		if !slices.Contains(echoes, event.Reason) {
			f.rank, f.Reason, f.Message = rankScheduling, event.Reason, event.Message
			return
		}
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

var pullWrapping = regexp.MustCompile(`rpc error: code = \w+ desc = |failed to (?:pull and unpack image|resolve reference) "[^"]*": `)

// pullError drops the runtime's layers of wrapping, each of which names the image again.
func pullError(message string) string { return pullWrapping.ReplaceAllString(message, "") }
