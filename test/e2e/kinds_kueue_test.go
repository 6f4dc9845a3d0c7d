package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
	"github.com/rollout-gate/rollout-gate/test/tools"
)

func TestKueue(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	tools.StartKueue(t, cluster)
	runKindCases(t, cluster, map[string]func(*testing.T, *testbed.Namespace){
		"a Job waits for quota past the deadline":  kueueJobWaitsForQuota,
		"a check's message shows as it changes":    kueueCheckMessage,
		"a rejection keeps its message":            kueueRejection,
		"an eviction queues again":                 kueueEviction,
		"a Deployment's pods wait past its own":    kueueDeployment,
		"a StatefulSet waits as one":               kueueStatefulSet,
		"a long-running pod's Workload passes":     kueuePodWorkload,
		"a Job that a person suspended is a pause": kueueUnmanagedJob,
	})
}

const kueueAPI = "kueue.x-k8s.io/v1beta2"

// kueueQueue applies the queue called main, and the ClusterQueue behind it, which is named after the namespace.
func kueueQueue(ns *testbed.Namespace, cpus int, rest string) {
	ns.ApplyYAML(fmt.Sprintf(`
{apiVersion: %[1]s, kind: ResourceFlavor, metadata: {name: %[2]s}, spec: {nodeLabels: {%[5]s: %[6]s}}}
---
apiVersion: %[1]s
kind: ClusterQueue
metadata: {name: %[2]s}
spec:
  {namespaceSelector: {}, resourceGroups: [{coveredResources: [cpu], flavors: [{name: %[2]s, resources: [{name: cpu, nominalQuota: %[3]d}]}]}], %[4]s}
---
{apiVersion: %[1]s, kind: LocalQueue, metadata: {name: main}, spec: {clusterQueue: %[2]s}}`, kueueAPI, ns.Name, cpus, rest, testbed.PoolLabel, testbed.DefaultPool))
}

// kueueSubmit puts a workload whose pods each need one CPU into the queue.
func kueueSubmit(ns *testbed.Namespace, workload api.Object, template *corev1.PodTemplateSpec) {
	workload.GetLabels()["kueue.x-k8s.io/queue-name"] = "main"
	template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	ns.Apply(workload)
}

func kueueSubmitJob(ns *testbed.Namespace, image string) {
	job := testbed.Job("train", image)
	kueueSubmit(ns, job, &job.Spec.Template)
}

// kueueAwait returns the only object of a kind, once there is one.
func kueueAwait(ns *testbed.Namespace, apiVersion, kind string) (object *unstructured.Unstructured) {
	ns.Eventually(func(context.Context) error {
		found := testbed.List(ns, api.Ref(apiVersion, kind, "", ""), "")
		if len(found) != 1 {
			return errors.New("there is not exactly one " + kind)
		}
		object = found[0]
		return nil
	})
	return object
}

// kueueProvisioned submits a Job behind Kueue's own provisioning check, and returns its request for the test to answer.
func kueueProvisioned(ns *testbed.Namespace) *unstructured.Unstructured {
	ns.ApplyYAML(fmt.Sprintf(`
{apiVersion: %[1]s, kind: ProvisioningRequestConfig, metadata: {name: %[2]s}, spec: {provisioningClassName: test.example.com, retryStrategy: {backoffLimitCount: 0}}}
---
apiVersion: %[1]s
kind: AdmissionCheck
metadata: {name: %[2]s}
spec: {controllerName: kueue.x-k8s.io/provisioning-request, parameters: {apiGroup: kueue.x-k8s.io, kind: ProvisioningRequestConfig, name: %[2]s}}`, kueueAPI, ns.Name))
	kueueQueue(ns, 1, fmt.Sprintf("admissionChecksStrategy: {admissionChecks: [{name: %s}]}", ns.Name))
	kueueSubmitJob(ns, "train:v1")
	return kueueAwait(ns, "autoscaling.x-k8s.io/v1", "ProvisioningRequest")
}

func kueueAnswer(ns *testbed.Namespace, request api.Object, kind, status, message string) {
	const rest = `"reason": "Test", "lastTransitionTime": "2026-01-01T00:00:00Z"`
	ns.PatchStatus(request, fmt.Sprintf(`{"status": {"conditions": [
		{"type": "Accepted", "status": "True", "message": "", %s}, {"type": %q, "status": %q, "message": %q, %[1]s}]}}`, rest, kind, status, message))
}

func kueueJobWaitsForQuota(t *testing.T, ns *testbed.Namespace) {
	kueueQueue(ns, 0, "")
	kueueSubmitJob(ns, "train:v1")
	gate := ns.StartGate("wait", "job/train", "--on-pause=fail", kindDeadlineFlag)
	gate.AwaitOutput("insufficient quota")
	name := kueueAwait(ns, kueueAPI, "Workload").GetName()
	older := ns.StartGate("wait", "workloads.v1beta1.kueue.x-k8s.io/"+name)
	assert.Equal(t, "QueueTimeout", ns.Gate("wait", "job/train", "--queue-timeout=1s").Require(result.TimedOut).Result.Reason)
	gate.RequireRunningFor(kindDeadline + time.Second)

	kueueQueue(ns, 1, "")
	target := gate.Wait().Require(result.Succeeded).Target("train")
	assert.Greater(t, target.QueuedSeconds, kindDeadline.Seconds())
	assert.Zero(t, target.PausedSeconds)
	assert.Equal(t, "kueue.x-k8s.io/v1beta1", older.Wait().Require(result.Succeeded).Target(name).APIVersion)
	ns.Gate("status", "kwl/"+name).Require(result.Succeeded)
}

