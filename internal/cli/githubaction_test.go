package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A containerJob has the folders of a container action: those that are mounted, and where they are on the runner.
type containerJob struct{ temp, workspace, runnerTemp, runnerWorkspace string }

func newContainerJob(t *testing.T) containerJob {
	t.Helper()
	runner := t.TempDir()
	job := containerJob{temp: t.TempDir(), workspace: t.TempDir(), runnerTemp: runner + "/work/_temp", runnerWorkspace: runner + "/work/shop/shop"}
	t.Chdir(job.workspace)
	return job
}

// step runs a step that names no target, and so ends at once. It returns the step's outputs.
func (j containerJob) step(t *testing.T, reportsDir string, variables ...string) map[string]string {
	t.Helper()
	outputFile := filepath.Join(t.TempDir(), "output")
	p := process("step", variables...)
	p.Environ = append(p.Environ, "GITHUB_ACTIONS=true", "GITHUB_OUTPUT="+outputFile, "GATE_REPORTS_DIR="+reportsDir,
		"RUNNER_TEMP="+j.temp, "GITHUB_WORKSPACE="+j.workspace,
		"GATE_RUNNER_FOLDERS=RUNNER_TEMP="+j.runnerTemp+"\nGITHUB_WORKSPACE="+j.runnerWorkspace+"\n")
	runProcess(t.Context(), p)
	text, err := os.ReadFile(outputFile)
	require.NoError(t, err)
	outputs := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^(.+?)=(.*)$`).FindAllStringSubmatch(string(text), -1) {
		outputs[match[1]] = match[2]
	}
	return outputs
}

func TestEachStepOfAJobHasItsOwnReports(t *testing.T) {
	job := newContainerJob(t)

	first := job.step(t, "", "TIMEOUT=first")
	second := job.step(t, "", "COMMAND=second")
	third := job.step(t, "out/gate", "HTML_FILE=own.html")

	assert.Equal(t, job.runnerTemp+"/rollout-gate-1", first["reports"])
	assert.Equal(t, job.runnerTemp+"/rollout-gate-2", second["reports"])
	assert.Equal(t, job.runnerWorkspace+"/out/gate/rollout-gate-1", third["reports"])
	assert.Contains(t, readResult(t, job.temp+"/rollout-gate-1/result.json").Message, "first")
	assert.Contains(t, readResult(t, job.temp+"/rollout-gate-2/result.json").Message, "second")
	assert.FileExists(t, "out/gate/rollout-gate-1/summary.md")
	assert.FileExists(t, "own.html")
	assert.NoFileExists(t, "out/gate/rollout-gate-1/report.html")
}

func TestTheContainerActionFollowsTheRunnersPathsWhereverTheyStand(t *testing.T) {
	job := newContainerJob(t)
	require.NoError(t, os.WriteFile("first.yaml", []byte("{}"), 0o600))
	require.NoError(t, os.WriteFile(job.temp+"/second.yaml", []byte("html-file: "+job.runnerWorkspace+"/page.html"), 0o600))

	outputs := job.step(t, "", "CONFIG=first.yaml\n"+job.runnerTemp+"/second.yaml", "EXTRA_ARGS=--junit-file="+job.runnerTemp+"/junit.xml")

	assert.FileExists(t, job.temp+"/junit.xml")
	assert.FileExists(t, job.workspace+"/page.html", outputs["message"])
}

func TestTheContainerActionRefusesAnOutputThatItWouldLose(t *testing.T) {
	job := newContainerJob(t)
	const complaint = "would be deleted with the action's container"

	for _, flag := range writtenPaths {
		for _, lost := range []string{job.runnerTemp + "-other/" + flag, "../" + flag} {
			outputs := job.step(t, "", "COMMAND=fleet", "EXTRA_ARGS=--"+flag+"="+lost)
			if flag == "record" {
				outputs = job.step(t, "", "RECORD="+lost)
			}
			assert.Contains(t, outputs["message"], lost+" "+complaint)
		}
	}
	assert.Contains(t, job.step(t, t.TempDir())["message"], complaint)
	for _, kept := range []string{"-", "/dev/stderr", os.DevNull, "kept.json", job.temp + "/kept.json"} {
		assert.NotContains(t, job.step(t, "", "RESULT_FILE="+kept)["message"], complaint)
	}
}

func TestAReportsFolderThatCannotBeMadeIsBadInput(t *testing.T) {
	job := newContainerJob(t)
	require.NoError(t, os.WriteFile("file", nil, 0o600))

	for _, folder := range []string{"file", "two\noutcome=Succeeded"} {
		outputs := job.step(t, folder)

		assert.Equal(t, "Invalid", outputs["outcome"])
		assert.Contains(t, outputs["message"], "reports-dir: ")
		assert.Empty(t, outputs["reports"])
	}
}

func TestEveryFlagThatWritesIsCheckedInTheContainerAction(t *testing.T) {
	everyFlag().VisitAll(func(flag *pflag.Flag) {
		if regexp.MustCompile("^(Write|Keep) .*`(file|folder)`").MatchString(flag.Usage) {
			assert.Contains(t, writtenPaths, flag.Name)
		}
	})
}
