package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestServingIsSaidInWords(t *testing.T) {
	for want, change := range map[string]func(*result.Target){
		"**The old version is still serving**: 1 replica available": func(target *result.Target) {
			target.Replicas = result.Replicas{Desired: 1, Updated: 0, Available: 1, Old: 1}
		},
		// The one available replica may be new: an undone StatefulSet's only old pod can be the dead one.
		"**It is still serving**: 1 replica available, 2 desired, with 1 of the old version left": func(target *result.Target) {
			target.Replicas = result.Replicas{Desired: 2, Updated: 1, Available: 1, Old: 1}
		},
		"**It is still serving**: 2 replicas available, 4 desired, with 1 of the old version left": func(target *result.Target) {
			target.Replicas, target.Causes = result.Replicas{Desired: 4, Updated: 3, Available: 2, Old: 1}, nil
		},
		"**Only the new version is serving**":     func(target *result.Target) { target.Replicas.Old = 0 },
		"**Nothing is serving**":                  func(target *result.Target) { target.Serving = false },
		"**It is still serving**.":                func(target *result.Target) { target.Replicas = result.Replicas{} },
		"**It was still serving when last seen**": func(target *result.Target) { target.Outcome = result.Unreachable },
	} {
		r := sample(t, "crash")
		change(&r.Targets[0])
		assert.Contains(t, summaryOf(r), want)
	}
}

func TestNoOutageIsClaimedForAJobOrAnUnseenTarget(t *testing.T) {
	for _, change := range []func(*result.Target){
		func(target *result.Target) { target.Kind = "Job" },
		func(target *result.Target) { target.Replicas = result.Replicas{} },
	} {
		r := sample(t, "crash")
		r.Targets[0].Serving = false
		change(&r.Targets[0])
		assert.NotContains(t, strings.ToLower(summaryOf(r)), "serving")
	}
}

func TestAFailedJobSaysWhetherTheWorkloadsServe(t *testing.T) {
	r := sample(t, "crash")
	web := r.Targets[0]
	web.Verdict = result.Verdict{Outcome: result.Progressing}
	web.Causes = nil
	r.Targets[0].Kind = "Job"
	r.Targets = append(r.Targets, web)
	assert.Contains(t, summaryOf(r), "**Every workload is still serving**.")
	r.Targets[1].Serving = false
	assert.Contains(t, summaryOf(r), "**Not every workload is serving**: deployment/web has no available replica.")
}

func TestEachComparisonSaysOnceWhatItRead(t *testing.T) {
	r := sample(t, "analysis")
	r.Analysis.Metrics = nil
	for _, name := range []string{"web/5xx-rate", "web/latency-mean", "api/5xx-rate", "api/latency-mean"} {
		r.Analysis.Metrics = append(r.Analysis.Metrics, result.Metric{
			Name: name, Provider: result.ProviderCompare, Query: "the series of " + name, Comparison: &result.Comparison{},
		})
	}
	assert.Equal(t, 2, strings.Count(summaryOf(r), "Compared "))
}

func TestAnOutageAmongSeveralFailuresIsNamed(t *testing.T) {
	r := sample(t, "crash")
	down := r.Targets[0]
	down.Name, down.Serving = "api", false
	r.Targets = append(r.Targets, down)
	assert.Contains(t, summaryOf(r), "**Nothing is serving for 1 of the 2 affected targets**: deployment/api.")
}

func TestTheCauseIsInTheFirstTwoLinesEvenIfTheMessageLacksIt(t *testing.T) {
	r := sample(t, "crash")
	r.Message = "no progress for 10m"
	lines := strings.Split(summaryOf(r), "\n")
	assert.Equal(t, []string{"## ❌ Failed: the rollout did not go through (CrashLoopBackOff)", r.Message}, lines[:2])
}

func TestRemediesAreShownInOrder(t *testing.T) {
	r := sample(t, "crash")
	r.Targets[0].Remedies = []result.Remedy{
		{Action: result.RemedyResume, Command: "kubectl rollout resume"},
		{Action: result.RemedyRollback, Command: "kubectl rollout undo"},
		{Action: result.RemedyDeletePod, Command: "kubectl delete pod web-1"},
	}
	for _, shown := range everyFormat(t, r) {
		assert.Regexp(t, `# .*resumed:\n *kubectl rollout resume\n *kubectl rollout undo\n *# .*stuck pod.*\n *kubectl delete pod web-1\n`, shown)
	}
}

func TestOnlyTheEnginesRemediesAreOffered(t *testing.T) {
	r := sample(t, "crash")
	r.Targets[0].Remedies = nil
	r.Targets[0].NoRollbackReason = "no earlier revision is known to have served"
	for _, shown := range everyFormat(t, r) {
		assert.NotContains(t, shown, "rollout undo")
		assert.Contains(t, shown, "No rollback is offered for deployment/web: no earlier revision is known to have served")
	}
}

func TestATargetThatPassedIsNotOfferedForRollback(t *testing.T) {
	r := sample(t, "crash")
	passed := sample(t, "success").Targets[1]
	passed.Remedies = []result.Remedy{{Action: result.RemedyRollback, Command: "kubectl rollout undo deployment/api"}}
	r.Targets = append(r.Targets, passed)
	assert.NotContains(t, textOf(r), "undo deployment/api")
}

