package wrappers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// runExample runs an example workflow in a folder that stands for its checkout. It leaves out the steps that need
// GitHub or a webhook, and the analysis.
func runExample(t *testing.T, ns *testbed.Namespace, name, checkout string) job {
	t.Helper()
	type exampleJob struct {
		RunsOn string           `json:"runs-on"`
		Env    map[string]any   `json:"env,omitempty"`
		Steps  []map[string]any `json:"steps"`
	}
	text := strings.NewReplacer(
		"--namespace shop", "--namespace "+ns.Name, "namespace: shop", "namespace: "+ns.Name,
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
		case step["uses"] != nil, step["name"] == "Notify", step["name"] == "Connect to the cluster":
			continue
		}
		steps = append(steps, step)
	}
	example.Steps = steps
	workflow, err := yaml.Marshal(map[string]any{"on": "push", "jobs": map[string]exampleJob{"deploy": example}})
	require.NoError(t, err)

	path := os.Getenv("PATH")
	for _, tool := range []string{"kubectl", "helm", "jq"} {
		path = filepath.Dir(testbed.Tool(t, tool)) + ":" + path
	}
	return runWorkflow(t, ns, string(workflow), "PATH="+path)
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
}

func TestHelmExampleRestoresOnlyARevisionThatServed(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	checkout := t.TempDir()
	write(t, checkout+"/chart/Chart.yaml", shopChart)
	release := func(image string) bool {
		write(t, checkout+"/chart/templates/web.yaml", webManifest(t, image))
		return runExample(t, ns, "helm.yml", checkout).passed
	}
	helm := func(args ...string) string {
		return run(t, testbed.Tool(t, "helm"), append(args, "--kubeconfig", ns.Kubeconfig, "--namespace", ns.Name)...)
	}

	require.False(t, release(firstBadImage))
	require.Len(t, parse[[]any](t, helm("history", "shop", "--output", "json")), 1, "a first install was rolled back")

	require.True(t, release("shop/web:v1"))
	require.False(t, release(secondBadImage))
	require.Equal(t, "shop/web:v1", webImage(ns))

	// This bad release is not rolled back, as when its job is canceled.
	write(t, checkout+"/chart/templates/web.yaml", webManifest(t, firstBadImage))
	helm("upgrade", "shop", checkout+"/chart")

	require.False(t, release(secondBadImage))
	assert.NotEqual(t, firstBadImage, webImage(ns), "a revision that never served was restored")
}
