// Package gate follows Kubernetes rollouts to a verdict. It is what the rollout-gate commands wait, status, analyze
// and replay run. Fleets and the report files belong to the command alone.
//
// A run always returns a result, and [result.Result.Passed] says whether to go on. Bad options give the outcome
// Invalid. A canceled context gives Cancelled within about a second. A panic in one of the run's goroutines gives
// Error, and leaves the program running. Runs share no state, so several can be under way at once.
package gate

import (
	"context"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Wait follows the targets to a verdict, and then runs any analysis.
func Wait(ctx context.Context, options Options) result.Result {
	return newRun(options, waiting).execute(ctx)
}

// Status judges the targets as they are now. One that is in mid-rollout is Progressing.
func Status(ctx context.Context, options Options) result.Result {
	return newRun(options, judgingOnce).execute(ctx)
}

// Analyze runs the analysis alone, and ignores the targets. It needs no cluster unless a template does.
func Analyze(ctx context.Context, options Options) result.Result {
	return newRun(options, analyzing).execute(ctx)
}

// Check reports whatever would make [Wait] Invalid and can be told without asking the cluster.
// It reads the files that the options name, and Stdin.
func Check(ctx context.Context, options Options) error {
	r := newRun(options, waiting)
	err := r.checkInput()
	if err == nil {
		err = r.checkAnalysisOffline(ctx)
	}
	return r.redactor.Error(err)
}
