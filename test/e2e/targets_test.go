package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

func targetsOf(run testbed.Run) []string {
	var names []string
	for _, target := range run.Result.Targets {
		names = append(names, target.Kind+"/"+target.Name)
	}
	return names
}

func targetsSkipped(run testbed.Run) []string {
	var lines []string
	for _, skipped := range run.Result.Skipped {
		lines = append(lines, skipped.Kind+"/"+skipped.Name+": "+skipped.Reason)
	}
	return lines
}

func targetsLabelled(release string, objects ...api.Object) []api.Object {
	for _, object := range objects {
		object.SetLabels(map[string]string{"release": release})
	}
	return objects
}

func TestTargetsAreSpelledAsKubectlSpellsThem(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.Roll(testbed.Deployment("web", 1, "web:v1"), testbed.Deployment("api", 1, "api:v1"), testbed.StatefulSet("db", 1, "db:v1"))
	for _, spelling := range []string{
		"deploy/web", "Deployment/web", "deployments.apps/web", "deployments.v1.apps/web", "deployment web api", "sts/db deploy/web",
		"deploy", "deploy,sts -l app!=api", "-l app=db statefulsets",
	} {
		args := strings.Fields(spelling)
		byKubectl := ns.Kubectl(append([]string{"get", "--no-headers", "-o", "custom-columns=K:.kind,N:.metadata.name"}, args...)...)
		var want []string
		for line := range strings.Lines(byKubectl) {
			want = append(want, strings.Join(strings.Fields(line), "/"))
		}
		require.ElementsMatch(t, want, targetsOf(ns.Gate(append([]string{"wait"}, args...)...).Require(result.Succeeded)), spelling)
	}
}

func TestTargetsByABareSelectorLeaveOutWhatIsNotTheRelease(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	web, db, migrate := testbed.Deployment("web", 1, "web:v1"), testbed.StatefulSet("db", 1, "db:v1"), testbed.Job("migrate", "job:v1")
	ns.Roll(targetsLabelled("shop", web, db, migrate)...)
	cron := ns.ApplyYAML(`
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec: {schedule: "0 0 * * *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}`)[0]
	hook, nightly, child := testbed.Job("hook", "job:crash"), testbed.Job("nightly-1", "job:crash"), testbed.Job("child", "job:crash")
	hook.Annotations = map[string]string{"helm.sh/hook": "test"}
	nightly.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(testbed.Get(ns, cron), cron.GroupVersionKind())}
	child.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(testbed.Get(ns, web), web.GroupVersionKind())}
	ns.Apply(targetsLabelled("shop", hook, nightly, child, testbed.Deployment("broken", 1, "web:missing"))...)

	run := ns.Gate("wait", "-l", "release=shop", "--exclude", "deploy/broken", "--exclude", "ds/gone").Require(result.Succeeded)
	require.ElementsMatch(t, []string{"Deployment/web", "StatefulSet/db", "Job/migrate"}, targetsOf(run))
	require.ElementsMatch(t, []string{
		"Job/hook: Helm hook", "Job/nightly-1: owned by cronjob/nightly", "Job/child: controlled by deployment/web",
		"Deployment/broken: excluded by --exclude",
	}, targetsSkipped(run))
	require.Contains(t, run.Warnings(), "--exclude ds/gone matches nothing")
	require.Contains(t, run.Summary, "Helm hook")

	limited := ns.WithRole("statefulsets", testbed.Rule("get,list,watch", "apps", "statefulsets"))
	run = limited.Gate("wait", "-l", "release=shop").Require(result.Succeeded)
	require.Equal(t, []string{"StatefulSet/db"}, targetsOf(run))
	require.Regexp(t, "not allowed to list .*deployments.apps", run.Warnings())

	require.Equal(t, "Forbidden", ns.WithRole("nothing").Gate("wait", "-l", "release=shop").Require(result.Error).Result.Reason)
}

func TestTargetsInAllNamespaces(t *testing.T) {
	t.Parallel()
	here, there := testbed.Shared(t).Namespace(t), testbed.Shared(t).Namespace(t)
	here.Roll(targetsLabelled(here.Name, testbed.Deployment("web", 1, "web:v1"))...)
	there.Apply(targetsLabelled(here.Name, testbed.Deployment("web", 1, "web:unready"))...)

	here.Gate("status", "-l", "release="+here.Name).Require(result.Succeeded)
	require.Len(t, here.Gate("status", "-A", "-l", "release="+here.Name).Require(result.Progressing).Result.Targets, 2)
}

