package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// No controller runs for these kinds: the test writes each status, and waits until the gate has shown it.
// A deadline can then be short, since nothing else must happen within it.
const scriptedDeadlineFlag = "--progress-deadline=3s"

// A script is the course of one kind's rollout.
type script struct {
	apiVersion, kind, target, spec string
	// underway is a status in mid-rollout that makes the gate print shows, and done is the last one.
	underway, shows, done string
	// pause and partition are patches to the spec. The partition is reached by underway.
	pause, partition string
	// pods is how many the finished rollout has, and podLabels are theirs.
	pods      int
	podLabels string
}

const kruisePodLabels = `"app": "web", "controller-revision-hash": "b"`

func kindScripts() []script {
	template := kindPodTemplate("web:v2")
	kruise := `"selector": {"matchLabels": {"app": "web"}}, "template": ` + template
	replicas := func(apiVersion, kind, target, strategy string) script {
		return script{
			apiVersion: "apps.kruise.io/" + apiVersion, kind: kind, target: target, spec: `"replicas": 4, ` + kruise, shows: "1 of 4 updated",
			underway: `"currentRevision": "a", "updateRevision": "b", "replicas": 4, "availableReplicas": 4, "updatedReplicas": 1, "updatedAvailableReplicas": 1`,
			done:     `"currentRevision": "b", "updatedReplicas": 4, "updatedAvailableReplicas": 4`,
			pause:    fmt.Sprintf(strategy, `"paused": true`), partition: fmt.Sprintf(strategy, `"partition": 3`),
			pods: 4, podLabels: kruisePodLabels,
		}
	}
	const nested = `"updateStrategy": {"rollingUpdate": {%s}}`
	return []script{
		replicas("v1alpha1", "CloneSet", "clonesets.v1alpha1.apps.kruise.io", `"updateStrategy": {%s}`),
		replicas("v1beta1", "CloneSet", "clone", nested),
		replicas("v1beta1", "StatefulSet", "asts", nested),
		{
			apiVersion: "apps.kruise.io/v1beta1", kind: "DaemonSet", target: "ads", spec: kruise, shows: "1 of 4 updated",
			underway: `"updateRevision": "b", "desiredNumberScheduled": 4, "currentNumberScheduled": 4, "numberAvailable": 4, "updatedNumberScheduled": 1`,
			done:     `"updatedNumberScheduled": 4`,
			pause:    fmt.Sprintf(nested, `"paused": true`), partition: fmt.Sprintf(nested, `"partition": "80%"`),
			pods: 4, podLabels: kruisePodLabels,
		},
		{
			apiVersion: aibrixAPI, kind: "StormService", target: "stormservice", spec: stormSpec(template), shows: "0 of 1 RoleSets",
			underway: stormUnderway(1), done: stormReady, pause: `"paused": true`,
			pods: stormPods, podLabels: stormPodLabels,
		},
		{
			apiVersion: aibrixAPI, kind: "RayClusterFleet", target: "rayclusterfleet", shows: "1 of 2 RayClusters",
			spec:     `"replicas": 2, "selector": {"matchLabels": {"app": "web"}}, "template": {"spec": {"headGroupSpec": {"template": ` + template + `}}}`,
			underway: `"replicas": 3, "updatedReplicas": 1, "availableReplicas": 2`, done: `"replicas": 2, "updatedReplicas": 2`, pause: `"paused": true`,
			pods: 2, podLabels: `"orchestration.aibrix.ai/raycluster-fleet-name": "web"`,
		},
		{
			apiVersion: ocmAPI + "v1", kind: "ManifestWork", target: "manifestwork", spec: ocmWorkSpec("web:v2"), shows: "Progressing is True",
			underway: ocmWorkStatus(1, "True"), done: ocmWorkStatus(1, "False"),
		},
		{
			apiVersion: "example.com/v1", kind: "Widget", target: "widget", spec: `"size": 1`, shows: "warming up",
			underway: `"conditions": [{"type": "Ready", "status": "False", "message": "warming up"}]`, done: `"conditions": [{"type": "Ready", "status": "True"}]`,
		},
	}
}

