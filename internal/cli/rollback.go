package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var rollbackCommand = command{
	name:     "rollback",
	operands: "RESULT",
	// The reports of the failed run must stay.
	notFromFiles: reportFlags,
	short:        "Undo what a result file says failed",
	long: `Restore the last revision that served for the failed targets in a result file, and follow that rollout to
its verdict. The exit code is 0 only if everything is restored. Running it again changes nothing.

The gate refuses a result from another cluster, and a target that another deploy has changed since.`,
	example: `  rollout-gate wait deploy/web --result-file result.json || rollout-gate rollback result.json

  # What would it do?
  rollout-gate rollback result.json --dry-run`,
	judge: func(flags *pflag.FlagSet) judgeFunc {
		g := &gateFlags{parsed: gate.DefaultOptions()}
		dryRun := flags.Bool("dry-run", false, "Print what would be rolled back, and change nothing")
		flags.Var(positiveDuration(&g.parsed.Policy.ProgressDeadline), "progress-deadline", deadlineUsage)
		flags.Var(duration(&g.parsed.OutageTimeout), "outage-timeout", outageUsage)
		g.connection.bind(flags)
		return func(ctx context.Context, in *invocation) result.Result {
			if len(in.args) != 1 {
				return invalid(errors.New("rollback takes one file, written by --result-file"))
			}
			failed, err := loadResult(in.args[0])
			if err != nil {
				return invalid(err)
			}
			rollBack := gate.Rollback
			if *dryRun {
				rollBack = gate.PlanRollback
			}
			return g.runOnCluster(ctx, in, func(ctx context.Context, options gate.Options) result.Result {
				return rollBack(ctx, options, failed)
			})
		}
	},
}

func loadResult(path string) (result.Result, error) {
	var failed result.Result
	document, err := yamldoc.ReadOne(path)
	if err != nil {
		return failed, err
	}
	if err := document.Decode(&failed); err != nil {
		return failed, fmt.Errorf("%w; pass the file that --result-file wrote", err)
	}
	return failed, nil
}

func bindActionFlags(flags *pflag.FlagSet, o *gate.Options) {
	section(flags, timeSection, func(f *pflag.FlagSet) {
		choice(f, &o.OnFailure, "on-failure", "", "Only report a failure, or also roll back to the last revision that served", "report", "rollback")
	})
}
