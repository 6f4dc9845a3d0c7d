package wrappers

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/image"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func TestToolsImage(t *testing.T) {
	t.Parallel()
	store := image.NewStore(t)

	t.Run("deploys a Helm release, and undoes a bad one", func(t *testing.T) { checkHelmInImage(t, buildTools(t, store, "")) })
	t.Run("keeps what its base image has", func(t *testing.T) { checkOwnBase(t, store.For(t)) })
	t.Run("is not built from a download that fails its check", func(t *testing.T) { checkDownloadsAreChecked(t, store.For(t)) })
}

// buildTools takes an empty base for the Dockerfile's default.
func buildTools(t *testing.T, store *image.Store, base string) builtImage {
	t.Helper()
	const name = "localhost/tools:test"
	output, err := store.For(t).Make("image", "IMAGE="+name, "IMAGE_TARGET=tools", "BASE="+base, image.NewMirror(t).Flags).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return builtImage{store, name}
}

func checkHelmInImage(t *testing.T, tools builtImage) {
	t.Helper()
	assert.Equal(t, "65532:65532", tools.config(t).User)
	ns := testbed.Shared(t).Namespace(t)
	gate := func(webImage string) result.Result {
		files := mount(t, "/work", map[string]string{
			"config": read(t, ns.Kubeconfig), "chart/Chart.yaml": shopChart, "chart/templates/web.yaml": webManifest(t, webImage),
		})
		args := strings.Fields("run helm/shop --on-failure=rollback -- helm upgrade --install shop /work/chart")
		return tools.verdict(t, []string{files, "--env=KUBECONFIG=/work/config"}, args...)
	}

	installed := gate("shop/web:v1")
	require.Equal(t, result.Succeeded, installed.Outcome, installed.Message)

	failed := gate(firstBadImage)
	require.Equal(t, result.Failed, failed.Outcome, failed.Message)
	assert.Equal(t, result.ActionDone, failed.RollbackOutcome(), failed.Actions)
	assert.Equal(t, "shop/web:v1", webImage(ns))
}

func checkOwnBase(t *testing.T, store *image.Store) {
	t.Helper()
	const base = "localhost/base:test"
	container := store.Run("from", "scratch")
	store.AddProgram(container, "/bin/sh", "/opt/cloud/plugin")
	store.Run("config", "--env", "PATH=/opt/cloud", container)
	store.Run("commit", "--rm", container, base)

	tools := buildTools(t, store, base)

	const script = `rollout-gate version >/out/version && helm version && kubectl version --client && echo >"$HOME/cache"`
	out := writableFolder(t)
	store.Run("run", "--volume="+out+":/out", store.Run("from", tools.name), "--", "plugin", "-c", script)
	assert.Contains(t, read(t, out+"/version"), image.Version)
}

func checkDownloadsAreChecked(t *testing.T, store *image.Store) {
	t.Helper()
	// These are the exit codes of sha256sum for a mismatch, and of curl for an HTTP error.
	const mismatch, notServed = 1, 22
	mirror := image.NewMirror(t)
	buildStopsAfter := func(file string, code int, args ...string) {
		t.Helper()
		output, err := store.Make(append(args, "image", "IMAGE_TARGET=tools", mirror.Flags)...).CombinedOutput()
		require.Error(t, err, "%s", output)
		assert.Regexp(t, fmt.Sprintf(`building at STEP "RUN .*sha256sum.*": exit status %d\n`, code), string(output))
		assert.Equal(t, file, mirror.LastRequest())
	}
	helmChecksum := strings.TrimSpace(read(t, mirror.Helm+".sha256"))

	buildStopsAfter(mirror.Kubectl, mismatch, "IMAGE_FLAGS=--build-arg KUBECTL_SHA256="+helmChecksum)

	require.NoError(t, os.Remove(mirror.Kubectl+".sha256"))
	buildStopsAfter(mirror.Kubectl+".sha256", notServed)

	write(t, mirror.Helm, "damaged")
	buildStopsAfter(mirror.Helm+".sha256", mismatch)
}
