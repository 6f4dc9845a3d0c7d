package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/tools"
)

var (
	firstCommit  = strings.Repeat("a1", 20)
	secondCommit = strings.Repeat("b2", 20)
	thirdCommit  = strings.Repeat("c3", 20)
)

// seenWaitingForCommit is what the gate says while the commit before is the current one.
const seenWaitingForCommit = "waiting for revision"

func TestFluxKustomization(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	tools.StartKustomizeController(t, cluster)
	runScenes(t, cluster, map[string]func(scene){
		"Ready stays from the commit before":     fluxPush,
		"Ready means only applied":               fluxCrash(`"wait": false`),
		"a crash shows before the health checks": fluxCrash(`"wait": true, "timeout": "10m"`),
		"a commit that fixes a crash":            fluxFix,
		"a build error":                          fluxBuildError,
		"a source that fails to fetch":           fluxFetchError,
		"suspended":                              fluxSuspended,
		"a nested Kustomization":                 fluxNested,
		"a nested one with a source of its own":  fluxNestedSource,
	})
}

// fluxRepository is a GitRepository whose source-controller is the test.
type fluxRepository struct {
	scene
	source        *unstructured.Unstructured
	kustomization *unstructured.Unstructured
}

func (s scene) kustomizationText(name, spec string) string {
	return fmt.Sprintf(`{"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": %q}, "spec": {
		"interval": "1h", "prune": true, "path": %[1]q, "targetNamespace": %q, "sourceRef": {"kind": "GitRepository", "name": "fleet"}, %s}}`, name, s.Name, spec)
}

func (s scene) fluxSource(name, url, branch string) fluxRepository {
	text := `{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: %s}, spec: {url: %q, ref: {branch: %s}}}`
	return fluxRepository{scene: s, source: s.ApplyYAML(fmt.Sprintf(text, name, url, branch))[0]}
}

// startFlux returns once Kustomization shop has applied the first commit, which holds these files.
func (s scene) startFlux(spec string, files map[string]string) fluxRepository {
	s.t.Helper()
	repository := s.fluxSource("fleet", "https://git.example.com/fleet", "main")
	repository.push(firstCommit, files)
	repository.kustomization = s.ApplyYAML(s.kustomizationText("shop", spec))[0]
	s.wait("kustomization/shop", "--revision", firstCommit).ends(result.Succeeded)
	return repository
}

func (r fluxRepository) push(commit string, files map[string]string) {
	r.t.Helper()
	r.PatchStatus(r.source, `{"status": {"observedGeneration": 1, "artifact": `+tools.ServeArtifact(r.t, "main@sha1:"+commit, files)+`}}`)
}

func (s scene) shopFiles(image string) map[string]string {
	return map[string]string{
		"shop/web.yaml":      documentsOf(s.t, testbed.Deployment("web", 1, image)),
		"shop/settings.yaml": `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}`,
	}
}

func fluxPush(s scene) {
	flux := s.startFlux(`"wait": false`, s.shopFiles("web:v1"))
	s.Gate("wait", "ks/shop").Require(result.Invalid)
	before := s.status("ks/shop").ends(result.Succeeded).Target("shop").Revision
	gates := []recordedGate{
		s.wait("kustomization/shop", "--revision", secondCommit[:7]).after(seenWaitingForCommit),
		s.wait("ks/shop", "--after-revision", before).after("waiting for a revision after"),
		s.wait("ks/shop", "--expect-image", "web:v2-unready").after("web:v2-unready"),
	}
	flux.push(secondCommit, s.shopFiles("web:v2-unready"))
	for _, gate := range gates {
		gate.after(seenRolling)
	}
	s.heal(1, "web:v2-unready")
	for _, gate := range gates {
		run := gate.ends(result.Succeeded)
		assert.Equal(s.t, secondCommit, run.Target("shop").Revision)
		assert.Equal(s.t, "shop", run.Target("web").Parent.Name)
	}
	s.wait("ks/shop", "--revision", firstCommit).ends(result.Superseded)
}

func fluxCrash(spec string) func(scene) {
	return func(s scene) {
		flux := s.startFlux(spec, s.shopFiles("web:v1"))
		s.SetLog("panic: no database")
		flux.push(secondCommit, s.shopFiles("web:v2-crash"))
		run := s.wait("ks/shop", "--revision", secondCommit, shortGrace).ends(result.Failed)
		require.NotEmpty(s.t, run.Target("web").Causes)
		assert.Contains(s.t, run.Target("web").Causes[0].LogTail, "no database")
	}
}

func fluxFix(s scene) {
	flux := s.startFlux(`"wait": false`, s.shopFiles("web:v1"))
	flux.push(secondCommit, s.shopFiles("web:v2-crash"))
	s.AwaitPods(1, hasRestarted(3))
	gate := s.wait("ks/shop", "--revision", thirdCommit, shortGrace).after(seenWaitingForCommit)
	gate.RequireRunningFor(2 * shortLimit)
	flux.push(thirdCommit, s.shopFiles("web:v3"))
	gate.ends(result.Succeeded)
}

