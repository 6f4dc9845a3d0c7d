package gate

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/record"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/rules"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ReplayOptions describe a replay. The zero value repeats the recorded run.
type ReplayOptions struct {
	// OnUpdate is called for each change, one call at a time.
	OnUpdate func(result.Update)
	// RuleFiles name files of rules that replace the recorded ones.
	RuleFiles []string
	// Adjust may change Policy, Timeout, OutageTimeout and KeepGoing, to see what the verdict would have been.
	// It is given the recorded values. A change to any other field has no effect.
	Adjust func(*Options)
}

// Replay runs a recording through the same engine, in virtual time. If the recording ends before there is
// a verdict, the outcome is Progressing.
func Replay(ctx context.Context, recording io.Reader, options ReplayOptions) result.Result {
	started := time.Now()
	redactor := redact.New()
	redactor.AddEnviron(os.Environ())
	options.OnUpdate = masked(options.OnUpdate, redactor.Update)

	outcome, recovered := recovery.Run(ctx, func(ctx context.Context) result.Result {
		outcome, err := replay(ctx, recording, options, redactor)
		if err != nil {
			return result.New(invalid(err), started, time.Now())
		}
		return outcome
	})
	switch {
	case recovered != nil:
		outcome = result.New(recovered.Verdict(), started, time.Now())
	case ctx.Err() != nil:
		outcome = result.New(cancelled(ctx), started, time.Now())
		outcome.ExitCode = cancelledExitCode(ctx)
	}
	redactor.Result(&outcome)
	return outcome
}

func replay(ctx context.Context, recording io.Reader, options ReplayOptions, redactor *redact.Redactor) (result.Result, error) {
	reader, err := record.NewReader(recording)
	if err != nil {
		return result.Result{}, err
	}
	header := reader.Header
	if header.Refusal != nil {
		return withRecordedExitCode(refused(header), header.ExitCode), nil
	}
	if err := options.apply(&header); err != nil {
		return result.Result{}, err
	}
	catalog, err := catalogOf(header.Rules)
	if err != nil {
		return result.Result{}, err
	}
	player := newPlayer(engine.New(header.Settings, catalog, header.At), header.At, func(requests engine.Requests) {
		deliver(requests, redactor, options.OnUpdate, nil)
	})
	if reader.Trimmed && !slices.Equal(header.Rules, reader.Header.Rules) {
		player.warn("the recording holds only the fields that its own run read, so these rules may find others absent")
	}
	if err := playAll(ctx, reader, player); err != nil {
		return result.Result{}, err
	}
	return player.finish(), nil
}

func playAll(ctx context.Context, reader *record.Reader, player *player) error {
	for ctx.Err() == nil {
		line, err := reader.Next()
		switch {
		case errors.Is(err, record.ErrCutOff):
			player.warn(err.Error() + "; it was replayed up to there")
			return nil
		case errors.Is(err, io.EOF):
			player.warn("the recording is cut off before the end of its run; it was replayed up to there")
			return nil
		case err != nil:
			return err
		}
		player.play(line)
		if line.End {
			return nil
		}
	}
	return ctx.Err()
}

// apply replaces the recorded settings and rules by the caller's.
func (o ReplayOptions) apply(header *record.Header) error {
	settings := &header.Settings
	options := DefaultOptions()
	options.setTrackerPolicy(settings.Policy)
	options.Timeout = settings.Timeout
	options.OutageTimeout = settings.OutageTimeout
	options.KeepGoing = settings.KeepGoing
	options.LogLines = settings.LogLines
	if o.Adjust != nil {
		o.Adjust(&options)
	}
	if err := options.validate(); err != nil {
		return err
	}
	policy := options.trackerPolicy()
	policy.FirstReleaseProof = settings.Policy.FirstReleaseProof
	settings.Policy = policy
	settings.Timeout = options.Timeout
	settings.OutageTimeout = options.OutageTimeout
	settings.KeepGoing = options.KeepGoing

	if len(o.RuleFiles) > 0 {
		supplied, err := rules.Load(o.RuleFiles)
		if err != nil {
			return err
		}
		header.Rules = supplied
	}
	return header.CheckRules()
}

// withRecordedExitCode tells a run that SIGTERM cancelled from one that SIGINT did.
func withRecordedExitCode(outcome result.Result, exitCode int) result.Result {
	if outcome.Outcome == result.Cancelled && exitCode == terminatedExitCode {
		outcome.ExitCode = exitCode
	}
	return outcome
}
