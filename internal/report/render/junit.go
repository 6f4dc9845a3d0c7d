package render

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const junitName = "rollout-gate"

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
	Time     string `xml:"time,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit has a test case for each target and each metric. A run or a cluster whose verdict none of those
// shows gets a case of its own, so that a report is never green for a run that was not.
func JUnit(r *result.Result) ([]byte, error) {
	report := junitReport{junitCounts: junitCounts{Name: junitName, Time: junitTime(r.DurationSeconds)}}
	add := func(name string, seconds float64, cases []junitCase) {
		suite := junitSuite{
			junitCounts: junitCounts{Name: safe.Line(name, maxName), Time: junitTime(seconds)},
			Timestamp:   r.StartedAt.UTC().Format("2006-01-02T15:04:05"),
			Cases:       cases,
		}
		suite.count(cases)
		report.count(cases)
		if len(cases) > 0 {
			report.Suites = append(report.Suites, suite)
		}
	}
	for i := range r.Clusters {
		cluster := &r.Clusters[i]
		add(phrase.Join("/", cluster.Group, cluster.Name), cluster.DurationSeconds, clusterCases(cluster))
	}
	cases := casesOf(junitName, r.Targets, r.Analysis, r.ExitCode == 0)
	showsFailure := report.Failures+report.Errors > 0 || anyFailed(cases)
	empty := report.Tests+len(cases) == 0
	if empty || r.ExitCode != 0 && !showsFailure {
		run := newCase(junitName, "run", r.DurationSeconds)
		if r.ExitCode != 0 {
			run.fail(r.Verdict, r.Message)
		}
		cases = append(cases, run)
	}
	add(junitName, r.DurationSeconds, cases)
	body, err := xml.MarshalIndent(report, "", "  ")
	return []byte(xml.Header + string(body) + "\n"), err
}

func (c *junitCounts) count(cases []junitCase) {
	for _, one := range cases {
		c.Tests++
		switch {
		case one.Failure != nil:
			c.Failures++
		case one.Error != nil:
			c.Errors++
		case one.Skipped != nil:
			c.Skipped++
		}
	}
}

func anyFailed(cases []junitCase) bool {
	var counts junitCounts
	counts.count(cases)
	return counts.Failures+counts.Errors > 0
}

func clusterCases(cluster *result.Cluster) []junitCase {
	class := junitName + "." + cluster.Name
	tone := words.ClusterTone(cluster.Status)
	cases := casesOf(class, cluster.Targets, cluster.Analysis, tone == words.Good)
	if len(cases) > 0 && (tone != words.Bad || anyFailed(cases)) {
		return cases
	}
	own := newCase(class, "cluster "+cluster.Name, cluster.DurationSeconds)
	if tone == words.Bad {
		whole := asTarget(cluster)
		own.fail(whole.Verdict, explain(whole))
	} else if tone != words.Good {
		own.skip(phrase.Join(": ", string(cluster.Status), clusterDetail(cluster)))
	}
	return append(cases, own)
}

// casesOf takes passed to know whether a pause was accepted.
func casesOf(class string, targets []result.Target, analysis *result.Analysis, passed bool) []junitCase {
	var cases []junitCase
	for i := range targets {
		cases = append(cases, targetCase(class, &targets[i], passed))
	}
	if analysis != nil {
		for i := range analysis.Metrics {
			cases = append(cases, metricCase(class+".analysis", &analysis.Metrics[i]))
		}
	}
	return cases
}

func targetCase(class string, target *result.Target, passed bool) junitCase {
	name := namedTarget{Target: target, label: words.Name(target)}.heading()
	one := newCase(phrase.Join(".", class, target.Namespace), name, target.DurationSeconds)
	switch {
	case target.Outcome == result.Succeeded, target.Outcome == result.Paused && passed:
		one.Output = safe.Line(target.Message, maxMessage)
	case target.Outcome == result.Progressing:
		one.skip(phrase.Join(": ", "not finished", target.Message))
		if len(target.Causes) > 0 {
			one.Output = explain(target)
		}
	default:
		one.fail(target.Verdict, explain(target))
	}
	return one
}

// explain is the plain text about one target that did not pass.
func explain(target *result.Target) string {
	w := textWriter{detail: fullDetail}
	w.add("", target.Message)
	w.add("", servingOf(target).sentence())
	w.listCauses("", target.Causes)
	if words.OutcomeTone(target.Outcome) == words.Bad {
		w.add("", noRollbackNote(words.Name(target), target))
		w.rollback(remedyLines(target.Remedies))
	}
	return w.String()
}

func metricCase(class string, m *result.Metric) junitCase {
	var seconds float64
	if n := len(m.Measurements); n > 0 {
		seconds = max(0, m.Measurements[n-1].FinishedAt.Sub(m.Measurements[0].StartedAt).Seconds())
	}
	one := newCase(class, m.Name, seconds)
	message := cmp.Or(m.Message, words.Measured(m))
	body := explainMetric(m)
	switch {
	case m.Phase == result.PhaseSuccessful:
		one.Output = body
	case m.DryRun || words.MetricTone(m) > words.Warning:
		one.skip(words.MetricStatus(m) + ": " + message)
		one.Output = body
	case m.Phase == result.PhaseFailed:
		one.fail(result.Verdict{Outcome: result.AnalysisFailed, Message: message}, body)
	case m.Phase == result.PhaseInconclusive:
		one.fail(result.Verdict{Outcome: result.Inconclusive, Message: message}, body)
	default:
		one.fail(result.Verdict{Outcome: result.Error, Message: message}, body)
	}
	return one
}

func explainMetric(m *result.Metric) string {
	w := textWriter{detail: fullDetail}
	w.add("", words.Condition(m))
	w.add("query: ", m.Query)
	w.add("", phrase.Join(" ", words.Measured(m), words.Chart(m, chartWidth)))
	for _, one := range listedMeasurements(m) {
		w.add("  ", phrase.Join(" ", clock(one.StartedAt), string(one.Phase), one.Value, one.Message))
	}
	w.add("", decision(m))
	w.listCauses("", m.Causes)
	return w.String()
}

func newCase(class, name string, seconds float64) junitCase {
	return junitCase{Name: safe.Line(name, maxName), Class: safe.Line(class, maxName), Time: junitTime(seconds)}
}

// fail marks the case as failed, or as in error if the gate could not judge it.
func (c *junitCase) fail(verdict result.Verdict, text string) {
	problem := &junitProblem{
		Type:    safe.Line(string(verdict.Outcome), maxName),
		Message: safe.Line(verdict.Message, maxMessage),
		Text:    strings.Join(safe.Lines(text, maxMessage), "\n"),
	}
	switch verdict.Outcome {
	case result.Invalid, result.Error, result.Unreachable, result.Cancelled:
		c.Error = problem
	default:
		c.Failure = problem
	}
}

func (c *junitCase) skip(why string) { c.Skipped = &junitProblem{Message: safe.Line(why, maxMessage)} }

func junitTime(seconds float64) string { return fmt.Sprintf("%.3f", seconds) }
