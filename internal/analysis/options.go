// Package analysis runs Argo Rollouts AnalysisTemplates with no controller, or follows one that does.
//
// [Load] checks all that it can before the rollout is awaited. [Plan.Start] measures, and reports what happens as
// events, which a [verdict.Evaluator] judges.
package analysis

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/redact"
)

const (
	modeLocal   = "local"
	modeCluster = "cluster"
)

// Options are the user's choices.
type Options struct {
	// Templates are file names, "analysistemplate/NAME" or "clusteranalysistemplate/NAME".
	Templates []string
	// Args are written as NAME=VALUE.
	Args []string
	// DefaultArgs yield to Args and to later ones, and need not be declared.
	DefaultArgs []string
	// Mode is "local", to measure in this process, or "cluster", to follow an AnalysisRun.
	Mode string
	// OnNoData is "inconclusive", "pass" or "fail".
	OnNoData string
	// Duration ends the metrics that have an interval and no count.
	Duration time.Duration
	// During starts the analysis alongside the rollout.
	During bool

	// Compare holds the new pods against the old ones, by the metrics in Prometheus.
	Compare    bool
	Prometheus string
	// WarmUp is nil for the default.
	WarmUp *time.Duration
	// MaxErrorIncrease and MaxLatencyIncrease are written as the flags take them, and are empty for the defaults.
	MaxErrorIncrease   string
	MaxLatencyIncrease string
	// ComparisonDefaults says that the four fields above may go unused.
	ComparisonDefaults bool
	// NewPods and OldPods are regular expressions, for a run with no targets.
	NewPods string
	OldPods string
	// Since is the start of a comparison in the past, or zero.
	Since time.Time
	// ViaCluster reaches each address that names a Service through the API server.
	ViaCluster bool
}

func (o Options) wanted() bool { return len(o.Templates) > 0 || o.Compare }

// Env is what an analysis needs from the run that it is part of.
type Env struct {
	// ReadFile returns the documents of a template file.
	ReadFile template.ReadFile
	// Redactor is told of each secret argument and credential, and masks all that the analysis reports.
	Redactor *redact.Redactor
	// Targets are the workloads that are analyzed. Their revisions are not known yet.
	Targets []verdict.Subject
	// Alone says that the analysis follows no rollout.
	Alone bool
	// Namespace holds the pods that Options names.
	Namespace string
	// Connect returns the client and its default namespace. It is called only if something needs the cluster.
	Connect func() (client *apiserver.Client, namespace string, err error)
	// OutageTimeout is how long the API server may stay unreachable. Zero is no limit.
	OutageTimeout time.Duration
	// FollowJob waits for the Job of a measurement.
	FollowJob provider.FollowJob
}

// targetNamespaces returns each namespace that holds a target, in order.
func (e Env) targetNamespaces() []string {
	var namespaces []string
	for _, target := range e.Targets {
		if target.Namespace != "" {
			namespaces = append(namespaces, target.Namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// connect prefers the namespace that the targets share, since a manifest may put them outside the default one.
func (e Env) connect() (*apiserver.Client, string, error) {
	client, namespace, err := e.Connect()
	if shared := e.targetNamespaces(); len(shared) == 1 {
		namespace = shared[0]
	}
	return client, namespace, err
}

func (o Options) validate() error {
	switch {
	case !slices.Contains([]string{"", modeLocal, modeCluster}, o.Mode):
		return fmt.Errorf("--analysis-mode must be local or cluster, not %q", o.Mode)
	case !slices.Contains([]string{"", verdict.NoDataInconclusive, verdict.NoDataPass, verdict.NoDataFail}, o.OnNoData):
		return fmt.Errorf("--on-no-data must be inconclusive, pass or fail, not %q", o.OnNoData)
	case o.Duration < 0:
		return errors.New("--analysis-duration must not be negative")
	case slices.Contains(o.Templates, ""):
		return errors.New("--analysis is empty; give it a file, analysistemplate/NAME or clusteranalysistemplate/NAME")
	case !o.wanted() && (len(o.Args) > 0 || o.During || o.Duration > 0):
		return errors.New("--arg, --analysis-during and --analysis-duration need a template: add --analysis")
	case len(o.Templates) == 0 && len(o.Args) > 0:
		return errors.New("--arg needs a template: add --analysis")
	case !o.wanted() && o.ViaCluster:
		return errors.New("--via-cluster has nothing to reach: add --compare or --analysis")
	case !o.wanted() && (o.tunesComparison() || o.NewPods != "" || o.OldPods != ""):
		return errors.New(comparisonFlags + ", --new-pods and --old-pods are for a comparison: add --compare")
	}
	return o.validateComparison()
}
