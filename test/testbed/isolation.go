package testbed

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/toolbox"
)

const isolatedVariable = "TESTBED_ISOLATED"

// Isolate runs a top-level test's body in a new process whose only network interface is its own loopback. It is for
// a program that cannot be kept from listening on every interface. Nothing can be fetched there, so the body's
// tools must be named here.
func Isolate(t *testing.T, tools []string, body func()) {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		body()
		return
	}
	isolated := func(args ...string) *exec.Cmd {
		const enter = `ip link set lo up && exec "$@"`
		return exec.CommandContext(t.Context(), "unshare", append([]string{"--map-root-user", "--net", "sh", "-c", enter, "sh"}, args...)...)
	}
	if err := toolbox.Run(isolated("true")); err != nil {
		fmt.Fprintf(os.Stderr, "SKIPPED: %s needs Linux with unshare, ip and the permission to make user namespaces\n", t.Name())
		t.Skip(err)
	}
	for _, tool := range append([]string{"etcd", "kube-apiserver", "kube-controller-manager"}, tools...) {
		Tool(t, tool)
	}

	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	command := isolated(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$/"+subtests, "-test.timeout="+flag.Lookup("test.timeout").Value.String())
	command.Env = append(os.Environ(), isolatedVariable+"=1", "TESTBED_BINARY="+Binary(t))
	command.SysProcAttr = childAttributes()
	output, err := command.CombinedOutput()
	t.Logf("%s", output)
	require.NoError(t, err)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
}
