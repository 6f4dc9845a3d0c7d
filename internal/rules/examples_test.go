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
