package e2e

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const fleetCanary = "mandatoryDecisionGroups: [{groupName: canary}], "

// TestFleet is one test so that its cases share a second control plane.
func TestFleet(t *testing.T) {
	t.Parallel()
	planes := []*testbed.Cluster{testbed.Shared(t), testbed.New(t)}
	for name, test := range map[string]func(*fleetScene){
		"stalled canary":        fleetStalledCanaryLeavesTheRestUntouched,
		"tolerated timeout":     fleetTimeoutWithinTheBudgetLetsTheRestFinish,
		"soak":                  fleetSoakDelaysTheNextGroup,
		"degraded in the soak":  fleetClusterThatDegradesInItsSoakFails,
		"broken after the soak": fleetCanaryThatCrashesAfterItsSoakStopsLaterWaves,
		"rolled back":           fleetClusterThatWasRolledBackFailsAtTheEnd,
		"restarted":             fleetRestartAndARemovedJobAreNoFailure,
		"none succeeded":        fleetWithNoSuccessFails,
		"skip mark":             fleetSkipMarkHolds,
		"broken between runs":   fleetResumeFindsABrokenCluster,
		"concurrency":           fleetNeverExceedsMaxConcurrency,
		"unreachable":           fleetUnreachableClusterIsAFailure,
		"pause":                 fleetPauseIsLeftOutOfTheDeadline,
		"analysis":              fleetRunsTheAnalysisInEachCluster,
		"example script":        fleetExampleScriptRunsTheWaves,
		"killed":                fleetKilledRunResumes,
		"killed in the soak":    fleetKilledSoakIsRepeatedWithNoDeploy,
		"another release":       fleetStateOfAnotherReleaseIsNotDone,
		"unnamed release":       fleetScriptWithNoReleaseIsNeverDone,
		"gate only":             fleetGateOnlyRunSeesANewDeploy,
		"failed command":        fleetFailedCommandGivesItsOutput,
		"hung command":          fleetDeadlineStopsAHungCommand,
		"kubeconfig":            fleetCommandGetsOnlyItsContext,
		"stdin and variables":   fleetTakesStdinAndVariables,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newFleetScene(t, planes, "eu-1", "us-1", "us-2"))
		})
	}
}

func fleetStalledCanaryLeavesTheRestUntouched(s *fleetScene) {
	s.plan("ProgressivePerGroup", fleetCanary+"maxFailures: 100%", "prod: us-1, us-2", "canary: eu-1")
	s.release(map[string]string{"eu-1": "v2-missing"})
	run := s.deploy(kindDeadlineFlag).Run(s).Require(result.DeadlineExceeded)
	require.Equal(s, "eu-1=TimeOut us-1=ToApply us-2=ToApply", fleetStatuses(run))
	require.Equal(s, []string{"eu-1"}, s.read("deployed"))
	require.Equal(s, "v1 v1", s.tag("us-1")+" "+s.tag("us-2"))
	require.Contains(s, run.Headline(), "eu-1")
	require.Contains(s, run.Headline(), "shop/web:v2-missing")
	require.Contains(s, fleetCluster(run, "eu-1").Targets[0].RollbackCommand, "--context eu-1")
}

func fleetTimeoutWithinTheBudgetLetsTheRestFinish(s *fleetScene) {
	s.plan("Progressive", "maxConcurrency: 1, maxFailures: 1, progressDeadline: 25s", "prod: eu-1, us-1, us-2")
	s.release(map[string]string{"eu-1": "v2-missing"})
	run := s.deploy().Run(s).Require(result.Succeeded)
	require.Equal(s, "eu-1=TimeOut us-1=Succeeded us-2=Succeeded", fleetStatuses(run))
	require.Equal(s, "v2 v2", s.tag("us-1")+" "+s.tag("us-2"))
	require.Regexp(s, `eu-1: failed, within maxFailures: .*progressDeadline of 25s.*v2-missing`, run.Warnings())
	require.Equal(s, result.DeadlineExceeded, fleetCluster(run, "eu-1").Targets[0].Outcome)
}