func TestTargetsMustNotBeEmptyUnlessAllowed(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	for _, selection := range []string{"-l app=none", "deploy", "-f -"} {
		args := strings.Fields("wait " + selection)
		require.Equal(t, "NoMatch", ns.Gate(args...).Require(result.Error).Result.Reason)
		ns.Gate(append(args, "--allow-empty")...).Require(result.Succeeded)
	}
	ns.Gate("wait").Require(result.Invalid)
}

func TestTargetsFromManifests(t *testing.T) {
	t.Parallel()
	ns, other := testbed.Shared(t).Namespace(t), testbed.Shared(t).Namespace(t)
	ns.Roll(testbed.Deployment("web", 1, "web:v1"))
	other.Roll(testbed.StatefulSet("db", 1, "db:v1"))
	folder := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(folder, "data"), 0o750))
	for name, text := range map[string]string{
		"app.yaml": "\ufeff# Source: chart\r\n---\r\n---\r\napiVersion: v1\r\nkind: Service\r\nmetadata: {name: web}\r\n---\r\n" +
			"apiVersion: apps/v1\r\nkind: Deployment\r\nmetadata: {name: web}\r\n",
		"data/db.json": other.Kubectl("get", "sts", "-o", "json"),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}

	run := ns.Gate("wait", "-f", folder).Require(result.Succeeded)
	require.Equal(t, []string{"Deployment/web"}, targetsOf(run))
	require.Equal(t, []string{"Service/web: no reader or rule for this kind"}, targetsSkipped(run))
	require.Equal(t, other.Name, ns.Gate("wait", "-Rf", folder).Require(result.Succeeded).Target("db").Namespace)
	require.Contains(t, ns.Gate("wait", "-Rf", folder, "-n", ns.Name).Require(result.Invalid).Result.Message, "db.json, document 1, item 1")

	piped := testbed.Command{Args: []string{"wait", "-f", "-"}, Kubeconfig: ns.Kubeconfig, Stdin: ns.Kubectl("get", "all", "-o", "yaml")}
	require.Equal(t, []string{"Deployment/web"}, targetsOf(piped.Run(t).Require(result.Succeeded)))
}

const targetsCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.%[1]s}
spec:
  group: %[1]s
  scope: %[5]s
  names: {plural: %[2]s, kind: %[3]s, shortNames: [%[4]s]}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`

func TestTargetsOfCustomKindsAreDiscoveredPastABrokenAPI(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	ns := cluster.Namespace(t)
	cluster.InstallCRDText(t, fmt.Sprintf(targetsCRD, "example.com", "gadgets", "Gadget", "gd", "Cluster"))
	cluster.InstallCRDText(t, fmt.Sprintf(targetsCRD, "example.com", "statefulsets", "StatefulSet", "sts", "Namespaced"))
	ns.Roll(testbed.StatefulSet("db", 1, "db:v1"))
	objects := filepath.Join(t.TempDir(), "objects.yaml")
	require.NoError(t, os.WriteFile(objects, []byte(`
{apiVersion: example.com/v1, kind: Gadget, metadata: {name: one}, status: {conditions: [{type: Ready, status: "True"}]}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.broken.example.com}
spec: {group: broken.example.com, version: v1, groupPriorityMinimum: 100, versionPriority: 1, service: {name: absent, namespace: default}}
`), 0o600))
	ns.Kubectl("create", "-f", objects)

	for _, spelling := range []string{"gd/one", "Gadget/one", "gadgets.v1.example.com/one", "gadgets"} {
		require.Empty(t, ns.Gate("wait", spelling).Require(result.Succeeded).Target("one").Namespace)
	}
	require.Equal(t, "apps/v1", ns.Gate("wait", "sts/db").Require(result.Succeeded).Target("db").APIVersion)
	require.Equal(t, []string{"StatefulSet/db"}, targetsOf(ns.Gate("wait", "-l", "app=db").Require(result.Succeeded)))
	require.Contains(t, ns.Gate("wait", "gagdet/one").Require(result.Invalid).Headline(), "did you mean")
	require.Equal(t, "CRDNotInstalled", ns.Gate("wait", "kwl/web").Require(result.Error).Result.Reason)
}
