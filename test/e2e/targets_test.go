package e2e

import (
	"context"
	"errors"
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

func targetsLabeled(release string, objects ...api.Object) []api.Object {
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
	ns.Roll(targetsLabeled("shop", web, db, migrate)...)
	cron := ns.ApplyYAML(`
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec: {schedule: "0 0 * * *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}`)[0]
	hook, nightly, child := testbed.Job("hook", "job:crash"), testbed.Job("nightly-1", "job:crash"), testbed.Job("child", "job:crash")
	hook.Annotations = map[string]string{"helm.sh/hook": "test"}
	nightly.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(testbed.Get(ns, cron), cron.GroupVersionKind())}
	child.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(testbed.Get(ns, web), web.GroupVersionKind())}
	ns.Apply(targetsLabeled("shop", hook, nightly, child, testbed.Deployment("broken", 1, "web:missing"))...)

	run := ns.Gate("wait", "-l", "release=shop", "--exclude", "deploy/broken", "--exclude", "ds/gone").Require(result.Succeeded)
	require.ElementsMatch(t, []string{"Deployment/web", "StatefulSet/db", "Job/migrate"}, targetsOf(run))
	require.ElementsMatch(t, []string{
		"Job/hook: Helm hook", "Job/nightly-1: owned by cronjob/nightly", "Job/child: controlled by deployment/web",
		"Deployment/broken: excluded by --exclude",
	}, targetsSkipped(run))
	require.Contains(t, run.Warnings(), "--exclude ds/gone matches nothing")
	require.Contains(t, run.Summary, "Helm hook")

	require.Equal(t, result.ReasonForbidden, ns.WithRole("nothing").Gate("wait", "-l", "release=shop").Require(result.Error).Result.Reason)
}

func TestTargetsByABareSelectorNeedThePermissionForEachPodsOwner(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	web, db := testbed.Deployment("web", 1, "web:v1"), testbed.StatefulSet("db", 1, "db:v1")
	ns.Roll(targetsLabeled("shop", web, db)...)
	ns.Kubectl("label", "pods", "--all", "release=shop")
	const read = "get,list,watch"
	deployments := testbed.Rule(read, "apps", "deployments,replicasets")

	limited := ns.WithRole("deployments", deployments, testbed.Rule(read, "", "pods"))
	run := limited.Gate("wait", "-l", "release=shop").Require(result.Error)
	require.Equal(t, result.ReasonForbidden, run.Result.Reason)
	require.Contains(t, run.Result.Message, "Grant list on statefulsets.apps")

	run = limited.Gate("wait", "-l", "release=shop", "--exclude", "sts/db").Require(result.Succeeded)
	require.Equal(t, []string{"Deployment/web"}, targetsOf(run))
	require.Regexp(t, "not allowed to list .*statefulsets.apps", run.Warnings())

	blind := ns.WithRole("no-pods", deployments)
	require.Contains(t, blind.Gate("wait", "-l", "release=shop").Require(result.Error).Result.Message, "nor pods")
}

func TestTargetsAreNeverSecretsOrConfigMaps(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	for _, selection := range []string{"secrets -l app=x", "cm/settings", "deploy,configmaps"} {
		run := ns.Gate(strings.Fields("status " + selection)...).Require(result.Invalid)
		require.Contains(t, run.Result.Message, "does not read its data")
	}
}

func TestTargetsInAllNamespaces(t *testing.T) {
	t.Parallel()
	here, there := testbed.Shared(t).Namespace(t), testbed.Shared(t).Namespace(t)
	here.Roll(targetsLabeled(here.Name, testbed.Deployment("web", 1, "web:v1"))...)
	there.Apply(targetsLabeled(here.Name, testbed.Deployment("web", 1, "web:unready"))...)

	here.Gate("status", "-l", "release="+here.Name).Require(result.Succeeded)
	require.Len(t, here.Gate("status", "-A", "-l", "release="+here.Name).Require(result.Progressing).Result.Targets, 2)
}