func kueueCheckMessage(t *testing.T, ns *testbed.Namespace) {
	request := kueueProvisioned(ns)
	gate, ofRequest := ns.StartGate("wait", "job/train"), ns.StartGate("wait", "provreq/"+request.GetName())
	for _, message := range []string{"ETA 14:00", "ETA 14:30"} {
		kueueAnswer(ns, request, "Provisioned", "False", message)
		gate.AwaitOutput(message)
		ofRequest.AwaitOutput(message)
	}
	kueueAnswer(ns, request, "Provisioned", "True", "nodes are up")
	target := gate.Wait().Require(result.Succeeded).Target("train")
	assert.Contains(t, fmt.Sprint(target.Timeline), "ETA 14:00")
	assert.Regexp(t, "ETA 14:30|nodes are up", target.QueueMessage, "whichever the gate saw last")
	ofRequest.Wait().Require(result.Succeeded)
}

func kueueRejection(t *testing.T, ns *testbed.Namespace) {
	request := kueueProvisioned(ns)
	gate := ns.StartGate("wait", "job/train")
	gate.AwaitOutput("admission check")
	kueueAnswer(ns, request, "Failed", "True", "no such machine in this zone")
	run := gate.Wait().Require(result.Failed)
	assert.Equal(t, "AdmissionCheckRejected", run.Result.Reason)
	assert.Contains(t, run.Result.Message, "no such machine in this zone")

	testbed.Await(ns, kueueAwait(ns, kueueAPI, "Workload"), kindStatusSays("Reset to Pending"))
	// The message is now in an event alone, which Kueue writes in its own time.
	ns.Eventually(func(context.Context) error {
		if !strings.Contains(ns.Kubectl("get", "events"), "AdmissionCheckRejected") {
			return errors.New("the rejection has no event yet")
		}
		return nil
	})
	assert.Contains(t, ns.Gate("status", "job/train").Require(result.Failed).Result.Message, "no such machine in this zone")
}

func kueueEviction(t *testing.T, ns *testbed.Namespace) {
	kueueQueue(ns, 1, "")
	kueueSubmitJob(ns, "train:v1-forever")
	gate := ns.StartGate("wait", "job/train", "--on-pause=fail")
	first := ns.AwaitPods(1, testbed.WithImage("train:v1-forever"))[0]
	kueueQueue(ns, 1, "stopPolicy: HoldAndDrain")
	gate.AwaitOutput("evicted and queued again")
	kueueQueue(ns, 1, "stopPolicy: None")
	ns.Behave(ns.AwaitPods(1, func(pod *corev1.Pod) bool { return pod.UID != first.UID })[0], "work.1s")
	assert.Positive(t, gate.Wait().Require(result.Succeeded).Target("train").QueuedSeconds)
}

func kueueDeployment(t *testing.T, ns *testbed.Namespace) {
	kueueQueue(ns, 1, "")
	deployment := testbed.Deployment("web", 2, "web:v1")
	deployment.Spec.ProgressDeadlineSeconds = new(int32(kindDeadline.Seconds()))
	kueueSubmit(ns, deployment, &deployment.Spec.Template)
	gate := ns.StartGate("wait", "deploy/web")
	gate.AwaitOutput("insufficient unused quota")
	testbed.Await(ns, api.Ref("apps/v1", "Deployment", "", "web"), kindStatusSays("ProgressDeadlineExceeded"))
	kueueQueue(ns, 2, "")
	assert.Positive(t, gate.Wait().Require(result.Succeeded).Target("web").QueuedSeconds)
}

func kueueStatefulSet(t *testing.T, ns *testbed.Namespace) {
	kueueQueue(ns, 1, "")
	set := testbed.StatefulSet("db", 2, "db:v1")
	kueueSubmit(ns, set, &set.Spec.Template)
	gate := ns.StartGate("wait", "sts/db")
	gate.AwaitOutput("insufficient quota")
	kueueQueue(ns, 2, "")
	assert.Positive(t, gate.Wait().Require(result.Succeeded).Target("db").QueuedSeconds)
}

func kueuePodWorkload(t *testing.T, ns *testbed.Namespace) {
	kueueQueue(ns, 1, "")
	deployment := testbed.Deployment("web", 1, "web:v1-unready")
	kueueSubmit(ns, deployment, &deployment.Spec.Template)
	target := "kwl/" + kueueAwait(ns, kueueAPI, "Workload").GetName()
	ns.Gate("wait", target, kindDeadlineFlag).Require(result.DeadlineExceeded)

	ns.Behave(ns.AwaitPods(1, testbed.WithImage("web:v1-unready"))[0], "ready")
	assert.True(t, ns.Gate("wait", target).Require(result.Succeeded).Result.Targets[0].Serving)
}

func kueueUnmanagedJob(t *testing.T, ns *testbed.Namespace) {
	job := testbed.Job("train", "train:v1")
	job.Spec.Suspend = new(true)
	ns.Apply(job)
	assert.Equal(t, "JobSuspended", ns.Gate("wait", "job/train", "--on-pause=fail").Require(result.Paused).Result.Reason)
}
