package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/suggest"
)

// The variables that stand for no flag.
const (
	variablePrefix         = "ROLLOUT_GATE_"
	targetsVariable        = variablePrefix + "TARGETS"
	extraArgsVariable      = variablePrefix + "EXTRA_ARGS"
	deployCommandVariable  = variablePrefix + "DEPLOY_COMMAND"
	commandVariable        = variablePrefix + "COMMAND"
	defaultTimeoutVariable = variablePrefix + "DEFAULT_TIMEOUT"
)

func variableFor(flag string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// environment holds the process's variables.
type environment map[string]string

func newEnvironment(environ []string) environment {
	env := make(environment, len(environ))
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

// get drops surrounding white space, such as the newline that ends a YAML block.
func (e environment) get(name string) string { return strings.TrimSpace(e[name]) }

func (e environment) lines(name string) []string {
	var lines []string
	for line := range strings.Lines(e[name]) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// settings returns what the flags' own variables say. Hidden flags only stand in for kubectl's, and have none.
func (e environment) settings(flags *pflag.FlagSet) []setting {
	var settings []setting
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := variableFor(flag.Name)
		values := []string{e.get(variable)}
		if values[0] == "" || flag.Hidden {
			return
		}
		if isRepeatable(flag) {
			values = e.lines(variable)
		}
		for _, value := range values {
			settings = append(settings, setting{flag.Name, value, variable})
		}
	})
	return settings
}

// extraArgs returns one argument for each line, with "--flag value" joined into "--flag=value".
func (e environment) extraArgs() []string {
	args := e.lines(extraArgsVariable)
	for i, line := range args {
		if line == "--" {
			break
		}
		if gap := strings.IndexFunc(line, unicode.IsSpace); gap > 0 && line[0] == '-' && !strings.Contains(line[:gap], "=") {
			args[i] = line[:gap] + "=" + strings.TrimSpace(line[gap:])
		}
	}
	return args
}

// misspelt warns of variables that nearly name a setting, since one that is silently unread can pass a
// rollout unchecked. Others are left alone: a Service called rollout-gate puts ROLLOUT_GATE_PORT in every pod.
func (e environment) misspelt() []string {
	var known, warnings []string
	for _, variable := range slices.Sorted(maps.Keys(e)) {
		name, ours := strings.CutPrefix(variable, variablePrefix)
		if !ours || e.get(variable) == "" || name == "PORT" {
			continue
		}
		if known == nil {
			known = variableNames()
		}
		if meant := suggest.Closest(name, known); meant != "" && meant != name {
			warnings = append(warnings, fmt.Sprintf("%s is not read; did you mean %s%s?", variable, variablePrefix, meant))
		}
	}
	return warnings
}

// variableNames leaves out the prefix.
func variableNames() []string {
	names := []string{targetsVariable, extraArgsVariable, deployCommandVariable, commandVariable, defaultTimeoutVariable}
	everyFlag().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, variableFor(flag.Name))
		}
	})
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, variablePrefix)
	}
	return names
}
