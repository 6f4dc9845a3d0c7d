package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// A helmScene deploys testdata/chart as the release shop, with one of Helm's major versions.
type helmScene struct {
	scene
	program string
	driver  string
}

func newHelmScene(t *testing.T, tool string) helmScene {
	t.Helper()
	return helmScene{scene: newScene(t), program: testbed.Tool(t, tool), driver: "secret"}
}

func withEachHelm(t *testing.T, test func(t *testing.T, h helmScene)) {
	t.Parallel()
	for _, tool := range []string{"helm", "helm3"} {
		t.Run(tool, func(t *testing.T) { test(t, newHelmScene(t, tool)) })
	}
}

func upgrade(more ...string) []string {
	return append([]string{"upgrade", "--install", "shop", "testdata/chart"}, more...)
}

func (h helmScene) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(h.t.Context(), h.program, args...)
	command.Env = []string{"KUBECONFIG=" + h.Kubeconfig, "HOME=" + h.t.TempDir(), "HELM_DRIVER=" + h.driver}
	return command
}

func (h helmScene) helm(args ...string) string {
	h.t.Helper()
	output, err := h.command(args...).CombinedOutput()
	require.NoError(h.t, err, "%s", output)
	return string(output)
}

func (h helmScene) helmFails(args ...string) {
	h.t.Helper()
	output, err := h.command(args...).CombinedOutput()
	require.Error(h.t, err, "%s", output)
}

// installed returns once revision 1 serves.
func (h helmScene) installed(more ...string) helmScene {
	h.t.Helper()
	h.helm(upgrade(more...)...)
	h.AwaitRolledOut(webDeployment(1))
	return h
}

// run has the gate run Helm.
func (h helmScene) run(flags []string, args ...string) recordedGate {
	h.t.Helper()
	return h.start("run", slices.Concat([]string{"helm/shop"}, flags, []string{"--", "env", "HELM_DRIVER=" + h.driver, h.program}, args)...)
}

// rollsBack is the flag that makes Helm undo a failed upgrade.
func (h helmScene) rollsBack() string {
	if strings.Contains(h.helm("version", "--short"), "v3.") {
		return "--atomic"
	}
	return "--rollback-on-failure"
}

func TestHelmInstallAndUpgrade(t *testing.T) {
	for _, driver := range []string{"secret", "configmap"} {
		t.Run(driver, func(t *testing.T) {
			withEachHelm(t, func(t *testing.T, h helmScene) {
				h.driver = driver
				h.wait("helm/shop").ends(result.Error)

				run := h.run(nil, upgrade("--set=hook=migrate:v1")...).ends(result.Succeeded)
				assert.Equal(t, "1", run.Target("shop").Revision)
				assert.Equal(t, "shop", run.Target("web").Parent.Name)
				assert.Contains(t, run.Stdout, "Skipped 3 objects")

				run = h.run(nil, upgrade("--set=image=web:v2-slow")...).ends(result.Succeeded)
				assert.Equal(t, &result.Before{Revision: "1", Served: true}, run.Target("shop").Before)
				assert.Equal(t, []string{"web:v2-slow"}, run.Target("web").Images)
				assert.Equal(t, new(true), run.Target("web").Changed)

				h.status("helm/shop", "--revision=2").ends(result.Succeeded)
				h.wait("helm/shop", "--after-revision=1").ends(result.Succeeded)
				h.wait("helm/shop", "--revision=1").ends(result.Superseded)
			})
		})
	}
}

