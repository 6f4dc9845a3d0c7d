// Package install tests `go install` of a published version of this checkout.
package install

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/rollout-gate/rollout-gate/test/toolbox"
)

const modulePath = "github.com/rollout-gate/rollout-gate"

func run(t *testing.T, folder string, env []string, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Env, command.Stderr = folder, append(os.Environ(), env...), &stderr
	output, err := command.Output()
	require.NoError(t, err, "%s\n%s", command, &stderr)
	return strings.TrimSpace(string(output))
}

// publish commits the working tree, as it is now, to a new repository.
func publish(t *testing.T) string {
	t.Helper()
	root, err := toolbox.Root()
	require.NoError(t, err)
	repository := t.TempDir()
	run(t, repository, nil, "git", "init", "--quiet")
	run(t, root, nil, "git", "--git-dir", filepath.Join(repository, ".git"), "--work-tree", root, "add", "--all")
	run(t, repository, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull},
		"git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--quiet", "--message=Release")
	run(t, repository, nil, "git", "reset", "--quiet", "--hard")
	return repository
}

// serveArchive lays a repository out as a module proxy's folder.
func serveArchive(t *testing.T, repository, version string) string {
	t.Helper()
	var archive bytes.Buffer
	require.NoError(t, zip.CreateFromDir(&archive, module.Version{Path: modulePath, Version: version}, repository))
	requirements, err := os.ReadFile(filepath.Join(repository, "go.mod"))
	require.NoError(t, err)

	proxy := t.TempDir()
	folder := filepath.Join(proxy, modulePath, "@v")
	require.NoError(t, os.MkdirAll(folder, 0o750))
	for name, content := range map[string][]byte{
		"list": []byte(version), version + ".info": []byte(`{"Version": "` + version + `"}`),
		version + ".mod": requirements, version + ".zip": archive.Bytes(),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	return proxy
}

func TestGoInstall(t *testing.T) {
	repository := publish(t)
	// A module cache of its own keeps these made-up versions out of the user's, which serves the dependencies.
	moduleCache := t.TempDir()
	dependencies := "file://" + run(t, "", nil, "go", "env", "GOMODCACHE") + "/cache/download," + run(t, "", nil, "go", "env", "GOPROXY")
	install := func(t *testing.T, version string, env ...string) {
		bin := t.TempDir()
		env = append(env, "GOBIN="+bin, "GOMODCACHE="+moduleCache, "GOFLAGS=-modcacherw", "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file")
		// With -trimpath, what was compiled from an earlier run's module cache is used again.
		run(t, bin, env, "go", "install", "-trimpath", modulePath+"/cmd/rollout-gate@"+version)
		require.Contains(t, run(t, bin, nil, filepath.Join(bin, "rollout-gate"), "version"), version)
	}

	t.Run("from a git URL", func(t *testing.T) {
		run(t, repository, nil, "git", "tag", "--no-sign", "v0.1.0")
		install(t, "v0.1.0", "GOPROXY="+dependencies, "GONOPROXY="+modulePath,
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath)
	})
	t.Run("from a module archive", func(t *testing.T) {
		install(t, "v0.2.0", "GOPROXY=file://"+serveArchive(t, repository, "v0.2.0")+","+dependencies)
	})
}
