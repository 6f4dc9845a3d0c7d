package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
)

// configCommand is a function, since the schema that it prints is made from the list of commands.
func configCommand() command {
	return command{
		name:         "config",
		operands:     targetOperands,
		takesTargets: true,
		records:      true,
		rehearses:    true,
		short:        "Print each setting of wait, with its source",
		long: `Print the value that wait would use for each flag, and the flag, variable or file that it comes from. Secrets
are masked. No cluster is contacted, so a workload's own limits are not shown: check shows its deadline.

The order of precedence is: flag, variable, the workload's annotation, the workload's own field, later file,
earlier file, default.`,
		example: `  rollout-gate config --config org.yaml --config team.yaml

  # The JSON Schema of a settings file, for an editor
  rollout-gate config --schema`,
		print: func(flags *pflag.FlagSet) printFunc {
			schema := flags.Bool("schema", false, "Print the JSON Schema of a settings file instead")
			bindWatchFlag(flags)
			g := bindWaitFlags(flags)
			return func(ctx context.Context, in *invocation) error {
				if *schema {
					return writeSettingsSchema(in.Stdout)
				}
				return cmp.Or(in.printSettings(), checkValues(ctx, g.given(in)))
			}
		},
	}
}

// checkValues refuses the values that wait would. It reads no manifest, rule or template, which may not be there yet.
func checkValues(ctx context.Context, options gate.Options) error {
	options.Config = &rest.Config{}
	options.Targets = gate.Targets{Selector: options.Targets.Selector, Exclude: options.Targets.Exclude, AllowEmpty: true}
	options.RuleFiles = nil
	options.Analysis.Templates = nil
	options.Analysis.Args = nil
	if !options.Analysis.Compare {
		options.Analysis = gate.DefaultOptions().Analysis
	}
	return gate.Check(ctx, options)
}

// printSettings lists the settings that were given before the defaults.
func (in *invocation) printSettings() error {
	redactor := in.newRedactor()
	table := tabwriter.NewWriter(in.Stdout, 0, 0, 2, ' ', 0)
	row := func(name, source, value string) {
		fmt.Fprintf(table, "%s\t%s\t%s\n", name, safe.Line(source, maxShownValue), safe.Line(redactor.Text(value), maxShownValue))
	}
	row("SETTING", "SOURCE", "VALUE")
	for i, s := range in.settings {
		if !s.flag.Hidden && !slices.ContainsFunc(in.settings[i+1:], s.isReplacedBy) {
			row(s.flag.Name, s.origin(), s.shownValue(redactor))
		}
	}
	in.flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && !hasSetting(in.settings, flag.Name) && !slices.Contains(commandLineOnly, flag.Name) {
			row(flag.Name, "default", cmp.Or(strings.Trim(flag.DefValue, "[]"), "(unset)"))
		}
	})
	return table.Flush()
}

const maxShownValue = 1000

func (s setting) isReplacedBy(later setting) bool {
	if s.flag.Name != later.flag.Name {
		return false
	}
	name, _, _ := strings.Cut(s.value, "=")
	return !isRepeatable(s.flag) || s.flag.Name == argFlag && strings.HasPrefix(later.value, name+"=")
}

func (s setting) shownValue(redactor *redact.Redactor) string {
	switch s.flag.Name {
	case "token", "password", "notify":
		return redact.Placeholder
	case argFlag:
		name, value, _ := strings.Cut(s.value, "=")
		if redact.IsCredentialKey(name) {
			value = redact.Placeholder
		}
		redactor.AddVariable(name, value)
		return name + "=" + value
	default:
		redactor.AddVariable(s.flag.Name, s.value)
		return s.value
	}
}

// newRedactor is for a command that prints without the outputs.
func (in *invocation) newRedactor() *redact.Redactor {
	redactor := redact.New()
	redactor.AddEnviron(in.Environ)
	for _, webhook := range in.output.webhooks {
		redactor.Add(webhook.Secrets()...)
	}
	return redactor
}

// printLine writes text from a user or a cluster as one harmless line.
func printLine(to io.Writer, redactor *redact.Redactor, text string) {
	fmt.Fprintln(to, safe.Console(safe.Visible(strings.ReplaceAll(redactor.Text(text), "\n", " "))))
}