func TestHelmDeployedOnlyMeansApplied(t *testing.T) {
	withEachHelm(t, func(t *testing.T, h helmScene) {
		h.installed().helm(upgrade("--set=image=web:v2-crash")...)
		run := h.wait("helm/shop", shortGrace).ends(result.Failed)
		assert.Contains(t, run.Result.Message, "helm/shop: deployment/web")
		assert.Equal(t, result.ReasonCrashLoopBackOff, run.Target("web").Causes[0].Reason)
		assert.Contains(t, run.Stdout, "└ deployment/web")
		assert.Contains(t, run.Summary, "└")
		assert.Contains(t, run.Target("shop").RollbackCommand, "helm rollback shop 1 ")
		assert.Empty(t, run.Target("web").Remedies)

		h.wait("helm/shop", "--exclude=deploy/web").ends(result.Succeeded)
	})
}

func TestHelmHookThatIsDeletedOnFailure(t *testing.T) {
	withEachHelm(t, func(t *testing.T, h helmScene) {
		h.installed().SetLog("relation orders does not exist\n")
		gate := h.run(nil, upgrade("--set=hook=migrate:v2-forever")...).after("job/migrate: Running")
		h.Behave(h.podOf("migrate:v2-forever"), "crash")
		run := gate.ends(result.Failed)
		assert.Contains(t, run.Target("migrate").Causes[0].LogTail, "relation orders does not exist")
		assert.Contains(t, run.Result.Message, "job/migrate")

		// The old revision is still deployed and healthy.
		h.wait("helm/shop").ends(result.Failed)
		manifest := h.helm("get", "manifest", "shop")
		piped := testbed.Command{Args: []string{"wait", "-f", "-"}, Kubeconfig: h.Kubeconfig, Stdin: manifest}.Run(t).Require(result.Failed)
		assert.Contains(t, piped.Result.Message, "helm/shop")
	})
}

func TestHelmHookThatStays(t *testing.T) {
	h := newHelmScene(t, "helm").installed()
	h.SetLog("relation orders does not exist\n")
	h.helmFails(upgrade("--set=hook=migrate:v2-crash", "--set=hookPolicy=before-hook-creation")...)
	for _, command := range []string{"wait", "status"} {
		run := h.start(command, "helm/shop").ends(result.Failed)
		assert.Contains(t, run.Target("migrate").Causes[0].LogTail, "relation orders does not exist")
	}
	h.run(nil, upgrade("--set=hook=migrate:v3", "--set=hookPolicy=before-hook-creation")...).ends(result.Succeeded)
}

func TestHelmFixOfABrokenReleaseIsNotBlamed(t *testing.T) {
	h := newHelmScene(t, "helm")
	h.helm(upgrade("--set=image=web:v1-crash")...)
	h.AwaitPods(1, hasRestarted(3))
	run := h.run([]string{"--fault-grace=1s"}, upgrade("--set=image=web:v2", "--set=hook=migrate:v2-work.4s")...).ends(result.Succeeded)
	assert.Equal(t, &result.Before{Revision: "1", Served: false}, run.Target("shop").Before)
}

func TestHelmsOwnRollback(t *testing.T) {
	// The upgrade must outlast this, and the rollback must fit in it on a loaded machine.
	const rollbackTimeout = "--timeout=20s"
	withEachHelm(t, func(t *testing.T, h helmScene) {
		h.installed().helmFails(upgrade("--set=image=web:v2-unready", h.rollsBack(), rollbackTimeout)...)
		assert.Equal(t, "RolledBack", h.wait("helm/shop").ends(result.Failed).Result.Reason)
		h.wait("helm/shop", "--revision=2").ends(result.Failed)
		h.wait("helm/shop", "--after-revision=1").ends(result.Failed)
		h.wait("helm/shop", "--revision=3").ends(result.Succeeded)

		run := h.run(nil, upgrade("--set=image=web:v4-missing", h.rollsBack(), rollbackTimeout)...).ends(result.Failed)
		assert.Equal(t, "4", run.Target("shop").Revision)
		assert.Contains(t, run.Result.Message, "web:v4-missing")
	})
}

