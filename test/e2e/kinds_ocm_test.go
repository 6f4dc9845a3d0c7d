package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const ocmAPI = "work.open-cluster-management.io/"

func ocmWorkSpec(image string) string {
	return `"workload": {"manifests": [{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"template": ` + kindPodTemplate(image) + `}}]},
		"manifestConfigs": [{"resourceIdentifier": {"resource": "deployments", "name": "web"}, "conditionRules": [{"condition": "Progressing", "type": "CEL"}]}]`
}

func ocmWorkStatus(generation int, progressing string) string {
	return fmt.Sprintf(`"conditions": [{"type": "Applied", "status": "True", "observedGeneration": %d},
		{"type": "Available", "status": "True", "observedGeneration": %[1]d}, {"type": "Progressing", "status": %q, "observedGeneration": %[1]d}]`, generation, progressing)
}

func ocmCompleteSet(ns *testbed.Namespace, clusters int, verified string) scriptedObject {
	set := applyScripted(ns, ocmAPI+"v1alpha1", "ManifestWorkReplicaSet", `"manifestWorkTemplate": {`+ocmWorkSpec("web:v1")+`}`)
	set.report(fmt.Sprintf(`"summary": {"total": %d}, "conditions": [{"type": "PlacementVerified", %s},
		{"type": "PlacementRolledOut", "status": "True", "reason": "Complete"}]`, clusters, verified))
	return set
}

func ocmReplicaSet(t *testing.T, ns *testbed.Namespace) {
	set := ocmCompleteSet(ns, 1, `"status": "True"`)
	work := applyScripted(ns.Cluster.Namespace(t), ocmAPI+"v1", "ManifestWork", ocmWorkSpec("web:v1"))
	work.ns.Patch(work.Unstructured, fmt.Sprintf(`{"metadata": {"labels": {"%smanifestworkreplicaset": "%s.web"}}}`, ocmAPI, ns.Name))
	work.report(ocmWorkStatus(1, "False"))
	ns.Gate("status", "mwrs/web").Require(result.Succeeded)

	// The set's status stays Complete throughout.
	set.edit(`"manifestWorkTemplate": {` + ocmWorkSpec("web:v2") + `}`)
	assert.Contains(t, ns.Gate("wait", "mwrs/web", scriptedDeadlineFlag).Require(result.DeadlineExceeded).Result.Message, "0 of 1 clusters")
	work.edit(ocmWorkSpec("web:v2"))
	gate := ns.StartGate("wait", "mwrs/web", "--expect-image=web:v2")
	gate.AwaitOutput("0 of 1 clusters")
	work.report(ocmWorkStatus(2, "False"))
	gate.Wait().Require(result.Succeeded)
}

func ocmNoClusters(t *testing.T, ns *testbed.Namespace) {
	ocmCompleteSet(ns, 0, `"status": "False", "reason": "PlacementDecisionEmpty"`)
	run := ns.Gate("wait", "mwrs/web", scriptedDeadlineFlag).Require(result.DeadlineExceeded)
	assert.Equal(t, "PlacementDecisionEmpty", run.Target("web").Causes[0].Reason)
}
