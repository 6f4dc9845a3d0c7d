package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/suggest"
)

// builtInCommands have no variables and no outputs, and are left to cobra.
var builtInCommands = []string{"help", "version", "completion", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}

// route picks the command, and returns nil for a built-in one. With an error, it still returns an invocation
// through which to report it.
func route(process Process) (*invocation, error) {
	word, rest := firstOperand(process.Args)
	asks := func(flags ...string) bool {
		return word == "" && slices.ContainsFunc(rest, func(arg string) bool { return slices.Contains(flags, arg) })
	}
	if slices.Contains(builtInCommands, word) || asks("-h", "--help", "--version") {
		return nil, nil
	}
	process.Args = rest
	if word == stepName {
		return routeStep(process)
	}
	chosen, found := findCommand(word)
	if !found {
		// After an unknown flag, the word may be that flag's secret value.
		_, flagErr := scan(everyFlag(), rest)
		if errors.Is(flagErr, pflag.ErrHelp) {
			flagErr = nil
		}
		return newInvocation(waitCommand, process), cmp.Or(flagErr, unknownCommand(word))
	}
	next, rest := firstOperand(rest)
	if child, found := findCommand(word + " " + next); found {
		chosen, process.Args = child, rest
	}
	return newInvocation(chosen, process), nil
}

// firstOperand takes out the first word that is neither a flag nor a flag's value. Flags may come before the
// command, as they may with kubectl.
func firstOperand(args []string) (word string, rest []string) {
	var flags *pflag.FlagSet
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if !strings.HasPrefix(args[i], "-") {
			return args[i], slices.Concat(args[:i], args[i+1:])
		}
		if flags == nil {
			flags = everyFlag()
		}
		if _, err := scan(flags, args[i:i+1]); errors.As(err, new(missingValueError)) {
			i++
		}
	}
	return "", args
}

func unknownCommand(word string) error {
	names := []string{stepName, "help", "version", "completion"}
	for _, c := range commands {
		names = append(names, c.name)
	}
	const usual = `the usual one is "` + program + ` wait deploy/web", and "` + program + ` --help" lists the others`
	if word == "" {
		return errors.New("no command was given: " + usual)
	}
	if meant := suggest.Closest(word, names); meant != "" {
		return fmt.Errorf("there is no command %s; did you mean %q?", quote(word), meant)
	}
	return fmt.Errorf("there is no command %s: %s", quote(word), usual)
}
