package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// read sets the flags and operands. The command line wins over ROLLOUT_GATE_EXTRA_ARGS, which wins over a
// flag's own variable, or adds to it where the flag can be repeated.
func (in *invocation) read() error {
	typed, err := scan(in.flags, in.Args)
	if err != nil {
		return err
	}
	extra, err := in.readExtraArgs()
	if err != nil {
		return fmt.Errorf("%s: %w", extraArgsVariable, err)
	}
	in.warnings = in.env.misspelt()
	in.settings = mergeSettings(in.flags, typed.settings, extra.settings, in.env.settings(in.flags))
	if in.asStep {
		in.addDefaultTimeout()
	}
	for _, s := range in.settings {
		if err := s.apply(in.flags); err != nil {
			return err
		}
		// Before a first deploy there is no revision to give, so this is no error.
		if s.flag == "after-revision" && s.value == "" {
			in.warnings = append(in.warnings, "--after-revision is empty, so any revision can pass")
		}
	}
	in.readOperands(typed, extra)
	return nil
}

func mergeSettings(flags *pflag.FlagSet, typed, extra, variables []setting) []setting {
	variables = slices.DeleteFunc(variables, func(s setting) bool { return sets(extra, s.flag) && !isRepeatable(flags.Lookup(s.flag)) })
	return append(slices.DeleteFunc(append(variables, extra...), func(s setting) bool { return sets(typed, s.flag) }), typed...)
}

func sets(settings []setting, flag string) bool {
	return slices.ContainsFunc(settings, func(s setting) bool { return s.flag == flag })
}

func (in *invocation) readOperands(typed, extra scanned) {
	if !in.takesCommand {
		typed.operands, typed.afterDash = append(typed.operands, typed.afterDash...), nil
		extra.operands = append(extra.operands, extra.afterDash...)
	}
	in.args, in.deployCommand = typed.operands, typed.afterDash
	if len(in.args) == 0 && in.takesTargets {
		in.args = append(strings.Fields(in.env.get(targetsVariable)), extra.operands...)
	}
	if len(in.deployCommand) == 0 && in.takesCommand {
		in.deployCommand = append(in.env.lines(deployCommandVariable), extra.afterDash...)
	}
}

func (s setting) apply(flags *pflag.FlagSet) error {
	flag, source := flags.Lookup(s.flag), "--"+s.flag
	switch s.variable {
	case "":
	case extraArgsVariable:
		source = s.variable + ": " + source
	default:
		source = s.variable
	}
	if s.variable != "" && strings.Contains(s.value, "\n") {
		return fmt.Errorf("%s takes one value, but holds several lines", source)
	}
	err := flag.Value.Set(s.value)
	flag.Changed = true
	switch {
	case err == nil:
		return nil
	case isSecret(flag):
		return fmt.Errorf("%s %w", source, err)
	case flag.Value.Type() == "bool":
		return fmt.Errorf("%s must be true or false, got %s", source, quote(s.value))
	case flag.Value.Type() == "int":
		return fmt.Errorf("%s must be a whole number, got %s", source, quote(s.value))
	default:
		return fmt.Errorf("%s %w, got %s", source, err, quote(s.value))
	}
}

// readExtraArgs passes over the flags of other commands, since a variable may be set for a whole pipeline.
func (in *invocation) readExtraArgs() (scanned, error) {
	args := in.env.extraArgs()
	if len(args) == 0 {
		return scanned{}, nil
	}
	known := in.flags
	if !in.asStep {
		known = everyFlag()
	}
	if err := checkOnePerLine(known, args); err != nil {
		return scanned{}, err
	}
	extra, err := scan(known, args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return extra, errors.New("--help would let the step pass without judging anything")
	case err == nil && in.asStep && !in.takesTargets && len(extra.operands) > 0:
		return extra, fmt.Errorf("%s is not a flag, and %s takes no targets", quote(extra.operands[0]), in.name)
	}
	extra.settings = slices.DeleteFunc(extra.settings, func(s setting) bool { return in.flags.Lookup(s.flag) == nil })
	for i := range extra.settings {
		extra.settings[i].variable = extraArgsVariable
	}
	return extra, err
}

func checkOnePerLine(flags *pflag.FlagSet, args []string) error {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		first, value, _ := strings.Cut(arg, "=")
		for word := range strings.FieldsSeq(value) {
			if name, isLong := strings.CutPrefix(word, "--"); isLong && flags.Lookup(flagName(name)) != nil {
				return fmt.Errorf("%s and --%s share a line: write one argument per line", flagName(first), flagName(name))
			}
		}
	}
	return nil
}

// fromCommandLine reports whether the flag was typed, as opposed to unset or set by a variable.
func (in *invocation) fromCommandLine(flag string) bool {
	return slices.ContainsFunc(in.settings, func(s setting) bool { return s.flag == flag && s.variable == "" })
}