func TestScriptedKinds(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	for _, definition := range []struct{ group, kind, shortName, versions string }{
		{"apps.kruise.io", "CloneSet", "clone", "v1beta1 v1alpha1"},
		{"apps.kruise.io", "StatefulSet", "asts", "v1beta1"},
		{"apps.kruise.io", "DaemonSet", "ads", "v1beta1"},
		{"orchestration.aibrix.ai", "StormService", "", "v1alpha1"},
		{"orchestration.aibrix.ai", "RoleSet", "", "v1alpha1"},
		{"orchestration.aibrix.ai", "RayClusterFleet", "", "v1alpha1"},
		{"work.open-cluster-management.io", "ManifestWork", "", "v1"},
		{"work.open-cluster-management.io", "ManifestWorkReplicaSet", "mwrs", "v1alpha1"},
		{"example.com", "Widget", "", "v1"},
		{"cert-manager.io", "Certificate", "", "v1"},
	} {
		cluster.InstallCRDText(t, schemalessCRD(definition.group, definition.kind, definition.shortName, strings.Fields(definition.versions)))
	}
	cases := map[string]func(*testing.T, *testbed.Namespace){
		"StormService counts pods inside a RoleSet":     stormPodsAreProgress,
		"StormService has its own deadline":             stormOwnDeadline,
		"StormService is Ready on its old pods":         stormStaleReady,
		"StormService whose RoleSet is over quota":      stormQuota,
		"CloneSet is updated in place a fourth time":    kruiseFourthUpdateInPlace,
		"CloneSet's own timeout is advisory":            kruiseAdvisoryTimeout,
		"ManifestWorkReplicaSet":                        ocmReplicaSet,
		"ManifestWorkReplicaSet that selects nothing":   ocmNoClusters,
		"an unknown kind with no conventions":           customWithoutConventions,
		"a rule judges a kind":                          customByRule,
		"the Certificate example":                       customCertificate,
		"a status of the wrong shape":                   customWrongShape,
		"a kind that is not installed is named as such": customNotInstalled,
		"a custom resource in a manifest":               customInManifest,
		"an undated Ready after an edit":                customUndatedReady,
		"a custom resource is scaled to zero":           customScaledToZero,
		"a fleet tells a scale from a release":          customScaledInAFleet,
		"an expensive rule":                             customExpensiveRule,
		"ManifestWork with a stale Progressing":         ocmStaleProgressing,
		"ManifestWork with feedback replays":            ocmFeedbackReplays,
		"ManifestWork with a finished Job":              ocmFinishedJob,
	}
	for _, s := range kindScripts() {
		cases[s.target+" succeeds and stalls"] = s.succeedsAndStalls
		if s.pause != "" {
			cases[s.target+" pauses"] = s.pauses
		}
		if s.partition != "" {
			cases[s.target+" reaches its partition"] = s.reachesPartition
		}
	}
	runKindCases(t, cluster, cases)
}

func schemalessCRD(group, kind, shortName string, versions []string) string {
	for i, version := range versions {
		versions[i] = fmt.Sprintf(`{name: %s, served: true, storage: %t, subresources: {status: {}},
			schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`, version, i == 0)
	}
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.%[2]s}
spec: {group: %[2]s, scope: Namespaced, names: {kind: %[3]s, plural: %[1]ss, shortNames: [%[4]s]}, versions: [%[5]s]}`,
		strings.ToLower(kind), group, kind, shortName, strings.Join(versions, ", "))
}

// scriptedObject is a custom resource called web whose controller is the test.
type scriptedObject struct {
	*unstructured.Unstructured
	ns *testbed.Namespace
}

func applyScripted(ns *testbed.Namespace, apiVersion, kind, spec string) scriptedObject {
	text := fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {"name": "web"}, "spec": {%s}}`, apiVersion, kind, spec)
	return scriptedObject{ns.ApplyYAML(text)[0], ns}
}

func (o scriptedObject) edit(spec string) { o.ns.Patch(o.Unstructured, `{"spec": {`+spec+`}}`) }

// report merges fields into the status, as of the current generation.
func (o scriptedObject) report(status string) {
	generation := testbed.Get(o.ns, o.Unstructured).GetGeneration()
	o.ns.PatchStatus(o.Unstructured, fmt.Sprintf(`{"status": {"observedGeneration": %d, %s}}`, generation, status))
}