func TestRunStopsAHelmThatWaitsInVain(t *testing.T) {
	withEachHelm(t, func(t *testing.T, h helmScene) {
		run := h.installed().run([]string{shortGrace}, upgrade("--set=image=web:v2-crash", "--wait", "--timeout=10m")...).ends(result.Failed)
		assert.Equal(t, "web", run.Result.Culprit.Name)
		assert.Contains(t, run.Warnings(), "SIGTERM")
		// A release that was left pending would refuse this.
		h.run(nil, upgrade("--set=image=web:v3")...).ends(result.Succeeded)
	})
}

func TestKilledHelm(t *testing.T) {
	withEachHelm(t, func(t *testing.T, h helmScene) {
		helm := h.installed().command(upgrade("--set=image=web:v2-unready", "--wait")...)
		require.NoError(t, helm.Start())
		h.podOf("web:v2-unready")
		require.NoError(t, helm.Process.Kill())
		require.Error(t, helm.Wait())
		h.heal(1, "web:v2-unready")
		h.AwaitRolledOut(webDeployment(1))

		h.status("helm/shop").ends(result.Progressing)
		run := h.wait("helm/shop", shortDeadline).ends(result.DeadlineExceeded)
		assert.Contains(t, run.Result.Message, "pending-upgrade")
	})
}

func TestHelmReleaseThatKubectlUndid(t *testing.T) {
	h := newHelmScene(t, "helm").installed().installed("--set=image=web:v2")
	h.Kubectl("rollout", "undo", "deploy/web")
	assert.Equal(t, result.ReasonImageNotSeen, h.wait("helm/shop", shortDeadline).ends(result.DeadlineExceeded).Result.Reason)
}

func TestHelmPastTenRevisions(t *testing.T) {
	h := newHelmScene(t, "helm")
	for range 11 {
		h.helm(upgrade()...)
	}
	assert.Equal(t, "11", h.wait("helm/shop").ends(result.Succeeded).Target("shop").Revision)
}

func TestHelmChartThatDoesNotRender(t *testing.T) {
	h := newHelmScene(t, "helm").installed()
	run := h.run(nil, upgrade("--set=vaultWord=a}b[")...).ends(result.Failed)
	assert.Equal(t, result.ReasonCommandFailed, run.Result.Reason)
	assert.Equal(t, new(false), run.Target("shop").Changed)
	assert.Contains(t, run.Result.Command.Failure.LogTail, "YAML")
	assert.Empty(t, run.Target("shop").Remedies)
}

func TestHelmClaimThatNeverBinds(t *testing.T) {
	h := newHelmScene(t, "helm").installed("--set=claim=true")
	assert.Equal(t, "uploads", h.wait("helm/shop", shortDeadline).ends(result.DeadlineExceeded).Result.Culprit.Name)
}

func TestHelmValuesReachNoOutput(t *testing.T) {
	const word = "Qx7mangoTrellis"
	h := newHelmScene(t, "helm3").installed("--set=vaultWord=" + word)
	// The API server's refusal quotes the value, and Helm keeps that in the record's description.
	h.helmFails(upgrade("--set=vaultWord="+word, "--set=serviceType="+word)...)
	require.Contains(t, h.helm("history", "shop", "-o=json"), word)
	for _, revision := range []string{"--revision=1", "--revision=2"} {
		gate := h.wait("helm/shop", revision, "--html-file="+filepath.Join(t.TempDir(), "page.html"))
		run := gate.replayed(gate.Wait())
		recording, err := os.ReadFile(gate.recording)
		require.NoError(t, err)
		document, err := os.ReadFile(run.ResultFile)
		require.NoError(t, err)
		all := string(recording) + string(document) + run.Stdout + run.Stderr + run.Summary
		assert.NotContains(t, all, word)
		assert.NotContains(t, all, base64.StdEncoding.EncodeToString([]byte("H4sI"))[:5], "the packed record")
	}
}