func TestTargetsMustNotBeEmptyUnlessAllowed(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	for _, selection := range []string{"-l app=none", "deploy", "-f -"} {
		args := strings.Fields("wait " + selection)
		require.Equal(t, result.ReasonNoMatch, ns.Gate(args...).Require(result.Error).Result.Reason)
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
	require.Equal(t, []string{"Service/web: nothing to await"}, targetsSkipped(run))
	require.Equal(t, other.Name, ns.Gate("wait", "-Rf", folder).Require(result.Succeeded).Target("db").Namespace)
	run = ns.Gate("wait", "-Rf", folder, "-n", ns.Name).Require(result.Succeeded)
	require.Equal(t, ns.Name, run.Target("web").Namespace)
	require.Equal(t, other.Name, run.Target("db").Namespace)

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
	require.Equal(t, result.ReasonCRDNotInstalled, ns.Gate("wait", "kwl/web").Require(result.Error).Result.Reason)
}

func TestTargetsOfCustomKindsInAManifestUnderTheShippedRole(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	ns := cluster.Namespace(t)
	const open = "x-kubernetes-preserve-unknown-fields: true"
	crd := func(kind, schema string) string {
		lower := strings.ToLower(kind)
		return strings.Replace(fmt.Sprintf(targetsCRD, "example.com", lower+"s", kind, lower[:3], "Namespaced"), open, schema, 1)
	}
	cluster.InstallCRDText(t, crd("Gadget", open))
	cluster.InstallCRDText(t, crd("Monitor", "properties: {spec: {type: object, "+open+"}}"))
	cluster.InstallCRDText(t, crd("Route", "properties: {status: {type: object, properties: {parents: {type: string}}}}"))
	cluster.InstallCRDText(t, fmt.Sprintf(targetsCRD, "apps.kruise.io", "clonesets", "CloneSet", "clone", "Namespaced"))
	ns.Roll(targetsLabeled("shop", testbed.Deployment("web", 1, "web:v1"))...)
	ns.Kubectl("label", "pods", "--all", "release=shop")
	ns.Kubectl("apply", "-f", "../../tekton/rbac.yaml")
	ns.AwaitAllowed("rollout-gate", testbed.Rule("list", "apps", "deployments"))
	const gadget = `{apiVersion: example.com/v1, kind: Gadget, metadata: {name: one}, ` +
		`status: {conditions: [{type: Ready, status: "False"}]}}`
	ns.ApplyYAML(gadget)
	// The schemas are published a moment after the CRDs are served.
	ns.Eventually(func(ctx context.Context) error {
		schemas, err := cluster.Client.REST.Get().AbsPath("/openapi/v3/apis/example.com/v1").DoRaw(ctx)
		if err == nil && !strings.Contains(string(schemas), "parents") {
			return errors.New("the last schema is not published")
		}
		return err
	})

	shipped := "--as=system:serviceaccount:" + ns.Name + ":rollout-gate"
	gate := func(manifest string, args ...string) testbed.Run {
		manifest = "{apiVersion: apps/v1, kind: deployment, metadata: {name: web}}\n---\n" + manifest
		return testbed.Command{Args: append(args, "-f", "-"), Kubeconfig: ns.Kubeconfig, Stdin: manifest}.Run(t)
	}
	run := ns.Gate("wait", "-l", "release=shop", shipped).Require(result.Succeeded)
	require.Contains(t, run.Warnings(), "not allowed to list clonesets.apps.kruise.io")

	run = gate("{apiVersion: example.com/v1, kind: Monitor, metadata: {name: a}}\n---\n"+
		"{apiVersion: example.com/v1, kind: Route, metadata: {name: a}}", "wait", shipped).Require(result.Succeeded)
	require.Equal(t, []string{"Deployment/web"}, targetsOf(run))
	require.Len(t, run.Result.Skipped, 2)

	require.Equal(t, []string{"Deployment/web", "Gadget/one"}, targetsOf(gate(gadget, "status").Require(result.Progressing)))
	require.Contains(t, gate(gadget, "wait", shipped).Require(result.Error).Result.Message, "gadgets.example.com")
	gate(gadget, "wait", shipped, "--exclude", "gadget/one").Require(result.Succeeded)

	run = gate("{apiVersion: example.com/v1, kind: Gagdet, metadata: {name: one}}", "wait").Require(result.Invalid)
	require.Contains(t, run.Result.Message, "did you mean kind Gadget")
	run = gate("{apiVersion: other.test/v1, kind: Issuer, metadata: {name: one}}", "wait").Require(result.Error)
	require.Equal(t, result.ReasonCRDNotInstalled, run.Result.Reason)
}
