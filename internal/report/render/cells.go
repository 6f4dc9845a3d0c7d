package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// abridge is a message as one visible line that keeps its end.
func abridge(text string, limit int) string {
	return safe.Abridge(safe.Line(text, 2*maxMessage), limit)
}

// status is a target's outcome, with the reason where it adds something.
func status(target *result.Target) string {
	// FailedCreate says more than Failed, whereas ProgressDeadlineExceeded only restates its outcome.
	restates := strings.HasSuffix(target.Reason, string(target.Outcome)) && target.Outcome != result.Failed
	if restates || target.Reason == "" || target.Reason == "Complete" || target.Reason == string(target.Outcome) {
		return string(target.Outcome)
	}
	return fmt.Sprintf("%s (%s)", target.Outcome, target.Reason)
}

// standing is a target's counts and step.
func standing(target *result.Target) string {
	counts := words.Replicas(target.Replicas)
	switch r := target.Replicas; {
	case counts == "":
	case target.Kind == "Job":
		counts = fmt.Sprintf("%d/%d completions", r.Available, r.Desired)
	case target.Outcome == result.Superseded || slices.Contains(notArrived, target.Reason):
		// "Updated" would be about some other revision than the awaited one.
		counts = fmt.Sprintf("%d/%d available", r.Available, r.Desired)
	}
	return words.Join("; ", counts, target.Step)
}

// timeSpent is a target's duration, with the parts of it that did not count.
func timeSpent(target *result.Target) string {
	var paused, queued string
	if target.PausedSeconds > 0 {
		paused = words.Seconds(target.PausedSeconds) + " paused"
	}
	if target.QueuedSeconds > 0 {
		queued = words.Seconds(target.QueuedSeconds) + " queued"
	}
	return words.Join(", ", words.Seconds(target.DurationSeconds), paused, queued)
}

// scope says whom a cause concerns where its message does not, such as "3 pods, container app, exit code 1".
func scope(cause *result.Cause) string {
	var pods, container, exit string
	if len(cause.Pods) > 0 {
		pods = words.Count(max(cause.Count, len(cause.Pods)), "pod")
	}
	if named := prefixed("container ", cause.Container); !strings.Contains(cause.Message, named) {
		container = named
	}
	if cause.ExitCode != nil && !strings.Contains(cause.Message, fmt.Sprintf("code %d", *cause.ExitCode)) {
		exit = fmt.Sprintf("exit code %d", *cause.ExitCode)
	}
	return words.Join(", ", pods, container, exit)
}

// podNames lists the first few pods of a cause, each passed through escape.
func podNames(cause *result.Cause, escape func(string, int) string) string {
	shown, _ := first(cause.Pods, 3)
	names := make([]string, len(shown))
	for i, pod := range shown {
		names[i] = escape(pod, maxName)
	}
	if more := max(cause.Count, len(cause.Pods)) - len(shown); more > 0 && len(shown) > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

// clustersToShow keeps the plan's order, and drops the least remarkable clusters if there are too many.
func clustersToShow(clusters []result.Cluster, limit int) (shown []*result.Cluster, hidden []string) {
	order := make([]int, len(clusters))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(words.ClusterTone(clusters[a].Status), words.ClusterTone(clusters[b].Status))
	})
	kept, _ := first(order, limit)
	for _, i := range order[len(kept):] {
		hidden = append(hidden, string(clusters[i].Status))
	}
	slices.Sort(kept)
	for _, i := range kept {
		shown = append(shown, &clusters[i])
	}
	return shown, hidden
}

func clusterDetail(cluster *result.Cluster) string {
	if cluster.Status == result.ClusterToApply {
		return cmp.Or(cluster.Message, "not started")
	}
	return cmp.Or(cluster.Message, cluster.Reason)
}

func clusterTime(cluster *result.Cluster) string {
	if cluster.DurationSeconds == 0 {
		return ""
	}
	return words.Seconds(cluster.DurationSeconds)
}

// andMore accounts for the rows that a table leaves out.
func andMore(statuses []string) string {
	return fmt.Sprintf("and %d more: %s", len(statuses), words.Tally(statuses))
}

func outcomes(subjects []subject) []string {
	all := make([]string, len(subjects))
	for i, t := range subjects {
		all[i] = string(t.Outcome)
	}
	return all
}

func skippedName(skipped result.Skipped) string {
	return strings.ToLower(skipped.Kind) + "/" + skipped.Name
}
