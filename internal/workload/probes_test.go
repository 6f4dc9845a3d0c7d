package workload_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/internal/workload"
)

func TestLivenessWindow(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"containers: [{}]":                                      0,
		"containers: [{livenessProbe: {}}]":                     time.Minute,
		"containers: [{livenessProbe: {}, readinessProbe: {}}]": 0,
		"containers: [{livenessProbe: {}, startupProbe: {}}]":   0,
		"containers: [{livenessProbe: {initialDelaySeconds: 5, periodSeconds: 2, failureThreshold: 1}}]": 37 * time.Second,
		"containers: [{livenessProbe: {terminationGracePeriodSeconds: 1}}]":                              31 * time.Second,
		"containers: [{livenessProbe: {}}], terminationGracePeriodSeconds: 3600":                         3 * time.Minute,
		"containers: [{livenessProbe: {initialDelaySeconds: 600}}, {livenessProbe: {}}]":                 time.Minute,
		"initContainers: [{restartPolicy: Always, livenessProbe: {}}]":                                   time.Minute,
	} {
		var spec corev1.PodSpec
		require.NoError(t, yaml.Unmarshal([]byte("{"+text+"}"), &spec))
		var reading workload.Reading
		reading.IncludePodSpec(&spec, 0)
		assert.Equal(t, want, reading.LivenessWindow, text)
	}
}
