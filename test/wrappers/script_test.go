package wrappers

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// A step is the action's script, started as GitHub's runner starts it. These tests do without act, which kills
// a cancelled step where the runner sends it SIGINT.
type step struct {
	t       *testing.T
	command *exec.Cmd
	folder  string
}

// startStep takes inputs by name, and the action's ref.
func startStep(t *testing.T, ref string, inputs map[string]string, env ...string) step {
	t.Helper()
	declared, folder := load[actionFile](t, "action.yml").Runs.Steps[0], t.TempDir()
	script := write(t, filepath.Join(folder, "step.sh"), declared.Run)
	command := exec.CommandContext(t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", script)
	command.Env = append(os.Environ(), "GITHUB_ACTIONS=true", "GITHUB_ACTION_PATH="+testbed.Root(t), "GITHUB_SERVER_URL=",
		"GITHUB_OUTPUT="+write(t, folder+"/output", ""), "GITHUB_STEP_SUMMARY="+write(t, folder+"/summary", ""),
		"RUNNER_TEMP="+folder, "RUNNER_OS=Linux", "RUNNER_ARCH="+map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH],
		"KUBECONFIG="+folder+"/none")
	for variable, expression := range declared.Env {
		command.Env = append(command.Env, variable+"="+inputs[strings.TrimPrefix(strings.Fields(expression)[1], "inputs.")])
	}
	command.Env = append(append(command.Env, "GATE_ACTION_REF="+ref, "GATE_ACTION_REPOSITORY=owner/rollout-gate"), env...)
	log, err := os.Create(folder + "/log")
	require.NoError(t, err)
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	require.NoError(t, command.Start())
	return step{t: t, command: command, folder: folder}
}

func (s step) log() string { return read(s.t, s.folder+"/log") }

// require waits for the step, and checks its exit code and outcome. It returns all the outputs.
func (s step) require(outcome string, code int) map[string]string {
	s.t.Helper()
	_ = s.command.Wait() // The exit code is checked below.
	outputs := githubOutputs(read(s.t, s.folder+"/output"))
	require.Equal(s.t, outcome, outputs["outcome"], s.log())
	require.Equal(s.t, code, s.command.ProcessState.ExitCode(), s.log())
	require.Len(s.t, outputs, len(load[actionFile](s.t, "action.yml").Outputs))
	require.Contains(s.t, read(s.t, s.folder+"/summary"), outcome)
	return outputs
}

var githubOutput = regexp.MustCompile(`(?m)^([a-z-]+)(?:=|<<.+\n)(.*)$`)

// githubOutputs reads the first line of each value in a GITHUB_OUTPUT file.
func githubOutputs(text string) map[string]string {
	outputs := map[string]string{}
	for _, match := range githubOutput.FindAllStringSubmatch(text, -1) {
		outputs[match[1]] = match[2]
	}
	return outputs
}

func TestActionFindsItsBinary(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.Roll(testbed.Deployment("web", 1, "shop/web:v1"))
	published := publish(t)
	github := httptest.NewServer(http.StripPrefix("/owner/rollout-gate/releases/download", http.FileServer(http.Dir(filepath.Dir(published.folder)))))
	defer github.Close()

	for name, test := range map[string]struct {
		ref, version, binary string
		builds               bool
	}{
		"the release of its tag":              {ref: releaseTag},
		"the release that the user names":     {ref: "main", version: releaseTag},
		"a binary on PATH":                    {ref: "main", binary: "rollout-gate"},
		"its source, on a branch":             {ref: "main", builds: true},
		"its source, on a tag with no assets": {ref: "v9.9.9", builds: true},
	} {
		t.Run(name, func(t *testing.T) {
			inputs := map[string]string{"targets": "deploy/web", "kubeconfig": ns.Kubeconfig, "version": test.version, "binary": test.binary}
			path := filepath.Dir(testbed.Binary(t)) + ":" + os.Getenv("PATH")
			started := startStep(t, test.ref, inputs, "GITHUB_SERVER_URL="+github.URL, "PATH="+path, "GOOS=windows")
			started.require("Succeeded", 0)
			assert.Equal(t, test.builds, strings.Contains(started.log(), "Building"))
		})
	}

	t.Run("a release whose checksums were written on Windows", func(t *testing.T) {
		sums := filepath.Join(published.folder, "checksums.txt")
		write(t, sums, strings.NewReplacer("  ", " *", "\n", "\r\n").Replace(read(t, sums)))
		inputs := map[string]string{"targets": "deploy/web", "kubeconfig": ns.Kubeconfig, "releases-url": published.url}
		startStep(t, releaseTag, inputs).require("Succeeded", 0)
	})
	for name, sums := range map[string]string{
		"but not in an archive with another checksum": strings.Repeat("0", 64) + "  " + filepath.Base(published.archive) + "\n",
		"but not in an archive with no checksum":      "",
	} {
		t.Run(name, func(t *testing.T) {
			write(t, filepath.Join(published.folder, "checksums.txt"), sums)
			outputs := startStep(t, releaseTag, map[string]string{"releases-url": published.url}).require("Error", 9)
			assert.Contains(t, outputs["message"], "checksum")
		})
	}
}

func TestActionSaysWhyAReleaseIsMissing(t *testing.T) {
	t.Parallel()
	empty := httptest.NewServer(http.NotFoundHandler())
	defer empty.Close()

	started := startStep(t, releaseTag, map[string]string{"version": "v9.9.9-rc-1", "releases-url": empty.URL})

	assert.Equal(t, "InstallFailed", started.require("Error", 9)["reason"])
	assert.Contains(t, started.log(), "error: 404")
}

func TestActionLeavesOutputsWhenTheBinaryIsForAnotherPlatform(t *testing.T) {
	t.Parallel()
	machO := write(t, filepath.Join(t.TempDir(), "rollout-gate"), "\xcf\xfa\xed\xfe\x0c\x00\x00\x01")
	require.NoError(t, os.Chmod(machO, 0o755))

	outputs := startStep(t, "main", map[string]string{"binary": machO}).require("Error", 9)

	assert.Contains(t, outputs["message"], "another platform")
}

func TestActionRefusesHostileInputsOfItsOwn(t *testing.T) {
	t.Parallel()
	canary := filepath.Join(t.TempDir(), "canary")
	for _, input := range []string{"binary", "version"} {
		started := startStep(t, "main", map[string]string{input: releaseTag + "\n::add-mask::$(touch " + canary + ");touch " + canary})
		assert.Contains(t, started.require("Invalid", 2)["message"], input)
		assert.NotContains(t, started.log(), "add-mask")
		assert.NoFileExists(t, canary)
	}
}

func TestCancelReachesTheGate(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	stall(ns)
	started := startStep(t, "main", map[string]string{"binary": testbed.Binary(t), "targets": "deploy/web", "kubeconfig": ns.Kubeconfig})
	require.Eventually(t, func() bool { return strings.Contains(started.log(), "web") }, testbed.Patience, 50*time.Millisecond)

	require.NoError(t, started.command.Process.Signal(os.Interrupt))

	assert.NotContains(t, started.require("Cancelled", 130)["message"], "before the gate started")
}

func TestCancelDuringTheDownloadLeavesCancelled(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 1)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		asked <- struct{}{}
		<-request.Context().Done()
	}))
	defer silent.Close()
	started := startStep(t, releaseTag, map[string]string{"releases-url": silent.URL})
	select {
	case <-asked:
	case <-time.After(testbed.Patience):
		require.FailNow(t, "the action never asked for its release", started.log())
	}

	require.NoError(t, started.command.Process.Signal(os.Interrupt))

	started.require("Cancelled", 130)
}
