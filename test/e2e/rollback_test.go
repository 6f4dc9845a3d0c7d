package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

const (
	rollBack = "--on-failure=rollback"
	noGrace  = "--fault-grace=0"
	// brokenImage cannot be pulled, which with noGrace fails the run at once and leaves a rollback its whole deadline.
	brokenImage = "web:v2-missing"
)

// onlyAction requires that the run has one action, with that outcome.
func onlyAction(t *testing.T, run testbed.Run, outcome result.ActionOutcome) result.Action {
	t.Helper()
	require.Len(t, run.Result.Actions, 1)
	action := run.Result.Actions[0]
	require.Equal(t, outcome, action.Outcome, action.Message)
	return action
}

func manifestFile(t *testing.T, object any) string {
	text, err := yaml.Marshal(object)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "manifest.yaml")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

func (s scene) templateOf(workload api.Object) corev1.PodTemplateSpec {
	text, err := json.Marshal(testbed.Get(s.Namespace, workload))
	require.NoError(s.t, err)
	var parsed struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
	require.NoError(s.t, json.Unmarshal(text, &parsed))
	return parsed.Spec.Template
}

func (s scene) imageOf(workload api.Object) string {
	return s.templateOf(workload).Spec.Containers[0].Image
}

func readingRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		testbed.Rule("get,list,watch", "apps", "deployments,replicasets,statefulsets,daemonsets,controllerrevisions"),
		testbed.Rule("get,list,watch", "", "pods,pods/log,events"),
	}
}

func TestRollbackRestoresTheTemplateAndTheNextDeployWorks(t *testing.T) {
	t.Parallel()
	kinds := map[string]func(corev1.PodTemplateSpec) api.Object{
		"deployment": func(template corev1.PodTemplateSpec) api.Object {
			web := webDeployment(2)
			web.Spec.Template = template
			return web
		},
		"statefulset": func(template corev1.PodTemplateSpec) api.Object {
			web := testbed.StatefulSet("web", 2, "")
			web.Spec.Template = template
			return web
		},
		"daemonset": func(template corev1.PodTemplateSpec) api.Object {
			web := testbed.DaemonSet("web", "")
			web.Spec.Template.Spec.Containers = template.Spec.Containers
			return web
		},
	}
	for kind, build := range kinds {
		for _, side := range []string{"--server-side=false", "--server-side=true"} {
			t.Run(kind+side, func(t *testing.T) {
				s := newScene(t)
				version := func(image, variable string) api.Object {
					template := testbed.PodTemplate("web", image)
					template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: variable, Value: "1"}}
					return build(template)
				}
				good := version("web:v1", "OLD")
				s.Kubectl("apply", side, "-f", manifestFile(t, good))
				s.AwaitRolledOut(good)
				before := s.templateOf(good)

				outputs := t.TempDir()
				run := s.start("run", kind+"/web", rollBack, noGrace, "--results-dir", outputs,
					"--", testbed.Tool(t, "kubectl"), "apply", side, "-f", manifestFile(t, version(brokenImage, "BAD"))).ends(result.Failed)
				assert.Equal(t, "1", onlyAction(t, run, result.ActionDone).ToRevision)
				assert.Contains(t, run.Summary, "**Rolled back**: revision 1 of "+kind+"/web is serving")
				assert.NotContains(t, run.Stdout, "Nothing was rolled back")
				output, err := os.ReadFile(filepath.Join(outputs, "rollback"))
				require.NoError(t, err)
				assert.Equal(t, "done", string(output))
				assert.Equal(t, before, s.templateOf(good))
				s.AwaitRolledOut(good)

				s.Kubectl("apply", side, "-f", manifestFile(t, version("web:v3", "NEW")))
				assert.Equal(t, []corev1.EnvVar{{Name: "NEW", Value: "1"}}, s.templateOf(good).Spec.Containers[0].Env)
				s.AwaitRolledOut(good)
			})
		}
	}
}