func TestRollbackRevision(t *testing.T) {
	other := sample(t, "crash").Targets[0]
	other.Name = "api"
	other.Remedies = []result.Remedy{{Action: result.RemedyResume}, {Action: result.RemedyRollback, ToRevision: "3"}}
	for name, c := range map[string]struct {
		sample string
		change func(*result.Result)
		want   string
	}{
		"the only target":          {"analysis", func(*result.Result) {}, "7"},
		"the culprit of a fleet":   {"fleet", func(*result.Result) {}, "7"},
		"no remedy":                {"crash", func(r *result.Result) { r.Targets[0].Remedies = nil }, ""},
		"no target":                {"invalid", func(*result.Result) {}, ""},
		"several, with no culprit": {"analysis", func(r *result.Result) { r.Targets = append(r.Targets, other) }, ""},
		"the culprit among several": {"crash", func(r *result.Result) {
			r.Targets = append(r.Targets, other)
			r.Culprit = new(other.Ref())
		}, "3"},
		"too long to give exactly": {"crash", func(r *result.Result) {
			r.Targets[0].Remedies[0].ToRevision = strings.Repeat("9", 65)
		}, ""},
	} {
		r := sample(t, c.sample)
		c.change(r)
		assert.Contains(t, string(render.StepOutputs(r)), "\nrollback-revision="+c.want+"\n", name)
	}
}

func TestLogTextIsShownOnlyWithItsCause(t *testing.T) {
	for _, name := range []string{"crash", "fleet"} {
		r := sample(t, name)
		assert.NotContains(t, string(render.StepOutputs(r))+string(render.Annotations(r)), "orders_v2")
		for _, shown := range everyFormat(t, r) {
			assert.Equal(t, 1, strings.Count(shown, "orders_v2"))
		}
	}
}

func TestALongTimelineKeepsItsPauseAndItsStall(t *testing.T) {
	r := sample(t, "crash")
	var events []result.Event
	for i := range result.MaxTimeline - 1 {
		events = append(events, result.Event{ElapsedSeconds: float64(i), State: result.StateRolling, Message: fmt.Sprint(i, " updated")})
	}
	events[20].State = result.StatePaused
	r.Targets[0].Timeline = events
	summary := summaryOf(r)
	assert.Contains(t, summary, "Paused - 20 updated :done, 2000-01-01 00:00:20.000, 2000-01-01 00:00:21.000")
	assert.Contains(t, summary, "Rolling - 48 updated :crit, 2000-01-01 00:00:48.000, 2000-01-01 00:03:24.000")
	assert.Less(t, strings.Count(summary, "Rolling - "), 20)
}

func TestJUnitIsGreenOnlyIfTheRunPassed(t *testing.T) {
	for name, c := range map[string]struct {
		run, target result.Outcome
		exitCode    int
		// cases, tests, failures, errors, skipped
		want [5]int
	}{
		"accepted pause":             {result.Paused, result.Paused, 0, [5]int{1, 1, 0, 0, 0}},
		"refused pause":              {result.Paused, result.Paused, 5, [5]int{1, 1, 1, 0, 0}},
		"status in mid-rollout":      {result.Progressing, result.Progressing, 10, [5]int{2, 2, 1, 0, 1}},
		"cancelled":                  {result.Cancelled, result.Cancelled, 143, [5]int{1, 1, 0, 1, 0}},
		"error after a good rollout": {result.Error, result.Succeeded, 9, [5]int{2, 2, 0, 1, 0}},
	} {
		r := sample(t, "crash")
		r.Outcome, r.ExitCode, r.Targets[0].Outcome = c.run, c.exitCode, c.target
		assert.Equal(t, c.want, junitOf(t, r).counts(), name)
	}
}

func TestADryRunMetricFailsNoTest(t *testing.T) {
	r := sample(t, "analysis")
	r.Outcome, r.ExitCode, r.Analysis.Metrics[1].DryRun = result.Succeeded, 0, true
	assert.Equal(t, [5]int{3, 3, 0, 0, 2}, junitOf(t, r).counts())
}

func TestAFailedJobMetricShowsItsLog(t *testing.T) {
	r := sample(t, "analysis")
	r.Analysis.Metrics[1].Causes = []result.Cause{{Reason: "ContainerFailed", LogTail: "GET /cart\n500"}}
	assert.Contains(t, htmlOf(t, r), "<pre>GET /cart\n500\n</pre>")
	junit, err := render.JUnit(r)
	require.NoError(t, err)
	assert.Contains(t, string(junit), "| GET /cart")
	assert.Contains(t, summaryOf(r), "```text\nGET /cart\n500\n```")
	assert.Contains(t, string(render.Text(r, render.TextStyle{})), "    | GET /cart\n    | 500\n")
}

func TestRevisionsOfSeveralTargetsAreWholePairs(t *testing.T) {
	r := sample(t, "success")
	r.Targets[1].Namespace = "edge"
	assert.Contains(t, string(render.StepOutputs(r)), "\nrevision=shop/deployment/web=8,edge/deployment/api=8\n")
	for range 98 {
		r.Targets = append(r.Targets, r.Targets[0])
	}
	assert.Regexp(t, `\nrevision=(\w+/deployment/\w+=8,){99}shop/deployment/web=8\n`, string(render.StepOutputs(r)))
	for _, value := range render.Values {
		if value.Name == "revision" {
			assert.Regexp(t, `^(\w+/deployment/\w+=8,){12}\+88$`, value.Of(r))
		}
	}
}
