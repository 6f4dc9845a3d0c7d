package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/fleet"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const planUsage = "The plan `file`: groups of kubeconfig contexts, and a rollout strategy"

var (
	errNoPlan       = errors.New("--plan is required: it names the file that lists the clusters")
	errEmptyRelease = errors.New("--release is empty; is a variable in the script not set?")
)

var fleetCommand = command{
	name:         "fleet",
	operands:     "--plan FILE " + targetOperands + " [flags] [-- COMMAND ...]",
	takesTargets: true,
	takesCommand: true,
	notFromFiles: slices.Concat(oneClusterFlags, []string{"context", "record", "watch"}),
	short:        "Take a release through many clusters in waves",
	long: `Deploy to the clusters of a plan in waves. For each cluster, run the command and then judge the rollout as
wait does. No further cluster starts once a mandatory one fails, or more fail than maxFailures allows.
With --on-failure=rollback, only the clusters that failed are rolled back.

The command is optional, and runs without a shell. Its KUBECONFIG holds only that cluster's context, and
ROLLOUT_GATE_FLEET_CLUSTER and ROLLOUT_GATE_FLEET_GROUP name the cluster and its group. So do {cluster} and
{group} in an --arg. ROLLOUT_GATE_DEPLOY_COMMAND can hold the command instead, one argument per line.`,
	example: `  cat > fleet.yaml <<END
  groups:
    - {name: canary, clusters: [eu-1]}
    - {name: rest, clusters: [eu-2, us-1, us-2]}
  rolloutStrategy:
    type: ProgressivePerGroup
    progressivePerGroup: {minSuccessTime: 10m}
  END
  rollout-gate fleet --plan fleet.yaml -f app.yaml -- kubectl apply -f app.yaml

  # Only check the input and show the waves
  rollout-gate fleet --plan fleet.yaml -f app.yaml --dry-run

  # Keep a state file, so that a second try skips the clusters that are done
  rollout-gate fleet --plan fleet.yaml --state state.json --release 1.4.2 deploy/web -- helm upgrade web ./chart`,
	judge: func(flags *pflag.FlagSet) judgeFunc {
		f := &fleetFlags{}
		f.bind(flags)
		return f.run
	},
}

type fleetFlags struct {
	parsed fleet.Options
	dryRun bool
	gate   *gateFlags
}

func (f *fleetFlags) bind(flags *pflag.FlagSet) {
	flags.StringVar(&f.parsed.PlanFile, "plan", "", planUsage)
	flags.BoolVar(&f.dryRun, "dry-run", false,
		"Check the input and show the waves, without running the command or contacting a cluster")
	flags.StringVar(&f.parsed.StateFile, "state", "",
		"Keep each cluster's status in this `file`, and resume from it if it is for the same release")
	flags.StringVar(&f.parsed.Release, "release", "",
		"An `id` for the release, such as its commit; needed to resume unless the command is "+
			"kubectl apply on local files, or kubectl set image")
	mark(flags, inputAnnotation, "plan", "state")
	section(flags, outputSection, func(s *pflag.FlagSet) {
		s.StringVar(&f.parsed.RecordDir, "record-dir", "", "Write a recording of each cluster to this `folder`, for replay")
	})
	flags.String("record", "", "")
	flags.BoolP("watch", "w", true, "")
	f.gate = bindWaitFlags(flags)
	for _, refusal := range fleetRefusals {
		for _, name := range refusal.flags {
			flags.Lookup(name).Hidden = true
		}
	}
}

// oneClusterFlags replace a part of a kubeconfig context.
var oneClusterFlags = slices.Concat(addressFlags, credentialFlags, []string{"cluster", "user", "proxy-url"})

// fleetRefusals are the flags of wait that make no sense for many clusters.
var fleetRefusals = []struct {
	flags []string
	why   string
}{
	{[]string{"context"}, "the plan names the contexts"},
	{oneClusterFlags, "each cluster's address and credentials come from its kubeconfig context"},
	{[]string{"destination-context"}, "each cluster has a destination of its own, so gate the workloads in those clusters"},
	{[]string{"after-revision"}, "each cluster counts its own revisions, so use --expect-image"},
	{[]string{"record"}, "each cluster has its own recording, so use --record-dir"},
	{[]string{"watch"}, "a fleet is always followed to its end"},
}

func (f *fleetFlags) check(in *invocation) error {
	for _, refusal := range fleetRefusals {
		for _, s := range in.settings {
			if slices.Contains(refusal.flags, s.flag.Name) {
				return fmt.Errorf("%s cannot be used with fleet: %s", s.source(), refusal.why)
			}
		}
	}
	switch {
	case f.parsed.PlanFile == "":
		return errNoPlan
	case slices.Contains(in.Args, "--") && len(in.deployCommand) == 0:
		// An unset variable leaves this, and the old release would then pass for the new one.
		return errors.New("no command follows --: give one, or drop the -- to only judge the clusters")
	case in.fromCommandLine("release") && f.parsed.Release == "":
		return errEmptyRelease
	}
	return nil
}

func isProgram(word string) bool {
	_, err := exec.LookPath(word)
	return err == nil
}

func (f *fleetFlags) run(ctx context.Context, in *invocation) result.Result {
	if err := f.check(in); err != nil {
		return invalid(err)
	}
	return runWithStdinTimeout(ctx, f.gate.options(in), func(ctx context.Context, each gate.Options) result.Result {
		return f.start(ctx, in, each)
	})
}

func (f *fleetFlags) start(ctx context.Context, in *invocation, each gate.Options) result.Result {
	options := f.parsed
	options.Command = in.deployCommand
	options.Environ = in.Environ
	options.Output = in.outputs.Writer
	options.Gate = each
	options.Kubeconfig = f.gate.connection.source()
	options.Overrides = f.gate.connection.overrides
	checked, err := fleet.New(ctx, options)
	switch {
	case err != nil && len(in.deployCommand) == 0 && slices.ContainsFunc(in.args, isProgram):
		return invalid(fmt.Errorf("%w; a deploy command goes after --", err))
	case err != nil:
		return invalid(err)
	case f.dryRun:
		waves := in.outputs.Writer("")
		defer waves.Close()
		fmt.Fprint(waves, checked.Plan)
		return checked.DryRun()
	default:
		return checked.Run(ctx)
	}
}