func TestNothingIsWrittenWithoutTheFlags(t *testing.T) {
	s := newScene(t)
	web := webDeployment(1)
	s.update(web, brokenImage)

	reader := s.WithRole("reader", readingRules()...)
	assert.Empty(t, reader.Gate("wait", "deploy/web", noGrace).Require(result.Failed).Result.Actions)
	assert.Empty(t, s.Writes("reader"))

	marker := filepath.Join(t.TempDir(), "deployed")
	refused := reader.Gate("run", "deploy/web", rollBack, "--", "touch", marker).Require(result.Error)
	assert.Contains(t, refused.Result.Message, "patch deployments.apps")
	assert.NoFileExists(t, marker)

	patch := testbed.Rule("patch", "apps", "deployments")
	patch.ResourceNames = []string{"web"}
	writer := s.WithRole("writer", append(readingRules(), patch)...)
	failed := writer.Gate("wait", "deploy/web", noGrace).Require(result.Failed)
	onlyAction(t, writer.Gate("rollback", failed.ResultFile, "--dry-run").Require(result.Succeeded), result.ActionPlanned)
	assert.Empty(t, s.Writes("writer"))
	assert.Equal(t, brokenImage, s.imageOf(web))

	onlyAction(t, writer.Gate("wait", "deploy/web", noGrace, rollBack).Require(result.Failed), result.ActionDone)
	assert.Contains(t, s.Writes("writer"), "patch deployments")
}

func TestRollbackSkipsARevisionThatNeverServedAndKeepsAnnotations(t *testing.T) {
	s := newScene(t)
	web := webDeployment(1)
	s.update(web, "web:v1.5-unready")
	s.SetImage(web, brokenImage)
	s.podOf(brokenImage)
	s.Patch(web, `{"metadata": {"annotations": {"team": "shop"}}}`)
	onlyAction(t, s.wait("deploy/web", noGrace, rollBack).ends(result.Failed), result.ActionDone)
	assert.Equal(t, "web:v1", s.imageOf(web))
	assert.Equal(t, "shop", testbed.Get(s.Namespace, web).Annotations["team"])
}

func TestRollbackResumesAPausedDeploymentAfterTheTimeout(t *testing.T) {
	s := newScene(t)
	web := webDeployment(2)
	s.update(web, "web:v2-unready")
	s.pause(web)
	run := s.wait("deploy/web", "--timeout", roomyLimit.String(), rollBack).ends(result.TimedOut)
	assert.Contains(t, onlyAction(t, run, result.ActionDone).Message, "set paused to false")
	assert.Equal(t, "web:v1", s.imageOf(web))
}

func TestRollbackAfterAnAnalysisAndARecreate(t *testing.T) {
	s := newScene(t)
	web := testbed.Deployment("web", 1, "web:v1")
	web.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	s.Roll(web)
	health := newHealthEndpoint(t)
	health.spoilt.Store(true)
	run := s.start("run", "deploy/web", rollBack, analysisFlag(t, health.spec("count: 1")),
		"--", testbed.Tool(t, "kubectl"), "set", "image", "deploy/web", "app=web:v2").ends(result.AnalysisFailed)
	onlyAction(t, run, result.ActionDone)
	assert.Equal(t, "web:v1", s.imageOf(web))
}

func TestRollbackLeavesAloneWhatTheReleaseDidNotChange(t *testing.T) {
	s := newScene(t)
	web, worker := webDeployment(1), testbed.Deployment("worker", 1, "worker:v1")
	s.Roll(web, worker)
	s.SetImage(worker, "worker:v2")
	s.AwaitRolledOut(worker)
	run := s.start("run", "deploy/web", "deploy/worker", rollBack, noGrace,
		"--", testbed.Tool(t, "kubectl"), "set", "image", "deploy/web", "app="+brokenImage).ends(result.Failed)
	assert.Equal(t, "web", onlyAction(t, run, result.ActionDone).Target.Name)
	assert.Contains(t, run.Stdout, "Left alone: deployment/worker: the deploy command did not change it")

	// An outage crashes the worker, which nobody changed.
	s.Behave(s.podOf("worker:v2"), "crash")
	s.AwaitPods(1, hasRestarted(3))
	run = s.start("run", "deploy/worker", rollBack, noGrace, "--", "true").ends(result.Failed)
	assert.Equal(t, "the deploy command did not change it", onlyAction(t, run, result.ActionRefused).Message)
	assert.Empty(t, run.Target("worker").RollbackCommand)
	assert.Equal(t, "worker:v2", s.imageOf(worker))
}

