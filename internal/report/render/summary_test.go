package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ended is the crash sample with another verdict. With no cause given, the verdict is its own, as in a real run.
func ended(t *testing.T, verdict result.Verdict, causes ...result.Cause) *result.Result {
	r := sample(t, "crash")
	if len(causes) == 0 {
		causes = []result.Cause{{Reason: verdict.Reason, Message: verdict.Message, Count: 1}}
	}
	r.Targets[0].Verdict, r.Targets[0].Causes = verdict, causes
	r.Verdict, r.ExitCode = verdict, verdict.Outcome.ExitCode()
	r.Message = "deployment/web: " + verdict.Message
	return r
}

func TestAdviceFitsTheCause(t *testing.T) {
	for name, c := range map[string]struct {
		outcome       result.Outcome
		reason, cause string
		want, not     string
	}{
		"the cause, not its symptom": {result.Failed, "CrashLoopBackOff", "OOMKilled", "memory limit", "exit code and the log"},
		"a cause with no advice":     {result.Failed, "CrashLoopBackOff", "Novel", "exit code and the log", "Fix the cause"},
		"an image that never came":   {result.DeadlineExceeded, "ImageNotSeen", "ImageNotSeen", "GitOps sync", "stalled"},
		"a manifest's image":         {result.DeadlineExceeded, "ImageNotSeen", "ImageNotSeen", "--expect-manifest=false", "stalled"},
		"a volume in use":            {result.DeadlineExceeded, "ProgressDeadlineExceeded", "MultiAttach", "attached to another node", "exist"},
		"an unbound claim":           {result.DeadlineExceeded, "ProgressDeadlineExceeded", "UnboundClaim", "storage class", "capacity"},
		"no node matches":            {result.Failed, "NoMatchingNode", "NoMatchingNode", "--allow-empty", "Fix the cause"},
		"scaled away in a crash":     {result.Failed, "ScaledToZero", "CrashLoopBackOff", "what scaled the workload", "Fix the cause"},
		"nothing to resume":          {result.Paused, "OnDelete", "OnDelete", "Delete the old pods", "Resume"},
		"a pod may still start":      {result.TimedOut, "Timeout", "ReadinessProbeFailed", "goes on in the cluster", "Fix the cause"},
		"a first look":               {result.Progressing, "NotObserved", "NotObserved", "follow it to the end", "controller is running"},
	} {
		text := textOf(ended(t, result.Verdict{Outcome: c.outcome, Reason: c.reason, Message: "so it ended"}, result.Cause{Reason: c.cause, Message: "why"}))
		assert.Contains(t, text, c.want, name)
		assert.NotContains(t, text, c.not, name)
	}
}

func TestAnAcceptedPauseSaysThatTheStepPasses(t *testing.T) {
	r := ended(t, result.Verdict{Outcome: result.Paused, Reason: "DeploymentPaused", Message: "spec.paused is set"})
	assert.NotContains(t, textOf(r), "the step passes")
	r.ExitCode = 0
	assert.Contains(t, textOf(r), "the step passes\n")
	assert.NotContains(t, textOf(r), "run the gate again")
}

func TestAVerdictThatIsItsOwnCauseIsToldOnce(t *testing.T) {
	r := ended(t, result.Verdict{Outcome: result.Failed, Reason: "FailedCreate", Message: "exceeded quota"})
	for _, summary := range []string{textOf(r), summaryOf(r)} {
		assert.Equal(t, 1, strings.Count(summary, "exceeded quota"), summary)
		assert.Contains(t, summary, "Failed (FailedCreate)")
	}
}

func TestTheVerdictIsTheLastLine(t *testing.T) {
	for _, name := range samples {
		r := sample(t, name)
		r.Warnings = []string{"a warning"}
		r.Skipped = []result.Skipped{{Kind: "Service", Name: "web"}}
		assert.Regexp(t, `\n[✓✗] `+string(r.Outcome)+`[^\n]{0,66}\n$`, textOf(r), name)
	}
}

func TestTablesLoseColumnsToFitAScreen(t *testing.T) {
	text := string(render.Text(sample(t, "crash"), render.TextStyle{Width: 80}))
	assert.Contains(t, text, "\ndeployment/web  Failed (CrashLoopBackOff)  2/4 updated, 3 available, 3 old\n")
}

