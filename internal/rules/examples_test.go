package rules_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/progress"
)

type exampleCase struct {
	name, object      string
	phase             progress.Phase
	message, revision string
}

func checkExample(t *testing.T, file string, cases []exampleCase) {
	for _, c := range append(cases, exampleCase{name: "no status", object: "spec: {}", phase: stale}) {
		t.Run(c.name, func(t *testing.T) {
			reading, err := readBy(t, "../../examples/rules/"+file, c.object)
			require.NoError(t, err)
			assert.Equal(t, c.phase, phaseOf(reading))
			assert.Contains(t, reading.Message, c.message)
			if c.revision != "" {
				assert.Equal(t, c.revision, reading.Revision)
			}
		})
	}
}

func condition(kind, status string, generation int) string {
	return fmt.Sprintf(`{type: %s, status: %q, observedGeneration: %d, message: %[1]s is %[2]s}`, kind, status, generation)
}

func TestTheCertificateExample(t *testing.T) {
	status := func(ready, issuing, rest string) string {
		return fmt.Sprintf("status: {conditions: [%s, %s], %s}", ready, issuing, rest)
	}
	const failure = `lastFailureTime: "2026-01-01T11:00:00Z"`
	ready, unready := condition("Ready", "True", 2), condition("Ready", "False", 2)
	checkExample(t, "cert-manager.yaml", []exampleCase{
		{name: "issued", object: status(ready, "", ""), phase: progress.Complete},
		{name: "issued, with server-side apply", object: status(ready, condition("Issuing", "False", 2), ""), phase: progress.Complete},
		{name: "issued before an edit", object: status(condition("Ready", "True", 1), "", ""), phase: stale},
		{name: "issuing", object: status(unready, condition("Issuing", "True", 2), ""), phase: progress.Rolling, message: "Issuing is True"},
		{name: "renewing", object: status(ready, condition("Issuing", "True", 2), ""), phase: progress.Rolling},
		{name: "failed", object: status(unready, condition("Issuing", "False", 2), failure), phase: progress.Failed, message: "Issuing is False"},
		{name: "failed before an edit", object: status(unready, condition("Issuing", "False", 1), failure), phase: progress.Rolling},
		{name: "trying again", object: status(unready, condition("Issuing", "True", 2), failure), phase: progress.Rolling},
	})
}

func TestTheKustomizationExample(t *testing.T) {
	status := func(generation int, applied, conditions string) string {
		return fmt.Sprintf(`status: {observedGeneration: %d, lastAttemptedRevision: "main@sha1:bbb", lastAppliedRevision: "main@sha1:%s", conditions: [%s]}`,
			generation, applied, conditions)
	}
	checkExample(t, "flux.yaml", []exampleCase{
		{name: "applied", object: status(2, "bbb", condition("Ready", "True", 2)), phase: progress.Complete, revision: "bbb"},
		{name: "applied before an edit", object: status(1, "bbb", condition("Ready", "True", 1)), phase: stale},
		{name: "applying", object: status(2, "aaa", condition("Ready", "Unknown", 2)), phase: progress.Rolling, revision: "bbb"},
		{name: "failing after an edit", object: status(1, "aaa", condition("Ready", "False", 2)), phase: progress.Rolling, message: "Ready is False"},
		{name: "stalled", object: status(2, "aaa", condition("Ready", "False", 2)+","+condition("Stalled", "True", 2)), phase: progress.Failed},
		{name: "suspended", object: "spec: {suspend: true}, " + status(1, "bbb", condition("Ready", "True", 1)), phase: progress.Paused, message: "suspend"},
	})
}

func TestTheApplicationExample(t *testing.T) {
	const (
		automated = "spec: {source: {path: a}, destination: {name: here}, syncPolicy: {automated: {}}}, "
		manual    = "spec: {source: {path: a}, destination: {name: here}}, "
	)
	status := func(sync, health, rest string) string {
		return fmt.Sprintf(`status: {reconciledAt: "2026-01-01T11:00:00Z", health: {status: %s}, resources: [{status: Synced}, {}],
			sync: {status: %s, revision: bbb, comparedTo: {source: {path: a}, destination: {name: here}}}, %s}`, health, sync, rest)
	}
	operation := func(phase, revision, at string) string {
		return fmt.Sprintf(`operationState: {phase: %s, message: sync %[1]s, finishedAt: "2026-01-01T%[3]s:00Z", syncResult: {revision: %[2]s, source: {path: a}}}`, phase, revision, at)
	}
	healthy := status("Synced", "Healthy", operation("Succeeded", "bbb", "11:00"))
	checkExample(t, "argo-cd.yaml", []exampleCase{
		{name: "synced and healthy", object: automated + healthy, phase: progress.Complete, revision: "bbb", message: "Synced, Healthy: sync Succeeded"},
		{name: "never synced, with nothing to do", object: automated + status("Synced", "Healthy", ""), phase: progress.Complete},
		{name: "another source", object: "spec: {source: {path: b}, destination: {name: here}}, " + healthy, phase: stale},
		{name: "a refresh is pending", object: "metadata: {annotations: {argocd.argoproj.io/refresh: normal}}, " + automated + healthy, phase: stale},
		{name: "a sync is pending", object: "operation: {sync: {}}, " + automated + healthy, phase: progress.Rolling},
		{name: "not compared since the sync", object: automated + status("Synced", "Healthy", operation("Succeeded", "bbb", "11:01")), phase: progress.Rolling},
		{name: "degraded", object: automated + status("Synced", "Degraded", ""), phase: progress.Rolling, message: "Synced, Degraded"},
		{name: "the sync failed", object: automated + status("OutOfSync", "Healthy", operation("Failed", "bbb", "10:00")), phase: progress.Failed, message: "sync Failed"},
		{name: "the last commit's sync failed", object: automated + status("OutOfSync", "Healthy", operation("Failed", "aaa", "10:00")), phase: progress.Rolling},
		{name: "someone must sync", object: manual + status("OutOfSync", "Healthy", ""), phase: progress.Paused},
		{name: "a Rollout is paused", object: automated + status("Synced", "Suspended", ""), phase: progress.Paused},
		{name: "several sources", phase: progress.Complete, revision: "a,b", object: `spec: {sources: [{path: a}, {path: b}], destination: {}},
			status: {health: {status: Healthy}, sync: {status: Synced, revisions: [a, b], comparedTo: {source: {repoURL: ""}, sources: [{path: a}, {path: b}], destination: {}}}}`},
	})
}
