package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var replayCommand = command{
	name:     "replay",
	operands: "FILE",
	replays:  true,
	short:    "Judge a recorded run again, with no cluster",
	long: `Judge a recording made by --record again, without a cluster and without waiting. FILE may be - for standard
input. Flags default to their recorded values, so pass one to see what another setting would have decided.`,
	example: `  rollout-gate wait deploy/web --record run.jsonl
  rollout-gate replay run.jsonl

  # Would a shorter deadline have failed this rollout?
  rollout-gate replay run.jsonl --progress-deadline 90s`,
	judge: func(flags *pflag.FlagSet) judgeFunc {
		var options gate.ReplayOptions
		bindRulesFlag(flags, &options.RuleFiles)
		bindPolicyFlags(flags, new(gate.Options))
		return func(ctx context.Context, in *invocation) result.Result {
			options.OnUpdate = in.outputs.Update
			options.Adjust = in.adjustPolicy
			return replay(ctx, in, options)
		}
	},
}

func replay(ctx context.Context, in *invocation, options gate.ReplayOptions) result.Result {
	if len(in.args) != 1 {
		return invalid(errors.New("replay takes one file, written by --record"))
	}
	if in.args[0] == "-" {
		return gate.Replay(ctx, in.Stdin, options)
	}
	file, err := os.Open(in.args[0])
	if err != nil {
		return invalid(yamldoc.FileError(in.args[0], err))
	}
	defer file.Close()
	return gate.Replay(ctx, file, options)
}

// adjustPolicy sets the given flags once more, this time on top of the recorded settings.
func (in *invocation) adjustPolicy(recorded *gate.Options) {
	flags := newFlagSet()
	bindPolicyFlags(flags, recorded)
	applyAgain(flags, in.settings)
	in.rankLimits(&recorded.Policy)
}

func bindPolicyFlags(flags *pflag.FlagSet, options *gate.Options) {
	bindTimeFlags(flags, options)
	bindSuccessFlags(flags, &options.Policy)
}
