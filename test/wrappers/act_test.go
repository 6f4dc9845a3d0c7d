package wrappers

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const actionName = "owner/rollout-gate@" + releaseTag

// A job is what act reported of a workflow that uses the action and then reads its outputs.
type job struct {
	passed  bool
	outputs map[string]string
	summary string
}

func act(t *testing.T, ns *testbed.Namespace, inputs map[string]string, env ...string) job {
	t.Helper()
	with, err := json.Marshal(inputs)
	require.NoError(t, err)
	workflow := strings.NewReplacer("ACTION", actionName, "INPUTS", string(with)).Replace(read(t, "testdata/workflow.yml"))
	seen := filepath.Join(t.TempDir(), "seen.json")
	ended := runWorkflow(t, ns, workflow, append(env, "SEEN="+seen)...)
	ended.outputs = parse[map[string]string](t, read(t, seen))
	return ended
}

// runWorkflow runs a workflow in which actionName is this repository's action.
func runWorkflow(t *testing.T, ns *testbed.Namespace, workflow string, env ...string) job {
	t.Helper()
	home, action := t.TempDir(), t.TempDir()
	write(t, filepath.Join(action, "action.yml"), read(t, inRepository(t, "action.yml")))
	require.NoError(t, os.CopyFS(filepath.Join(action, "github-action"), os.DirFS(inRepository(t, "github-action"))))

	command := exec.CommandContext(t.Context(), testbed.Tool(t, "act"), "push", "--json",
		"--workflows", write(t, filepath.Join(home, "workflow.yml"), workflow), "--platform", "ubuntu-latest=-self-hosted",
		"--local-repository", actionName+"="+action, "--action-offline-mode", "--no-cache-server",
		"--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1",
		"--env", "KUBECONFIG="+ns.Kubeconfig)
	for _, variable := range env {
		command.Args = append(command.Args, "--env", variable)
	}
	command.Dir = t.TempDir()
	// No step needs a container, and a socket that does not exist keeps act away from the machine's own engine.
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "ACT_DISABLE_VERSION_CHECK=1", "DOCKER_HOST=unix://" + home + "/none"}
	log, err := command.CombinedOutput()

	ended := job{passed: err == nil}
	for line := range strings.Lines(string(log)) {
		var entry struct{ Level, Msg, Command, Content string }
		if json.Unmarshal([]byte(line), &entry) != nil {
			t.Log(line)
		} else if entry.Level == "info" { // The other levels only complain that this is no git checkout.
			t.Log(strings.TrimSpace(entry.Msg))
		}
		if entry.Command == "summary" {
			ended.summary = entry.Content
		}
	}
	return ended
}

func TestActionPassesAGoodRolloutWithTheReleaseOfItsTag(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.Apply(testbed.Deployment("web", 2, "shop/web:v1"))

	ended := act(t, ns, map[string]string{"targets": "deploy/web", "timeout": "", "releases-url": publish(t).url})

	assert.True(t, ended.passed)
	assert.Subset(t, ended.outputs, map[string]string{"outcome": "Succeeded", "exit-code": "0", "revision": "1"})
	assert.Regexp(t, `^[0-9.]+$`, ended.outputs["duration-seconds"])
	assert.Contains(t, ended.summary, "Succeeded")
}

func TestActionFailsAStalledRolloutAndALaterStepSeesWhy(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	stall(ns)

	page := filepath.Join(t.TempDir(), "report.html")
	ended := act(t, ns, map[string]string{
		"targets": "deploy/web", "progress-deadline": "3s", "html-file": page, "binary": testbed.Binary(t),
	})

	assert.False(t, ended.passed)
	assert.Subset(t, ended.outputs, map[string]string{"outcome": "DeadlineExceeded", "exit-code": "3", "revision": "2"})
	assert.Equal(t, "1", ended.outputs["rollback-revision"])
	assert.Empty(t, ended.outputs["rollback"])
	assert.Equal(t, "shop/web:v2-unready", webImage(ns))
	assert.Contains(t, read(t, page), "DeadlineExceeded")
	assert.NotEmpty(t, ended.outputs["reason"])
	assert.NotEmpty(t, ended.outputs["message"])
	assert.Contains(t, ended.summary, "DeadlineExceeded")
}

