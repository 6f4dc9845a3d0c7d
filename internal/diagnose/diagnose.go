// Package diagnose says why a rollout did not finish. It explains verdicts and never decides one.
package diagnose

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	maxCauses = 10
	// maxSamples is how many groups of pods get their events and log read.
	maxSamples   = 5
	maxNamedPods = 10
)

// View is where events and logs come from. What cannot be had is empty.
type View interface {
	Detail(kube.Query) ([]*kube.Object, bool)
	Log(kube.Query) string
	Now() time.Time
}

// rank orders causes, the most actionable first.
type rank int

const (
	rankWorkload rank = iota
	rankImageOrConfig
	rankCrash
	rankOutOfMemory
	rankProbe
	rankScheduling
	rankEvent
	rankWaiting
	rankRecovered
)

// finding is a cause, with what is needed to look into it.
type finding struct {
	result.Cause
	rank rank
	// group is the same for the pods that share the cause, with Reason and Container.
	group string
	pod   *corev1.Pod
	// logs are the runs whose log would help, in order of preference: true is the previous one.
	logs []bool
	// endedAt, in Unix seconds, tells a crash from the container's others.
	endedAt int64
	// refine improves the finding from the pod's warnings, the latest first.
	refine func(f *finding, warnings []*corev1.Event)
}

// Causes returns what is wrong with a workload, the most actionable first.
func Causes(view View, owner *kube.Object, reading *workload.Reading, logLines int) []result.Cause {
	var findings []*finding
	if fault := reading.Fault; fault != nil {
		own := &finding{Cause: result.Cause{Reason: fault.Reason, Message: fault.Message}}
		if fault.Kind == progress.FaultQuota && reading.AwaitsNewReplica() {
			own.rank = rankEvent
		}
		findings = append(findings, own)
	}
	if reading.Phase == progress.Failed || reading.Phase == progress.Inconclusive {
		own := &finding{Cause: result.Cause{Reason: reading.Reason, Message: reading.Message}}
		if reading.Batch {
			own.rank = rankWaiting // That a Job gave up says less than why its pods failed.
		}
		findings = append(findings, own)
	}
	for _, cause := range reading.Causes {
		findings = append(findings, &finding{Cause: cause})
	}
	groups := groupPods(reading, view.Now())
	findings = append(findings, groups...)
	for _, group := range groups[:min(len(groups), maxSamples)] {
		warnings := warningsOf(view, group.pod.Namespace, group.pod.UID)
		if group.refine != nil {
			group.refine(group, warnings)
		}
		group.LogTail = logTail(view, group, logLines)
		findings = append(findings, otherWarnings(warnings, findings, group.Pods[:1])...)
	}
	if stuck := terminatingPods(reading); stuck != nil {
		findings = append(findings, stuck)
	}
	if len(findings) == 0 {
		findings = otherWarnings(recent(warningsOf(view, owner.Namespace, owner.UID), view.Now()), nil, nil)
	}
	slices.SortStableFunc(findings, func(a, b *finding) int { return cmp.Compare(a.rank, b.rank) })

	causes := []result.Cause{}
	for _, f := range findings[:min(len(findings), maxCauses)] {
		f.Count, f.Pods = max(f.Count, 1), append([]string{}, f.Pods[:min(len(f.Pods), maxNamedPods)]...)
		causes = append(causes, f.Cause)
	}
	return causes
}

// groupPods makes one finding of the pods that share a cause, with the newest as their sample.
func groupPods(reading *workload.Reading, now time.Time) []*finding {
	members := slices.Clone(reading.Members)
	slices.SortFunc(members, func(a, b *kube.Object) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	type key struct{ reason, container, group string }
	known := map[key]*finding{}
	var groups []*finding
	for _, object := range members {
		pod, err := kube.Decode[corev1.Pod](object)
		if err != nil {
			continue // The reader has decoded it, or failed the run.
		}
		for _, f := range examinePod(pod, now) {
			k := key{f.Reason, f.Container, f.group}
			if known[k] == nil {
				f.pod, known[k], groups = pod, f, append(groups, f)
			}
			known[k].Count++
			known[k].Pods = append(known[k].Pods, pod.Name)
		}
	}
	slices.SortStableFunc(groups, func(a, b *finding) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.Count, a.Count)) })
	return groups
}

func terminatingPods(reading *workload.Reading) *finding {
	stuck := &finding{rank: rankWaiting, Cause: result.Cause{
		Reason: result.ReasonOldPodsTerminating, Message: "pods of an earlier revision are still terminating; check their finalizers, grace period and node",
	}}
	for _, pod := range reading.Pods {
		if pod.Terminating && !pod.Updated {
			stuck.Count, stuck.Pods = stuck.Count+1, append(stuck.Pods, pod.Name)
		}
	}
	if stuck.Count == 0 {
		return nil
	}
	return stuck
}