func fleetSoakDelaysTheNextGroup(s *fleetScene) {
	s.plan("ProgressivePerGroup", "minSuccessTime: 5s", "canary: eu-1", "prod: us-1")
	s.release(nil)
	s.deploy().Run(s).Require(result.Succeeded)
	created := func(cluster string) time.Time {
		return s.clusters[cluster].AwaitPods(1, testbed.WithImage("shop/web:v2"))[0].CreationTimestamp.Time
	}
	require.GreaterOrEqual(s, created("us-1").Sub(created("eu-1")), 5*time.Second)
}

func fleetClusterThatDegradesInItsSoakFails(s *fleetScene) {
	s.plan("ProgressivePerGroup", "minSuccessTime: 1h", "canary: eu-1", "prod: us-1")
	s.release(nil)
	gate := s.deploy("--fault-grace=2s", "--progress-deadline=30s").Start(s)
	gate.AwaitOutput("soaking for 1h")
	canary := s.clusters["eu-1"]
	canary.Behave(canary.AwaitPods(1, testbed.WithImage("shop/web:v2"))[0], "crash.1s")
	run := gate.Wait().Require(result.Failed)
	require.Equal(s, "eu-1=Failed us-1=ToApply", fleetStatuses(run))
	require.Contains(s, run.Result.Message, "during the soak")
}

func fleetCanaryThatCrashesAfterItsSoakStopsLaterWaves(s *fleetScene) {
	s.plan("ProgressivePerGroup", fleetCanary+"minSuccessTime: 1s", "canary: eu-1", "first: us-1", "second: us-2")
	s.release(map[string]string{"us-1": "v2-unready"})
	gate := s.deploy("--fault-grace=5s").Start(s)
	finish := s.awaitStalled("us-1")
	s.crash("eu-1")
	finish()
	run := gate.Wait().Require(result.Failed)
	require.Equal(s, "eu-1=Failed us-1=Succeeded us-2=ToApply", fleetStatuses(run))
	require.Equal(s, "eu-1 web", run.Result.Culprit.Cluster+" "+run.Result.Culprit.Name)
	require.Equal(s, result.ReasonCrashLoopBackOff, fleetCluster(run, "eu-1").Targets[0].Causes[0].Reason)
	require.Equal(s, "v1", s.tag("us-2"))
}

func fleetClusterThatWasRolledBackFailsAtTheEnd(s *fleetScene) {
	s.plan("ProgressivePerGroup", "", "canary: eu-1", "prod: us-1")
	s.release(map[string]string{"us-1": "v2-unready"})
	gate := s.deploy().Start(s)
	finish := s.awaitStalled("us-1")
	s.clusters["eu-1"].SetImage(fleetWeb(""), "shop/web:v1")
	finish()
	require.Equal(s, "eu-1=Failed us-1=Succeeded", fleetStatuses(gate.Wait().Require(result.Superseded)))
}

func fleetRestartAndARemovedJobAreNoFailure(s *fleetScene) {
	s.plan("ProgressivePerGroup", "", "canary: eu-1", "prod: us-1")
	s.release(map[string]string{"us-1": "v2-unready"})
	for _, ns := range s.clusters {
		ns.Apply(testbed.Job("migrate", "shop/migrate:v2-work.1s"))
	}
	gate := s.deploy("job/migrate").Start(s)
	finish := s.awaitStalled("us-1")
	s.clusters["eu-1"].Kubectl("delete", "job/migrate")
	s.clusters["eu-1"].Kubectl("rollout", "restart", "deploy/web")
	finish()
	require.Equal(s, "eu-1=Succeeded us-1=Succeeded", fleetStatuses(gate.Wait().Require(result.Succeeded)))
}

func fleetWithNoSuccessFails(s *fleetScene) {
	s.plan("ProgressivePerGroup", "maxFailures: 10%", "one: eu-1", "two: us-1", "three: us-2")
	s.release(map[string]string{"eu-1": "V2:bad", "us-1": "V2:bad", "us-2": "V2:bad"})
	run := s.deploy().Run(s).Require(result.Failed)
	require.Equal(s, "eu-1=Failed us-1=Failed us-2=Failed", fleetStatuses(run))
	require.Contains(s, run.Result.Message, "no cluster succeeded")
}

