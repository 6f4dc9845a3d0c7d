// Package githubaction fits a run to the step of either GitHub action: it finds a place for the step's reports, and
// lets the container action use the runner's paths.
package githubaction

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The variables that the actions set for this package. They are no settings of the gate.
const (
	reportsVariable = "GATE_REPORTS_DIR"
	foldersVariable = "GATE_RUNNER_FOLDERS"
)

// Step is the step that the gate runs as. Its zero value stands for a run outside the actions.
type Step struct {
	// Reports is a new folder for this step's reports.
	Reports string
	// mounts is empty unless this is the container action.
	mounts []mount
}

// Enter prepares the step. It comes before any file is read, since a path may be the runner's.
func Enter(getenv func(string) string) (Step, error) {
	temp := getenv("RUNNER_TEMP")
	if getenv("GITHUB_ACTIONS") != "true" || temp == "" {
		return Step{}, nil
	}
	step := Step{mounts: readMounts(getenv)}
	for _, m := range step.mounts {
		m.link()
	}
	reports, err := step.makeReportsFolder(cmp.Or(getenv(reportsVariable), temp))
	if err != nil {
		return step, fmt.Errorf("reports-dir: %w", err)
	}
	step.Reports = reports
	return step, nil
}

// makeReportsFolder takes the first name that is free, so that no gate replaces the reports of another.
func (s Step) makeReportsFolder(parent string) (string, error) {
	if strings.ContainsAny(parent, "\r\n") {
		return "", errors.New("it takes one folder, but holds several lines")
	}
	parent, err := filepath.Abs(parent)
	if err = cmp.Or(err, s.CheckKept(parent)); err != nil {
		return "", err
	}
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", err
	}
	for number := 1; ; number++ {
		folder := filepath.Join(parent, "rollout-gate-"+strconv.Itoa(number))
		err := os.Mkdir(folder, 0o777)
		if err == nil {
			s.giveToRunner(folder)
		}
		if !errors.Is(err, fs.ErrExist) {
			return folder, err
		}
	}
}
