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

// story is a result arranged for telling, with what needs attention first.
type story struct {
	*result.Result
	// subjects are all targets, those of a fleet's clusters included.
	subjects []subject
	metrics  []metric
}

// subject is a target under a name that is unique in its run.
type subject struct {
	*result.Target
	label string
	// analysisFailed says that the analysis which judged this target did not pass.
	analysisFailed bool
}

// metric is a metric under a name that is unique in its run.
type metric struct {
	*result.Metric
	label string
}

func tell(r *result.Result) story {
	s := story{Result: r}
	s.add("", r.Outcome, r.Targets, r.Analysis)
	for i := range r.Clusters {
		cluster := &r.Clusters[i]
		if len(cluster.Causes) > 0 {
			s.subjects = append(s.subjects, subject{Target: asTarget(cluster), label: "cluster " + cluster.Name})
		}
		s.add(cluster.Name, cluster.Outcome, cluster.Targets, cluster.Analysis)
	}
	slices.SortStableFunc(s.subjects, func(a, b subject) int { return cmp.Compare(a.tone(), b.tone()) })
	slices.SortStableFunc(s.metrics, func(a, b metric) int { return cmp.Compare(words.MetricTone(a.Metric), words.MetricTone(b.Metric)) })
	return s
}

func (s *story) add(cluster string, outcome result.Outcome, targets []result.Target, analysis *result.Analysis) {
	name := namer(targets)
	for i := range targets {
		s.subjects = append(s.subjects, subject{
			Target:         &targets[i],
			label:          words.Join(" in ", name(&targets[i]), cluster),
			analysisFailed: outcome == result.AnalysisFailed || outcome == result.Inconclusive,
		})
	}
	if analysis == nil {
		return
	}
	for i := range analysis.Metrics {
		s.metrics = append(s.metrics, metric{&analysis.Metrics[i], words.Join(" in ", analysis.Metrics[i].Name, cluster)})
	}
}

// asTarget lets the causes that belong to a cluster be told like those of a target.
func asTarget(cluster *result.Cluster) *result.Target {
	verdict := result.Verdict{Outcome: cmp.Or(cluster.Outcome, result.Failed), Reason: cluster.Reason, Message: clusterDetail(cluster)}
	return &result.Target{Name: cluster.Name, Verdict: verdict, Causes: cluster.Causes}
}

// namer leaves out the namespace when all targets share it.
func namer(targets []result.Target) func(*result.Target) string {
	for i := range targets {
		if targets[i].Namespace != targets[0].Namespace {
			return words.QualifiedName
		}
	}
	return words.Name
}

func (s subject) tone() words.Tone { return words.OutcomeTone(s.Outcome) }

// troubled says that the subject deserves more than its row in the table.
func (s subject) troubled() bool {
	return s.tone() <= words.Held || s.tone() == words.Busy && len(s.Causes) > 0
}

func (s story) troubled() []subject {
	return slices.DeleteFunc(slices.Clone(s.subjects), func(t subject) bool { return !t.troubled() })
}

// toldAlready says that the headline has all there is to say about the one troubled subject.
func (s story) toldAlready(t subject, troubled int) bool {
	return troubled == 1 && len(t.Causes) == 0 && strings.Contains(s.Message, t.Message)
}

// preamble is the part of a subject's message that its causes will not repeat.
func (s story) preamble(t subject) string {
	if len(t.Causes) == 0 {
		return t.Message
	}
	if t.Message == t.Causes[0].Message || len(s.subjects) == 1 && strings.Contains(s.Message, t.Message) {
		return ""
	}
	before, _, _ := strings.Cut(t.Message, t.Causes[0].Reason+": ")
	return strings.TrimRight(before, ": ")
}

var titles = map[result.Outcome]string{
	result.Failed:           "the rollout did not go through",
	result.Invalid:          "the input was refused",
	result.DeadlineExceeded: "the rollout stalled",
	result.TimedOut:         "the limit was reached",
	result.Paused:           "the rollout waits for a person",
	result.Superseded:       "another revision took over",
	result.AnalysisFailed:   "a metric failed",
	result.Inconclusive:     "the analysis could not decide",
	result.Error:            "the gate has no verdict to give",
	result.Progressing:      "the rollout is not finished",
	result.Unreachable:      "the cluster did not answer",
	result.Cancelled:        "the gate was stopped",
}

// title is the outcome, with its meaning for a reader who does not know the outcomes.
func (s story) title() string { return words.Join(": ", string(s.Outcome), titles[s.Outcome]) }

// headline is the run's message, with the top cause if the message does not give it.
func (s story) headline() string {
	headline := cmp.Or(s.Message, s.Reason)
	if s.ExitCode == 0 || len(s.subjects) == 0 || len(s.subjects[0].Causes) == 0 {
		return headline
	}
	for _, t := range s.subjects {
		if len(t.Causes) > 0 && (strings.Contains(headline, t.Causes[0].Reason) || len(s.Clusters) > 0 && strings.Contains(headline, t.Causes[0].Message)) {
			return headline
		}
	}
	switch top := s.subjects[0].Causes[0]; {
	case top.Reason == string(s.Outcome):
		return headline
	case strings.Contains(headline, top.Message):
		return headline + " (" + top.Reason + ")"
	default:
		return headline + " (" + words.Join(": ", top.Reason, top.Message) + ")"
	}
}

// unlessTold is text, or nothing if the run's message has said it.
func (s story) unlessTold(text string) string {
	if strings.Contains(safe.Line(s.Message, maxMessage), safe.Line(text, maxMessage)) {
		return ""
	}
	return text
}

// footer gives the facts that a script would act on.
func (s story) footer() string {
	return words.Join(", ", fmt.Sprintf("Exit code %d", s.ExitCode), prefixed("reason ", s.Reason), "after "+words.Seconds(s.DurationSeconds))
}

// status is a target's outcome, with the reason where it adds something.
func status(target *result.Target) string {
	if target.Reason == "" || target.Reason == "Complete" || strings.Contains(target.Reason, string(target.Outcome)) {
		return string(target.Outcome)
	}
	return fmt.Sprintf("%s (%s)", target.Outcome, target.Reason)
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

// scope says whom a cause concerns, such as "3 pods, container app, exit code 1".
func scope(cause *result.Cause) string {
	var pods, exit string
	if len(cause.Pods) > 0 {
		pods = words.Count(max(cause.Count, len(cause.Pods)), "pod")
	}
	if cause.ExitCode != nil && !strings.Contains(cause.Message, fmt.Sprintf("code %d", *cause.ExitCode)) {
		exit = fmt.Sprintf("exit code %d", *cause.ExitCode)
	}
	return words.Join(", ", pods, prefixed("container ", cause.Container), exit)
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

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// first returns at most limit items, and how many that leaves out.
func first[T any](items []T, limit int) ([]T, int) {
	limit = min(limit, len(items))
	return items[:limit], len(items) - limit
}

func last[T any](items []T, limit int) []T { return items[max(0, len(items)-limit):] }
