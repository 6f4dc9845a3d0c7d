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
	// headlined says that the run's message is about this target.
	headlined bool
	// analysisFailed says that the analysis which judged this target did not pass.
	analysisFailed bool
}

// metric is a metric under a name that is unique in its run.
type metric struct {
	*result.Metric
	label string
	// headlined says that the run's message is about this metric.
	headlined bool
}

func tell(r *result.Result) story {
	s := story{Result: r}
	s.add("", r.Outcome, r.Targets, r.Analysis)
	for i := range r.Clusters {
		cluster := &r.Clusters[i]
		if len(cluster.Causes) > 0 {
			s.subjects = append(s.subjects, subject{Target: asTarget(cluster), label: "cluster " + cluster.Name, headlined: s.quotes(cluster.Name, cluster.Message)})
		}
		s.add(cluster.Name, cluster.Outcome, cluster.Targets, cluster.Analysis)
	}
	if i := slices.IndexFunc(s.subjects, func(t subject) bool { return t.headlined }); i > 0 {
		s.subjects = slices.Concat(s.subjects[i:i+1], s.subjects[:i], s.subjects[i+1:])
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
			headlined:      s.isAbout(&targets[i], cluster),
			analysisFailed: outcome == result.AnalysisFailed || outcome == result.Inconclusive,
		})
	}
	if analysis == nil {
		return
	}
	for i := range analysis.Metrics {
		m := &analysis.Metrics[i]
		headlined := strings.Contains(s.Message, words.Join(": ", cluster, "metric "+m.Name+" ")) && strings.Contains(s.Message, m.Message)
		s.metrics = append(s.metrics, metric{m, words.Join(" in ", m.Name, cluster), headlined})
	}
}

// quotes says that the run's message gives this message under this name.
func (s story) quotes(name, message string) bool {
	return message != "" && strings.Contains(" "+s.Message, " "+name+": "+message)
}

func (s story) isAbout(target *result.Target, cluster string) bool {
	return slices.ContainsFunc([]string{words.Name(target), words.Name(target) + " in " + target.Namespace}, func(name string) bool {
		return s.quotes(words.Join(": ", cluster, name), target.Message)
	})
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

// findings are the causes that add to the verdict. Where nothing more is known, the one cause is the verdict over again.
func (s subject) findings() []result.Cause {
	if len(s.Causes) == 1 {
		if only := s.Causes[0]; only.Message == s.Message && len(only.Pods) == 0 && only.LogTail == "" {
			return nil
		}
	}
	return s.Causes
}

// toldAlready says that the headline has all there is to say about the one troubled subject.
func (s story) toldAlready(t subject, troubled int) bool {
	return troubled == 1 && len(t.findings()) == 0 && strings.Contains(s.Message, t.Message)
}

// preamble is the part of a subject's message that its findings will not repeat.
func (s story) preamble(t subject) string {
	findings := t.findings()
	if len(findings) == 0 {
		return t.Message
	}
	if len(s.subjects) == 1 && strings.Contains(s.Message, t.Message) {
		return ""
	}
	const joints = ":; "
	before, _, _ := strings.Cut(t.Message, findings[0].Message)
	return strings.TrimRight(strings.TrimSuffix(strings.TrimRight(before, joints), findings[0].Reason), joints)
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