func TestRollbackRefusesWhatAnotherDeployerOwns(t *testing.T) {
	t.Parallel()
	for want, metadata := range map[string]string{
		"Argo CD": `{"annotations": {"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:shop/web"}}`,
		"Flux":    `{"labels": {"kustomize.toolkit.fluxcd.io/name": "shop"}}`,
		"shop/main controls it": `{"ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Shop", "name": "main",
			"uid": "0b1c9a52-0000-4000-8000-000000000000", "controller": true}]}`,
	} {
		t.Run(want, func(t *testing.T) {
			s := newScene(t)
			web := webDeployment(1)
			s.update(web, brokenImage)
			s.Patch(web, `{"metadata": `+metadata+`}`)
			run := s.wait("deploy/web", noGrace, rollBack).ends(result.Failed)
			assert.Contains(t, onlyAction(t, run, result.ActionRefused).Message, want)
			assert.Empty(t, run.Target("web").RollbackCommand)
			assert.Equal(t, brokenImage, s.imageOf(web))
		})
	}
}

func TestRollbackRefusesAFirstRevisionAndAJob(t *testing.T) {
	s := newScene(t)
	s.Apply(testbed.Deployment("web", 1, brokenImage), testbed.Job("migrate", "migrate:v1-crash"))
	assert.Contains(t, onlyAction(t, s.wait("deploy/web", noGrace, rollBack).ends(result.Failed), result.ActionRefused).Message, "first revision")
	assert.Contains(t, onlyAction(t, s.wait("job/migrate", rollBack).ends(result.Failed), result.ActionRefused).Message, "cannot roll back a Job")
}

func TestRollbackCommand(t *testing.T) {
	s := newScene(t)
	web := webDeployment(1)
	s.update(web, brokenImage)
	failed := s.wait("deploy/web", noGrace).ends(result.Failed)
	stored, err := os.ReadFile(failed.ResultFile)
	require.NoError(t, err)
	edited := func(old, replacement string) string {
		require.Contains(t, string(stored), old)
		path := filepath.Join(t.TempDir(), "edited.json")
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(stored), old, replacement)), 0o600))
		return path
	}
	judged := failed.Target("web")

	for message, file := range map[string]string{
		"another cluster":            edited(failed.Result.Cluster.Server, "https://other.invalid"),
		"first release":              edited(`"undo"`, `"unknown"`),
		"not one that Kubernetes":    edited(`"name": "web"`, `"name": "../web"`),
		"not a result":               edited(`"schemaVersion"`, `"version"`),
		"does not apply to its apiV": edited(`"kind": "Deployment"`, `"kind": "Secret"`),
	} {
		assert.Contains(t, s.Gate("rollback", file).Require(result.Invalid).Result.Message, message)
	}
	for message, file := range map[string]string{
		"not the object that was judged": edited(judged.UID, "0b1c9a52-0000-4000-8000-000000000000"),
		"no longer in its history":       edited(judged.Undo.To.Name, "web-gone"),
	} {
		assert.Contains(t, onlyAction(t, s.Gate("rollback", file).Require(result.Failed), result.ActionRefused).Message, message)
	}
	assert.Empty(t, s.Gate("rollback", edited(`"Failed"`, `"Superseded"`)).Require(result.Failed).Result.Actions)
	assert.Equal(t, brokenImage, s.imageOf(web))

	// Scaling is no deploy, and the file's commands are never run.
	s.Patch(web, `{"spec": {"replicas": 2}}`)
	marker := filepath.Join(t.TempDir(), "ran")
	onlyAction(t, s.Gate("rollback", edited("kubectl rollout undo", "touch "+marker)).Require(result.Succeeded), result.ActionDone)
	assert.NoFileExists(t, marker)
	generation := testbed.Get(s.Namespace, web).Generation
	assert.Contains(t, onlyAction(t, s.Gate("rollback", failed.ResultFile).Require(result.Succeeded), result.ActionDone).Message, "already")
	assert.Equal(t, generation, testbed.Get(s.Namespace, web).Generation)

	// The same template, deployed again, is a later deploy too.
	for _, image := range []string{brokenImage, "web:v3"} {
		s.SetImage(web, image)
		assert.Contains(t, onlyAction(t, s.Gate("rollback", failed.ResultFile).Require(result.Failed), result.ActionRefused).Message, "another deploy")
		assert.Equal(t, image, s.imageOf(web))
	}
}

