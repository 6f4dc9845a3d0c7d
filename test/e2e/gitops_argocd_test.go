package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
	"github.com/rollout-gate/rollout-gate/test/tools"
)

func TestArgoCD(t *testing.T) {
	t.Parallel()
	testbed.Isolate(t, tools.ArgoCDTools, func() {
		cluster := testbed.New(t)
		tools.StartArgoCD(t, cluster)
		runScenes(t, cluster, map[string]func(scene){
			"a push and later commits":             argoPush,
			"a crash is not rolled back":           argoCrash,
			"a failed PostSync hook":               argoFailedHook,
			"a sync by hand":                       argoSyncByHand,
			"commits that do not render":           argoRenderErrors,
			"self-healing":                         argoSelfHeal,
			"a chart among several sources":        argoChart,
			"an ApplicationSet in an app of apps":  argoNested,
			"a Git generator that has yet to poll": argoGitGenerator,
		})
	})
}

const (
	// Argo CD would otherwise try a failed sync five more times.
	syncByItself = `{"automated": {}, "retry": {"limit": 0}}`
	syncByHand   = `{}`
)

// argoRepository is a Git repository for Argo CD to follow.
type argoRepository struct {
	scene
	folder string
}

func (s scene) argoRepository() argoRepository {
	s.t.Helper()
	r := argoRepository{s, s.t.TempDir()}
	r.git("init", "--initial-branch=main")
	return r
}

