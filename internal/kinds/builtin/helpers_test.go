package builtin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kinds/kindstest"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	webTemplate = `template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "web:2", readinessProbe: {}}]}}`
	readyStatus = `conditions: [{type: Ready, status: "True"}]`
	// crashingStatus is that of a pod in a crash loop.
	crashingStatus = `containerStatuses: [{name: app, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}}]`
)

func readerOf(kind string) workload.Reader {
	group := map[string]string{"Job": "batch", "Deployment": "apps", "StatefulSet": "apps", "DaemonSet": "apps"}[kind]
	return kinds.Find(kinds.Catalog(), group, kind).Read
}

// readWeb reads a workload named web, at generation 2, given the rest of its spec and its status.
func readWeb(t *testing.T, view *workloadtest.View, kind, spec, status string) *workload.Reading {
	t.Helper()
	if !strings.Contains(spec, "template:") {
		spec += ", " + webTemplate
	}
	reading, err := readerOf(kind)(view, workloadtest.Object(t, fmt.Sprintf(`
metadata:
  {name: web, namespace: shop, uid: web-uid, generation: 2,
   annotations: {deployment.kubernetes.io/revision: "3", deprecated.daemonset.template.generation: "2"}}
spec: {selector: {matchLabels: {app: web}}, %s}
status: {%s}`, strings.TrimPrefix(spec, ", "), status)))
	require.NoError(t, err)
	reading.Now = view.Now()
	return reading
}

// outcomeOf is the verdict if the cluster stays as it is.
func outcomeOf(reading *workload.Reading) result.Outcome {
	return kindstest.Outcome(progress.DefaultPolicy(), reading).Outcome
}

func withPods(t *testing.T, pods ...string) *workloadtest.View {
	t.Helper()
	return new(workloadtest.View).Add(t, "pods", pods...)
}

func without(plurals ...string) *workloadtest.View { return &workloadtest.View{Denied: plurals} }

// webPod is a pod, an hour old, that the named owner controls. The workload's own UID goes with the name web.
func webPod(name, owner, labels, spec, status string) string {
	return fmt.Sprintf(`
metadata:
  {name: %s, uid: %[1]s, creationTimestamp: "2026-01-01T11:00:00Z", labels: {app: web, %s},
   ownerReferences: [{name: %s, uid: %[3]s-uid, controller: true}]}
spec: {containers: [{name: app, readinessProbe: {}}], %s}
status: {%s}`, name, labels, owner, spec, status)
}

// deletedAt marks a pod as terminating, with the time of day at which its grace period ends.
func deletedAt(at, pod string) string {
	return strings.Replace(pod, "creationTimestamp:", `deletionTimestamp: "2026-01-01T`+at+`Z", creationTimestamp:`, 1)
}