func TestRollbackInAFleetTakesOnlyTheClusterThatFailed(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]struct{ plan, tag string }{
		"a fault":             {"", "v2-missing"},
		"the plan's deadline": {"progressDeadline: 25s", "v2-unready"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newFleetScene(t, []*testbed.Cluster{testbed.Shared(t)}, "a", "b", "c")
			s.plan("ProgressivePerGroup", settings.plan, "one: a", "two: b", "three: c")
			s.release(map[string]string{"b": settings.tag})
			run := s.deploy(rollBack, noGrace).Run(t)
			assert.NotZero(t, run.ExitCode)
			assert.Equal(t, "b", onlyAction(t, run, result.ActionDone).Target.Cluster)
			assert.Equal(t, []string{"v2", "v1", "v1"}, []string{s.tag("a"), s.tag("b"), s.tag("c")})
		})
	}
}

// No OpenKruise controller runs here: the test writes the history and the status.
func TestRollbackOfAScriptedCloneSet(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	cluster.InstallCRDText(t, schemalessCRD("apps.kruise.io", "CloneSet", "clone", []string{"v1alpha1"}))
	ns := cluster.Namespace(t)
	good := kindPodTemplate("web:v1")
	bad := strings.Replace(kindPodTemplate(brokenImage), `"app": "web"`, `"app": "web", "added": "yes"`, 1)
	set := applyScripted(ns, "apps.kruise.io/v1alpha1", "CloneSet",
		`"replicas": 2, "selector": {"matchLabels": {"app": "web"}}, "updateStrategy": {"partition": 1}, "template": `+bad)
	for i, template := range []string{good, bad} {
		ns.ApplyYAML(fmt.Sprintf(`{"apiVersion": "apps/v1", "kind": "ControllerRevision", "revision": %d,
			"metadata": {"name": "web-r%[1]d", "labels": {"app": "web"},
				"ownerReferences": [{"apiVersion": "apps.kruise.io/v1alpha1", "kind": "CloneSet", "name": "web", "uid": %q, "controller": true}]},
			"data": {"spec": {"template": {"$patch": "replace", %s}}}`, i+1, testbed.Get(ns, set.Unstructured).GetUID(), template[1:]))
	}
	pod := func(ordinal int, revision, image string) api.Object {
		return ns.ApplyYAML(set.podManifest(ordinal, `"app": "web", "controller-revision-hash": "web-`+revision+`"`, scriptedContainers(image)))[0]
	}
	pod(0, "r1", "web:v1")
	broken := pod(1, "r2", brokenImage)
	ns.AwaitPods(1, scriptedPodReady)
	set.report(`"currentRevision": "web-r1", "updateRevision": "web-r2", "replicas": 2, "readyReplicas": 1, "availableReplicas": 1, "updatedReplicas": 1`)

	gate := ns.StartGate("wait", "clone/web", noGrace, rollBack)
	gate.AwaitOutput("restored revision 1 and set updateStrategy.partition to 0")
	assert.JSONEq(t, good, ns.Kubectl("get", "clone/web", "-o", "jsonpath={.spec.template}"))
	ns.Delete(broken)
	pod(2, "r1", "web:v1")
	ns.AwaitPods(2, scriptedPodReady)
	set.report(`"updateRevision": "web-r1", "readyReplicas": 2, "availableReplicas": 2, "updatedReplicas": 2, "updatedAvailableReplicas": 2`)
	onlyAction(t, gate.Wait().Require(result.Failed), result.ActionDone)
}

