// Package tools builds third-party controllers from the versions pinned in controllers/go.mod, and runs them
// against a test cluster. Give each a cluster of its own, from testbed.New, and share it between subtests.
package tools

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/toolbox"
)

// Controller is a program in a Go module.
type Controller struct {
	Name   string
	module string
	folder string
}

// The controllers.
var (
	ArgoRollouts   = Controller{"argo-rollouts", "github.com/argoproj/argo-rollouts", "cmd/rollouts-controller"}
	Kueue          = Controller{"kueue", "sigs.k8s.io/kueue", "cmd/kueue"}
	KnativeServing = Controller{"knative-serving", "knative.dev/serving", "cmd/controller"}

	KustomizeController = Controller{"kustomize-controller", "github.com/fluxcd/kustomize-controller", ""}
	Flagger             = Controller{"flagger", "github.com/rollout-gate/rollout-gate/test/tools/controllers", "flagger"}
)

// Build returns the path of the program, which takes minutes to build the first time.
func (c Controller) Build(ctx context.Context) (string, error) {
	module, err := pinningModule()
	if err != nil {
		return "", err
	}
	pins, err := os.ReadFile(filepath.Join(module, "go.mod"))
	if err != nil {
		return "", err
	}
	folder, err := toolbox.Ensure(fmt.Sprintf("%s-%.6x", c.Name, sha256.Sum256(pins)), func(folder string) error {
		// One at a time, so that the next finds the packages they share already compiled.
		return toolbox.Locked(filepath.Join(filepath.Dir(folder), "controllers.lock"), func() error {
			fmt.Fprintln(os.Stderr, "Building", c.Name)
			// Build time matters here and run time does not. The standard library is compiled already.
			return toolbox.Run(goCommand(ctx, module, "build", "-gcflags=all=-N -l -dwarf=false", "-gcflags=std=", "-ldflags=-s -w",
				"-o", filepath.Join(folder, c.Name), path.Join(c.module, c.folder)))
		})
	})
	return filepath.Join(folder, c.Name), err
}

func (c Controller) command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	program, err := c.Build(t.Context())
	require.NoError(t, err)
	return exec.CommandContext(t.Context(), program, args...)
}

// moduleFiles returns the files that match a pattern in one of the pinned modules, from the module cache.
func moduleFiles(t testing.TB, module, pattern string) []string {
	t.Helper()
	pinned, err := pinningModule()
	require.NoError(t, err)
	require.NoError(t, toolbox.Run(goCommand(t.Context(), pinned, "mod", "download", module)))
	folder, err := goCommand(t.Context(), pinned, "list", "-m", "-f", "{{.Dir}}", module).Output()
	require.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(folder)), pattern))
	require.NoError(t, err)
	require.NotEmpty(t, files, "%s has no %s", module, pattern)
	return files
}

func pinningModule() (string, error) {
	root, err := toolbox.Root()
	return filepath.Join(root, "test", "tools", "controllers"), err
}

func goCommand(ctx context.Context, folder string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir, command.Env = folder, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	return command
}
