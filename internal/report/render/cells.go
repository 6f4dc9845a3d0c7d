package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// status is a target's outcome, with its reason or its top cause's where that adds something.
func (t namedTarget) status() string {
	reason := t.Reason
	findings := t.findings()
	if len(findings) > 0 && (t.Outcome == result.Progressing || restates(reason, t.Outcome)) {
		reason = findings[0].Reason
	}
	status := string(t.Outcome)
	if !restates(reason, t.Outcome) {
		status = fmt.Sprintf("%s (%s)", t.Outcome, reason)
	}
	if t.Changed != nil && !*t.Changed {
		status += ", unchanged"
	}
	return status
}

// replicasCell is a target's counts and step.
func replicasCell(target *result.Target) string {
	r := target.Replicas
	counts := words.Replicas(r)
	switch {
	case counts == "":
	case target.Kind == "Job":
		counts = fmt.Sprintf("%d/%d completions", r.Available, r.Desired)
	case target.Outcome == result.Superseded || neverArrived(target.Reason):
		// "Updated" would be about some other revision than the awaited one.
		counts = fmt.Sprintf("%d/%d available", r.Available, r.Desired)
	}
	return phrase.Join("; ", counts, target.Step)
}

// timeCell is a target's duration, with the parts of it that did not count.
func timeCell(target *result.Target) string {
	var paused, queued string
	if target.PausedSeconds > 0 {
		paused = words.Seconds(target.PausedSeconds) + " paused"
	}
	if target.QueuedSeconds > 0 {
		queued = words.Seconds(target.QueuedSeconds) + " queued"
	}
	return phrase.Join(", ", words.Seconds(target.DurationSeconds), paused, queued)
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

func outcomes(targets []namedTarget) []string {
	return mapped(targets, func(t namedTarget) string { return string(t.Outcome) })
}

func anyFilled(rows [][]string, column int) bool {
	return slices.ContainsFunc(rows, func(row []string) bool { return row[column] != "" })
}

// skippedCounts counts the skipped objects by kind, such as "3 objects: 2 Service, 1 ConfigMap".
func skippedCounts(skipped []result.Skipped) string {
	if len(skipped) == 0 {
		return ""
	}
	kinds := mapped(skipped, func(object result.Skipped) string { return object.Kind })
	return phrase.Count(len(skipped), "object") + ": " + words.Tally(kinds)
}

func skippedName(skipped result.Skipped) string {
	return strings.ToLower(skipped.Kind) + "/" + skipped.Name
}
