package record

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
)

func masked(t *testing.T, m masker, text string) string {
	t.Helper()
	object, err := m.object(workloadtest.Object(t, text))
	require.NoError(t, err)
	return string(object.Raw)
}

func TestNoSecretIsRecorded(t *testing.T) {
	for _, text := range []string{
		`spec: {roles: [{template: {spec: {containers: [{env: [{name: A, value: hunter2}]}]}}}]}`,
		`spec: {containers: [{command: [run, hunter2], args: [--password=hunter2], livenessProbe: {httpGet: {httpHeaders: [{name: A, value: hunter2}]}}}]}`,
		`metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"env":[{"value":"hunter2"}]}'}}`,
		`metadata: {annotations: {example.com/another-tools-copy: '{"spec":{"env":[{"value":"hunter2"}]}}'}}`,
		`spec: {workload: {manifests: [{kind: Secret, data: {a: hunter2}, stringData: {b: hunter2}}]}}`,
		`spec: {args: [{name: token, value: hunter2}], metrics: [{provider: {web: {url: "http://a:hunter2@b"}}}]}`,
		`spec: {source: {helm: {values: "password: hunter2", parameters: [{name: a, value: hunter2}]}}}`,
		`message: 'failed to create pod: denied, pod: {"env":[{"value":"hunter2"}]}'`,
	} {
		assert.NotContains(t, masked(t, newMasker(), text), "hunter2")
	}
}

func TestMaskingKeepsWhatAReplayNeeds(t *testing.T) {
	m := newMasker()
	withValue := func(m masker, value string) string { return masked(t, m, "env: [{name: A, value: "+value+"}]") }
	first := withValue(m, "a")
	assert.Equal(t, first, withValue(m, "a"))
	assert.NotEqual(t, first, withValue(m, "b"))
	assert.NotEqual(t, first, withValue(newMasker(), "a"), "a guess could be checked against another recording")

	const kept = `{"matchExpressions":[{"key":"app","operator":"In","values":["web"]}],"matchLabels":{"args":"a","provider":"b"},"size":9007199254740993}`
	assert.Equal(t, kept, masked(t, m, kept)) //nolint:testifylint // JSONEq would round the number.
}
