package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/kubeconfig"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// The help of the flags that are declared in more than one place.
const (
	deadlineUsage = "Fail after this long without progress; defaults to the workload's own deadline, or else 10m"
	timeoutUsage  = "Limit the whole run, even while it makes progress; by default there is no limit"
	outageUsage   = "How long to wait out an API server outage; 0 means no limit"
	formatUsage   = "Print text for people, or JSON for programs"
)

// gateFlags are the flags that make up [gate.Options].
type gateFlags struct {
	parsed     gate.Options
	connection connectionFlags
}

// gateFunc is [gate.Wait] or one of its like.
type gateFunc func(context.Context, gate.Options) result.Result

// bindWaitFlags declares all that wait takes, but for --watch.
func bindWaitFlags(flags *pflag.FlagSet) *gateFlags {
	g := bindStatusFlags(flags)
	bindActionFlags(flags, &g.parsed)
	bindAnalysisFlags(flags, &g.parsed.Analysis)
	section(flags, analysisSection, func(f *pflag.FlagSet) {
		f.BoolVar(&g.parsed.Analysis.During, "analysis-during", false,
			"Also measure during the rollout, and fail as soon as a metric does")
	})
	return g
}

func bindStatusFlags(flags *pflag.FlagSet) *gateFlags {
	g := &gateFlags{parsed: gate.DefaultOptions()}
	bindTargetFlags(flags, &g.parsed)
	bindTimeFlags(flags, &g.parsed)
	bindSuccessFlags(flags, &g.parsed.Policy)
	bindObservationFlags(flags, &g.parsed)
	g.connection.bind(flags)
	return g
}

// options returns the run that the invocation describes, wired to its input and outputs but to no cluster yet.
func (g *gateFlags) options(in *invocation) gate.Options {
	options := g.given(in)
	options.Record = in.outputs.Recording()
	options.OnUpdate = in.outputs.Update
	options.OnRollback = func(interim result.Result) { in.interim.Store(&interim) }
	options.Logger = g.connection.logger(in.outputs.Writer(""))
	return options
}

// given returns the run that the settings describe, wired to no output and no cluster.
func (g *gateFlags) given(in *invocation) gate.Options {
	options := g.parsed
	options.Targets.Args = in.args
	options.Targets.Stdin = in.Stdin
	in.rankLimits(&options.Policy)
	in.rankAnalysis(&options.Analysis)
	options.Policy.PauseCutoff = in.pauseCutoff(options.Timeout)
	return options
}

// runOnCluster runs the gate on the cluster that the connection flags name.
func (g *gateFlags) runOnCluster(ctx context.Context, in *invocation, run gateFunc) result.Result {
	options := g.options(in)
	g.connect(&options)
	return runWithStdinTimeout(ctx, options, run)
}

// connect aims the options at the cluster that the connection flags name.
func (g *gateFlags) connect(options *gate.Options) {
	cluster := kubeconfig.Load(g.connection.source(), g.connection.overrides)
	options.Config = cluster.Config
	options.Namespace = cluster.Namespace
	options.Connection = cluster.Connection
	options.Destination = g.connection.destination()
}

// runWithStdinTimeout applies --timeout to standard input, because the gate cannot interrupt a read.
func runWithStdinTimeout(ctx context.Context, options gate.Options, run gateFunc) result.Result {
	if options.Timeout == 0 {
		return run(ctx, options)
	}
	started := time.Now()
	stillOpen := fmt.Errorf("still open after the --timeout of %s", options.Timeout)
	limited, cancel := context.WithTimeoutCause(ctx, options.Timeout, stillOpen)
	defer cancel()
	stdin := interruptible(limited, options.Targets.Stdin)
	options.Targets.Stdin = stdin
	outcome := run(ctx, options)
	if stdin.interrupted && ctx.Err() == nil {
		return conclude(result.TimedOut, result.ReasonTimeout, outcome.Message, started)
	}
	return outcome
}

func bindTargetFlags(flags *pflag.FlagSet, o *gate.Options) {
	t := &o.Targets
	section(flags, targetSection, func(f *pflag.FlagSet) {
		f.StringVarP(&t.Selector, "selector", "l", "", "Follow the objects with these `labels`, such as app=shop")
		f.StringArrayVarP(&t.Filenames, "filename", "f", nil,
			"Follow the workloads in the manifest or folder at this `path`; - is standard input")
		f.BoolVarP(&t.Recursive, "recursive", "R", false, "With -f, also read subfolders")
		f.BoolVarP(&t.AllNamespaces, "all-namespaces", "A", false, "Select objects in all namespaces")
		f.StringArrayVar(&t.Exclude, "exclude", nil, "Leave out this `TYPE/NAME`")
		f.BoolVar(&t.AllowEmpty, "allow-empty", false,
			"Succeed when there is nothing to follow, or when a DaemonSet no longer matches any node")
		bindRulesFlag(f, &o.RuleFiles)
		f.VarP(funcValue{kind: "string", set: refuseKustomize}, "kustomize", "k", "")
		f.Lookup("kustomize").Hidden = true
		mark(f, secretAnnotation, "kustomize")
	})
}

func refuseKustomize(string) error {
	return errors.New(`is not supported: run "kubectl kustomize DIR | ` + program + ` wait -f -" instead`)
}

func bindRulesFlag(flags *pflag.FlagSet, files *[]string) {
	flags.StringArrayVar(files, "rules", nil, "Judge custom resources by the rules in this `file`")
	mark(flags, inputAnnotation, "rules")
}

