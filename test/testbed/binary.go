package testbed

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/toolbox"
)

// BuildBinary builds rollout-gate from this checkout, once, and returns its path. TESTBED_BINARY names another to use.
var BuildBinary = sync.OnceValues(func() (string, error) {
	if given := os.Getenv("TESTBED_BINARY"); given != "" {
		return filepath.Abs(given)
	}
	root, err := toolbox.Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", "test", "rollout-gate")
	build := exec.CommandContext(context.Background(), "go", "build", "-C", root, "-ldflags=-s -w", "-o", path, "./cmd/rollout-gate")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	return path, toolbox.Locked(path+".lock", func() error { return toolbox.Run(build) })
})

// Binary is [BuildBinary] for a test.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := BuildBinary()
	require.NoError(t, err)
	return path
}

// Root returns the top of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	root, err := toolbox.Root()
	require.NoError(t, err)
	return root
}
