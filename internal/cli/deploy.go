package cli

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var runCommand = command{
	name:         "run",
	operands:     targetOperands + " [flags] -- COMMAND ...",
	takesTargets: true,
	takesCommand: true,
	records:      true,
	short:        "Run a deploy command, and judge what it changed",
	long: `Run a deploy command, and follow the rollout meanwhile as wait does. The targets need not exist yet.
Nothing passes before the command has ended, and the result says which targets it changed.

The command runs without a shell, and its KUBECONFIG holds the gate's own connection and namespace. If the
rollout fails while the command is running, the gate sends it SIGTERM and waits up to the progress deadline
for it to exit. ROLLOUT_GATE_DEPLOY_COMMAND can hold the command instead, one argument per line.`,
	example: `  # A Helm release, with the log of a hook that fails
  rollout-gate run helm/shop -n shop -- helm upgrade --install shop ./chart

  # Plain manifests
  rollout-gate run -f app.yaml -- kubectl apply -f app.yaml`,
	judge: func(flags *pflag.FlagSet) judgeFunc {
		g := bindWaitFlags(flags)
		return func(ctx context.Context, in *invocation) result.Result {
			if len(in.deployCommand) == 0 && slices.ContainsFunc(in.args, isProgram) {
				return invalid(errors.New("the deploy command goes after --, as in `run helm/shop -- helm upgrade shop ./chart`"))
			}
			output := in.outputs.Writer("")
			defer output.Close()
			deploy := gate.Command{Words: in.deployCommand, Environ: in.Environ, Stdin: in.pipedInput(), Output: output}
			return g.runOnCluster(ctx, in, func(ctx context.Context, options gate.Options) result.Result {
				return gate.Run(ctx, options, deploy)
			})
		}
	},
}

// pipedInput returns standard input unless it is a terminal, which a command in a session of its own cannot use.
func (in *invocation) pipedInput() *os.File {
	reader, wrapped := in.Stdin.(*interruptibleReader)
	if !wrapped {
		return nil
	}
	file, isFile := reader.source.(*os.File)
	if !isFile || term.IsTerminal(int(file.Fd())) {
		return nil
	}
	return file
}
