package wrappers

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// runExample runs an example workflow in a folder that stands for its checkout. It leaves out the steps that need
// GitHub or a webhook, and the analysis. What it would upload goes to the checkout's folder artifact, and its bin is
// first on the PATH.
func runExample(t *testing.T, ns *testbed.Namespace, name, checkout string) job {
	t.Helper()
	type exampleJob struct {
		RunsOn string           `json:"runs-on"`
		Env    map[string]any   `json:"env,omitempty"`
		Steps  []map[string]any `json:"steps"`
	}
	text := strings.NewReplacer(
		"--namespace shop", "--namespace "+ns.Name, "namespace: shop", "namespace: "+ns.Name,
		"namespace: previews", "namespace: "+ns.Name, "${{ github.event.number }}", "7",
		"k8s/web.yaml", checkout+"/web.yaml", "./chart", checkout+"/chart",
	).Replace(read(t, inRepository(t, "examples/github-actions/"+name)))
	example := parse[struct{ Jobs map[string]exampleJob }](t, text).Jobs["deploy"]

	var steps []map[string]any
	for _, step := range example.Steps {
		switch {
		case step["id"] == "gate":
			with, _ := step["with"].(map[string]any)
			step["uses"] = actionName
			with["binary"] = testbed.Binary(t)
			delete(with, "analysis")
			delete(with, "analysis-args")
		case isUpload(step):
			with, _ := step["with"].(map[string]any)
			step = map[string]any{"if": step["if"], "env": with, "run": `cp -R "$path/." ` + checkout + "/artifact"}
		case step["uses"] != nil, step["name"] == "Notify", step["name"] == "Connect to the cluster":
			continue
		}
		steps = append(steps, step)
	}
	example.Steps = steps
	workflow, err := yaml.Marshal(map[string]any{"on": "push", "jobs": map[string]exampleJob{"deploy": example}})
	require.NoError(t, err)

	return runWorkflow(t, ns, string(workflow), "PATH="+checkout+"/bin:"+pathWith(t, "kubectl", "helm", "jq"))
}

func isUpload(step map[string]any) bool {
	uses, _ := step["uses"].(string)
	return strings.HasPrefix(uses, "actions/upload-artifact@")
}

// pathWith returns a value for PATH under which these tools are found.
func pathWith(t *testing.T, tools ...string) string {
	t.Helper()
	path := os.Getenv("PATH")
	for _, tool := range tools {
		path = filepath.Dir(testbed.Tool(t, tool)) + ":" + path
	}
	return path
}

func helm(t *testing.T, ns *testbed.Namespace, args ...string) string {
	t.Helper()
	return run(t, testbed.Tool(t, "helm"), append(args, "--kubeconfig", ns.Kubeconfig, "--namespace", ns.Name)...)
}

// writeChart puts a chart with one Deployment in a checkout, and returns the chart's folder.
func writeChart(t *testing.T, checkout, image string) string {
	t.Helper()
	write(t, checkout+"/chart/Chart.yaml", shopChart)
	write(t, checkout+"/chart/templates/web.yaml", webManifest(t, image))
	return checkout + "/chart"
}

// No image can have these names, so the gate fails them at once.
const (
	firstBadImage  = "shop/web:V2:bad"
	secondBadImage = "shop/web:V3:bad"
)

const shopChart = "{apiVersion: v2, name: shop, version: 1.0.0}"

func webManifest(t *testing.T, image string) string {
	t.Helper()
	text, err := yaml.Marshal(testbed.Deployment("web", 1, image))
	require.NoError(t, err)
	return string(text)
}

func webImage(ns *testbed.Namespace) string {
	return testbed.Get(ns, testbed.Deployment("web", 1, "")).Spec.Template.Spec.Containers[0].Image
}

func TestDeployExampleRestoresTheRevisionThatServed(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	web := testbed.Deployment("web", 1, "shop/web:v1")
	ns.Roll(web)
	ns.SetImage(web, firstBadImage)
	ns.AwaitPods(1, testbed.WithImage(firstBadImage))
	checkout := t.TempDir()
	write(t, checkout+"/web.yaml", webManifest(t, secondBadImage))

	assert.False(t, runExample(t, ns, "deploy.yml", checkout).passed)

	assert.Equal(t, "shop/web:v1", webImage(ns))
	assert.Equal(t, "4", testbed.Get(ns, web).Annotations["deployment.kubernetes.io/revision"])
	assert.Contains(t, read(t, checkout+"/artifact/report.html"), "InvalidImageName")
}

func TestPullRequestExampleCommentsWithTheSummaryOfAFailure(t *testing.T) {
	t.Parallel()
	checkout := t.TempDir()
	writeChart(t, checkout, firstBadImage)
	// This stands in for `gh pr comment URL --body-file FILE`, which needs GitHub.
	gh := write(t, checkout+"/bin/gh", "#!/bin/sh\n[ \"$1 $2 $4\" = 'pr comment --body-file' ] && cp \"$5\" \"$0.comment\"\n")
	require.NoError(t, os.Chmod(gh, 0o755))

	assert.False(t, runExample(t, testbed.Shared(t).Namespace(t), "pull-request.yml", checkout).passed)

	assert.Contains(t, read(t, gh+".comment"), "InvalidImageName")
}

func TestEveryActionExampleUploadsItsReports(t *testing.T) {
	type workflow struct {
		Jobs map[string]struct{ Steps []map[string]any }
	}
	for _, path := range glob(t, "examples/github-actions/*.yml") {
		for _, job := range parse[workflow](t, read(t, path)).Jobs {
			upload := slices.IndexFunc(job.Steps, isUpload)
			require.GreaterOrEqual(t, upload, 0, path)
			assert.Contains(t, job.Steps[upload]["if"], "always()", path)
			assert.Subset(t, job.Steps[upload]["with"], map[string]any{"path": "${{ steps.gate.outputs.reports }}"}, path)
		}
	}
}

func TestHelmExampleRestoresOnlyARevisionThatServed(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	checkout := t.TempDir()
	release := func(image string) bool {
		writeChart(t, checkout, image)
		return runExample(t, ns, "helm.yml", checkout).passed
	}

	require.False(t, release(firstBadImage))
	require.Len(t, parse[[]any](t, helm(t, ns, "history", "shop", "--output", "json")), 1, "a first install was rolled back")

	require.True(t, release("shop/web:v1"))
	require.False(t, release(secondBadImage))
	require.Equal(t, "shop/web:v1", webImage(ns))

	// This bad release is not rolled back, as when its job is canceled.
	helm(t, ns, "upgrade", "shop", writeChart(t, checkout, firstBadImage))

	require.False(t, release(secondBadImage))
	assert.NotEqual(t, firstBadImage, webImage(ns), "a revision that never served was restored")
}
