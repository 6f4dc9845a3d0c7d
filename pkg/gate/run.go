package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rollout-gate/rollout-gate/internal/analysis"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/deploy"
	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/kubeconfig"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/record"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/redact/kubeauth"
	"github.com/rollout-gate/rollout-gate/internal/rules"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

type mode int

const (
	waiting mode = iota
	judgingOnce
	analyzing
	// followingJob is the run inside a run that follows an analysis's Job.
	followingJob
	// followingRollback is the run inside a run that judges a rollback.
	followingRollback
	// These two work from an earlier result.
	rollingBack
	planningRollback
	// checkingActions ends before the wait.
	checkingActions
)

// run is one call of the gate, from its options to the point where the engine takes over.
type run struct {
	// Options have their defaults filled in, so Config, Namespace, Connection and Logger are all set.
	Options
	mode    mode
	started time.Time
	// redactor masks all text that leaves the run. Whatever learns of a secret adds it here.
	redactor *redact.Redactor

	request     *target.Request
	rules       rules.Set
	catalog     workload.Catalog
	client      *apiserver.Client
	destination *apiserver.Client
	resolution  target.Resolution
	// command is nil unless the run deploys.
	command       *deploy.Command
	commandOutput io.Writer
	// failed is the earlier result that a rollback works from.
	failed *result.Result
	// onRequests, if set, is shown all that the engine asks for.
	onRequests func(engine.Requests)
	// plan is loaded by whichever goroutine finds the targets.
	plan atomic.Pointer[analysis.Plan]
}

func newRun(options Options, mode mode) *run {
	r := &run{Options: options, mode: mode, started: time.Now()}
	if r.Config == nil {
		var overrides clientcmd.ConfigOverrides
		cluster := kubeconfig.Load(kubeconfig.Source("", overrides), overrides)
		r.Config = cluster.Config
		r.Namespace = cmp.Or(r.Namespace, cluster.Namespace)
		r.Connection = cluster.Connection
	}
	if r.Connection == (result.Connection{}) {
		// With no context to name, only the address can aim a suggested command at this cluster.
		r.Connection.ServerOverridden = true
	}
	r.Connection.Server = kubeconfig.PublicAddress(cmp.Or(r.Connection.Server, r.Config.Host))
	r.Namespace = cmp.Or(r.Namespace, metav1.NamespaceDefault)
	r.PollInterval = cmp.Or(r.PollInterval, defaultPollInterval)
	r.Logger = cmp.Or(r.Logger, slog.New(slog.DiscardHandler))
	r.maskOutputs()
	return r
}

// maskOutputs makes the run's redactor, and puts it before the caller's callbacks.
func (r *run) maskOutputs() {
	r.redactor = redact.New()
	r.redactor.AddEnviron(os.Environ())
	kubeauth.AddConfig(r.redactor, r.Config)
	r.OnUpdate = masked(r.OnUpdate, r.redactor.Update)
	r.OnMilestone = masked(r.OnMilestone, r.redactor.Milestone)
}

func masked[T any](callback func(T), mask func(*T)) func(T) {
	if callback == nil {
		return nil
	}
	return func(value T) {
		mask(&value)
		callback(value)
	}
}

// execute carries out the run. A panic in any of its goroutines ends it as an Error.
func (r *run) execute(ctx context.Context) result.Result {
	outcome, recovered := recovery.Run(ctx, r.judge)
	if recovered != nil {
		r.Logger.ErrorContext(ctx, r.redactor.Text(recovered.Error()), "stack", string(recovered.Stack))
		outcome = result.New(recovered.Verdict(), r.started, time.Now())
	}
	if outcome.Outcome == result.Cancelled {
		outcome.ExitCode = cancelledExitCode(ctx)
	}
	r.redactor.Result(&outcome)
	return outcome
}

func (r *run) judge(ctx context.Context) result.Result {
	defer r.disconnect()
	switch r.mode {
	case rollingBack, planningRollback:
		return r.rollBack(ctx)
	case checkingActions:
		return r.checkActionsAlone(ctx)
	default:
	}
	verdict, ended := r.prepare(ctx)
	if !ended {
		outcome := r.follow(ctx)
		r.act(ctx, &outcome)
		return outcome
	}
	r.resolution.Targets = nil
	if r.client != nil {
		r.resolution.Warnings = append(r.resolution.Warnings, r.client.TakeWarnings()...)
	}
	verdict.Message = r.redactor.Text(verdict.Message)
	header := r.header()
	header.Refusal = &verdict
	header.ExitCode = cancelledExitCode(ctx)
	record.Begin(r.Record, header, r.redactor) // Its failure would not change a verdict that is already bad.
	return refused(header)
}

// refused is the result of a run that ended before any waiting.
func refused(header record.Header) result.Result {
	settings := header.Settings
	r := result.New(*header.Refusal, settings.StartedAt, settings.StartedAt.Add(header.At))
	r.Warnings = append(r.Warnings, settings.Warnings...)
	r.Skipped = settings.Skipped
	r.Cluster = settings.Connection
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
	if err == nil && r.mode != analyzing {
		err = r.findTargets(limited)
	}
	if err == nil && r.mode == waiting {
		err = r.checkActions(limited)
	}
	switch {
	case err != nil:
	case r.awaitsTargets(), r.command != nil && len(r.resolution.Targets) == 0:
		err = r.checkAnalysisOffline(limited)
	default:
		err = r.loadAnalysis(limited, r.resolution.Targets)
	}
	switch {
	case ctx.Err() != nil:
		return cancelled(ctx), true
	case err == nil:
		return result.Verdict{}, false
	case limited.Err() != nil && r.client != nil && r.client.Contacted():
		message := fmt.Sprintf("not started within the --timeout of %s: %v", phrase.Duration(r.Timeout), err)
		return result.Verdict{Outcome: result.TimedOut, Reason: result.ReasonTimeout, Message: message}, true
	}
	return verdictOf(err), true
}

// verdictOf takes an error in checking the input or in finding the targets.
func verdictOf(err error) result.Verdict {
	if targetErr, isTargetErr := errors.AsType[*target.Error](err); isTargetErr {
		return targetErr.Verdict
	}
	if class := kube.ClassOf(err); class != "" {
		return class.Verdict(err.Error())
	}
	return invalid(err)
}

func invalid(err error) result.Verdict {
	return result.Verdict{Outcome: result.Invalid, Reason: result.ReasonInvalidInput, Message: err.Error()}
}

// connect returns the run's client. It is made on first use, since an analysis may need no cluster.
func (r *run) connect() (*apiserver.Client, error) {
	if r.client != nil {
		return r.client, nil
	}
	if err := kubeconfig.Check(r.Config); err != nil {
		return nil, err
	}
	client, err := apiserver.New(r.Config, apiserver.Options{Redactor: r.redactor, Logger: r.Logger})
	r.client = client
	return client, err
}

func (r *run) disconnect() {
	if r.client != nil {
		r.client.Close()
	}
	if r.destination != nil {
		r.destination.Close()
	}
}