func (r argoRepository) git(args ...string) string {
	r.t.Helper()
	command := exec.CommandContext(r.t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Dir = r.folder
	command.Env = []string{"PATH=" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	require.NoError(r.t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

// commit writes a file and returns the commit, which Argo CD does not see before a refresh.
func (r argoRepository) commit(path, text string) string {
	r.t.Helper()
	file := filepath.Join(r.folder, path)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(file), 0o750))
	require.NoError(r.t, os.WriteFile(file, []byte(text), 0o600))
	r.git("add", ".")
	r.git("commit", "--message", "Change "+path)
	return r.git("rev-parse", "HEAD")
}

func (r argoRepository) commitImage(image string) string {
	r.t.Helper()
	return r.commit("shop/web.yaml", documentsOf(r.t, testbed.Deployment("web", 1, image)))
}

func (r argoRepository) source(path string) string {
	return fmt.Sprintf(`{"repoURL": "file://%s", "targetRevision": "main", "path": %q}`, r.folder, path)
}

func (r argoRepository) spec(path, policy string) string {
	return fmt.Sprintf(`{"project": "default", "source": %s, "syncPolicy": %s,
		"destination": {"server": "https://kubernetes.default.svc", "namespace": %q}}`, r.source(path), policy, r.Name)
}

// applicationText is an Application that follows the folder of its own name.
func (r argoRepository) applicationText(name, policy string) string {
	return fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": %q}, "spec": %s}`, name, r.spec(name, policy))
}

// startArgoCD returns once Application shop has synced a commit with web:v1.
func (s scene) startArgoCD(policy string) (argoRepository, string) {
	s.t.Helper()
	r := s.argoRepository()
	first := r.commitImage("web:v1")
	s.ApplyYAML(r.applicationText("shop", policy))
	s.wait("app/shop", "--revision", first).ends(result.Succeeded)
	return r, first
}

func argoApplication(name string) *unstructured.Unstructured {
	return api.Ref("argoproj.io/v1alpha1", "Application", "", name)
}

// refresh does what a webhook would, and returns once Argo CD has compared the latest commit.
func (r argoRepository) refresh(name string) {
	r.t.Helper()
	const annotation = "argocd.argoproj.io/refresh"
	r.Patch(argoApplication(name), `{"metadata": {"annotations": {"`+annotation+`": "normal"}}}`)
	testbed.Await(r.Namespace, argoApplication(name), func(app *unstructured.Unstructured) bool { return app.GetAnnotations()[annotation] == "" })
}

// sync does what `argocd app sync` would.
func (r argoRepository) sync(commit string, dryRun bool) {
	r.t.Helper()
	r.Patch(argoApplication("shop"), fmt.Sprintf(`{"operation": {"sync": {"revision": %q, "dryRun": %t}}, "status": {"operationState": null}}`, commit, dryRun))
	// Argo CD writes the reply to its own last patch into its cache, which can hide this one until the next change.
	touches := 0
	testbed.Await(r.Namespace, argoApplication("shop"), func(app *unstructured.Unstructured) bool {
		_, started, _ := unstructured.NestedString(app.Object, "status", "operationState", "phase")
		if !started {
			touches++
			r.Patch(argoApplication("shop"), fmt.Sprintf(`{"metadata": {"annotations": {"example.com/touches": "%d"}}}`, touches))
		}
		return started
	})
}

func (r argoRepository) awaitSyncEnded() {
	r.t.Helper()
	testbed.Await(r.Namespace, argoApplication("shop"), func(app *unstructured.Unstructured) bool { return app.Object["operation"] == nil })
}

func argoPush(s scene) {
	r, first := s.startArgoCD(syncByItself)
	s.Gate("wait", "app/shop").Require(result.Invalid)
	second := r.commitImage("web:v2-unready")
	gate := s.wait("app/shop", "--revision", second[:7]).after(seenWaitingForCommit)
	r.refresh("shop")
	gate.after(seenRolling)
	r.awaitSyncEnded()

	unrelated := r.commit("README.md", "A later commit that changes no manifest replaces nothing.")
	r.refresh("shop")
	s.heal(1, "web:v2-unready")
	run := gate.ends(result.Succeeded)
	assert.Equal(s.t, second, run.Target("shop").Revision)
	assert.Equal(s.t, "shop", run.Target("web").Parent.Name)
	s.wait("app/shop", "--revision", unrelated).ends(result.Succeeded)
	s.wait("app/shop", "--revision", first).ends(result.Superseded)
}

func argoCrash(s scene) {
	r, _ := s.startArgoCD(syncByItself)
	s.SetLog("panic: no database")
	gate := s.wait("app/shop", "--revision", r.commitImage("web:v2-crash"), shortGrace, rollBack)
	r.refresh("shop")
	run := gate.ends(result.Failed)
	require.NotEmpty(s.t, run.Target("web").Causes)
	assert.Contains(s.t, run.Target("web").Causes[0].LogTail, "no database")
	assert.Contains(s.t, onlyAction(s.t, run, result.ActionRefused).Message, "Argo CD")

	alone := s.wait("deploy/web", noGrace, rollBack).ends(result.Failed)
	assert.Contains(s.t, onlyAction(s.t, alone, result.ActionRefused).Message, "Argo CD")
	assert.Empty(s.t, alone.Target("web").RollbackCommand)
}

// Argo CD deletes the hook, and calls the Application Synced and Healthy.
func argoFailedHook(s scene) {
	r := s.argoRepository()
	smoke := testbed.Job("smoke", "smoke:v1-forever")
	smoke.Annotations = map[string]string{"argocd.argoproj.io/hook": "PostSync", "argocd.argoproj.io/hook-delete-policy": "HookFailed"}
	r.commitImage("web:v1")
	commit := r.commit("shop/smoke.yaml", documentsOf(s.t, smoke))
	s.SetLog("smoke test: 502 from /cart")
	s.ApplyYAML(r.applicationText("shop", syncByItself))
	gate := s.wait("app/shop", "--revision", commit).after("job/smoke: Running")
	s.Behave(s.podOf("smoke:v1-forever"), "crash")
	assert.Contains(s.t, fmt.Sprintf("%+v", gate.ends(result.Failed).Target("smoke").Causes), "502 from /cart")

	r.awaitSyncEnded()
	unrelated := r.commit("README.md", "This starts no sync, so the hook has still not passed.")
	r.refresh("shop")
	assert.Equal(s.t, "HookFailed", s.wait("app/shop", "--revision", unrelated).ends(result.Failed).Result.Reason)

	r.sync(unrelated, true)
	r.awaitSyncEnded()
	s.wait("app/shop", "--revision", unrelated, "--on-pause=fail").ends(result.Paused)
}

func argoSyncByHand(s scene) {
	r := s.argoRepository()
	first := r.commitImage("web:v1")
	s.ApplyYAML(r.applicationText("shop", syncByHand))
	gate := s.wait("app/shop", "--revision", first).after(seenPaused)
	r.sync(first, false)
	gate.ends(result.Succeeded)

	// This sync ends while the Application still names the first commit as its revision.
	second := r.commitImage("web:v2")
	gate = s.wait("app/shop", "--revision", second).after(seenWaitingForCommit)
	r.sync(second, false)
	assert.Equal(s.t, []string{"web:v2"}, gate.ends(result.Succeeded).Target("web").Images)
}

func argoRenderErrors(s scene) {
	r, _ := s.startArgoCD(syncByItself)
	gate := s.wait("app/shop", "--revision", r.commit("shop/web.yaml", "Argo CD passes over a file like this: ["), shortGrace)
	r.refresh("shop")
	assert.Equal(s.t, "NothingRendered", gate.ends(result.Failed).Result.Reason)

	gate = s.wait("app/shop", "--revision", r.commit("shop/web.yaml", "apiVersion: v1\nkind: Service\nmetadata: ["), shortGrace).after(seenWaitingForCommit)
	r.refresh("shop")
	assert.Contains(s.t, gate.ends(result.Failed).Result.Message, "web.yaml")

	gate = s.wait("app/shop", "--revision", r.commitImage("web:v1"), shortGrace).after(seenWaitingForCommit)
	gate.RequireRunningFor(2 * shortLimit)
	r.refresh("shop")
	gate.ends(result.Succeeded)
}

// Someone has changed the image by hand, and Argo CD puts its own back after the gate has seen the other pass.
func argoSelfHeal(s scene) {
	r := s.argoRepository()
	r.commitImage("web:v1-unready")
	commit := r.commit("shop/api.yaml", documentsOf(s.t, testbed.Deployment("api", 1, "api:v1-unready")))
	s.ApplyYAML(r.applicationText("shop", syncByItself))
	gate := s.wait("app/shop", "--revision", commit, "--on-superseded=follow").after("waiting for deployment/")
	s.podOf("web:v1-unready")
	s.SetImage(webDeployment(1), "web:by-hand")
	gate.after("deployment/web: Succeeded")

	s.Patch(argoApplication("shop"), `{"spec": {"syncPolicy": {"automated": {"selfHeal": true}}}}`)
	gate.after("web:by-hand → web:v1-unready")
	s.heal(1, "api:v1-unready")
	s.heal(1, "web:v1-unready")
	assert.Equal(s.t, []string{"web:v1-unready"}, gate.ends(result.Succeeded).Target("web").Images)
}

// The status lacks the null among the values, and the Job that Argo CD is told to skip never exists.
func argoChart(s scene) {
	r := s.argoRepository()
	skipped := testbed.Job("seed", "seed:v1")
	skipped.Annotations = map[string]string{"argocd.argoproj.io/hook": "Skip"}
	r.commit("jobs/seed.yaml", documentsOf(s.t, skipped))
	r.commit("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	commit := r.commit("chart/templates/web.yaml", documentsOf(s.t, testbed.Deployment("web", 1, "{{ .Values.image }}")))
	chart := strings.Replace(r.source("chart"), "{", `{"helm": {"valuesObject": {"image": "web:v1", "probe": null, "password": "s3cr3t"}}, `, 1)
	s.ApplyYAML(strings.Replace(r.applicationText("shop", syncByItself), `"source": `+r.source("shop"), `"sources": [`+chart+`, `+r.source("jobs")+`]`, 1))

	gate := s.wait("app/shop", "--revision", commit)
	assert.Equal(s.t, []string{"web:v1"}, gate.ends(result.Succeeded).Target("web").Images)
	gate.requireHidden("s3cr3t")
}

// The root manages itself, and has the second commit while the generated Application is healthy at the first.
func argoNested(s scene) {
	r := s.argoRepository()
	r.commitImage("web:v1")
	r.commit("root/root.json", r.applicationText("root", syncByItself))
	first := r.commit("root/set.json", fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "shops"}, "spec": {
		"generators": [{"list": {"elements": [{"name": "shop"}]}}], "template": {"metadata": {"name": "{{name}}"}, "spec": %s}}}`, r.spec("shop", syncByItself)))
	s.ApplyYAML(r.applicationText("root", syncByItself))
	s.wait("app/root", "--revision", first).ends(result.Succeeded)

	gate := s.wait("app/root", "--revision", r.commitImage("web:v2-crash"), shortGrace)
	r.refresh("root")
	gate.after("application/shop.*to see the revision")
	r.refresh("shop")
	run := gate.ends(result.Failed)
	assert.Equal(s.t, result.ReasonCrashLoopBackOff, run.Result.Reason)
	assert.Equal(s.t, "shops", run.Target("shop").Parent.Name)
}

// The second commit changes only the generator's input, so both Applications are healthy at it until the next poll.
func argoGitGenerator(s scene) {
	r := s.argoRepository()
	r.commitImage("web:v1")
	r.commit("next/web.yaml", documentsOf(s.t, testbed.Deployment("web", 1, "web:v2-crash")))
	r.commit("inputs/shop.json", `{"folder": "shop"}`)
	first := r.commit("root/set.json", fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "shops"}, "spec": {
		"generators": [{"git": {"repoURL": "file://%s", "revision": "main", "files": [{"path": "inputs/*.json"}], "requeueAfterSeconds": 20}}],
		"template": {"metadata": {"name": "shop"}, "spec": %s}}}`, r.folder, r.spec("{{folder}}", syncByItself)))
	s.ApplyYAML(r.applicationText("root", syncByItself))
	s.wait("app/root", "--revision", first).ends(result.Succeeded)

	second := r.commit("inputs/shop.json", `{"folder": "next"}`)
	r.refresh("root")
	r.refresh("shop")
	run := s.wait("app/root", "--revision", second, shortGrace).ends(result.Failed)
	assert.Equal(s.t, result.ReasonCrashLoopBackOff, run.Result.Reason)
}
