// Package cli is the command line: it turns arguments and variables into a run of the gate, and sees to it
// that the outputs are written however that run ends.
package cli

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/githubaction"
	"github.com/rollout-gate/rollout-gate/internal/report"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const program = "rollout-gate"

// commands lists the commands in the order of the help, each parent before its children.
func commands() []command {
	return []command{
		waitCommand,
		statusCommand,
		runCommand,
		rollbackCommand,
		analyzeCommand,
		replayCommand,
		fleetCommand,
		fleetNextCommand,
		checkCommand,
		configCommand(),
		stepCommand,
	}
}

// Process is what the operating system hands to a run.
type Process struct {
	// Args leave out the program's name.
	Args []string
	// Environ holds NAME=VALUE pairs.
	Environ        []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// command describes a command whose flags can also come from variables. Help, completion and the reference
// page are all made from it. At most one of judge and print is set.
type command struct {
	// name is one word, or the parent's name and one more, as in "fleet next".
	name string
	// operands are what the usage line shows after the name.
	operands             string
	short, long, example string

	// takesTargets lets ROLLOUT_GATE_TARGETS stand in for the operands.
	takesTargets bool
	// takesCommand keeps the words after "--" apart, and lets ROLLOUT_GATE_DEPLOY_COMMAND stand in for them.
	takesCommand bool
	// records gives the command --record.
	records bool
	// replays leaves out --config and --notify: a recording has its own settings, and its verdict is no news.
	replays bool
	// rehearses gives a command that only prints the flags that one with a verdict gets.
	rehearses bool
	// notFromFiles are flags of its own whose keys in a settings file are meant for other commands.
	notFromFiles []string

	// judge declares the flags of a command that ends in a verdict, and returns what runs once they are set.
	// The output flags are added for it.
	judge func(*pflag.FlagSet) judgeFunc
	// print does the same for a command that only prints. Its error is reported as bad input.
	print func(*pflag.FlagSet) printFunc
}

type (
	// A judgeFunc must return within shutdown.Result of its context's end.
	judgeFunc func(context.Context, *invocation) result.Result
	printFunc func(context.Context, *invocation) error
)

// invocation is one run of a command.
type invocation struct {
	command
	// Process.Stdin fails once the run is canceled.
	Process
	env   environment
	flags *pflag.FlagSet

	// args are the operands, and deployCommand the words after "--" where the command takes them.
	args, deployCommand []string
	// settings are the values that the flags were given, from any source.
	settings []setting
	// files is nil until the settings files have been read.
	files *settingsFiles
	// asStep refuses input that the command would ignore: a wrapper's inputs are all meant for this one run.
	asStep bool
	action githubaction.Step
	tries  tries

	output outputFlags
	// outputs is open while a judgeFunc runs.
	outputs *report.Outputs

	// interim is the result to report if a signal leaves a rollback no time to return its own.
	interim atomic.Pointer[result.Result]

	runJudge judgeFunc
	runPrint printFunc
}

// newInvocation declares the command's flags. It reads nothing yet.
func newInvocation(c command, process Process) *invocation {
	in := &invocation{command: c, Process: process, env: newEnvironment(process.Environ), flags: newFlagSet()}
	if c.print != nil {
		in.runPrint = c.print(in.flags)
	}
	if c.judge != nil {
		in.runJudge = c.judge(in.flags)
	}
	if c.judge == nil && !c.rehearses {
		return in
	}
	in.output.bind(in.flags, c)
	if !c.replays {
		bindConfigFlag(in.flags)
	}
	return in
}

// flagsOf returns a command's flags, to parse by and never to set.
func flagsOf(c command) *pflag.FlagSet { return newInvocation(c, Process{}).flags }

// everyFlag returns the flags of all commands, each annotated with the commands that have it.
func everyFlag() *pflag.FlagSet {
	all := newFlagSet()
	for _, c := range commands() {
		own := flagsOf(c)
		all.AddFlagSet(own)
		own.VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				annotate(all.Lookup(flag.Name), commandsAnnotation, c.name)
			}
		})
	}
	return all
}
