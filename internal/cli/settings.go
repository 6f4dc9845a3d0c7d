package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// setting is one value for one flag.
type setting struct {
	flag  *pflag.Flag
	value string
	// variable or file names where it came from. Both are empty for the command line.
	variable string
	file     string
	// isDefaultArg marks an --arg that counts only if a template has it and no stronger source gives it.
	isDefaultArg bool
}

// origin is the flag, variable or file that the setting came from.
func (s setting) origin() string { return cmp.Or(s.file, s.variable, "--"+s.flag.Name) }

// source is the setting's name as the user wrote it.
func (s setting) source() string {
	if s.file != "" {
		return s.file + ": " + s.flag.Name
	}
	switch s.variable {
	case "":
		return "--" + s.flag.Name
	case extraArgsVariable:
		return s.variable + ": --" + s.flag.Name
	}
	return s.variable
}

func (s setting) apply() error {
	if s.variable != "" && strings.Contains(s.value, "\n") {
		return fmt.Errorf("%s takes one value, but holds several lines", s.source())
	}
	err := s.flag.Value.Set(s.value)
	switch {
	case err == nil:
		return nil
	case isSecret(s.flag):
		return fmt.Errorf("%s %w", s.source(), err)
	case s.flag.Value.Type() == "bool":
		return fmt.Errorf("%s must be true or false, got %s", s.source(), quote(s.value))
	case s.flag.Value.Type() == "int":
		return fmt.Errorf("%s must be a whole number, got %s", s.source(), quote(s.value))
	default:
		return fmt.Errorf("%s %w, got %s", s.source(), err, quote(s.value))
	}
}

// forFlags returns the settings that have a flag of the same name in the set, bound to those flags.
func forFlags(flags *pflag.FlagSet, settings []setting) []setting {
	var found []setting
	for _, s := range settings {
		s.flag = flags.Lookup(s.flag.Name)
		if s.flag != nil {
			found = append(found, s)
		}
	}
	return found
}

// applyAgain sets another set of flags from settings whose errors have been reported already.
func applyAgain(flags *pflag.FlagSet, settings []setting) {
	for _, s := range forFlags(flags, settings) {
		_ = s.apply()
	}
}

func hasSetting(settings []setting, flag string) bool {
	return slices.ContainsFunc(settings, func(s setting) bool { return s.flag.Name == flag })
}

// lastValue returns the value that counts for a flag that takes one, or "" if it has none.
func lastValue(settings []setting, flag string) string {
	for _, s := range slices.Backward(settings) {
		if s.flag.Name == flag {
			return s.value
		}
	}
	return ""
}

// read sets the flags and operands.
func (in *invocation) read() error {
	typed, err := scan(in.flags, in.Args)
	if err != nil {
		return err
	}
	extra, err := in.readExtraArgs()
	if err != nil {
		return fmt.Errorf("%s: %w", extraArgsVariable, err)
	}
	if err := in.env.checkSpelling(in.flags); err != nil {
		return err
	}
	given := mergeSettings(typed.settings, extra.settings, in.env.settings(in.flags))
	if err := in.readSettingsFiles(given).err; err != nil {
		return err
	}
	in.readOperands(typed, extra)
	if slices.ContainsFunc(in.args, isURL) {
		return errURLOperand
	}
	in.settings = below(forFlags(in.flags, in.fromFiles(given)), given)
	if in.asStep {
		in.addDefaultTimeout()
	}
	if err := checkNoneIsOverwritten(in.settings); err != nil {
		return err
	}
	for _, s := range in.settings {
		if s.isDefaultArg {
			continue
		}
		if err := s.apply(); err != nil {
			return err
		}
	}
	return in.checkOutputsAreKept()
}

// errURLOperand does not show the URL, which is most likely a second webhook.
var errURLOperand = errors.New("an argument is a URL that belongs to no flag: give each webhook a --notify of its own")

func isURL(word string) bool { return strings.Contains(word, "://") }

// mergeSettings lets the command line win over ROLLOUT_GATE_EXTRA_ARGS. That in turn wins over a flag's own
// variable, or adds to it where the flag can be repeated.
func mergeSettings(typed, extra, variables []setting) []setting {
	variables = slices.DeleteFunc(variables, func(s setting) bool {
		return hasSetting(extra, s.flag.Name) && !isRepeatable(s.flag)
	})
	return below(append(variables, extra...), typed)
}

// checkNoneIsOverwritten refuses a second value where keeping only the last would leave a workload unchecked.
func checkNoneIsOverwritten(settings []setting) error {
	values := map[string]string{}
	for _, s := range settings {
		if !slices.Contains([]string{"selector", "revision", "after-revision"}, s.flag.Name) {
			continue
		}
		if earlier, repeated := values[s.flag.Name]; repeated && earlier != s.value {
			return fmt.Errorf("%s takes one value, but was given %s and %s", s.source(), quote(earlier), quote(s.value))
		}
		values[s.flag.Name] = s.value
	}
	return nil
}

func (in *invocation) readOperands(typed, extra scanned) {
	if in.takesCommand {
		in.deployCommand = typed.afterDash
		if len(in.deployCommand) == 0 {
			in.deployCommand = append(in.env.lines(deployCommandVariable), extra.afterDash...)
		}
	} else {
		typed.operands = append(typed.operands, typed.afterDash...)
		extra.operands = append(extra.operands, extra.afterDash...)
	}
	in.args = typed.operands
	if len(in.args) == 0 && in.takesTargets {
		in.args = append(strings.Fields(in.env.get(targetsVariable)), extra.operands...)
	}
}

// readExtraArgs skips the flags of other commands, since a variable may be set for a whole pipeline.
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
	extra.settings = forFlags(in.flags, extra.settings)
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
			if isLongFlag(flags, word) {
				return fmt.Errorf("%s and %s share a line: write one argument per line", flagName(first), flagName(word))
			}
		}
	}
	return nil
}

// fromCommandLine reports whether the flag was typed, as opposed to unset or set by a variable or a file.
func (in *invocation) fromCommandLine(flag string) bool {
	return slices.ContainsFunc(in.settings, func(s setting) bool { return s.flag.Name == flag && s.variable == "" && s.file == "" })
}

// fileOf returns the settings file that sets the flag, or "" if none does.
func (in *invocation) fileOf(flag string) string {
	for _, s := range slices.Backward(in.settings) {
		if s.flag.Name == flag {
			return s.file
		}
	}
	return ""
}

// withFile adds the settings file to a refusal that starts with a flag, since the user never typed that flag.
func (in *invocation) withFile(refusal string) string {
	rest, isAboutFlag := strings.CutPrefix(refusal, "--")
	if file := in.fileOf(flagName(rest)); isAboutFlag && file != "" {
		return file + ": " + rest
	}
	return refusal
}