// gate runs the binary with this scene's Helm as the only program on the PATH.
func (h helmScene) gate(args ...string) testbed.Run {
	programs := h.t.TempDir()
	require.NoError(h.t, os.Symlink(h.program, filepath.Join(programs, "helm")))
	// The gate must keep Helm on its own connection, whatever Helm's variables say.
	env := []string{"PATH=" + programs, "HELM_DRIVER=" + h.driver, "HELM_KUBECONTEXT="}
	if args[0] != "run" {
		env = []string{"PATH=" + programs, "HELM_KUBECONTEXT=elsewhere"}
	}
	return testbed.Command{Args: args, Kubeconfig: h.Kubeconfig, Env: env}.Run(h.t)
}

func (h helmScene) upgradeOrRollBack(more ...string) testbed.Run {
	return h.gate(slices.Concat([]string{"run", "helm/shop", rollBack, noGrace, "--", "helm"}, upgrade(more...))...)
}

func (h helmScene) latestRevision() int {
	var status struct{ Version int }
	require.NoError(h.t, json.Unmarshal([]byte(h.helm("status", "shop", "-o", "json")), &status))
	return status.Version
}

func TestRollbackOfAHelmRelease(t *testing.T) {
	withEachHelm(t, func(t *testing.T, h helmScene) {
		web := webDeployment(1)
		before := h.installed("--set=vaultWord=good").templateOf(web)
		run := h.upgradeOrRollBack("--set=image="+brokenImage, "--set=vaultWord=bad").Require(result.Failed)
		assert.Equal(t, "1", onlyAction(t, run, result.ActionDone).ToRevision)
		assert.Equal(t, before, h.templateOf(web))
		assert.Equal(t, "good", h.Kubectl("get", "configmap/web", "-o", "jsonpath={.data.word}"))

		assert.Contains(t, onlyAction(t, h.gate("rollback", run.ResultFile).Require(result.Succeeded), result.ActionDone).Message, "already")
		assert.Equal(t, 3, h.latestRevision())
		assert.Empty(t, h.upgradeOrRollBack("--set=image=web:v3").Require(result.Succeeded).Result.Actions)
		assert.Contains(t, onlyAction(t, h.gate("rollback", run.ResultFile).Require(result.Failed), result.ActionRefused).Message, "another deploy")
	})
}

func TestRollbackOfAHelmReleaseThatIsRetried(t *testing.T) {
	h := newHelmScene(t, "helm").installed()
	for _, served := range []string{"1", "3"} {
		// Timestamps hold whole seconds, and the revisions must differ in theirs.
		time.Sleep(time.Second)
		h.helm(upgrade("--set=image=" + brokenImage)...)
		run := h.gate("wait", "helm/shop", noGrace, rollBack).Require(result.Failed)
		assert.Equal(t, served, onlyAction(t, run, result.ActionDone).ToRevision)
	}
}

func TestRollbackOfAWorkloadThatHelmOwns(t *testing.T) {
	h := newHelmScene(t, "helm")
	h.driver = "configmap"
	web := webDeployment(1)
	h.installed().helm(upgrade("--set=image=" + brokenImage)...)
	printed := h.wait("deploy/web", noGrace).ends(result.Failed).Target("web").RollbackCommand
	assert.Regexp(t, `^helm rollback shop 1 `, printed)

	noHelm := testbed.Command{Args: []string{"wait", "deploy/web", rollBack}, Kubeconfig: h.Kubeconfig, Env: []string{"PATH=" + t.TempDir()}}
	assert.Contains(t, noHelm.Run(t).Require(result.Error).Result.Message, "helm is not on the PATH")

	assert.Equal(t, "shop", onlyAction(t, h.gate("wait", "deploy/web", noGrace, rollBack).Require(result.Failed), result.ActionDone).Target.Name)
	assert.Equal(t, "web:v1", h.imageOf(web))

	// Helm's latest revision is not to blame for an edit that came after it.
	h.SetImage(web, "web:v4-missing")
	assert.Contains(t, onlyAction(t, h.gate("wait", "deploy/web", noGrace, rollBack).Require(result.Failed), result.ActionRefused).Message, "did not bring this template")
	assert.Equal(t, 3, h.latestRevision())
}

