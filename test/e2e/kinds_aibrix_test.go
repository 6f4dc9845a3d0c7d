package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const (
	aibrixAPI      = "orchestration.aibrix.ai/v1alpha1"
	stormPods      = 8
	stormPodLabels = `"app": "web", "storm-service-name": "web", "role-name": "decode"`
	stormReady     = `"currentRevision": "b", "updateRevision": "b", "replicas": 1, "readyReplicas": 1, "updatedReplicas": 1, "updatedReadyReplicas": 1,
		"conditions": [{"type": "Ready", "status": "True"}]`
)

func stormSpec(template string) string {
	return `"replicas": 1, "template": {"spec": {"roles": [{"name": "decode", "replicas": 8, "template": ` + template + `}]}}`
}

func stormUnderway(readyPods int) string {
	return fmt.Sprintf(`"currentRevision": "a", "updateRevision": "b", "replicas": 1, "updatedReadyReplicas": 0,
		"roleStatuses": [{"name": "decode", "replicas": 8, "readyReplicas": %d}], "conditions": [{"type": "Progressing", "status": "True"}]`, readyPods)
}

func stormPodsAreProgress(t *testing.T, ns *testbed.Namespace) {
	service := applyScripted(ns, aibrixAPI, "StormService", stormSpec(kindPodTemplate("web:v2")))
	gate := ns.StartGate("wait", "stormservice/web", kindDeadlineFlag)
	for ready := range 4 {
		service.report(stormUnderway(ready))
		gate.RequireRunningFor(kindDeadline / 3)
		// The log holds back lines that differ only in a count, so waiting for one first would use up the deadline.
		gate.AwaitOutput(fmt.Sprintf("%d of 8 pods ready", ready))
	}
	service.runPods(stormPods, stormPodLabels, "web:v2")
	service.report(stormReady)
	assert.Greater(t, gate.Wait().Require(result.Succeeded).Elapsed, kindDeadline)
}

func stormOwnDeadline(t *testing.T, ns *testbed.Namespace) {
	service := applyScripted(ns, aibrixAPI, "StormService", stormSpec(kindPodTemplate("web:v2"))+`, "progressDeadlineSeconds": 2`)
	service.report(stormUnderway(1))
	assert.Equal(t, 2.0, ns.Gate("wait", "stormservice/web").Require(result.DeadlineExceeded).Target("web").ProgressDeadlineSeconds)
}

func stormStaleReady(t *testing.T, ns *testbed.Namespace) {
	service := applyScripted(ns, aibrixAPI, "StormService", stormSpec(kindPodTemplate("web:v1"))+`, "updateStrategy": {"type": "InPlaceUpdate"}`)
	service.runPods(stormPods, stormPodLabels, "web:v1")
	service.edit(stormSpec(kindPodTemplate("web:v2")))
	service.report(stormReady)
	run := ns.Gate("wait", "stormservice/web", scriptedDeadlineFlag).Require(result.DeadlineExceeded)
	assert.Contains(t, run.Result.Message, "role decode has 0 of 8 pods updated and ready")
}

func stormQuota(t *testing.T, ns *testbed.Namespace) {
	service := applyScripted(ns, aibrixAPI, "StormService", stormSpec(kindPodTemplate("web:v2")))
	service.report(stormUnderway(0))
	roleSet := applyScripted(ns, aibrixAPI, "RoleSet", "")
	ns.Patch(roleSet.Unstructured, `{"metadata": {"labels": {"storm-service-name": "web", "storm-service-revision": "b"}}}`)
	roleSet.report(`"conditions": [{"type": "ReplicaFailure", "status": "True", "message": "[sync pod error exceeded quota: gpus]"}]`)
	run := ns.Gate("wait", "stormservice/web", "--fault-grace=1s").Require(result.Failed)
	assert.Equal(t, result.ReasonFailedCreate, run.Result.Reason)
	assert.Contains(t, run.Result.Message, "exceeded quota: gpus")
}
