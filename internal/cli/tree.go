package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/suggest"
)

const (
	rootHelp = `rollout-gate is the pipeline step after a Kubernetes deploy. It follows the rollout, decides whether
the pipeline may go on, and says why. It installs nothing in the cluster.`
	rootExample = `  kubectl apply -f app.yaml
  rollout-gate wait -f app.yaml`
)

// tree holds the commands as cobra sees them. Cobra finds the command, and runs help, version and completion. It
// does not run the others, because it gives up at the first bad flag, before the outputs are known.
type tree struct {
	root     *cobra.Command
	commands map[*cobra.Command]command
}

// newTree leaves out the flags, since a run needs only those of its own command.
func newTree() tree {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{Use: program, Long: rootHelp, Example: rootExample, SilenceErrors: true, SilenceUsage: true}
	t := tree{root: root, commands: map[*cobra.Command]command{}}
	for _, c := range commands() {
		parent, words, _ := root.Find(strings.Fields(c.name)) // The last word is not found yet.
		node := &cobra.Command{
			Use:     strings.TrimSpace(words[0] + " " + c.operands),
			Short:   c.short,
			Long:    c.long,
			Example: c.example,
			Run:     func(*cobra.Command, []string) {}, // Cobra hides a command that has none.
		}
		parent.AddCommand(node)
		t.commands[node] = c
	}
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(c *cobra.Command, _ []string) { fmt.Fprint(c.OutOrStdout(), versionLine()) },
	})
	return t
}

// cobraWords start the command lines that cobra answers with commands and flags of its own.
var cobraWords = []string{
	"help", "completion", "--help", "-h", "--version", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd,
}

// route picks the command, and returns nil for one that cobra runs. With an error, it still returns an invocation
// through which to report it.
func route(process Process) (*invocation, error) {
	args, err := commandFirst(process.Args)
	if err != nil {
		return newInvocation(waitCommand, process), err
	}
	if slices.Contains(cobraWords, args[0]) {
		return nil, nil
	}
	t := newTree()
	node, _, _ := t.root.Find(args[:1]) // The root stands for a command that does not exist.
	if node == t.root {
		return newInvocation(waitCommand, process), unknownCommand(args[0])
	}
	rest := args[1:]
	if node.HasSubCommands() {
		// Cobra needs the flags to tell a child's name from a flag's value.
		node.Flags().AddFlagSet(flagsOf(t.commands[node]))
		node, rest, _ = node.Find(rest) // Only the root can fail.
	}
	chosen, isOurs := t.commands[node]
	process.Args = rest
	switch {
	case !isOurs:
		return nil, nil
	case chosen.name == stepCommand.name:
		return routeStep(process)
	}
	return newInvocation(chosen, process), nil
}

// commandFirst moves the command's name to the front. Flags may come before it, as they may with kubectl.
func commandFirst(args []string) ([]string, error) {
	if len(args) > 0 && (!strings.HasPrefix(args[0], "-") || slices.Contains(cobraWords, args[0])) {
		return args, nil
	}
	flags := everyFlag()
	flags.SetInterspersed(false)
	if err := flags.ParseAll(args, func(*pflag.Flag, string) error { return nil }); err != nil {
		return nil, scanError(flags, err)
	}
	if flags.NArg() == 0 || flags.ArgsLenAtDash() == 0 {
		return nil, errors.New("no command was given: " + commandHint)
	}
	name := len(args) - flags.NArg()
	return slices.Concat(args[name:name+1], args[:name], args[name+1:]), nil
}

const commandHint = `the usual one is "` + program + ` wait deploy/web", and "` + program + ` --help" lists the others`

func unknownCommand(word string) error {
	names := []string{"help", "version", "completion"}
	for _, c := range commands() {
		names = append(names, c.name)
	}
	if meant := suggest.Closest(word, names); meant != "" {
		return fmt.Errorf("there is no command %s; did you mean %q?", quote(word), meant)
	}
	return fmt.Errorf("there is no command %s: %s", quote(word), commandHint)
}

// newHelpTree returns the tree with all that help and completion need.
func newHelpTree(stdout io.Writer) *cobra.Command {
	t := newTree()
	for node, c := range t.commands {
		addFlags(node, flagsOf(c))
		if c.takesTargets {
			node.ValidArgsFunction = completeTypes
		}
	}
	root := t.root
	root.SetOut(stdout)
	root.Version = versionLine()
	root.SetVersionTemplate(root.Version)
	root.SetHelpFunc(func(c *cobra.Command, _ []string) { fmt.Fprint(c.OutOrStdout(), helpText(c)) })
	root.SetHelpCommand(&cobra.Command{Use: "help [COMMAND]", Short: "Print a command's help", RunE: printHelp})
	root.InitDefaultCompletionCmd()

	completion, _, _ := root.Find([]string{"completion"}) // It has just been added.
	completion.Use = "completion SHELL"
	completion.Short = "Print a completion script for bash, zsh, fish or powershell"
	completion.Long = completion.Short + ".\nAdd --help after the shell's name to see how to load it."
	// Left alone, cobra answers an unknown shell with its help and exit code 0.
	completion.Args = cobra.ArbitraryArgs
	completion.RunE = func(*cobra.Command, []string) error {
		return errors.New("completion takes a shell: bash, zsh, fish or powershell")
	}
	return root
}

func printHelp(help *cobra.Command, names []string) error {
	subject, _, err := help.Root().Find(names)
	if err != nil {
		return unknownCommand(names[0])
	}
	return subject.Help()
}

func addFlags(c *cobra.Command, flags *pflag.FlagSet) {
	c.Flags().SortFlags = false
	c.Flags().AddFlagSet(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		if choices := flag.Annotations[choicesAnnotation]; choices != nil {
			complete := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
			cobra.CheckErr(c.RegisterFlagCompletionFunc(flag.Name, complete))
		}
	})
}

// completeTypes offers the kinds that have a reader.
func completeTypes(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var types []cobra.Completion
	for _, kind := range kinds.Catalog() {
		name := strings.ToLower(kind.Kind)
		if kind.Version == "" {
			name += "." + kind.Group
		}
		types = append(types, name+"/")
	}
	return types, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// runCobra runs help, version or completion.
func runCobra(process Process, args []string) int {
	root := newHelpTree(process.Stdout)
	completer{process}.addCompletions(root)
	root.SetArgs(args)
	root.SetErr(process.Stderr)
	if err := root.Execute(); err != nil {
		return newInvocation(command{}, process).reportBadInput(err)
	}
	return 0
}