// podManifest describes a pod that the object controls. The spec is JSON fields.
func (o scriptedObject) podManifest(ordinal int, labels, spec string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "spec": {%s}, "metadata": {"name": "web-%d", "labels": {%s},
		"ownerReferences": [{"apiVersion": %q, "kind": %q, "name": "web", "uid": %q, "controller": true}]}}`,
		spec, ordinal, labels, o.GetAPIVersion(), o.GetKind(), testbed.Get(o.ns, o.Unstructured).GetUID())
}

func scriptedContainers(image string) string {
	return fmt.Sprintf(`"containers": [{"name": "app", "image": %q, "readinessProbe": {"httpGet": {"port": 8080}}}]`, image)
}

// runPods creates that many pods, and waits until they are ready.
func (o scriptedObject) runPods(count int, labels, image string) {
	for ordinal := range count {
		o.ns.ApplyYAML(o.podManifest(ordinal, labels, scriptedContainers(image)))
	}
	o.ns.AwaitPods(count, scriptedPodReady)
}

func scriptedPodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (s script) succeedsAndStalls(t *testing.T, ns *testbed.Namespace) {
	object := applyScripted(ns, s.apiVersion, s.kind, s.spec)
	object.report(s.underway)
	stalled := ns.Gate("wait", s.target+"/web", scriptedDeadlineFlag).Require(result.DeadlineExceeded)
	assert.Contains(t, stalled.Result.Message, s.shows)
	assert.Equal(t, s.apiVersion, stalled.Target("web").APIVersion)

	gate := ns.StartGate("wait", s.target+"/web")
	gate.AwaitOutput(s.shows)
	object.runPods(s.pods, s.podLabels, "web:v2")
	object.report(s.done)
	gate.Wait().Require(result.Succeeded)
}

func (s script) pauses(t *testing.T, ns *testbed.Namespace) {
	object := applyScripted(ns, s.apiVersion, s.kind, s.spec+", "+s.pause)
	object.report(s.underway)
	ns.Gate("wait", s.target+"/web", "--on-pause=fail").Require(result.Paused)

	gate := ns.StartGate("wait", s.target+"/web", scriptedDeadlineFlag)
	gate.AwaitOutput(seenPaused)
	gate.RequireRunningFor(4 * time.Second)
	object.edit(strings.Replace(s.pause, "true", "false", 1))
	object.report(s.underway)
	target := gate.Wait().Require(result.DeadlineExceeded).Target("web")
	assert.GreaterOrEqual(t, target.DurationSeconds-target.PausedSeconds, 2.99, "a whole new deadline")
}

func (s script) reachesPartition(t *testing.T, ns *testbed.Namespace) {
	object := applyScripted(ns, s.apiVersion, s.kind, s.spec+", "+s.partition)
	gate := ns.StartGate("wait", s.target+"/web")
	gate.AwaitOutput("waiting for the controller")
	object.runPods(s.pods-1, `"app": "web", "controller-revision-hash": "a"`, "web:v1")
	ns.ApplyYAML(object.podManifest(s.pods-1, s.podLabels, scriptedContainers("web:v2")))
	object.report(s.underway)
	assert.Equal(t, "PartitionReached", gate.Wait().Require(result.Succeeded).Result.Reason)
}

func kruiseAdvisoryTimeout(t *testing.T, ns *testbed.Namespace) {
	s := kindScripts()[1]
	set := applyScripted(ns, s.apiVersion, s.kind, s.spec+`, "progressDeadlineSeconds": 600`)
	set.report(s.underway)
	gate := ns.StartGate("wait", "clone/web")
	gate.AwaitOutput(s.shows)
	set.report(`"conditions": [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]`)
	gate.AwaitOutput("ProgressDeadlineExceeded")
	set.runPods(s.pods, s.podLabels, "web:v2")
	set.report(s.done)
	assert.Contains(t, gate.Wait().Require(result.Succeeded).Warnings(), "ProgressDeadlineExceeded")
}

// The test makes the writes that OpenKruise makes, and the stand-in kubelet does the rest.
func kruiseFourthUpdateInPlace(t *testing.T, ns *testbed.Namespace) {
	const newImage = "web:v5-pull.4s"
	set := applyScripted(ns, "apps.kruise.io/v1beta1", "CloneSet",
		`"replicas": 1, "selector": {"matchLabels": {"app": "web"}}, "template": `+kindPodTemplate(newImage))
	ns.ApplyYAML(set.podManifest(0, kruisePodLabels, scriptedContainers("web:v1")+`, "readinessGates": [{"conditionType": "InPlaceUpdateReady"}]`))
	setGate := func(status string) {
		ns.Kubectl("patch", "pod/web-0", "--subresource=status", "--patch",
			fmt.Sprintf(`{"status": {"conditions": [{"type": "InPlaceUpdateReady", "status": %q}]}}`, status))
	}
	awaitRun := func(image string) *corev1.Pod {
		return ns.AwaitPods(1, func(pod *corev1.Pod) bool {
			statuses := pod.Status.ContainerStatuses
			return len(statuses) == 1 && statuses[0].Image == image && statuses[0].Ready
		})[0]
	}
	awaitRun("web:v1")
	for _, image := range []string{"web:v2", "web:v3", "web:v4"} {
		ns.Kubectl("set", "image", "pod/web-0", "app="+image)
		awaitRun(image)
	}

	// Timestamps are in whole seconds, and the update must be later than the start of the run that it ends.
	time.Sleep(time.Second)
	setGate("False")
	ns.Kubectl("annotate", "pod/web-0", fmt.Sprintf(`apps.kruise.io/inplace-update-state={"updateTimestamp": %q, `+
		`"containerBatchesRecord": [{"containers": ["app"]}]}`, time.Now().Format(time.RFC3339)))
	ns.Kubectl("set", "image", "pod/web-0", "app="+newImage)
	set.report(`"currentRevision": "b", "updateRevision": "b", "replicas": 1, "updatedReplicas": 1`)
	gate := ns.StartGate("wait", "clone/web", "--fault-grace=1s")
	gate.AwaitOutput("1 of 1 updated")
	restarted := awaitRun(newImage)
	assert.EqualValues(t, 4, restarted.Status.ContainerStatuses[0].RestartCount)
	assert.False(t, scriptedPodReady(restarted), "its readiness gate is not met yet")

	setGate("True")
	set.report(`"readyReplicas": 1, "availableReplicas": 1, "updatedAvailableReplicas": 1`)
	gate.Wait().Require(result.Succeeded)
	assert.NotContains(t, gate.Stderr(), result.ReasonCrashLoopBackOff)
}
