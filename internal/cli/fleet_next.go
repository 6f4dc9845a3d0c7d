package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/fleet"
)

var fleetNextCommand = command{
	name:     "fleet next",
	operands: "--plan FILE --state FILE",
	short:    "Say which clusters to start, for a pipeline that runs the waves itself",
	long: `Print what fleet would do now: which clusters to start, which timed out, which left the plan, and when to
ask again. It contacts no cluster and changes no file, so check the clusters that passed again yourself,
before each wave and at the end.

Your pipeline keeps the state file. If it is missing or empty, nothing has started. It looks like this:

    {"clusters": [{"name": "eu-1", "status": "Succeeded", "lastTransitionTime": "2026-03-01T09:30:00Z"}]}

The exit code is 0 whenever a decision is printed, and 2 for bad input. The outcome in the decision says
whether the release is Progressing, Succeeded or Failed.`,
	example: `  rollout-gate fleet next --plan fleet.yaml --state state.json -o json | jq -r '.start[].name'`,
	print: func(flags *pflag.FlagSet) printFunc {
		n := &nextFlags{format: "text"}
		flags.StringVar(&n.plan, "plan", "", planUsage)
		flags.StringVar(&n.state, "state", "", "The `file` that holds each cluster's status")
		flags.StringVar(&n.release, "release", "", "Ignore the state file unless it is for the release with this `id`")
		choice(flags, &n.format, "output", "o", formatUsage, "text", "json")
		return n.run
	},
}

type nextFlags struct{ plan, state, release, format string }

func (n *nextFlags) run(_ context.Context, in *invocation) error {
	switch {
	case len(in.args) > 0:
		return fmt.Errorf("fleet next takes flags only, got %s", quote(in.args[0]))
	case n.plan == "":
		return errNoPlan
	case n.state == "":
		return errors.New("--state is required: it names the file of statuses, which need not exist yet")
	case in.fromCommandLine("release") && n.release == "":
		return errEmptyRelease
	}
	advice, err := n.decide()
	if err != nil {
		return err
	}
	for _, warning := range advice.Warnings {
		fmt.Fprintf(in.Stderr, "warning: %s\n", warning)
	}
	if n.format == "json" {
		encoder := json.NewEncoder(in.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(advice)
	}
	_, err = fmt.Fprint(in.Stdout, advice)
	return err
}

func (n *nextFlags) decide() (fleet.Advice, error) {
	plan, err := fleet.LoadPlan(n.plan)
	if err != nil {
		return fleet.Advice{}, err
	}
	state, err := fleet.LoadState(n.state)
	if err != nil {
		return fleet.Advice{}, err
	}
	advice, err := plan.Next(state, n.release, time.Now())
	if err != nil {
		return advice, fmt.Errorf("%s: %w", n.state, err)
	}
	return advice, nil
}