func TestHelmWithoutThePermission(t *testing.T) {
	h := newHelmScene(t, "helm").installed()
	h.scene = scene{h.WithRole("viewer", testbed.Rule("get,list,watch", "", "pods,configmaps"), testbed.Rule("get,list,watch", "apps", "*")), t}
	run := h.wait("helm/shop").ends(result.Error)
	assert.Contains(t, run.Result.Message, "list secrets")
	assert.Contains(t, run.Result.Message, "helm get manifest shop")

	marker := filepath.Join(t.TempDir(), "ran")
	h.start("run", "helm/shop", "--", "touch", marker).ends(result.Error)
	assert.NoFileExists(t, marker)
}

func TestHelmRecordThatDoesNotDecode(t *testing.T) {
	h := newHelmScene(t, "helm").installed()
	h.Patch(api.Ref("v1", "Secret", "", "sh.helm.release.v1.shop.v1"), `{"stringData": {"release": "not a record"}}`)
	assert.Contains(t, h.wait("helm/shop").ends(result.Error).Result.Message, "sh.helm.release.v1.shop.v1 cannot be read")
}

func TestFinishedReleaseCostsRequestsByKind(t *testing.T) {
	h := newHelmScene(t, "helm").installed("--set=extras=66", "--qps=500")
	h.wait("helm/shop").ends(result.Succeeded)
	s, requests := h.logged()
	run := s.wait("helm/shop").ends(result.Succeeded)
	assert.Equal(t, 202, len(run.Result.Targets)-1+len(run.Result.Skipped))
	t.Log(len(requests.all()), "requests")
	// A slow machine sends the look-ups in several batches. Unmerged, each Deployment would cost three requests.
	assert.Less(t, len(requests.all()), 67, strings.Join(requests.all(), "\n"))
}

func TestHelmReleaseInAFleet(t *testing.T) {
	h := newHelmScene(t, "helm")
	other := h.Cluster.Namespace(t)
	folder := t.TempDir()
	plan := filepath.Join(folder, "fleet.yaml")
	require.NoError(t, os.WriteFile(plan, []byte("groups: [{name: first, clusters: [eu]}, {name: rest, clusters: [us]}]\n"+
		"rolloutStrategy: {type: ProgressivePerGroup}\n"), 0o600))
	fleet := testbed.Command{
		Args: slices.Concat([]string{"fleet", "--plan", plan, "--state", filepath.Join(folder, "state.json"), "--release=1", "helm/shop", "--", h.program},
			upgrade("--set=hook=migrate:v1")),
		Kubeconfig: testbed.WriteKubeconfig(t,
			testbed.Context{Name: "eu", Config: h.Config, Namespace: h.Name},
			testbed.Context{Name: "us", Config: h.Config, Namespace: other.Name}),
	}
	// The second run finds both clusters done, and deploys to neither.
	for range 2 {
		fleet.Run(t).Require(result.Succeeded)
		assert.Equal(t, "1", h.status("helm/shop").ends(result.Succeeded).Target("shop").Revision)
	}
}

func TestHelmReleaseWithAnAnalysis(t *testing.T) {
	h := newHelmScene(t, "helm")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintf(w, `{"healthy": %t}`, request.URL.Path == "/shop/1")
	}))
	t.Cleanup(server.Close)
	template := filepath.Join(t.TempDir(), "health.yaml")
	require.NoError(t, os.WriteFile(template, []byte(`
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: health}
spec:
  args: [{name: name}, {name: revision}]
  metrics:
    - {name: health, successCondition: result.healthy, provider: {web: {url: "`+server.URL+`/{{args.name}}/{{args.revision}}"}}}
`), 0o600))
	h.run([]string{"--analysis", template}, upgrade()...).ends(result.Succeeded)
	run := h.run([]string{"--analysis", template}, upgrade("--set=image=web:v2")...).ends(result.AnalysisFailed)
	assert.Contains(t, run.Target("shop").RollbackCommand, "helm rollback shop 1 ")
}
