package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/githubaction"
)

// stepCommand has no flags of its own: the command that it picks does the work.
var stepCommand = command{
	name:  "step",
	short: "Run the command that environment variables describe, for pipeline wrappers",
	long: `Run the command that ROLLOUT_GATE_COMMAND names: wait, status, run, analyze or fleet. The default is fleet if
there is a plan, run if there is only a deploy command, and otherwise wait.

The pipeline wrappers use this to set up a container through variables alone. Targets, templates or a plan
that the command would ignore are refused. These variables have no flag:

    ROLLOUT_GATE_DEFAULT_TIMEOUT      The timeout when no other is given. A pause ends just before it, as Paused
    ROLLOUT_GATE_UNREACHABLE_RETRIES  How many more times to run after the outcome Unreachable
    ROLLOUT_GATE_EARLIER_TRIES        How often the platform has started this step before. Unless it is 0, a step
                                      that deploys, promotes or rolls back ends as Error and does none of that
    ROLLOUT_GATE_TERMINATION_LOG      A file for the verdict in one line, such as /dev/termination-log
    ROLLOUT_GATE_RESULT_PARAMETER     A file for the result in one line of at most 64 KiB, with no log text`,
	example: `  ROLLOUT_GATE_TARGETS=deploy/web ROLLOUT_GATE_NAMESPACE=shop rollout-gate step`,
}

func routeStep(process Process) (*invocation, error) {
	action, actionErr := githubaction.Enter(newEnvironment(process.Environ).get)
	in, err := chooseStepCommand(process)
	in.action = action
	return in, cmp.Or(err, actionErr)
}

func chooseStepCommand(process Process) (*invocation, error) {
	env := newEnvironment(process.Environ)
	// A plan may come from any source, a settings file included.
	asFleet := newInvocation(fleetCommand, process)
	asFleet.salvage()
	implied := waitCommand.name
	switch {
	case lastValue(asFleet.settings, "plan") != "":
		implied = fleetCommand.name
	case env.get(deployCommandVariable) != "":
		implied = runCommand.name
	}
	name := cmp.Or(env.get(commandVariable), implied)
	for _, c := range []command{waitCommand, statusCommand, runCommand, analyzeCommand, fleetCommand} {
		if c.name == name {
			in := newInvocation(c, process)
			in.files = asFleet.files
			in.asStep = true
			return in, cmp.Or(in.keepResultsDir(), in.checkNothingIsIgnored(), in.readTries())
		}
	}
	err := fmt.Errorf("%s must be wait, status, run, analyze or fleet, got %s", commandVariable, quote(name))
	in := newInvocation(waitCommand, process)
	in.asStep = true
	return in, err
}

// keepResultsDir refuses an extra argument that takes the results away from where the platform collects them.
func (in *invocation) keepResultsDir() error {
	const flag = "results-dir"
	folder := in.env.get(variableFor(flag))
	if folder == "" || !hasSetting(scanLeniently(in.flags, in.env.extraArgs()).settings, flag) {
		return nil
	}
	// The command line wins, so this refusal reaches the platform too.
	in.Args = slices.Concat([]string{"--" + flag + "=" + folder}, in.Args)
	return fmt.Errorf("%s: --%s would take the step's results away from %s; use --result-file for a copy",
		extraArgsVariable, flag, folder)
}

// checkNothingIsIgnored covers the inputs that say what to check, which a passing step must not have skipped.
func (in *invocation) checkNothingIsIgnored() error {
	var ignored []string
	if !in.takesTargets {
		ignored = append(ignored, targetsVariable)
	}
	if !in.takesCommand {
		ignored = append(ignored, deployCommandVariable)
	}
	checks := []string{
		"selector", "filename", "expect-image", "revision", "after-revision", "stable-for", "analysis", "compare", "plan",
	}
	for _, flag := range checks {
		if in.flags.Lookup(flag) == nil {
			ignored = append(ignored, variableFor(flag))
		}
	}
	for _, variable := range ignored {
		if value := in.env.get(variable); value != "" && value != "false" {
			return fmt.Errorf("%s is set, but %s would ignore it: leave it empty, or choose another command", variable, in.name)
		}
	}
	return nil
}

func (in *invocation) addDefaultTimeout() {
	value := in.env.get(defaultTimeoutVariable)
	if value != "" && !hasSetting(in.settings, "timeout") {
		timeout := setting{flag: in.flags.Lookup("timeout"), value: value, variable: defaultTimeoutVariable}
		in.settings = append(in.settings, timeout)
	}
}

// pauseCutoff keeps a timeout that the user never chose from ending a pause as TimedOut, which would roll it back.
// The margin lets the gate confirm and explain the pause first.
func (in *invocation) pauseCutoff(timeout time.Duration) time.Duration {
	if !slices.ContainsFunc(in.settings, func(s setting) bool { return s.variable == defaultTimeoutVariable }) {
		return 0
	}
	return timeout - min(timeout/4, time.Minute)
}
