package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// The sections of flags.
const (
	ownSection         = "Flags"
	targetSection      = "Target flags"
	timeSection        = "Deadline flags"
	successSection     = "Success flags"
	analysisSection    = "Analysis flags"
	outputSection      = "Output flags"
	observationSection = "Observation flags"
	connectionSection  = "Connection flags"
)

var sectionOrder = []string{
	ownSection, targetSection, timeSection, successSection, analysisSection,
	outputSection, observationSection, connectionSection,
}

var outcomeMeanings = []struct {
	outcome result.Outcome
	meaning string
}{
	{result.Succeeded, "every target is complete, and any analysis passed"},
	{result.Failed, "a lasting fault, an abort, a failed Job or a deleted target"},
	{result.Invalid, "bad flags or files"},
	{result.DeadlineExceeded, "no progress within the progress deadline"},
	{result.TimedOut, "--timeout or --queue-timeout ran out"},
	{result.Paused, "the rollout is paused; the code is 0 under --on-pause=succeed"},
	{result.Superseded, "another revision took over"},
	{result.AnalysisFailed, "a metric failed"},
	{result.Inconclusive, "a metric was inconclusive or had no data"},
	{result.Error, "the gate could not judge: a target or permission is missing, or a provider failed"},
	{result.Progressing, "status found the rollout still in progress"},
	{result.Unreachable, "the API server did not answer, so a retry may help"},
	{result.Cancelled, "stopped by SIGINT; the code is 143 for SIGTERM"},
}

const variablesHelp = `  Each flag can be set as ROLLOUT_GATE_<FLAG>, such as ROLLOUT_GATE_PROGRESS_DEADLINE=5m, with one
  value per line if it can be repeated. ROLLOUT_GATE_TARGETS holds targets, and ROLLOUT_GATE_EXTRA_ARGS
  any flags, one per line. The command line overrides variables, which override a --config file.
  A duration is 90s, 5m, 1h30m or a number of seconds.`

const helpWidth = 110

type flagSection struct {
	title string
	flags []*pflag.Flag
}

func sectionOf(flag *pflag.Flag) string {
	return cmp.Or(strings.Join(flag.Annotations[sectionAnnotation], ""), ownSection)
}

func sectionsOf(c *cobra.Command) []flagSection {
	sections := make([]flagSection, len(sectionOrder))
	c.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" || flag.Name == "version" {
			return
		}
		s := &sections[slices.Index(sectionOrder, sectionOf(flag))]
		s.title = sectionOf(flag)
		s.flags = append(s.flags, flag)
	})
	return slices.DeleteFunc(sections, func(s flagSection) bool { return s.flags == nil })
}

// flagHelp is a flag as the help and the reference page show it.
type flagHelp struct{ syntax, meaning, initial string }

func describeFlag(flag *pflag.Flag) flagHelp {
	placeholder, meaning := pflag.UnquoteUsage(flag)
	help := flagHelp{syntax: "--" + flag.Name, meaning: meaning}
	if flag.Shorthand != "" {
		help.syntax = "-" + flag.Shorthand + ", " + help.syntax
	}
	if flag.Annotations[choicesAnnotation] == nil {
		placeholder = strings.ToUpper(placeholder)
	}
	help.syntax = strings.TrimSpace(help.syntax + " " + placeholder)
	if isRepeatable(flag) {
		help.meaning += "; can be repeated"
	}
	if !slices.Contains([]string{"false", "0", "[]"}, flag.DefValue) {
		help.initial = flag.DefValue
	}
	return help
}

func usageLine(c *cobra.Command) string {
	if !c.HasParent() {
		return program + " COMMAND [flags]"
	}
	line := c.Parent().CommandPath() + " " + c.Use
	if len(sectionsOf(c)) > 0 && !strings.Contains(line, "[flags]") {
		line += " [flags]"
	}
	return line
}

func helpText(c *cobra.Command) string {
	var text strings.Builder
	block := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&text, "\n%s:\n%s\n", title, strings.TrimRight(body, "\n"))
		}
	}
	text.WriteString(strings.TrimSpace(cmp.Or(c.Long, c.Short)) + "\n")
	block("Usage", "  "+usageLine(c))
	block("Examples", c.Example)
	block("Commands", commandList(c))
	for _, s := range sectionsOf(c) {
		block(s.title, flagList(s.flags))
	}
	if endsInVerdict := c.Flags().Lookup("result-file") != nil; endsInVerdict || !c.HasParent() {
		block("Variables", variablesHelp)
		block("Exit codes", exitCodeList())
	}
	if c.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "\nRun \"%s COMMAND --help\" for more on a command.\n", c.CommandPath())
	}
	return text.String()
}

func commandList(c *cobra.Command) string {
	var list strings.Builder
	for _, child := range c.Commands() {
		if child.IsAvailableCommand() {
			fmt.Fprintf(&list, "  %-12s%s\n", child.Name(), child.Short)
		}
	}
	return list.String()
}

func exitCodeList() string {
	var list strings.Builder
	for _, row := range outcomeMeanings {
		fmt.Fprintf(&list, "  %3d  %-17s %s\n", row.outcome.ExitCode(), row.outcome, row.meaning)
	}
	return list.String()
}

func flagList(flags []*pflag.Flag) string {
	const column = 36
	var list strings.Builder
	for _, flag := range flags {
		help := describeFlag(flag)
		words := strings.Fields(help.meaning)
		if help.initial != "" {
			words = append(words, "(default "+help.initial+")")
		}
		line := "  " + help.syntax
		if flag.Shorthand == "" {
			line = "    " + line
		}
		for i, word := range words {
			if i == 0 && len(line) >= column || len(line)+len(word) >= helpWidth {
				list.WriteString(line + "\n")
				line = ""
			}
			line = fmt.Sprintf("%-*s %s", column, line, word)
		}
		list.WriteString(line + "\n")
	}
	return list.String()
}
