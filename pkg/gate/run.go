package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/rollout-gate/rollout-gate/internal/analysis"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/record"
	"github.com/rollout-gate/rollout-gate/internal/rules"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

type mode int

const (
	waiting mode = iota
	judgingOnce
	analysing
)

// run is one call of the gate, from its options to the point where the engine takes over.
type run struct {
	Options
	mode    mode
	started time.Time

	request    *target.Request
	rules      rules.Set
	catalog    workload.Catalog
	client     *apiserver.Client
	resolution target.Resolution
	plan       *analysis.Plan
}

func newRun(options Options, mode mode) *run {
	if options.Cluster == nil {
		options.Cluster = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil)
	}
	return &run{Options: options, mode: mode, started: time.Now()}
}

func (r *run) execute(ctx context.Context) result.Result {
	defer func() {
		if r.client != nil {
			r.client.Close()
		}
	}()
	if verdict, ended := r.prepare(ctx); ended {
		r.resolution.Targets = nil
		header := r.header()
		header.Refusal = &verdict
		record.NewWriter(r.Record, header) // Its failure would not change a verdict that is already bad.
		return refused(header)
	}
	return r.follow(ctx)
}

// refused is the result of a run that ended before any waiting.
func refused(header record.Header) result.Result {
	settings := header.Settings
	r := result.New(*header.Refusal, settings.StartedAt, settings.StartedAt.Add(header.At))
	r.Warnings, r.Skipped = append(r.Warnings, settings.Warnings...), settings.Skipped
	return r
}

// prepare checks the input and finds the targets. It reports true if the run ends there.
func (r *run) prepare(ctx context.Context) (result.Verdict, bool) {
	limited := ctx
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, r.Timeout)
		defer cancel()
	}
	err := r.checkInput()
	if err == nil && r.mode != analysing {
		err = r.findTargets(limited)
	}
	if err == nil {
		err = r.loadAnalysis(limited)
	}
	unmet, isUnmet := errors.AsType[*target.Error](err)
	switch class := kube.ClassOf(err); {
	case ctx.Err() != nil:
		return cancelled(ctx), true
	case err == nil:
		return result.Verdict{}, false
	case limited.Err() != nil && r.client != nil && r.client.Contacted():
		return result.Verdict{Outcome: result.TimedOut, Reason: result.ReasonTimeout, Message: fmt.Sprintf("not started within the --timeout of %s: %v", r.Timeout, err)}, true
	case isUnmet:
		return unmet.Verdict, true
	case class != "":
		return class.Verdict(err.Error()), true
	}
	return invalid(err), true
}

func invalid(err error) result.Verdict {
	return result.Verdict{Outcome: result.Invalid, Reason: result.ReasonInvalidInput, Message: err.Error()}
}

func cancelled(ctx context.Context) result.Verdict {
	if bug, ok := errors.AsType[*guard.Bug](context.Cause(ctx)); ok {
		return bug.Verdict()
	}
	return result.Verdict{Outcome: result.Cancelled, Reason: result.ReasonCancelled, Message: context.Cause(ctx).Error()}
}

func (r *run) connect() (*apiserver.Client, error) {
	var err error
	if r.client == nil {
		r.client, err = apiserver.Connect(r.Cluster)
	}
	return r.client, err
}

func (r *run) header() record.Header {
	return record.Header{At: time.Since(r.started), Rules: r.rules, Settings: engine.Settings{
		StartedAt: r.started.UTC(), Context: r.chosenContext(),
		Targets: r.resolution.Targets, Skipped: r.resolution.Skipped, Warnings: r.resolution.Warnings,
		Policy: r.Policy, Once: r.mode == judgingOnce, KeepGoing: r.KeepGoing, LogLines: r.LogLines,
		Timeout: r.Timeout, OutageTimeout: r.OutageTimeout, Soak: r.Soak,
		Analysis: r.plan != nil, AnalysisDuring: r.plan != nil && r.Analysis.During,
	}}
}

// chosenContext is the kubeconfig context in use, unless it is the one that kubectl would take anyway.
func (r *run) chosenContext() string {
	overriding, ok := r.Cluster.(clientcmd.OverridingClientConfig)
	if !ok || len(r.resolution.Targets) == 0 {
		return ""
	}
	raw, rawErr := overriding.RawConfig()
	merged, mergedErr := overriding.MergedRawConfig()
	if cmp.Or(rawErr, mergedErr) != nil || merged.CurrentContext == raw.CurrentContext {
		return ""
	}
	return merged.CurrentContext
}
