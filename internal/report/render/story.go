package render

import (
	"cmp"
	"slices"
	"strings"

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