// bindTimeFlags leaves every setting as it is until its flag is set, which is how replay changes only some.
func bindTimeFlags(flags *pflag.FlagSet, o *gate.Options) {
	p := &o.Policy
	section(flags, timeSection, func(f *pflag.FlagSet) {
		f.Var(positiveDuration(&p.ProgressDeadline), "progress-deadline", deadlineUsage)
		f.Var(duration(&o.Timeout), "timeout", timeoutUsage)
		choice(f, &p.OnPause, "on-pause", "", "What to do when a rollout is paused until a person acts", "wait", "succeed", "fail", "promote")
		f.Var(duration(&p.PauseTimeout), "pause-timeout", "How long to wait at one such pause; 0 means no limit")
		f.Var(duration(&p.QueueTimeout), "queue-timeout", "How long to wait in Kueue's queue; 0 means no limit")
		f.BoolVar(&p.FailFast, "fail-fast", p.FailFast, "Fail before the deadline on a lasting fault, such as a crash loop")
		f.Var(duration(&p.FaultGrace), "fault-grace", "How long such a fault may last")
		f.Var(duration(&p.AppearTimeout), "appear-timeout", "How long to wait for a target that does not exist yet")
		f.Var(duration(&o.OutageTimeout), "outage-timeout", outageUsage)
		f.BoolVar(&o.KeepGoing, "keep-going", o.KeepGoing, "When a target fails, keep following the others")
	})
}

// bindSuccessFlags leaves the settings as they are, as [bindTimeFlags] does.
func bindSuccessFlags(flags *pflag.FlagSet, p *gate.Policy) {
	section(flags, successSection, func(f *pflag.FlagSet) {
		f.StringArrayVar(&p.ExpectImages, "expect-image", p.ExpectImages, "Wait until the pod template has this `image`")
		invertedBool(f, &p.IgnoreManifestImages, "expect-manifest",
			"With -f, wait until the cluster has the manifest's images")
		f.Var(revision(p), "revision",
			"Wait for this `revision`: a number, a commit or a chart version; current accepts whichever is deployed")
		f.Var(afterRevision(p), "after-revision",
			"Wait until this `revision`, which status gave before the deploy, is replaced; empty means a first deploy")
		choice(f, &p.OnSuperseded, "on-superseded", "", "What to do when another revision takes over", "fail", "follow")
		f.StringVar(&p.MinAvailable, "min-available", p.MinAvailable,
			"The `count` or percentage of replicas that must be updated and available")
		f.Var(optionalDuration(&p.StableFor), "stable-for",
			"How long the rollout must stay complete; by default, only containers without a readiness or startup probe are watched, for 10s or more")
		f.BoolVar(&p.WaitOldPods, "wait-old-pods", p.WaitOldPods, "Wait until the pods of earlier revisions have terminated")
	})
}

func revision(p *gate.Policy) pflag.Value {
	return funcValue{kind: "string", set: func(text string) error {
		switch text {
		case "":
			return errors.New("must name a revision, or be current")
		case "0": // To kubectl, 0 is the latest.
			p.Revision = ""
		default:
			p.Revision = text
		}
		return nil
	}}
}

func afterRevision(p *gate.Policy) pflag.Value {
	return funcValue{kind: "string", set: func(text string) error {
		text = strings.TrimSpace(text)
		// jq -r prints null for a result with no revision. Taken as a revision, it would let the old release pass.
		if text == "null" {
			text = ""
		}
		p.AfterRevision = text
		p.FirstRevisionOnly = text == ""
		return nil
	}}
}

func bindObservationFlags(flags *pflag.FlagSet, o *gate.Options) {
	section(flags, observationSection, func(f *pflag.FlagSet) {
		bindLogLinesFlag(f, o)
		f.BoolVar(&o.StreamLogs, "logs", o.StreamLogs, "Stream the logs of Jobs, and of new pods that are not ready yet")
		f.BoolVar(&o.Poll, "poll", o.Poll, "Poll instead of watching; this is automatic without the permission to watch")
		f.Var(positiveDuration(&o.PollInterval), "poll-interval", "The time between polls")
	})
}

func bindLogLinesFlag(flags *pflag.FlagSet, o *gate.Options) {
	flags.IntVar(&o.LogLines, "log-lines", o.LogLines,
		"The `number` of log lines to show for a failed container; 0 hides all log text")
}

func bindAnalysisFlags(flags *pflag.FlagSet, a *gate.Analysis) {
	addArg := func(text string) error {
		if name, _, found := strings.Cut(text, "="); !found || name == "" {
			return errors.New("must be written as NAME=VALUE")
		}
		a.Args = append(a.Args, text)
		return nil
	}
	section(flags, analysisSection, func(f *pflag.FlagSet) {
		f.StringArrayVar(&a.Templates, "analysis", nil,
			"Run this analysis `template`: a file, analysistemplate/NAME or clusteranalysistemplate/NAME")
		f.Var(funcValue{kind: "stringArray", set: addArg}, "arg", "Set a template's argument, as `NAME=VALUE`")
		choice(f, &a.Mode, "analysis-mode", "",
			"Measure from this process, or through the cluster's Argo Rollouts controller", "local", "cluster")
		choice(f, &a.OnNoData, "on-no-data", "",
			"How to judge a query that keeps returning nothing or NaN", "inconclusive", "pass", "fail")
		f.Var(duration(&a.Duration), "analysis-duration",
			"How long to run --compare (default 10m) and any metric that has an interval but no count")
		mark(f, inputAnnotation, "analysis")
		mark(f, secretAnnotation, "arg")
	})
	bindCompareFlags(flags, a)
}
