// Package compare holds a workload's new pods against its old ones over time. It reads their traffic at each step,
// asks the judge, and reports the metrics.
package compare

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/judge"
	"github.com/rollout-gate/rollout-gate/internal/analysis/traffic"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// A comparison has usualSteps steps, unless those would be longer than longestStep. It never has more than maxSteps.
const (
	usualSteps  = 20
	maxSteps    = 120
	longestStep = 30 * time.Second
	// graceSteps is how long after the warm-up the gate looks for metrics that neither version has.
	graceSteps = 4
)

// Prometheus is the server that holds the pods' metrics.
type Prometheus interface {
	traffic.Prometheus
	// Now is the time by the clock that dates the samples. The runner's may differ.
	Now(ctx context.Context) (time.Time, error)
}

// Settings are the user's choices.
type Settings struct {
	Duration  time.Duration
	WarmUp    time.Duration
	Allowance judge.Allowance
	// Since is the start of a comparison in the past, or zero.
	Since time.Time
	// OnNoData says how a metric ends that the pods do not export.
	OnNoData string
}

// Comparison is that of one workload.
type Comparison struct {
	Settings
	Prometheus Prometheus
	// Prefix goes before the name of each metric.
	Prefix string
	DryRun bool
	// Own are a template's metrics. If it is nil, the known ones are looked for.
	Own *traffic.Selectors
}

// Report takes the latest state of a comparison's metrics. Their text may hold secrets.
type Report func([]result.Metric)

// Run watches until a metric fails or the time is up. It reports nothing more once ctx has ended.
func (c Comparison) Run(ctx context.Context, sides Sides, report Report) {
	r := &run{Comparison: c, sides: sides, report: report}
	r.watch(ctx)
}

// RunEarly is Run for a rollout that is under way. It can fail but not pass, and goes on until ctx ends. It reports
// whether it has failed.
func (c Comparison) RunEarly(ctx context.Context, sides Sides, report Report) bool {
	// More pods are to come, so none is the last.
	sides.LastStart = time.Time{}
	for ctx.Err() == nil {
		r := &run{Comparison: c, sides: sides, report: report, early: true}
		if r.watch(ctx) {
			return true
		}
		if r.sides.FirstStart.IsZero() {
			sides.FirstStart = r.start
		}
	}
	return false
}

// run is a comparison under way.
type run struct {
	Comparison
	sides  Sides
	report Report
	early  bool

	// start is by the clock of Prometheus, which origin relates to the runner's.
	start  time.Time
	origin clockPair
	// window is what is left of the duration after the warm-up.
	window traffic.Window
	// judged is how many of its steps have been looked at.
	judged int
	latest []result.Metric
	// earlier holds the old pods' stretch before the rollout, by the name of the source.
	earlier map[string]stretch
}

// clockPair is one moment by two clocks.
type clockPair struct {
	runner     time.Time
	prometheus time.Time
}

func (r *run) now() time.Time { return r.origin.prometheus.Add(time.Since(r.origin.runner)) }

// watch reports whether the metrics have ended.
func (r *run) watch(ctx context.Context) bool {
	r.earlier = map[string]stretch{}
	r.latest = r.pending()
	err := r.retry(ctx, r.begin)
	ended := false
	for err == nil && !ended && r.judged < r.window.Steps {
		err = sleep(ctx, r.window.End(r.judged+1).Sub(r.now()))
		if err != nil {
			break
		}
		err = r.retry(ctx, func(ctx context.Context) (err error) {
			ended, err = r.look(ctx)
			return err
		})
	}
	if err != nil && ctx.Err() == nil {
		r.endAll(result.PhaseError, result.ReasonErrorLimit, err.Error())
		return true
	}
	return ended
}

