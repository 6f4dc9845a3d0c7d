package testbed_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/kubelet"
)

func TestMain(m *testing.M) { os.Exit(testbed.Main(m)) }

func TestEveryBuiltInKindRolls(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	web, db, agent := testbed.Deployment("web", 2, "web:v1"), testbed.StatefulSet("db", 2, "db:v1"), testbed.DaemonSet("agent", "agent:v1")
	ns.Roll(web, db, agent, testbed.Job("migrate", "migrate:v1"))
	ns.SetImage(db, "db:v2")
	ns.AwaitRolledOut(db)
	require.Len(t, ns.AwaitPods(2, testbed.WithImage("db:v2")), 2)
	require.EqualValues(t, testbed.DefaultNodes, testbed.Get(ns, agent).Status.NumberAvailable)
}

func TestCrashLoopHasLogsAndEventsAndCanBeHealed(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	web := testbed.Deployment("web", 1, "web:v1-crash")
	ns.Apply(web)
	pod := ns.AwaitPods(1, func(pod *corev1.Pod) bool {
		return len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].RestartCount >= 2
	})[0]
	reader := ns.WithRole("reader", testbed.Rule("get,list", "", "pods,pods/log,events"))
	ns.Eventually(func(context.Context) error {
		if log := reader.Kubectl("logs", pod.Name, "--previous", "--tail=1"); strings.TrimSpace(log) != kubelet.CrashLine {
			return fmt.Errorf("the log is %q", log)
		}
		return nil
	})
	require.Contains(t, reader.Kubectl("get", "events"), "Back-off restarting failed container")
	ns.Behave(pod, "ready")
	ns.AwaitRolledOut(web)
}

func TestCustomKindSurvivesARestartOfTheAPIServer(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	cluster.InstallCRDText(t, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)
	ns := cluster.Namespace(t)
	widget := ns.ApplyYAML("# A comment.\n---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: one}")[0]
	uid := testbed.Get(ns, widget).GetUID()
	cluster.StopAPIServer()
	require.NoError(t, cluster.StartAPIServer(t.Context()))
	require.Equal(t, uid, testbed.Get(ns, widget).GetUID())
	ns.Roll(testbed.Deployment("web", 1, "web:v1"))
}
