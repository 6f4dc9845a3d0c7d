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

func textOf(r *result.Result) string { return string(render.Text(r, false)) }

func TestAdviceFitsTheCause(t *testing.T) {
	for name, c := range map[string]struct {
		outcome       result.Outcome
		reason, cause string
		want, not     string
	}{
		"the cause, not its symptom": {result.Failed, "CrashLoopBackOff", "OOMKilled", "memory limit", "exit code and the log"},
		"a cause with no advice":     {result.Failed, "CrashLoopBackOff", "Novel", "exit code and the log", "Fix the cause"},
		"an image that never came":   {result.DeadlineExceeded, "ImageNotSeen", "ImageNotSeen", "GitOps sync", "stalled"},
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

func TestASectionDoesNotRepeatItsCause(t *testing.T) {
	for message, want := range map[string]string{
		"CrashLoopBackOff for 3m: container app exited":          "CrashLoopBackOff for 3m",
		"1 of 3 updated; CrashLoopBackOff: container app exited": "1 of 3 updated",
	} {
		r := ended(t, result.Verdict{Outcome: result.Failed, Reason: "CrashLoopBackOff", Message: message},
			result.Cause{Reason: "CrashLoopBackOff", Message: "container app exited", Container: "app", Pods: []string{"web-1"}})
		r.Targets = append(r.Targets, sample(t, "success").Targets[1])
		assert.Contains(t, textOf(r), "\n\ndeployment/web: "+want+"\n  CrashLoopBackOff (1 pod): container app exited\n")
	}
}

func TestTheTargetOfTheHeadlineLeadsAndIsAnnotatedOnce(t *testing.T) {
	r := sample(t, "crash")
	template := r.Targets[0]
	r.Targets = nil
	for i := range 30 {
		template.Namespace = fmt.Sprint("team-", i)
		r.Targets = append(r.Targets, template)
	}
	r.Message = "deployment/web in team-29: " + template.Message

	_, sections, _ := strings.Cut(summaryOf(r), "### What happened to ")
	assert.Regexp(t, "^`team-29/deployment/web`", sections)
	annotations := string(render.Annotations(r))
	assert.Equal(t, 1, strings.Count(annotations, "team-29"))
	assert.Contains(t, annotations, "title=team-0/deployment/web")
}

func TestTheMetricOfTheHeadlineIsAnnotatedOnce(t *testing.T) {
	r := sample(t, "analysis")
	failed := r.Analysis.Metrics[1]
	r.Message = "metric " + failed.Name + " failed: " + failed.Message
	failed.Name = "second"
	r.Analysis.Metrics = append(r.Analysis.Metrics, failed)
	assert.Regexp(t, `^::error title=AnalysisFailed.*\n::error title=metric second.*\n$`, string(render.Annotations(r)))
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