func fleetNeverExceedsMaxConcurrency(s *fleetScene) {
	s.plan("Progressive", "maxConcurrency: 50%", "prod: eu-1, us-1, us-2")
	s.release(map[string]string{"eu-1": "v2-unready", "us-1": "v2-unready"})
	gate := s.deploy().Start(s)
	finishEU := s.awaitStalled("eu-1")
	finishUS := s.awaitStalled("us-1")
	gate.RequireRunningFor(3 * time.Second)
	require.ElementsMatch(s, []string{"eu-1", "us-1"}, s.read("deployed"))
	finishUS()
	s.clusters["us-2"].AwaitPods(1, testbed.WithImage("shop/web:v2"))
	finishEU()
	require.Equal(s, "eu-1=Succeeded us-1=Succeeded us-2=Succeeded", fleetStatuses(gate.Wait().Require(result.Succeeded)))
}

func fleetUnreachableClusterIsAFailure(s *fleetScene) {
	s.release(nil)
	s.plan("Progressive", "maxConcurrency: 1", "prod: down, us-1")
	s.command("deploy/web").Run(s).Require(result.Unreachable)
	// A pipeline would retry Unreachable, and so repeat the command.
	run := s.deploy().Run(s).Require(result.Error)
	require.Equal(s, result.Unreachable, fleetCluster(run, "down").Outcome)
	require.Equal(s, "down=Failed us-1=ToApply", fleetStatuses(run))
	require.Contains(s, run.Result.Message, "did not answer")

	s.plan("Progressive", "maxConcurrency: 1, maxFailures: 1", "prod: down, us-1")
	run = s.command("deploy/web").Run(s).Require(result.Succeeded)
	require.Equal(s, "down=Failed us-1=Succeeded", fleetStatuses(run))
	require.Equal(s, result.Unreachable, fleetCluster(run, "down").Outcome)
}

func fleetPauseIsLeftOutOfTheDeadline(s *fleetScene) {
	s.plan("All", "progressDeadline: 20s", "prod: eu-1")
	ns := s.clusters["eu-1"]
	ns.Patch(fleetWeb(""), `{"spec": {"paused": true}}`)
	ns.SetImage(fleetWeb(""), "shop/web:v2")
	gate := s.command("deploy/web").Start(s)
	gate.AwaitOutput("(?i)paused")
	gate.RequireRunningFor(21 * time.Second)
	ns.Patch(fleetWeb(""), `{"spec": {"paused": false}}`)
	gate.Wait().Require(result.Succeeded)
}

func fleetRunsTheAnalysisInEachCluster(s *fleetScene) {
	metrics := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := `{"healthy": true}`
		if r.URL.Path == "/us-1" {
			answer = `{"healthy": false}`
		}
		_, _ = w.Write([]byte(answer))
	}))
	defer metrics.Close()
	s.write("health.yaml", `{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: health}, spec: {
  args: [{name: site}],
  metrics: [{name: health, successCondition: result.healthy, provider: {web: {url: "`+metrics.URL+`/{{args.site}}"}}}]}}`)
	s.plan("Progressive", "maxConcurrency: 1", "prod: eu-1, us-1, us-2")
	run := s.command("deploy/web", "--analysis=health.yaml", "--arg=site={cluster}").Run(s).Require(result.AnalysisFailed)
	require.Equal(s, "eu-1=Succeeded us-1=Failed us-2=ToApply", fleetStatuses(run))
	require.Equal(s, result.PhaseSuccessful, fleetCluster(run, "eu-1").Analysis.Phase)
}

func fleetExampleScriptRunsTheWaves(s *fleetScene) {
	s.plan("ProgressivePerGroup", fleetCanary+"minSuccessTime: 2s", "canary: eu-1", "prod: us-1, down", "last: us-2")
	s.addProgram(testbed.Tool(s, "jq"))
	// The second release finds the state of the first.
	for _, tag := range []string{"v2", "v3"} {
		s.write("app.yaml", s.manifest(tag))
		script := exec.CommandContext(s.Context(), filepath.Join(testbed.Root(s), "examples/fleet/run-waves.sh"), "fleet.yaml", "state.json", "app.yaml")
		script.Dir, script.Env = s.folder, append([]string{"KUBECONFIG=" + s.kubeconfig, "HOME=" + s.folder}, s.env...)
		output, err := script.CombinedOutput()
		require.EqualError(s, err, "exit status 1", "%s", output)
		require.Contains(s, string(output), "down failed, and maxFailures is 0")
		require.Equal(s, []string{tag, tag, "v1"}, []string{s.tag("eu-1"), s.tag("us-1"), s.tag("us-2")})
	}
}
