// Package wrappers tests what puts the gate into a pipeline: the action, the image, the archives and the manifests.
package wrappers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func TestMain(m *testing.M) { os.Exit(testbed.Main(m)) }

func inRepository(t *testing.T, path string) string {
	t.Helper()
	return filepath.Join(testbed.Root(t), path)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(inRepository(t, pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func parse[T any](t *testing.T, text string) (parsed T) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &parsed))
	return parsed
}

// run runs a program in the repository's root, and returns what it printed. It must succeed.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = testbed.Root(t)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s\n%s", command, output)
	return string(output)
}

// stall rolls out a Deployment called web, and then starts an update that never turns ready.
func stall(ns *testbed.Namespace) {
	web := testbed.Deployment("web", 1, "shop/web:v1")
	ns.Roll(web)
	ns.SetImage(web, "shop/web:v2-unready")
	ns.AwaitPods(1, testbed.WithImage("shop/web:v2-unready"))
	ns.AwaitObserved(web)
}