func TestActionRunsTheDeployAndRollsItBack(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.Roll(testbed.Deployment("web", 1, "shop/web:v1"))

	ended := act(t, ns, map[string]string{
		"binary": testbed.Binary(t), "targets": "deploy/web", "on-failure": "rollback",
		"deploy-command": testbed.Tool(t, "kubectl") + "\nset\nimage\ndeploy/web\n*=" + firstBadImage + "\n",
	})

	assert.False(t, ended.passed)
	assert.Subset(t, ended.outputs, map[string]string{"outcome": "Failed", "exit-code": "1", "revision": "2", "rollback": "done"})
	assert.Equal(t, "shop/web:v1", webImage(ns))
}

func TestActionDeploysAHelmReleaseAndUndoesABadOne(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	good, bad, kept := writeChart(t, t.TempDir(), "shop/web:v1"), writeChart(t, t.TempDir(), firstBadImage), t.TempDir()
	workflow := strings.ReplaceAll(read(t, "testdata/two-gates.yml"), "ACTION", actionName)

	ended := runWorkflow(t, ns, workflow, "BINARY="+testbed.Binary(t), "GOOD="+good, "BAD="+bad, "KEPT="+kept, "PATH="+pathWith(t, "helm"))

	assert.False(t, ended.passed)
	outputs := parse[map[string]struct{ Outputs map[string]string }](t, read(t, kept+"/steps.json"))
	assert.Subset(t, outputs["good"].Outputs, map[string]string{"outcome": "Succeeded", "revision": "1", "rollback": ""})
	assert.Subset(t, outputs["bad"].Outputs, map[string]string{
		"outcome": "Failed", "reason": "InvalidImageName", "revision": "2", "rollback-revision": "1", "rollback": "done",
	})
	assert.Equal(t, "shop/web:v1", webImage(ns))
	assert.Contains(t, helm(t, ns, "history", "shop"), "Rollback to 1")
	for step, outcome := range map[string]string{"good": "Succeeded", "bad": "Failed"} {
		reports := outputs[step].Outputs["reports"]
		assert.Equal(t, kept, filepath.Dir(reports))
		assert.Equal(t, outcome, parse[struct{ Outcome string }](t, read(t, reports+"/result.json")).Outcome)
	}
}

func TestActionTakesTheJobsVariableWhereAnInputIsEmpty(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.Roll(testbed.Deployment("web", 1, "shop/web:v1"))

	ended := act(t, ns, map[string]string{"targets": "deploy/web", "progress-deadline": "1s", "binary": testbed.Binary(t)},
		prefix+"EXPECT_IMAGE=shop/web:v2", prefix+"TARGETS=deploy/overruled")

	assert.False(t, ended.passed, "the old version passed for the expected one")
	assert.Regexp(t, "^deployment/web in "+ns.Name+": .*shop/web:v2", ended.outputs["message"])
}

func TestActionHandsOverHostileInputsAsText(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	canary := filepath.Join(folder, "canary")
	hostile := "\"; touch " + canary + "; '$(touch " + canary + ")' `touch " + canary + "`\ntouch " + canary + " #"
	// This program takes the binary's place, to show exactly what the binary would be given.
	spy := write(t, filepath.Join(folder, "spy"), "#!/bin/sh\nenv -0 >\"$0.env\"\nprintf '%s\\n' \"$@\" >\"$0.args\"\n")
	require.NoError(t, os.Chmod(spy, 0o755))
	inputs := map[string]string{"binary": spy, "reports-dir": hostile, "version": hostile, "releases-url": hostile, "kubeconfig": hostile}
	for input := range sharedInputs {
		inputs[input] = input + hostile
	}

	require.True(t, act(t, testbed.Shared(t).Namespace(t), inputs).passed)

	assert.NoFileExists(t, canary)
	assert.Equal(t, "step\n", read(t, spy+".args"))
	received := strings.Split(read(t, spy+".env"), "\x00")
	for input, variable := range sharedInputs {
		assert.Contains(t, received, prefix+variable+"="+input+hostile)
	}
}

func TestActionRunsAFleetWithNoShell(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	web := testbed.Deployment("web", 1, "shop/web:v1")
	ns.Roll(web)
	const note = `two words; "$(id)" $HOME`

	ended := act(t, ns, map[string]string{
		"binary": testbed.Binary(t), "plan": inRepository(t, "test/wrappers/testdata/fleet.yaml"), "targets": "deploy/web",
		"deploy-command": testbed.Tool(t, "kubectl") + "\nannotate\ndeploy/web\nnote=" + note + "\n",
	})

	assert.Equal(t, "Succeeded", ended.outputs["outcome"])
	assert.Equal(t, note, testbed.Get(ns, web).Annotations["note"])
}