func TestSkippedObjectsAreCountedByKind(t *testing.T) {
	r := sample(t, "success")
	r.Skipped = []result.Skipped{{Kind: "Service", Name: "a"}, {Kind: "ConfigMap", Name: "b"}, {Kind: "Service", Name: "c"}}
	for _, shown := range everyFormat(t, r) {
		assert.Contains(t, shown, "Skipped 3 objects: 2 Service, 1 ConfigMap")
		assert.Equal(t, 1, strings.Count(shown, "Skipped"))
	}
}

func TestAPassWithNoPodSaysSoInItsHeadline(t *testing.T) {
	r := sample(t, "success")
	r.Targets[1].Reason = result.ReasonScaledToZero
	assert.Regexp(t, "^## ✅ Succeeded: no pod of this revision ran for deployment/api\n", summaryOf(r))
	r.Targets = r.Targets[1:]
	r.Reason = result.ReasonScaledToZero
	assert.Regexp(t, "\n✓ Succeeded: no pod of this revision ran\n$", textOf(r))
	assert.NotContains(t, textOf(r), "what scaled")
}

func TestATargetThatDidNotDecideTheRunShowsItsFault(t *testing.T) {
	r := sample(t, "crash")
	worker := sample(t, "success").Targets[1]
	worker.Verdict = result.Verdict{Outcome: result.Progressing, Reason: "Settling", Message: "2 of 2 available"}
	worker.Causes = []result.Cause{{Reason: "OOMKilled", Message: "container app ran out of memory", Pods: []string{"api-1"}}}
	r.Targets = append(r.Targets, worker)
	for _, shown := range everyFormat(t, r) {
		assert.Contains(t, shown, "Progressing (OOMKilled)")
		assert.Equal(t, 1, strings.Count(shown, "ran out of memory"))
	}
	assert.Contains(t, string(render.Annotations(r)), "::warning title=deployment/api%3A OOMKilled::container app ran out")
}

func TestAFailedDeployCommandLeadsAFleetsReport(t *testing.T) {
	r := sample(t, "fleet")
	r.Culprit = nil
	r.Reason = result.ReasonCommandFailed
	assert.Regexp(t, `(?s)^[^\n]*\(CommandFailed\)\n.*namespaces "shop" not found.*orders_v2`, summaryOf(r))
}

func TestTheCulpritLeadsAndIsAnnotatedOnce(t *testing.T) {
	r := sample(t, "crash")
	template := r.Targets[0]
	r.Targets = nil
	for i := range 30 {
		template.Namespace = fmt.Sprint("team-", i)
		r.Targets = append(r.Targets, template)
	}
	r.Message = "in any words about team-29"
	r.Culprit = new(template.Ref())

	_, sections, _ := strings.Cut(summaryOf(r), "### What happened to ")
	assert.Regexp(t, "^`team-29/deployment/web`", sections)
	annotations := string(render.Annotations(r))
	assert.Equal(t, 1, strings.Count(annotations, "team-29"))
	assert.Contains(t, annotations, "title=team-0/deployment/web")
}

func TestEachFailedMetricIsAnnotated(t *testing.T) {
	r := sample(t, "analysis")
	assert.Regexp(t, `^::error title=AnalysisFailed.*\n$`, string(render.Annotations(r)))
	second := r.Analysis.Metrics[1]
	second.Name = "second"
	r.Analysis.Metrics = append(r.Analysis.Metrics, second)
	assert.Contains(t, string(render.Annotations(r)), "\n::error title=metric second")
}

func TestCountsSayWhatTheyCount(t *testing.T) {
	job := sample(t, "crash")
	job.Targets[0].Kind = "Job"
	assert.Contains(t, textOf(job), "  3/4 completions  ")
	absent := ended(t, result.Verdict{Outcome: result.DeadlineExceeded, Reason: "ImageNotSeen", Message: "the image did not arrive"})
	assert.Contains(t, textOf(absent), "  3/4 available  ")
}

// The runtime repeats an image's name at every layer, and gives the registry's answer last.
func TestALongMessageKeepsItsRootCause(t *testing.T) {
	message := strings.Repeat(`failed to pull "registry.example.com/shop/web@sha256:`+strings.Repeat("0", 64)+`": `, 10) + "401 Unauthorized"
	r := ended(t, result.Verdict{Outcome: result.Failed, Reason: "ImagePullBackOff", Message: message})
	assert.Regexp(t, `\nmessage=deployment/web: failed to pull .*….*401 Unauthorized\n`, string(render.StepOutputs(r)))
	assert.Contains(t, strings.Split(summaryOf(r), "\n")[1], "401 Unauthorized")
}
