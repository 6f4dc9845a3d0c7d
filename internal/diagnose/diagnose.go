// Package diagnose says why a rollout did not finish, what it changed and where its time went. It explains
// verdicts and never decides one.
package diagnose

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	maxCauses = 10
	// maxSamples is how many groups of pods get their events and log read.
	maxSamples    = 5
	maxNamedPods  = 10
	maxNamedNodes = 3
)

// View is where events and logs come from. What cannot be had is empty.
type View interface {
	LookUp(kube.Query) ([]*kube.Object, bool)
	Log(kube.Query) string
	Now() time.Time
}

// Subject is a workload to diagnose.
type Subject struct {
	// Owner is nil if the workload is gone.
	Owner   *kube.Object
	Reading *workload.Reading
	// Departed are deleted pods that may show what was wrong, as they were before their deletion.
	Departed []*progress.Pod
	// CrashLogs were read earlier, and stand in for a log that can no longer be had.
	CrashLogs []CrashLog
	// LogLines is the length of a log tail. With zero, no log text is read or shown.
	LogLines int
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
	// pod is the group's sample, and nodes are those of its pods, where each pod is for one node.
	pod   *kube.Pod
	nodes []string
	// normalFor is how long a healthy pod may be in this state too.
	normalFor time.Duration

	// logs are the runs whose log would help, in order of preference: true is the previous one.
	logs []bool
	// ended is how the container's last run ended, if that is known.
	ended *corev1.ContainerStateTerminated
	// stopped says that no run has begun since then, by the status.
	stopped  bool
	restarts int32
	// refine improves the finding from the pod's warnings, the latest first.
	refine func(f *finding, warnings []*corev1.Event)
	// mayAwaitClaim says that the pod's claims may be why it has no node.
	mayAwaitClaim bool
}

// blame replaces what the pod's status says by what an event does.
func (f *finding) blame(reason, message string) {
	f.Reason = reason
	f.Message = message
	f.normalFor = 0
}

// Causes returns what is wrong with a workload that has its verdict, the most actionable first.
func Causes(view View, subject Subject) []result.Cause {
	findings := ownFindings(subject.Reading)
	groups := groupPods(subject.pods(), newestFirst, view.Now())
	findings = append(findings, groups...)
	for _, group := range samples(groups) {
		findings = append(findings, consultEvents(view, group, findings)...)
		group.attachLog(readLogs(view, group, subject.LogLines), subject)
	}
	if stuck := terminatingPods(subject.Reading); stuck != nil {
		findings = append(findings, stuck)
	}
	if owner := subject.Owner; len(findings) == 0 && owner != nil {
		findings = otherWarnings(recent(warningsOf(view, owner.Namespace, owner.UID), view.Now()), nil, nil)
	}
	return ranked(findings)
}

// EarlyFindings is what is wrong with a workload that is still rolling out.
type EarlyFindings struct {
	Causes []result.Cause
	// Crashes are the runs whose logs are worth reading.
	Crashes []Crash
	// RecheckIn is how long until a state that is normal for now becomes a cause, or zero.
	RecheckIn time.Duration
}

// Early is Causes for a workload that has no verdict yet. It leaves out what a healthy rollout shows too,
// and reads no log.
func Early(view View, subject Subject) EarlyFindings {
	// The oldest pod with a fault stays the same from one look to the next. A Job's latest attempt says the most.
	order := oldestFirst
	if subject.Reading.Batch {
		order = newestFirst
	}
	var found EarlyFindings
	findings := ownFindings(subject.Reading)
	groups := groupPods(subject.pods(), order, view.Now())
	groups = slices.DeleteFunc(groups, func(f *finding) bool { return f.rank == rankRecovered && !subject.Reading.Batch })
	for _, group := range samples(groups) {
		found.Crashes = append(found.Crashes, group.crashes(subject.LogLines)...)
		others := consultEvents(view, group, slices.Concat(findings, groups))
		group.attachLog([2]string{}, subject)
		if left := group.normalFor - view.Now().Sub(group.pod.CreationTimestamp.Time); group.normalFor > 0 && left > 0 {
			found.RecheckIn = min(left, cmp.Or(found.RecheckIn, left))
			continue
		}
		findings = append(append(findings, group), others...)
	}
	found.Causes = ranked(findings)
	return found
}

