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
	short:    "Undo what a result file says failed",
	long: `Do what --on-failure=rollback does, from a later step: restore the last revision that served, and follow that
to its verdict. The exit code is 0 only if everything is restored. A second run changes nothing.

Only names and revisions are taken from the file, and each is checked against the cluster. A result from
another cluster is refused, and so is a target that another deploy has changed since.`,
	example: `  rollout-gate wait deploy/web --result-file result.json || rollout-gate rollback result.json

  # What would it do?
  rollout-gate rollback result.json --dry-run`,
	judge: func(flags *pflag.FlagSet) judgeFunc {
		g := &gateFlags{parsed: gate.DefaultOptions()}
		dryRun := flags.Bool("dry-run", false, "Check the plan against the cluster and print it, but write nothing")
		flags.Var(positiveDuration(&g.parsed.Policy.ProgressDeadline), "progress-deadline",
			"Fail after this long with no progress; if unset, the workload's own deadline, else 10m")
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
		choice(f, &o.OnFailure, "on-failure", "", "Whether a failure is only reported, or the last revision that served is restored", "report", "rollback")
	})
}