func TestRollbackOfAHelmReleaseDoesNoHarm(t *testing.T) {
	t.Parallel()
	t.Run("a first install", func(t *testing.T) {
		h := newHelmScene(t, "helm")
		assert.Contains(t, onlyAction(t, h.upgradeOrRollBack("--set=image="+brokenImage).Require(result.Failed), result.ActionRefused).Message, "first revision")
	})
	t.Run("a chart that does not render", func(t *testing.T) {
		h := newHelmScene(t, "helm").installed()
		h.helm(upgrade("--set=vaultWord=second")...)
		assert.Contains(t, onlyAction(t, h.upgradeOrRollBack("--set=vaultWord=a: b: c").Require(result.Failed), result.ActionRefused).Message, "did not change it")
		assert.Equal(t, 2, h.latestRevision())
	})
	t.Run("a claim that the release added", func(t *testing.T) {
		h := newHelmScene(t, "helm").installed()
		run := h.upgradeOrRollBack("--set=image="+brokenImage, "--set=claim=true").Require(result.Failed)
		assert.Contains(t, onlyAction(t, run, result.ActionRefused).Message, "would delete persistentvolumeclaim/uploads")
		assert.Empty(t, run.Target("shop").RollbackCommand)
		assert.Equal(t, 2, h.latestRevision())
	})
}

func TestRollbackOfAHelmReleaseThatKeepsAClaim(t *testing.T) {
	withEachHelm(t, func(t *testing.T, h helmScene) {
		const wouldDelete = "would delete persistentvolumeclaim/uploads"
		claimState := func() string {
			return h.Kubectl("get", "pvc/uploads", "-o", "jsonpath={.metadata.uid} {.metadata.deletionTimestamp}")
		}
		addClaim := upgrade("--set=image="+brokenImage, "--set=claim=true", "--set=claimPolicy=keep")
		h.installed().helm(addClaim...)
		before := claimState()
		failed := h.gate("wait", "helm/shop", noGrace).Require(result.Failed)
		require.Regexp(t, `^helm rollback shop 1 `, failed.Target("shop").RollbackCommand)
		assert.Regexp(t, `^helm rollback shop 1 `, h.wait("deploy/web", noGrace).ends(result.Failed).Target("web").RollbackCommand)

		// Helm goes by the live claim, whatever the manifest says.
		h.Kubectl("annotate", "pvc/uploads", "helm.sh/resource-policy-")
		assert.Contains(t, onlyAction(t, h.gate("rollback", failed.ResultFile).Require(result.Failed), result.ActionRefused).Message, wouldDelete)
		assert.Contains(t, h.wait("helm/shop", noGrace).ends(result.Failed).Target("shop").NoRollbackReason, wouldDelete)
		h.Kubectl("annotate", "pvc/uploads", "helm.sh/resource-policy=keep")

		old := h
		old.program = filepath.Join(t.TempDir(), "helm")
		require.NoError(t, os.WriteFile(old.program, []byte("#!/bin/sh\necho v3.1.3+g0a9a9a8\n"), 0o700))
		assert.Contains(t, onlyAction(t, old.gate("rollback", failed.ResultFile).Require(result.Failed), result.ActionRefused).Message, "Helm 3.3")
		require.Equal(t, 2, h.latestRevision())

		onlyAction(t, h.gate("rollback", failed.ResultFile).Require(result.Succeeded), result.ActionDone)
		assert.Equal(t, "web:v1", h.imageOf(webDeployment(1)))
		assert.Equal(t, before, claimState())

		// The next upgrade takes the claim up again.
		run := h.gate(slices.Concat([]string{"run", "helm/shop", rollBack, noGrace, "--", "helm"}, addClaim)...).Require(result.Failed)
		assert.Equal(t, "3", onlyAction(t, run, result.ActionDone).ToRevision)
		assert.Equal(t, before, claimState())
	})
}