// ownFindings are those that the workload's reader gives.
func ownFindings(reading *workload.Reading) []*finding {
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
	return findings
}

func samples(groups []*finding) []*finding { return groups[:min(len(groups), maxSamples)] }

func ranked(findings []*finding) []result.Cause {
	slices.SortStableFunc(findings, func(a, b *finding) int { return cmp.Compare(a.rank, b.rank) })
	var causes []result.Cause
	for _, f := range findings[:min(len(findings), maxCauses)] {
		cause := f.Cause
		cause.Count = max(cause.Count, 1)
		cause.Pods = append([]string{}, cause.Pods[:min(len(cause.Pods), maxNamedPods)]...)
		if len(f.nodes) > 0 {
			cause.Message += " (on node " + phrase.Some(f.nodes, maxNamedNodes) + ")"
		}
		causes = append(causes, cause)
	}
	return causes
}

// pods returns the pods of the awaited revision that may have something wrong.
func (s Subject) pods() []*progress.Pod {
	pods := slices.Clone(s.Departed)
	for _, pod := range s.Reading.Pods.All() {
		restarted := slices.ContainsFunc(pod.Containers, func(c progress.Container) bool { return c.Restarts > c.RestartsBeforeUpdate })
		healthy := pod.Up() && !restarted && !pod.Terminating && !pod.Finished
		judged := pod.Role == progress.RoleUpdated && !s.Reading.ExcusedSlots[pod.Slot]
		if judged && !healthy && !slices.ContainsFunc(s.Departed, func(departed *progress.Pod) bool { return departed.UID == pod.UID }) {
			pods = append(pods, pod)
		}
	}
	return pods
}

func oldestFirst(a, b *progress.Pod) int {
	return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Name, b.Name))
}

func newestFirst(a, b *progress.Pod) int {
	return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(a.Name, b.Name))
}

// groupPods makes one finding of the pods that share a cause, with the first in that order as their sample.
func groupPods(pods []*progress.Pod, order func(a, b *progress.Pod) int, now time.Time) []*finding {
	type key struct{ reason, container, group string }
	slices.SortFunc(pods, order)
	known := map[key]*finding{}
	var groups []*finding
	for _, pod := range pods {
		for _, f := range examinePod(pod, now) {
			k := key{f.Reason, f.Container, f.group}
			if known[k] == nil {
				f.pod = pod.Source
				known[k] = f
				groups = append(groups, f)
			}
			known[k].include(pod)
		}
	}
	slices.SortStableFunc(groups, func(a, b *finding) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.Count, a.Count)) })
	return groups
}

func (f *finding) include(pod *progress.Pod) {
	f.Count++
	f.Pods = append(f.Pods, pod.Name)
	// A DaemonSet's slot is a node, and a StatefulSet's is the pod's own name.
	if pod.Slot != "" && pod.Slot != pod.Name {
		f.nodes = append(f.nodes, pod.Slot)
	}
}

func terminatingPods(reading *workload.Reading) *finding {
	stuck := &finding{rank: rankWaiting, Cause: result.Cause{
		Reason:  result.ReasonOldPodsTerminating,
		Message: "pods of an earlier revision are still terminating; check their finalizers, grace period and node",
	}}
	for _, pod := range reading.Pods.All() {
		if pod.Terminating && !pod.Finished && pod.Role == progress.RoleOld {
			stuck.include(pod)
		}
	}
	if stuck.Count == 0 {
		return nil
	}
	return stuck
}
