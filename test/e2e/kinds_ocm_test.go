package e2e

import (
	"fmt"
	"path/filepath"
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

// ocmReportManifest writes a status as the agent does, at generation 2. The agent applied it at 12:00:00.
func ocmReportManifest(work scriptedObject, progressing, since string, ready int) {
	work.report(ocmWorkStatus(2, progressing) + fmt.Sprintf(`, "resourceStatus": {"manifests": [{
		"resourceMeta": {"ordinal": 0, "resource": "deployments", "name": "web"},
		"statusFeedback": {"values": [{"name": "ReadyReplicas", "fieldValue": {"type": "Integer", "integer": %d}}]},
		"conditions": [{"type": "Available", "status": "True"},
			{"type": "Applied", "status": "True", "observedGeneration": 2, "lastTransitionTime": "2026-01-01T12:00:00Z"},
			{"type": "Progressing", "status": %q, "observedGeneration": 2, "lastTransitionTime": "2026-01-01T%sZ"}]}]}`, ready, progressing, since))
}

func ocmEditedWork(ns *testbed.Namespace) scriptedObject {
	work := applyScripted(ns, ocmAPI+"v1", "ManifestWork", ocmWorkSpec("web:v1"))
	work.edit(ocmWorkSpec("web:v2"))
	return work
}

// ocmStaleProgressing goes on from where the recording manifestwork-stale-progressing ends.
func ocmStaleProgressing(t *testing.T, ns *testbed.Namespace) {
	work := ocmEditedWork(ns)
	gate := ns.StartGate("wait", "manifestwork/web", kindDeadlineFlag)
	gate.AwaitOutput("waiting for the controller")
	ocmReportManifest(work, "False", "11:00:00", 3)
	gate.AwaitOutput("that it stays so")
	ocmReportManifest(work, "True", "12:00:01", 3)
	assert.Contains(t, gate.Wait().Require(result.DeadlineExceeded).Result.Message, "Progressing is True")
}

func ocmFeedbackReplays(t *testing.T, ns *testbed.Namespace) {
	work := ocmEditedWork(ns)
	ocmReportManifest(work, "True", "12:00:01", 0)
	recording := filepath.Join(t.TempDir(), "recording.jsonl")
	gate := ns.StartGate("wait", "manifestwork/web", "--record", recording, kindDeadlineFlag)
	gate.AwaitOutput("Progressing is True")
	// Only the fed-back counter keeps the rollout within its deadline.
	for ready := 1; ready <= 4; ready++ {
		gate.RequireRunningFor(kindDeadline / 3)
		ocmReportManifest(work, "True", "12:00:01", ready)
	}
	ocmReportManifest(work, "False", "12:00:30", 5)
	gate.Wait().Require(result.Succeeded)
	testbed.Command{Args: []string{"replay", recording}}.Run(t).Require(result.Succeeded)
}

func ocmFinishedJob(t *testing.T, ns *testbed.Namespace) {
	work := applyScripted(ns, ocmAPI+"v1", "ManifestWork",
		`"workload": {"manifests": [{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "migrate"}}]}`)
	const conditions = `"conditions": [{"type": "Applied", "status": "True", "observedGeneration": 1},
		{"type": "Available", "status": "True", "observedGeneration": 1}, {"type": "Complete", "status": "True", "observedGeneration": 1}]`
	work.report(conditions + `, "resourceStatus": {"manifests": [{` + conditions + `}]}`)
	assert.Contains(t, ns.Gate("wait", "manifestwork/web").Require(result.Error).Result.Message, "condition: Progressing")

	work.report(`"resourceStatus": {"manifests": [{` + conditions + `,
		"statusFeedback": {"values": [{"name": "JobComplete", "fieldValue": {"type": "String", "string": "True"}}]}}]}`)
	recording := filepath.Join(t.TempDir(), "recording.jsonl")
	ns.Gate("wait", "manifestwork/web", "--record", recording).Require(result.Succeeded)
	testbed.Command{Args: []string{"replay", recording}}.Run(t).Require(result.Succeeded)
}