func TestRollbackOfAHelmReleaseSparesAHotfix(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"helm/shop", "deploy/web"} {
		t.Run(target, func(t *testing.T) {
			h := newHelmScene(t, "helm").installed()
			h.helm(upgrade("--set=image=" + brokenImage)...)
			failed := h.gate("wait", target, noGrace).Require(result.Failed)
			h.Kubectl("scale", "deploy/web", "--replicas=3")
			onlyAction(t, h.gate("rollback", failed.ResultFile, "--dry-run").Require(result.Succeeded), result.ActionPlanned)
			for _, hotfix := range [][]string{{"set", "env", "deploy/web", "FIXED=yes"}, {"set", "image", "deploy/web", "*=web:v3"}} {
				h.Kubectl(hotfix...)
				refused := onlyAction(t, h.gate("rollback", failed.ResultFile).Require(result.Failed), result.ActionRefused)
				assert.Contains(t, refused.Message, "another deploy has changed deployment/web")
			}
			assert.Equal(t, 2, h.latestRevision())
		})
	}
}

func TestRollbackOfAHelmReleaseRemovesAStuckPod(t *testing.T) {
	h := newHelmScene(t, "helm")
	chart := t.TempDir()
	set, err := yaml.Marshal(testbed.StatefulSet("web", 2, "IMAGE"))
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(chart, fstest.MapFS{
		"Chart.yaml":         {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")},
		"templates/set.yaml": {Data: []byte(strings.Replace(string(set), "IMAGE", "{{ .Values.image }}", 1))},
	}))
	deploy := func(image string) testbed.Run {
		return h.gate("run", "helm/shop", rollBack, noGrace, "--", "helm", "upgrade", "--install", "shop", chart, "--set=image="+image)
	}
	deploy("web:v1").Require(result.Succeeded)
	assert.Contains(t, onlyAction(t, deploy(brokenImage).Require(result.Failed), result.ActionDone).Message, "web-1")
	deploy("web:v3").Require(result.Succeeded)
}

func TestRollbackStopsAWaitingHelmFirstAndRefusesOneThatItDidNotStart(t *testing.T) {
	h := newHelmScene(t, "helm").installed()
	onlyAction(t, h.upgradeOrRollBack("--set=image="+brokenImage, "--wait").Require(result.Failed), result.ActionDone)

	waiting := h.command(upgrade("--set=image=web:v4-missing", "--wait")...)
	require.NoError(t, waiting.Start())
	t.Cleanup(func() { _ = waiting.Wait() }) // The end of the test kills it.
	h.podOf("web:v4-missing")
	assert.Contains(t, onlyAction(t, h.gate("wait", "helm/shop", rollBack, noGrace).Require(result.Failed), result.ActionRefused).Message, "may still be at work")
}

func TestRollbackOfAStatefulSetKeepsItsPartition(t *testing.T) {
	s := newScene(t)
	db := partitionedSet(2)
	s.update(db, "db:v2-missing")
	action := onlyAction(t, s.Gate("wait", "sts/db", rollBack, noGrace).Require(result.Failed), result.ActionDone)
	assert.Contains(t, action.Message, "stuck pod db-2")
	assert.Len(t, s.AwaitPods(3, testbed.WithImage("db:v1")), 3)
	assert.EqualValues(t, 2, *testbed.Get(s.Namespace, db).Spec.UpdateStrategy.RollingUpdate.Partition)
}

func TestRollbackOfAStatefulSetUnderOnDelete(t *testing.T) {
	s := newScene(t)
	db := testbed.StatefulSet("db", 2, "db:v1")
	db.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
	s.Roll(db)
	s.SetImage(db, "db:v2-missing")
	s.Gate("wait", "sts/db", "--on-pause=fail").Require(result.Paused)
	s.Kubectl("delete", "pod/db-1", "--wait=false")
	s.podOf("db:v2-missing")
	run := s.Gate("wait", "sts/db", rollBack, noGrace, "--on-pause=wait", "--timeout=10s")
	assert.Contains(t, onlyAction(t, run, result.ActionDone).Message, "stuck pod db-1")
	assert.Len(t, s.AwaitPods(2, testbed.WithImage("db:v1")), 2)
}
