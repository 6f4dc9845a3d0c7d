package wrappers

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const releaseTag = "v0.1.0"

// A release is what `make dist` built for this machine, served as GitHub would serve it.
type release struct{ folder, archive, url string }

func publish(t *testing.T) release {
	t.Helper()
	testbed.Binary(t) // Parallel tests then share its compiled packages.
	served := t.TempDir()
	folder := filepath.Join(served, releaseTag)
	run(t, "make", "dist", "DIST="+folder, "VERSION="+releaseTag, "PLATFORMS=linux/"+runtime.GOARCH, "BUILD_FLAGS=")
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	t.Cleanup(server.Close)
	return release{folder: folder, archive: filepath.Join(folder, "rollout-gate_linux_"+runtime.GOARCH+".tar.gz"), url: server.URL}
}

func TestArchiveHoldsTheStampedBinaryAndTheLicense(t *testing.T) {
	t.Parallel()
	built, unpacked := publish(t), t.TempDir()
	assert.Contains(t, run(t, "env", "-C", built.folder, "sha256sum", "--check", "checksums.txt"), ".tar.gz: OK")
	assert.ElementsMatch(t, []string{"rollout-gate", "LICENSE"}, strings.Fields(run(t, "tar", "-xvzf", built.archive, "-C", unpacked)))
	assert.Contains(t, run(t, filepath.Join(unpacked, "rollout-gate"), "version"), releaseTag)

	type platform struct{ URI, SHA256, Bin string }
	krew := parse[struct {
		Spec struct {
			Version   string
			Platforms []platform
		}
	}](t, read(t, filepath.Join(built.folder, "rollout-gate.yaml"))).Spec
	assert.Equal(t, releaseTag, krew.Version)
	require.Len(t, krew.Platforms, 1)
	assert.Equal(t, strings.Fields(run(t, "sha256sum", built.archive))[0], krew.Platforms[0].SHA256)
	assert.Contains(t, krew.Platforms[0].URI, "/releases/download/"+releaseTag+"/"+filepath.Base(built.archive))
	assert.FileExists(t, filepath.Join(unpacked, krew.Platforms[0].Bin))
}

func TestSetImageChangesEveryWrapper(t *testing.T) {
	const image = "registry.example.org:5000/team/gate@sha256:0123"
	copied := t.TempDir()
	for _, folder := range []string{"github-action", "tekton", "argo-workflows"} {
		require.NoError(t, os.CopyFS(filepath.Join(copied, folder), os.DirFS(inRepository(t, folder))))
	}
	run(t, "make", "-C", copied, "-f", inRepository(t, "release.mk"), "set-image", "IMAGE="+image)
	for _, path := range []string{"github-action/Dockerfile", taskPath, stepActionPath, argoPath} {
		assert.Equal(t, 1, strings.Count(read(t, filepath.Join(copied, path)), image), path)
	}
}

func TestWorkflowsAndScriptsPassTheirLinters(t *testing.T) {
	t.Parallel()
	shellcheck := testbed.Tool(t, "shellcheck")
	run(t, shellcheck, slices.Concat(glob(t, "github-action/*.sh"), glob(t, "examples/fleet/*.sh"), glob(t, "krew/*.sh"))...)
	_, page, _ := strings.Cut(read(t, inRepository(t, "docs/github-actions.md")), "```yaml\n")
	documented, _, _ := strings.Cut(page, "```")
	run(t, testbed.Tool(t, "actionlint"), "-shellcheck", shellcheck, write(t, t.TempDir()+"/documented.yml", documented))
	for _, pattern := range []string{".github/workflows/*.yml", "examples/github-actions/*.yml"} {
		run(t, testbed.Tool(t, "actionlint"), append([]string{"-shellcheck", shellcheck}, glob(t, pattern)...)...)
	}
}
