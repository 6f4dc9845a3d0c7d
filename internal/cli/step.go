package cli

import (
	"cmp"
	"fmt"
	"slices"
)

const stepName = "step"

// stepHelp is only help: the command that it picks does the work.
var stepHelp = command{
	name:  stepName,
	short: "What the pipeline wrappers run: the command that the variables describe",
	long: `Run the command that ROLLOUT_GATE_COMMAND names: wait, status, analyze or fleet. If it is empty, run
fleet when there is a plan or a deploy command, and wait otherwise. That command's flags apply.

This lets a container step with no shell be set up by variables alone. Since all of them are then
meant for this one run, targets, templates or a plan that the command would not use are refused.
ROLLOUT_GATE_DEFAULT_TIMEOUT is the timeout when no other is given.`,
	example: `  ROLLOUT_GATE_TARGETS=deploy/web ROLLOUT_GATE_NAMESPACE=shop rollout-gate step`,
}

var stepCommands = []string{"wait", "status", "analyze", "fleet"}

func routeStep(process Process) (*invocation, error) {
	env, implied := newEnvironment(process.Environ), waitCommand.name
	if env.get(variableFor("plan")) != "" || env.get(deployCommandVariable) != "" {
		implied = "fleet"
	}
	name := cmp.Or(env.get(commandVariable), implied)
	chosen, found := findCommand(name)
	if !found || !slices.Contains(stepCommands, name) {
		return newInvocation(waitCommand, process), fmt.Errorf("%s must be %s, got %s", commandVariable, wordList(stepCommands, "or"), quote(name))
	}
	in := newInvocation(chosen, process)
	in.asStep = true
	return in, cmp.Or(in.checkResultsStayPut(), in.checkNothingIsIgnored())
}

// checkResultsStayPut keeps an extra argument from taking the results away from where the platform collects them.
func (in *invocation) checkResultsStayPut() error {
	const flag = "results-dir"
	folder := in.env.get(variableFor(flag))
	if folder == "" || !sets(outputSettings(in.flags, in.env.extraArgs()), flag) {
		return nil
	}
	// The command line wins, so this refusal reaches the platform too.
	in.Args = slices.Concat([]string{"--" + flag + "=" + folder}, in.Args)
	return fmt.Errorf("%s: --%s would take the step's results away from %s; use --result-file for a copy", extraArgsVariable, flag, folder)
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
	for _, flag := range []string{"selector", "filename", "expect-image", "analysis", "plan"} {
		if in.flags.Lookup(flag) == nil {
			ignored = append(ignored, variableFor(flag))
		}
	}
	for _, variable := range ignored {
		if in.env.get(variable) != "" {
			return fmt.Errorf("%s is set, but %s would ignore it: leave it empty, or choose another command", variable, in.name)
		}
	}
	return nil
}

func (in *invocation) addDefaultTimeout() {
	if value := in.env.get(defaultTimeoutVariable); value != "" && !sets(in.settings, "timeout") {
		in.settings = append(in.settings, setting{"timeout", value, defaultTimeoutVariable})
	}
}
