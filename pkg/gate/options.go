package gate

import (
	"io"
	"log/slog"
	"time"

	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// CurrentRevision is the [Policy] Revision that takes whatever is there, even of an Argo CD or Flux release.
const CurrentRevision = engine.CurrentRevision

const defaultPollInterval = 2 * time.Second

// Options describe one run. [DefaultOptions] returns the command line's defaults. The zero value works too once it
// has targets: it sets no limit on pauses or outages, does not fail fast, and reads no logs.
type Options struct {
	// Config reaches the cluster. Nil means what kubectl would use: KUBECONFIG, then ~/.kube/config, then the
	// pod's own credentials. The gate does not change it.
	Config *rest.Config
	// Namespace holds the targets that name none. Empty means "default", or kubectl's choice if Config is nil.
	Namespace string
	// Connection names the cluster in the result and in the commands that the result suggests. It plays no part
	// in connecting. The gate fills in the server, and all of it if Config is nil.
	Connection result.Connection
	// Destination reaches the objects of an Argo CD or Flux release that deploys to another cluster.
	Destination Destination

	// Targets are the workloads to follow.
	Targets Targets
	// RuleFiles name files of rules, which say how to judge kinds that have no built-in reader.
	RuleFiles []string
	// Policy says what counts as complete, and how long to wait for it.
	Policy Policy
	// Analysis runs once the rollout is complete, if it names any template or asks for a comparison.
	Analysis Analysis
	// Files holds rules and analysis templates in memory, as YAML or JSON. Unless it is nil, the file names in
	// RuleFiles and Analysis.Templates are its keys, and are never looked up on disk.
	Files map[string][]byte

	// Timeout limits the whole run, pauses and analysis included. Zero is no limit.
	Timeout time.Duration
	// OutageTimeout is how long the API server may stay unreachable once it has answered. Zero is no limit.
	OutageTimeout time.Duration
	// Soak keeps the targets watched for this long after everything has passed. One that degrades fails.
	Soak time.Duration
	// OnFailure is what [Wait] and [Run] do when the verdict goes against the release. Empty means [FailureReport].
	OnFailure FailureAction
	// KeepGoing follows the other targets to their end after one has failed.
	KeepGoing bool
	// LogLines is the length of a failed container's log tail, at most 1000. Zero shows no log text at all.
	LogLines int
	// StreamLogs sends OnUpdate the logs of Jobs and of new pods that are not ready yet. It needs LogLines.
	StreamLogs bool
	// Poll reads the cluster every PollInterval in place of watching it. The gate also polls wherever it has no
	// permission to watch.
	Poll bool
	// PollInterval is the time between polls. Zero means two seconds.
	PollInterval time.Duration

	// Record receives a recording that [Replay] can read. Nil records nothing.
	Record io.Writer
	// OnUpdate is called for each change, one call at a time. It must not block.
	OnUpdate func(result.Update)
	// OnMilestone is called for each turning point of the run, one call at a time. It must not block.
	OnMilestone func(result.Milestone)
	// OnRollback is called before a rollback's first write, with the result to report if the program must exit before
	// the run returns. It must not block.
	OnRollback func(result.Result)
	// Logger receives what helps to debug the gate itself, such as the stack of a panic. Nil logs nothing.
	Logger *slog.Logger
}

// Destination is a second cluster. The zero value is none.
type Destination struct {
	// Config reaches the cluster.
	Config *rest.Config
	// Connection names it, as in [Options].
	Connection result.Connection
}

// Targets say which workloads to follow, in kubectl's terms.
type Targets struct {
	// Args are words such as "deploy/web", or "deployment", "web", "api".
	Args []string
	// Selector is a label selector, such as "app=shop". With no Args it selects among all supported kinds.
	Selector string
	// Filenames name manifests: files, folders, or "-" for Stdin.
	Filenames []string
	// Recursive also reads the folders inside a folder of Filenames.
	Recursive bool
	// Stdin holds the manifests that the file name "-" stands for. It can be any reader.
	Stdin io.Reader
	// AllNamespaces selects in every namespace.
	AllNamespaces bool
	// Exclude drops targets, each written as TYPE/NAME.
	Exclude []string
	// AllowEmpty passes a run that has nothing to follow, and a DaemonSet that no longer matches any node.
	AllowEmpty bool
}

// Analysis says which Argo Rollouts AnalysisTemplates to run, whether to compare new pods with old ones, and how.
type Analysis struct {
	// Templates are file names, "analysistemplate/NAME" or "clusteranalysistemplate/NAME".
	Templates []string
	// Args fill the templates' arguments, each written as NAME=VALUE.
	Args []string
	// DefaultArgs fill the arguments that Args leaves out. A later one wins, and one that no template has is ignored.
	DefaultArgs []string
	// Mode is "local", to measure in this process, or "cluster", to follow an AnalysisRun. Empty means "local".
	Mode string
	// OnNoData is what a query that keeps returning nothing counts as: "inconclusive", "pass" or "fail". Empty
	// means "inconclusive".
	OnNoData string
	// Duration ends the metrics that have an interval and no count. It is also the length of a comparison, for which
	// zero means ten minutes.
	Duration time.Duration
	// During also measures while the rollout is under way, and ends it early on failure.
	During bool

	// Compare judges the new pods' errors and latency against the old pods'.
	Compare bool
	// Prometheus is the URL of the server that Compare reads.
	Prometheus string
	// WarmUp is how much of a pod's start a comparison leaves out. Nil means a minute.
	WarmUp *time.Duration
	// MaxErrorIncrease is the allowed rise of the error rate in percentage points. Empty means "0.5".
	MaxErrorIncrease string
	// MaxLatencyIncrease is the allowed slowdown. Empty means "25%".
	MaxLatencyIncrease string
	// ComparisonDefaults lets a run with no comparison ignore the four fields above, which it otherwise refuses.
	ComparisonDefaults bool
	// NewPods and OldPods are regular expressions on the names of the pods in Options.Namespace that [Analyze] compares.
	NewPods string
	OldPods string
	// Since makes [Analyze] compare as a run that started then would have, without waiting.
	Since time.Time
	// ViaCluster reaches each provider whose address names a Service through the API server.
	ViaCluster bool
}

// Wanted reports whether there is anything to analyze.
func (a Analysis) Wanted() bool { return len(a.Templates) > 0 || a.Compare }

// DefaultOptions returns the command line's defaults, with no targets.
func DefaultOptions() Options {
	options := Options{
		Analysis:      Analysis{Mode: "local", OnNoData: "inconclusive"},
		OutageTimeout: 5 * time.Minute,
		LogLines:      20,
		OnFailure:     FailureReport,
		PollInterval:  defaultPollInterval,
	}
	options.setTrackerPolicy(progress.DefaultPolicy())
	return options
}
