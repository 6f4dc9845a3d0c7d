package cli

import (
	"strings"
	"unicode"

	"github.com/spf13/pflag"
)

// The variables that stand for no flag.
const (
	variablePrefix          = "ROLLOUT_GATE_"
	targetsVariable         = variablePrefix + "TARGETS"
	extraArgsVariable       = variablePrefix + "EXTRA_ARGS"
	deployCommandVariable   = variablePrefix + "DEPLOY_COMMAND"
	commandVariable         = variablePrefix + "COMMAND"
	defaultTimeoutVariable  = variablePrefix + "DEFAULT_TIMEOUT"
	retriesVariable         = variablePrefix + "UNREACHABLE_RETRIES"
	earlierTriesVariable    = variablePrefix + "EARLIER_TRIES"
	terminationLogVariable  = variablePrefix + "TERMINATION_LOG"
	resultParameterVariable = variablePrefix + "RESULT_PARAMETER"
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

func (e environment) lines(name string) []string { return linesOf(e[name]) }

// linesOf returns the lines that are not blank, trimmed.
func linesOf(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// settings returns what the flags' own variables say.
func (e environment) settings(flags *pflag.FlagSet) []setting {
	var settings []setting
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := variableFor(flag.Name)
		values := []string{e.get(variable)}
		if values[0] == "" || !hasVariable(flag) {
			return
		}
		if isRepeatable(flag) {
			values = e.lines(variable)
		}
		for _, value := range values {
			settings = append(settings, setting{flag: flag, value: expandHome(flag, value), variable: variable})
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
		gap := strings.IndexFunc(line, unicode.IsSpace)
		if gap > 0 && line[0] == '-' && !strings.Contains(line[:gap], "=") {
			args[i] = line[:gap] + "=" + strings.TrimSpace(line[gap:])
		}
	}
	return joinVerbosity(args)
}