func fluxBuildError(s scene) {
	flux := s.startFlux(`"wait": false`, s.shopFiles("web:v1"))
	flux.push(secondCommit, map[string]string{"shop/kustomization.yaml": "resources: [missing.yaml]"})
	run := s.wait("ks/shop", "--revision", secondCommit, shortGrace).ends(result.Failed)
	assert.Equal(s.t, "BuildFailed", run.Result.Reason)
	assert.Contains(s.t, leadingCause(s.t, run).Message, "missing.yaml")
}

func fluxFetchError(s scene) {
	flux := s.startFlux(`"wait": false`, s.shopFiles("web:v1"))
	s.PatchStatus(flux.source, `{"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "GitOperationFailed",
		"message": "failed to clone https://bot:s3cr3t-t0ken@git.example.com/fleet: authentication required", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`)
	gate := s.wait("ks/shop", "--revision", secondCommit, shortGrace)
	run := gate.ends(result.Failed)
	assert.Contains(s.t, run.Result.Message, "authentication required")
	gate.requireHidden("s3cr3t-t0ken")
}

// requireHidden looks in the log and the recording of a gate that has ended.
func (g recordedGate) requireHidden(secret string) {
	g.t.Helper()
	recorded, err := os.ReadFile(g.recording)
	require.NoError(g.t, err)
	require.NotContains(g.t, string(recorded)+g.Stderr(), secret)
}

func fluxSuspended(s scene) {
	flux := s.startFlux(`"wait": false`, s.shopFiles("web:v1"))
	s.Patch(flux.kustomization, `{"spec": {"suspend": true}}`)
	testbed.Await(s.Namespace, flux.kustomization, kindStatusSays("observedGeneration:2"))
	s.wait("ks/shop", "--revision", secondCommit, "--on-pause=fail").ends(result.Paused)

	flux.push(secondCommit, s.shopFiles("web:v2"))
	gate := s.wait("ks/shop", "--revision", secondCommit).after(seenPaused)
	s.Patch(flux.kustomization, `{"spec": {"suspend": false}}`)
	assert.Equal(s.t, []string{"web:v2"}, gate.ends(result.Succeeded).Target("web").Images)
}

// The nested one waits for a dependency, so its parent is ready while it is still at the commit before.
func fluxNested(s scene) {
	files := func(image string) map[string]string {
		return map[string]string{
			"shop/self.yaml": s.kustomizationText("shop", `"wait": false`),
			"shop/apps.yaml": s.kustomizationText("apps", `"dependsOn": [{"name": "base"}]`),
			"apps/web.yaml":  documentsOf(s.t, testbed.Deployment("web", 1, image)),
			"base/none.yaml": `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "base"}}`,
		}
	}
	base := s.ApplyYAML(s.kustomizationText("base", `"retryInterval": "1s"`))[0]
	flux := s.startFlux(`"wait": false`, files("web:v1"))
	s.Patch(base, `{"spec": {"suspend": true}}`)
	testbed.Await(s.Namespace, base, kindStatusSays("observedGeneration:2"))

	flux.push(secondCommit, files("web:v2-crash"))
	gate := s.wait("ks/shop", "--revision", secondCommit, shortGrace).after("kustomization/apps.*dependency")
	s.Patch(base, `{"spec": {"suspend": false}}`)
	run := gate.ends(result.Failed)
	assert.Equal(s.t, "apps", run.Target("web").Parent.Name)
	assert.Equal(s.t, result.ReasonCrashLoopBackOff, run.Result.Reason)
}

// The Kustomization apps follows its parent's branch through another GitRepository, and stable follows another branch.
func fluxNestedSource(s scene) {
	nested := func(name string) string {
		return strings.Replace(s.kustomizationText(name, `"wait": false`), `"fleet"`, `"`+name+`"`, 1)
	}
	files := func(image string) map[string]string {
		return map[string]string{
			"shop/apps.yaml":   nested("apps"),
			"shop/stable.yaml": nested("stable"),
			"apps/web.yaml":    documentsOf(s.t, testbed.Deployment("web", 1, image)),
			"stable/none.yaml": `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "stable"}}`,
		}
	}
	apps := s.fluxSource("apps", "ssh://git@git.example.com/fleet.git", "main")
	apps.push(firstCommit, files("web:v1"))
	s.fluxSource("stable", "https://git.example.com/fleet", "stable").push(firstCommit, files("web:v1"))
	flux := s.startFlux(`"wait": false`, files("web:v1"))

	flux.push(secondCommit, files("web:v2"))
	gate := s.wait("ks/shop", "--revision", secondCommit).after("waiting for gitrepository/apps to fetch")
	apps.push(secondCommit, files("web:v2"))
	run := gate.ends(result.Succeeded)
	assert.Equal(s.t, []string{"web:v2"}, run.Target("web").Images)
	assert.Equal(s.t, firstCommit, run.Target("stable").Revision)
}
