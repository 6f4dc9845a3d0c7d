package diagnose_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/internal/diagnose"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func changes(t *testing.T, from, to string) []result.Change {
	t.Helper()
	var templates [2]corev1.PodTemplateSpec
	require.NoError(t, yaml.UnmarshalStrict([]byte(from), &templates[0]))
	require.NoError(t, yaml.UnmarshalStrict([]byte(to), &templates[1]))
	return diagnose.Changes(&templates[0], &templates[1])
}

func TestChangesGiveValuesOnlyWhereNoSecretCanBe(t *testing.T) {
	got := changes(t, `
metadata: {labels: {pod-template-hash: a}, annotations: {checksum: SECRET1}}
spec:
  serviceAccountName: web
  volumes: [{name: settings, configMap: {name: settings-1}}, {name: scratch, hostPath: {path: /SECRET1}}]
  containers:
  - name: app
    image: web:1
    args: [--password=SECRET1]
    ports: [{containerPort: 80, protocol: TCP}]
    resources: {limits: {memory: 64Mi}}
    readinessProbe: {httpGet: {path: "/?token=SECRET1", port: 80}}
    env: [{name: MODE, value: SECRET1}, {name: KEY, valueFrom: {secretKeyRef: {name: db-1, key: password}}}]`, `
metadata: {annotations: {checksum: SECRET2}}
spec:
  serviceAccountName: web-2
  volumes: [{name: settings, configMap: {name: settings-2}}, {name: scratch, hostPath: {path: /SECRET2}}]
  containers:
  - name: app
    image: web:2
    args: [--password=SECRET2]
    ports: [{containerPort: 8080, protocol: TCP}]
    resources: {limits: {memory: 32Mi}}
    readinessProbe: {httpGet: {path: "/?token=SECRET2", port: 80}}
    envFrom: [{configMapRef: {name: flags}}]
    env: [{name: MODE, value: SECRET2}, {name: KEY, valueFrom: {secretKeyRef: {name: db-2, key: password}}}]
  - {name: proxy, image: "envoy:1", env: [{name: TOKEN, value: SECRET2}]}`)

	assert.Equal(t, []result.Change{
		{Field: "containers[app].image", From: "web:1", To: "web:2"},
		{Field: "annotations[checksum]"},
		{Field: "containers[app].args"},
		{Field: "containers[app].env[KEY]", From: "secret/db-1/password", To: "secret/db-2/password"},
		{Field: "containers[app].env[MODE]"},
		{Field: "containers[app].envFrom", To: "configmap/flags"},
		{Field: "containers[app].ports", From: "80/TCP", To: "8080/TCP"},
		{Field: "containers[app].readinessProbe"},
		{Field: "containers[app].resources.limits.memory", From: "64Mi", To: "32Mi"},
		{Field: "containers[proxy]", To: "envoy:1"},
		{Field: "serviceAccountName", From: "web", To: "web-2"},
		{Field: "volumes[scratch]"},
		{Field: "volumes[settings]", From: "configmap/settings-1", To: "configmap/settings-2"},
	}, got)
}

func TestAnOrderThatChangedIsAChange(t *testing.T) {
	got := changes(t, "spec: {containers: [{name: a}, {name: b}]}", "spec: {containers: [{name: b}, {name: a}]}")
	assert.Equal(t, []result.Change{{Field: "containers"}}, got)
}

func TestPhasesSayWhereTheTimeWent(t *testing.T) {
	at := func(second int) string {
		return workloadtest.Now.Add(time.Duration(second) * time.Second).Format(`"` + time.RFC3339 + `"`)
	}
	pod := func(name string, started, ready int) string {
		return fmt.Sprintf(`{metadata: {name: %s, creationTimestamp: %s}, spec: {nodeName: a}, status: {
  conditions: [{type: PodScheduled, status: "True", lastTransitionTime: %s}, {type: Ready, status: "%s", lastTransitionTime: %s}],
  containerStatuses: [{name: app, state: {running: {startedAt: %s}}}]}}`,
			name, at(0), at(1), map[bool]string{true: "True", false: "False"}[ready > 0], at(ready), at(started))
	}
	reading := withPods(t, workload.Reading{}, pod("a", 3, 5), pod("b", 41, 44), pod("c", 4, 0))
	stopped := []workload.StoppedPod{{Name: "old", RequestedAt: workloadtest.Now.Add(5 * time.Second), GoneAt: workloadtest.Now.Add(35 * time.Second)}}

	phases, pods := diagnose.Phases(reading, stopped, workloadtest.Now, workloadtest.Now.Add(time.Minute))
	assert.Equal(t, []result.PodPhase{
		{Name: result.PodScheduling, MedianSeconds: 1, SlowestSeconds: 1, SlowestPod: "a"},
		{Name: result.PodPulling, MedianSeconds: 3, SlowestSeconds: 40, SlowestPod: "b"},
		{Name: result.PodBecomingReady, MedianSeconds: 3, SlowestSeconds: 56, SlowestPod: "c"},
		{Name: result.PodStoppingOldPods, MedianSeconds: 30, SlowestSeconds: 30, SlowestPod: "old"},
	}, phases)
	require.Len(t, pods, 4)
	assert.Equal(t, result.PodSpan{Phase: result.PodBecomingReady, StartSeconds: 4, Seconds: 56, Unfinished: true}, pods[0].Spans[2])
}
