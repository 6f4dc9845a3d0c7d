package render

import (
	"cmp"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// summary is a result arranged for display, with what needs attention first. Every format is drawn from it.
type summary struct {
	*result.Result
	// targets are all targets, those of a fleet's clusters included.
	targets []namedTarget
	metrics []namedMetric
	// parents holds the targets that have children.
	parents map[result.TargetRef]bool
}

// namedTarget is a target under a name that is unique in its run.
type namedTarget struct {
	*result.Target
	label string
	// cluster is set in a fleet, and branch in a row of a tree.
	cluster string
	branch  string
	// wholeCluster marks a stand-in that carries the causes of no one target, such as a failed command.
	wholeCluster bool
	// culprit says that this target decided the run, so the run's message is about it.
	culprit bool
	// analysisFailed says that the analysis which judged this target did not pass.
	analysisFailed bool
}

// namedMetric is a metric under a name that is unique in its run.
type namedMetric struct {
	*result.Metric
	label string
}

func summarize(r *result.Result) summary {
	s := summary{Result: r, parents: map[result.TargetRef]bool{}}
	s.add("", r.Outcome, r.Targets, r.Analysis)
	if r.Command != nil && r.Command.Failure != nil {
		failure := *r.Command.Failure
		verdict := result.Verdict{Outcome: result.Failed, Reason: failure.Reason, Message: failure.Message}
		s.targets = append(s.targets, namedTarget{
			Target:       &result.Target{Verdict: verdict, Causes: []result.Cause{failure}},
			label:        "the deploy command",
			wholeCluster: true,
			culprit:      r.Culprit == nil && r.Reason == failure.Reason,
		})
	}
	// Where no target decided a fleet's run, the cluster that did has the run's outcome and reason.
	deciding := slices.IndexFunc(r.Clusters, func(cluster result.Cluster) bool {
		return r.Culprit == nil && cluster.Outcome == r.Outcome && cluster.Reason == r.Reason
	})
	for i := range r.Clusters {
		cluster := &r.Clusters[i]
		if len(cluster.Causes) > 0 {
			s.targets = append(s.targets, namedTarget{
				Target:       asTarget(cluster),
				label:        "cluster " + cluster.Name,
				wholeCluster: true,
				culprit:      i == deciding,
			})
		}
		s.add(cluster.Name, cluster.Outcome, cluster.Targets, cluster.Analysis)
	}
	slices.SortStableFunc(s.targets, func(a, b namedTarget) int {
		return cmp.Or(
			trueFirst(a.culprit, b.culprit),
			cmp.Compare(a.tone(), b.tone()),
			trueFirst(len(a.findings()) > 0, len(b.findings()) > 0),
		)
	})
	slices.SortStableFunc(s.metrics, func(a, b namedMetric) int { return cmp.Compare(a.tone(), b.tone()) })
	return s
}

func (s *summary) add(cluster string, outcome result.Outcome, targets []result.Target, analysis *result.Analysis) {
	name := namer(targets)
	for i := range targets {
		ref := targets[i].Ref()
		ref.Cluster = cluster
		if parent := targets[i].Parent; parent != nil {
			s.parents[namedTarget{cluster: cluster}.inCluster(*parent)] = true
		}
		s.targets = append(s.targets, namedTarget{
			Target:         &targets[i],
			label:          phrase.Join(" in ", name(&targets[i]), cluster),
			cluster:        cluster,
			culprit:        s.Culprit != nil && *s.Culprit == ref,
			analysisFailed: outcome == result.AnalysisFailed || outcome == result.Inconclusive,
		})
	}
	if analysis == nil {
		return
	}
	for i := range analysis.Metrics {
		metric := &analysis.Metrics[i]
		s.metrics = append(s.metrics, namedMetric{Metric: metric, label: phrase.Join(" in ", metric.Name, cluster)})
	}
}

// asTarget lets the causes that belong to a cluster be shown like those of a target.
func asTarget(cluster *result.Cluster) *result.Target {
	verdict := result.Verdict{
		Outcome: cmp.Or(cluster.Outcome, result.Failed),
		Reason:  cluster.Reason,
		Message: clusterDetail(cluster),
	}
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

func (m namedMetric) tone() words.Tone { return words.MetricTone(m.Metric) }

func (t namedTarget) tone() words.Tone { return words.OutcomeTone(t.Outcome) }

// affected says that the target needs more than its row in the table, whether or not it decided the run.
func (t namedTarget) affected() bool { return t.tone() <= words.Warning || len(t.Causes) > 0 }

func (s summary) affectedWorkloads() []namedTarget {
	return filter(s.targets, func(t namedTarget) bool { return t.affected() && !s.standsForChild(t) })
}

// findings are the causes that add to the verdict. Where nothing more is known, the engine repeats the verdict as
// the only cause.
func (t namedTarget) findings() []result.Cause {
	if len(t.Causes) != 1 {
		return t.Causes
	}
	only := t.Causes[0]
	if only.Message == t.Message && len(only.Pods) == 0 && only.LogTail == "" {
		return nil
	}
	return t.Causes
}

// lead is the target's message, unless the run's message or the target's findings say the same.
func (t namedTarget) lead() string {
	findings := t.findings()
	switch {
	case t.culprit, t.Reason == result.ReasonNotApplied && len(findings) == 0:
		return ""
	case len(findings) > 0 && (t.Outcome == result.Progressing || t.Reason == findings[0].Reason):
		return ""
	default:
		return t.Message
	}
}

// needsExplaining says that there is more to say about an affected target than the run's verdict does.
func (t namedTarget) needsExplaining() bool {
	return t.affected() && (t.lead() != "" || len(t.findings()) > 0)
}

// hasRelease says that the target's images, changes or phases are known.
func (t namedTarget) hasRelease() bool { return len(t.Images)+len(t.Changes)+len(t.Phases) > 0 }

// tableRows are the targets that a table lists.
func (s summary) tableRows() []namedTarget {
	return filter(s.targets, func(t namedTarget) bool { return !t.wholeCluster })
}

// explained are the targets that get a section. A parent that only repeats its child's verdict gets none.
func (s summary) explained() []namedTarget {
	return filter(s.targets, func(t namedTarget) bool { return t.needsExplaining() && (len(t.Causes) > 0 || !s.standsForChild(t)) })
}

// culprit is the target that decided the run, or nil.
func (s summary) culprit() *namedTarget {
	if len(s.targets) == 0 || !s.targets[0].culprit {
		return nil
	}
	return &s.targets[0]
}
