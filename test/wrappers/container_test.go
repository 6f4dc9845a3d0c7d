package wrappers

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// A runner starts the container action with the mounts and variables that GitHub's runner gives it. The rules are
// those of src/Runner.Worker/Handlers/ContainerActionHandler.cs in actions/runner.
type runner struct {
	action          builtImage
	temp, workspace string
}

var expression = regexp.MustCompile(`\$\{\{ \S+ }}`)

// step returns the step's outputs, and its job summary.
func (r runner) step(t *testing.T, with map[string]string) (map[string]string, string) {
	t.Helper()
	file := load[actionFile](t, "github-action/action.yml")
	values := map[string]string{"runner.temp": r.temp, "github.workspace": r.workspace}
	evaluate := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(found string) string { return values[strings.Fields(found)[1]] })
	}
	for name, input := range file.Inputs {
		values["inputs."+name] = evaluate(input.Default)
	}
	for name, value := range with {
		values["inputs."+name] = value
	}
	// As on a runner, only their owner may write these files.
	commands := t.TempDir()
	env := map[string]string{
		"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": r.workspace, "RUNNER_TEMP": r.temp,
		"GITHUB_OUTPUT": write(t, commands+"/output", ""), "GITHUB_STEP_SUMMARY": write(t, commands+"/summary", ""),
	}
	for name, value := range file.Runs.Env {
		env[name] = evaluate(value)
	}

	flags := []string{"--workingdir=/github/workspace"}
	for host, container := range map[string]string{r.temp: "/github/runner_temp", r.workspace: "/github/workspace", commands: "/github/file_commands"} {
		flags = append(flags, "--volume="+host+":"+container)
		for name, value := range env {
			if value == host || strings.HasPrefix(value, host+"/") {
				env[name] = container + strings.TrimPrefix(value, host)
			}
		}
	}
	for name, value := range env {
		flags = append(flags, "--env="+name+"="+value)
	}
	r.action.run(t, flags, file.Runs.Args...)
	return githubOutputs(read(t, commands+"/output")), read(t, commands+"/summary")
}

func checkContainerAction(t *testing.T, gate builtImage) {
	t.Helper()
	job := runner{action: builtImage{gate.store, "localhost/action:test"}, temp: t.TempDir(), workspace: t.TempDir()}
	gate.store.For(t).Run("build", "--pull-never", "--build-arg", "IMAGE="+gate.name, "--tag", job.action.name, inRepository(t, "github-action"))
	ns := testbed.Shared(t).Namespace(t)
	ns.Apply(testbed.Deployment("web", 1, "shop/web:v1"))
	kubeconfig := write(t, job.temp+"/kubeconfig", read(t, ns.Kubeconfig))
	if os.Geteuid() == 0 {
		// A runner is not root.
		require.NoError(t, os.Chown(job.temp, 1001, 1001))
	}

	t.Run("writes the runner's files, at the runner's paths", func(t *testing.T) {
		outputs, summary := job.step(t, map[string]string{
			"kubeconfig": kubeconfig,
			"filename":   "web.yaml\n" + write(t, job.workspace+"/web.yaml", webManifest(t, "shop/web:v1")),
			"extra-args": "--junit-file=" + job.temp + "/junit.xml\n--record\n" + job.workspace + "/run.jsonl",
		})

		require.Equal(t, "Succeeded", outputs["outcome"], outputs["message"])
		assert.Contains(t, summary, "Succeeded")
		assert.FileExists(t, job.temp+"/junit.xml")
		assert.FileExists(t, job.workspace+"/run.jsonl")
		assert.Contains(t, read(t, outputs["reports"]+"/report.html"), "Succeeded")
		assert.Equal(t, owner(t, job.temp), owner(t, outputs["reports"]), "the runner must be able to remove the folder")
	})
	t.Run("refuses a report that it would lose", func(t *testing.T) {
		outputs, _ := job.step(t, map[string]string{"kubeconfig": kubeconfig, "targets": "deploy/web", "html-file": "/tmp/report.html"})

		assert.Equal(t, "Invalid", outputs["outcome"])
		assert.Contains(t, outputs["message"], "/tmp/report.html would be deleted")
	})
	t.Run("says that it only gates", func(t *testing.T) {
		for input, value := range map[string]string{"deploy-command": "helm\nupgrade\nshop\n./chart", "on-failure": "rollback"} {
			outputs, _ := job.step(t, map[string]string{"kubeconfig": kubeconfig, "targets": "helm/shop", input: value})

			assert.Contains(t, outputs["message"], "is not on the PATH; the container action only gates", input)
		}
	})
}

func owner(t *testing.T, path string) uint32 {
	t.Helper()
	var status syscall.Stat_t
	require.NoError(t, syscall.Stat(path, &status))
	return status.Uid
}
