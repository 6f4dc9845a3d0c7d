package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/report"
)

// writtenPaths are the flags whose value is a file or a folder that the run writes.
var writtenPaths = []string{
	"result-file", "summary-file", "junit-file", "html-file", "results-dir", "record", "record-dir", "state",
}

// checkOutputsAreKept refuses an output that the container action would write and then lose.
func (in *invocation) checkOutputsAreKept() error {
	for _, s := range in.settings {
		if !slices.Contains(writtenPaths, s.flag.Name) {
			continue
		}
		if err := in.action.CheckKept(s.value); err != nil {
			return fmt.Errorf("%s: %w", s.source(), err)
		}
	}
	return nil
}

// addActionReports sends each report that was given no place of its own to the step's folder.
func (in *invocation) addActionReports(to *report.Destinations) {
	folder := in.action.Reports
	if folder == "" {
		return
	}
	to.ResultFile = cmp.Or(to.ResultFile, filepath.Join(folder, "result.json"))
	to.SummaryFile = cmp.Or(to.SummaryFile, filepath.Join(folder, "summary.md"))
	to.JUnitFile = cmp.Or(to.JUnitFile, filepath.Join(folder, "junit.xml"))
	to.HTMLFile = cmp.Or(to.HTMLFile, filepath.Join(folder, "report.html"))
	to.ReportsOutput = in.action.OnRunner(folder)
}
