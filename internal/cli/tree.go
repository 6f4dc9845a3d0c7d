package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/workload"
)

var rootHelp = command{
	long: `rollout-gate is the pipeline step after a Kubernetes deploy. It follows the rollout, decides whether
the pipeline may go on, and says why. It installs nothing in the cluster.`,
	example: `  kubectl apply -f app.yaml
  rollout-gate wait -f app.yaml`,
}

// newTree returns the commands as cobra sees them, for help and completion. Those that judge are not run
// through it, because it gives up at the first bad flag, before the outputs are known.
func newTree(stdout io.Writer) *cobra.Command {
	root := describe(rootHelp)
	root.Use, root.Version = program, versionLine()
	root.SetOut(stdout)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetVersionTemplate(versionLine())
	root.SetHelpFunc(func(c *cobra.Command, _ []string) { fmt.Fprint(c.OutOrStdout(), helpText(c)) })
	byName := map[string]*cobra.Command{"": root}
	for _, c := range commands {
		byName[c.name] = describe(c)
		addFlags(byName[c.name], newInvocation(c, Process{}).flags)
	}
	for _, c := range commands {
		byName[c.name[:max(strings.LastIndex(c.name, " "), 0)]].AddCommand(byName[c.name])
	}
	root.AddCommand(describe(stepHelp), &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(c *cobra.Command, _ []string) { fmt.Fprint(c.OutOrStdout(), versionLine()) },
	})
	root.SetHelpCommand(&cobra.Command{Use: "help [COMMAND]", Short: "Print a command's help", RunE: printHelp})
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		// Left alone, cobra answers an unknown shell with its help and exit code 0.
		completion.RunE = func(*cobra.Command, []string) error {
			return errors.New("completion takes a shell: bash, zsh, fish or powershell")
		}
		completion.Args, completion.Use = cobra.ArbitraryArgs, "completion SHELL"
		completion.Short = "Print a completion script for bash, zsh, fish or powershell"
		completion.Long = completion.Short + ".\nThe help of each says how to load it."
	}
	return root
}

func printHelp(help *cobra.Command, names []string) error {
	subject, rest, err := help.Root().Find(names)
	if err != nil || subject == help.Root() && len(rest) > 0 {
		return unknownCommand(names[0])
	}
	return subject.Help()
}

func init() { cobra.EnableCommandSorting = false }

func describe(c command) *cobra.Command {
	described := &cobra.Command{
		Use:   strings.TrimSpace(c.name[strings.LastIndex(c.name, " ")+1:] + " " + c.operands),
		Short: c.short, Long: c.long, Example: c.example,
	}
	if c.name != "" {
		described.Run = func(*cobra.Command, []string) {} // Cobra hides a command that has none.
	}
	if c.judge != nil {
		described.Annotations = map[string]string{judgesAnnotation: "true"}
	}
	if c.takesTargets {
		described.ValidArgsFunction = completeTypes
	}
	return described
}

func addFlags(c *cobra.Command, flags *pflag.FlagSet) {
	c.Flags().SortFlags = false
	c.Flags().AddFlagSet(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		if choices := flag.Annotations[choicesAnnotation]; choices != nil {
			cobra.CheckErr(c.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
		}
	})
}

// completeTypes offers the kinds that have a reader. Completion never waits for a cluster.
func completeTypes(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var types []cobra.Completion
	for _, kind := range workload.NewCatalog() {
		name := strings.ToLower(kind.Kind)
		if kind.Version == "" {
			name += "." + kind.Group
		}
		types = append(types, name+"/")
	}
	return types, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func runBuiltIn(process Process) int {
	root := newTree(process.Stdout)
	root.SetArgs(process.Args)
	root.SetErr(process.Stderr)
	if err := root.Execute(); err != nil {
		return complain(process, err)
	}
	return 0
}

// helpRequest is the process that prints this command's help.
func (in *invocation) helpRequest() Process {
	process := in.Process
	process.Args = append([]string{"help"}, strings.Fields(in.name)...)
	if in.asStep {
		process.Args = []string{"help", stepName}
	}
	return process
}
