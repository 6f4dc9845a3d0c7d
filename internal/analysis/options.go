// Package analysis runs Argo Rollouts AnalysisTemplates with no controller, or follows one that does.
//
// [Load] checks all that it can before anything is awaited. [Plan.Start] measures, and tells what happens as
// events. A [Ledger] turns those into the report and the verdict, in a run and in a replay alike.
package analysis

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
)

const (
	modeLocal   = "local"
	modeCluster = "cluster"
)

// Options have the fields of gate.Analysis.
type Options struct {
	Templates []string
	Args      []string
	Mode      string
	OnNoData  string
	Duration  time.Duration
	During    bool
}

// Env is what an analysis needs from the run that it is part of.
type Env struct {
	// Client is called only if something needs the cluster.
	Client func() (*apiserver.Client, error)
	// Namespace holds the templates, Secrets, Jobs and AnalysisRuns.
	Namespace func() (string, error)
	// Patience is how long the API server may stay unreachable. Zero is no limit.
	Patience time.Duration
	// HasTarget says that [Plan.Start] will be given a subject.
	HasTarget bool
	// LogLines is the length of a failed Job's log tail.
	LogLines int
}

func (o Options) check() error {
	switch {
	case !slices.Contains([]string{"", modeLocal, modeCluster}, o.Mode):
		return fmt.Errorf("--analysis-mode must be local or cluster, not %q", o.Mode)
	case !slices.Contains([]string{"", verdict.NoDataInconclusive, verdict.NoDataPass, verdict.NoDataFail}, o.OnNoData):
		return fmt.Errorf("--on-no-data must be inconclusive, pass or fail, not %q", o.OnNoData)
	case o.Duration < 0:
		return errors.New("--analysis-duration must not be negative")
	case slices.Contains(o.Templates, ""):
		return errors.New("--analysis is empty; give it a file, analysistemplate/NAME or clusteranalysistemplate/NAME")
	case len(o.Templates) == 0 && (len(o.Args) > 0 || o.During || o.Duration > 0):
		return errors.New("--arg, --analysis-during and --analysis-duration need a template: add --analysis")
	}
	return nil
}
