package e2e

import (
	"context"
	"errors"
	"slices"
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func (s *fleetScene) awaitWord(file, word string) {
	s.Helper()
	require.NoError(s, testbed.Eventually(s.Context(), func(context.Context) error {
		if !slices.Contains(s.read(file), word) {
			return errors.New(file + " does not have " + word)
		}
		return nil
	}))
}

func fleetKilledRunResumes(s *fleetScene) {
	s.plan("Progressive", "maxConcurrency: 1", "prod: eu-1, us-1, us-2")
	s.release(map[string]string{"us-1": "v2-unready"})
	gate := s.deploy("--state=state.json", "--release=1.4.2").Start(s)
	stuck := s.clusters["us-1"].AwaitPods(1, testbed.WithImage("shop/web:v2-unready"))[0]
	s.awaitWord("state.json", `"Succeeded",`)
	second := s.deploy("--state=state.json", "--release=1.4.2").Run(s).Require(result.Invalid)
	require.Contains(s, second.Result.Message, "in use by another run")
	gate.Signal(syscall.SIGKILL)
	gate.Wait()

	s.clusters["us-1"].Behave(stuck, "ready")
	run := s.deploy("--state=state.json", "--release=1.4.2").Run(s).Require(result.Succeeded)
	require.Equal(s, []string{"eu-1", "us-1", "us-1", "us-2"}, s.read("deployed"))
	require.Equal(s, "AlreadyDone", fleetCluster(run, "eu-1").Reason)

	next := s.command("next", "--state=state.json").Run(s)
	require.Equal(s, "Succeeded: every cluster has ended, and none failed\n", next.Stdout)
}

func fleetSkipMarkHolds(s *fleetScene) {
	s.plan("All", "", "prod: eu-1, us-1")
	s.release(nil)
	s.write("state.json", `{"release": "1.4.2", "clusters": [
		{"name": "us-1", "status": "Skip", "lastTransitionTime": "2026-03-01T09:30:00+0000"}]}`)
	for range 2 {
		run := s.deploy("--state=state.json", "--release=1.4.2").Run(s).Require(result.Succeeded)
		require.Equal(s, "eu-1=Succeeded us-1=Skip", fleetStatuses(run))
	}
	require.Equal(s, []string{"eu-1"}, s.read("deployed"))
}

func fleetResumeFindsABrokenCluster(s *fleetScene) {
	s.plan("ProgressivePerGroup", "", "canary: eu-1")
	s.release(nil)
	command := s.deploy("--state=state.json", "--release=1.4.2", "--fault-grace=5s")
	command.Run(s).Require(result.Succeeded)
	s.crash("eu-1")

	s.plan("ProgressivePerGroup", "", "canary: eu-1", "prod: us-1")
	require.Equal(s, "eu-1=Failed us-1=ToApply", fleetStatuses(command.Run(s).Require(result.Failed)))
	require.Equal(s, []string{"eu-1"}, s.read("deployed"))
}

func fleetKilledSoakIsRepeatedWithNoDeploy(s *fleetScene) {
	s.plan("ProgressivePerGroup", "minSuccessTime: 1h", "canary: eu-1")
	s.release(nil)
	for range 2 {
		gate := s.deploy("--state=state.json", "--release=1.4.2").Start(s)
		gate.AwaitOutput("soaking for 1h")
		s.awaitWord("state.json", `"soaking":`)
		gate.Signal(syscall.SIGKILL)
		gate.Wait()
	}
	require.Equal(s, []string{"eu-1"}, s.read("deployed"))
}

func fleetStateOfAnotherReleaseIsNotDone(s *fleetScene) {
	s.plan("All", "", "prod: eu-1, us-1")
	apply := s.command("deploy/web", "--state=state.json", "--", "kubectl", "apply", "-f", "app.yaml")
	s.write("app.yaml", s.manifest("v2"))
	apply.Run(s).Require(result.Succeeded)

	s.write("app.yaml", s.manifest("v3"))
	require.Contains(s, apply.Run(s).Require(result.Succeeded).Warnings(), "is for another release")
	require.Equal(s, "v3 v3", s.tag("eu-1")+" "+s.tag("us-1"))

	s.clusters["us-1"].SetImage(fleetWeb(""), "shop/web:v1")
	s.clusters["us-1"].AwaitRolledOut(fleetWeb(""))
	run := apply.Run(s).Require(result.Succeeded)
	require.Equal(s, "AlreadyDone", fleetCluster(run, "eu-1").Reason)
	require.Contains(s, run.Warnings(), "us-1: deployed by an earlier run, but starts again")
	require.Equal(s, "v3", s.tag("us-1"))
}

func fleetScriptWithNoReleaseIsNeverDone(s *fleetScene) {
	s.plan("All", "", "prod: eu-1")
	newest := s.command("deploy/web", "--state=state.json", "--", "sh", "-c",
		`for file in tag-*; do tag=$file; done; kubectl set image deploy/web "*=shop/web:${tag#tag-}"`)
	for _, tag := range []string{"v2", "v3"} {
		s.write("tag-"+tag, "")
		require.Contains(s, newest.Run(s).Require(result.Succeeded).Warnings(), "--state cannot resume without --release")
		require.Equal(s, tag, s.tag("eu-1"))
	}
}

func fleetGateOnlyRunSeesANewDeploy(s *fleetScene) {
	s.plan("All", "", "prod: eu-1, us-1")
	judge := s.command("deploy/web", "--state=state.json", "--release=forgotten")
	judge.Run(s).Require(result.Succeeded)
	s.clusters["us-1"].SetImage(fleetWeb(""), "shop/web:V2:bad")
	require.Equal(s, "eu-1=Succeeded us-1=Failed", fleetStatuses(judge.Run(s).Require(result.Failed)))
}