// retry tries as often as a template's metric does by default. The past is judged without waiting, so with one try.
func (r *run) retry(ctx context.Context, attempt func(context.Context) error) error {
	pause := min(verdict.ErrorRetryInterval, r.step())
	for failures := 0; ; failures++ {
		err := attempt(ctx)
		if err == nil || ctx.Err() != nil || failures == verdict.DefaultConsecutiveErrors || !r.Since.IsZero() {
			return err
		}
		r.setAll(result.PhaseRunning, "", fmt.Sprintf("%v (next try in %s)", err, pause))
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (c Comparison) step() time.Duration {
	step := max(min(c.Duration/usualSteps, longestStep), c.Duration/maxSteps)
	return max(step.Truncate(time.Millisecond), time.Millisecond)
}

func (r *run) begin(ctx context.Context) error {
	now, err := r.Prometheus.Now(ctx)
	if err != nil {
		return err
	}
	r.origin = clockPair{runner: time.Now(), prometheus: now}
	r.start = now
	if r.Since.After(now) {
		return errors.New("--since lies in the future: by Prometheus's clock it is " + now.Format(time.RFC3339))
	}
	if !r.Since.IsZero() {
		r.start = r.Since.UTC()
	}
	step := r.step()
	steps := int(r.Duration / step)
	skipped := min(int((r.warmUpLeft()+step-1)/step), steps-1)
	r.window = traffic.Window{Start: r.start.Add(time.Duration(skipped) * step), Step: step, Steps: steps - skipped}
	return nil
}

// warmUpLeft is how much of the duration is left out for all pods. Besides, the queries leave out each pod until
// Prometheus has known it for the warm-up, but they cannot see a pod start under a name that is reused.
func (r *run) warmUpLeft() time.Duration {
	last := r.sides.LastStart
	if last.IsZero() && !r.sides.Reused {
		return 0
	}
	left := r.WarmUp
	if !last.IsZero() {
		left -= max(r.start.Sub(last), 0)
	}
	if r.sides.Reused {
		left += r.step() // A step begins with the scrape before it.
	}
	return max(left, 0)
}

// look reads all steps that are over, and judges each one that is new, as if it were the latest. It reads the
// earlier ones again, since samples may arrive late. It reports whether the metrics have ended.
func (r *run) look(ctx context.Context) (bool, error) {
	window := r.window
	window.Steps = min(max(int(r.now().Sub(window.Start)/window.Step), r.judged+1), window.Steps)
	seen, err := r.read(ctx, window)
	if err != nil {
		return false, err
	}
	timeUp := window.Steps == r.window.Steps && !r.early
	if len(seen) == 0 {
		r.judged = window.Steps
		return r.lookInVain(ctx, window, timeUp)
	}
	ended := false
	for !ended && r.judged < window.Steps {
		r.judged++
		r.latest, ended = r.judge(seen, r.judged, timeUp && r.judged == window.Steps)
	}
	r.report(r.latest)
	return ended, nil
}

// lookInVain is for pods of which neither version exports a known metric.
func (r *run) lookInVain(ctx context.Context, window traffic.Window, timeUp bool) (bool, error) {
	end := window.End(window.Steps)
	if r.early || !timeUp && end.Sub(r.start) < r.WarmUp+graceSteps*window.Step {
		r.setAll(result.PhaseRunning, "", "no request metrics yet")
		return false, nil
	}
	message, err := r.reader().Explain(ctx, r.sides.New, end, end.Sub(r.start))
	if err != nil {
		r.judged--
		return false, err
	}
	r.endAll(r.noDataPhase(), result.ReasonNoData, message)
	return true, nil
}

func (r *run) endAll(phase result.Phase, reason, message string) {
	r.latest = r.pending()
	r.setAll(phase, reason, message)
}

func (r *run) setAll(phase result.Phase, reason, message string) {
	for i := range r.latest {
		verdict.Decision{Phase: phase, Reason: reason, Message: message}.ApplyTo(&r.latest[i])
	}
	r.report(r.latest)
}

func (c Comparison) noDataPhase() result.Phase {
	switch c.OnNoData {
	case verdict.NoDataPass:
		return result.PhaseSuccessful
	case verdict.NoDataFail:
		return result.PhaseFailed
	default:
		return result.PhaseInconclusive
	}
}
