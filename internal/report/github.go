package report

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// maxJobSummary is the size beyond which the runner drops all that a step wrote to its summary.
const maxJobSummary = 1 << 20

// github is the GitHub Actions step that the gate runs in. It is nil anywhere else, and then does nothing.
type github struct {
	outputFile  string
	summaryFile string
	reports     string
}

func findGitHub(to Destinations) *github {
	if to.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	return &github{outputFile: to.Getenv("GITHUB_OUTPUT"), summaryFile: to.Getenv("GITHUB_STEP_SUMMARY"), reports: to.ReportsOutput}
}

// isJobSummary spots a summary file that would replace the job summary, or repeat it.
func (g *github) isJobSummary(path string) bool {
	return g != nil && path != "" && path == g.summaryFile
}

// spareInputs refuses each of the step's files that the run also reads.
func (g *github) spareInputs(inputs []string, refused *failures) {
	if g == nil {
		return
	}
	spare := func(variable string, path *string) {
		if *path != "" && slices.ContainsFunc(inputs, func(input string) bool { return sink.SameFile(*path, input) }) {
			refused.add(&output{flag: variable, path: *path}, errIsInput)
			*path = ""
		}
	}
	spare("$GITHUB_OUTPUT", &g.outputFile)
	spare("$GITHUB_STEP_SUMMARY", &g.summaryFile)
}

// publish appends to the step's files and returns its annotations. Nobody asked for these files, and a
// container may not reach them, so a failure is only a warning.
func (g *github) publish(r *result.Result) []byte {
	if g == nil {
		return nil
	}
	annotated := *r
	warn := func(variable string, err error) {
		if err != nil {
			warning := fmt.Sprintf("cannot write $%s: %v", variable, err)
			annotated.Warnings = slices.Concat([]string{warning}, annotated.Warnings)
		}
	}
	if g.outputFile != "" {
		outputs := render.StepOutputs(r)
		if g.reports != "" {
			outputs = fmt.Appendf(outputs, "reports=%s\n", g.reports)
		}
		warn("GITHUB_OUTPUT", sink.Append(g.outputFile, outputs))
	}
	if g.summaryFile != "" {
		warn("GITHUB_STEP_SUMMARY", g.appendSummary(r))
	}
	return render.Annotations(&annotated)
}

func (g *github) appendSummary(r *result.Result) error {
	var gap []byte
	room := maxJobSummary
	if info, err := os.Stat(g.summaryFile); err == nil && info.Size() > 0 {
		gap = []byte("\n\n")
		room -= int(info.Size()) + len(gap)
	}
	summary := render.Markdown(r, min(room, render.MaxSummary))
	if len(summary) == 0 {
		return errors.New("it is at GitHub's size limit")
	}
	return sink.Append(g.summaryFile, append(gap, summary...))
}
