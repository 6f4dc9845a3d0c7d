package gate

import (
	"io"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Options describe one run. Start from [DefaultOptions]; each field means what the flag of that name means.
type Options struct {
	// Cluster gives the connection and the default namespace. Nil means what kubectl would use, or the
	// pod's own credentials.
	Cluster clientcmd.ClientConfig

	Targets Targets
	// RuleFiles name files of rules for kinds that have no reader.
	RuleFiles []string
	// Policy holds the deadline, pause and completion settings.
	Policy progress.Policy
	// Analysis runs once the rollout is complete, if it names any template.
	Analysis Analysis

	// Timeout limits the whole run. Zero is no limit.
	Timeout time.Duration
	// OutageTimeout is how long the API may stay unreachable after first contact. Zero is no limit.
	OutageTimeout time.Duration
	// Soak keeps the targets watched for this long after everything has passed. One that degrades fails.
	Soak time.Duration
	// KeepGoing follows the other targets to their end after one has failed.
	KeepGoing bool
	// LogLines is the length of a log tail. Zero reads no logs.
	LogLines     int
	Poll         bool
	PollInterval time.Duration

	// Record receives a recording that [Replay] can read.
	Record io.Writer
	// OnUpdate is called for each change, one call at a time. It must not block.
	OnUpdate func(result.Update)
	// OnMilestone is called for each turning point of the run, one call at a time. It must not block.
	OnMilestone func(result.Milestone)
}

// Targets say which workloads to follow, in kubectl's terms.
type Targets struct {
	// Args are words such as "deploy/web", or "deployment", "web", "api".
	Args     []string
	Selector string
	// Filenames name manifests: files, folders, or "-" for Stdin.
	Filenames     []string
	Recursive     bool
	Stdin         io.Reader
	AllNamespaces bool
	// Exclude drops targets, each written as TYPE/NAME.
	Exclude    []string
	AllowEmpty bool
}

// Analysis says which Argo Rollouts AnalysisTemplates to run, and how.
type Analysis struct {
	// Templates are file names, "analysistemplate/NAME" or "clusteranalysistemplate/NAME".
	Templates []string
	// Args are written as NAME=VALUE.
	Args []string
	// Mode is "local", to measure in this process, or "cluster", to follow an AnalysisRun.
	Mode string
	// OnNoData is "inconclusive", "pass" or "fail".
	OnNoData string
	// Duration ends the metrics that have an interval and no count.
	Duration time.Duration
	// During starts the analysis alongside the rollout.
	During bool
}

// DefaultOptions returns the command line's defaults, with no targets.
func DefaultOptions() Options {
	return Options{
		Policy:        progress.DefaultPolicy(),
		Analysis:      Analysis{Mode: "local", OnNoData: "inconclusive"},
		OutageTimeout: 5 * time.Minute,
		LogLines:      20,
		PollInterval:  2 * time.Second,
	}
}
