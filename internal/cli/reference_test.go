package cli

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write docs/commands.md and docs/settings.schema.json")

const (
	referencePath     = "../../docs/commands.md"
	referenceTemplate = "testdata/commands.md.tmpl"
	regenerate        = "go test ./internal/cli -update"
)

func TestReferenceMatchesTheCommands(t *testing.T) {
	layout, err := template.ParseFiles(referenceTemplate)
	require.NoError(t, err)
	commands := documentedCommands(newHelpTree(io.Discard))
	var page strings.Builder
	fmt.Fprintf(&page, "<!-- Made from the help texts and internal/cli/%s by: %s -->\n", referenceTemplate, regenerate)
	require.NoError(t, layout.Execute(&page, struct{ Commands, Flags, ExitCodes string }{
		Commands:  commandSections(commands),
		Flags:     flagTables(t, commands),
		ExitCodes: exitCodeTable(),
	}))
	if *update {
		require.NoError(t, os.WriteFile(referencePath, []byte(page.String()), 0o600))
	}
	committed, err := os.ReadFile(referencePath)
	require.NoError(t, err)
	require.Equal(t, page.String(), string(committed), "docs/commands.md is out of date: run %s", regenerate)
}

// documentedCommands leaves out the shells, which are children of completion.
func documentedCommands(parent *cobra.Command) []*cobra.Command {
	var commands []*cobra.Command
	for _, c := range parent.Commands() {
		commands = append(commands, c)
		if c.Name() != "completion" {
			commands = append(commands, documentedCommands(c)...)
		}
	}
	return commands
}

func commandName(c *cobra.Command) string {
	return strings.TrimPrefix(c.CommandPath(), program+" ")
}

// commandSections shows each command's first example, and leaves the others to its help.
func commandSections(commands []*cobra.Command) string {
	var text strings.Builder
	for _, c := range commands {
		fmt.Fprintf(&text, "\n### %s\n\n`%s`\n\n%s\n", commandName(c), usageLine(c), cmp.Or(c.Long, c.Short+"."))
		if first, _, _ := strings.Cut(c.Example, "\n\n"); first != "" {
			fmt.Fprintf(&text, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+first, "\n  ", "\n"))
		}
	}
	return text.String()
}

func exitCodeTable() string {
	var table strings.Builder
	table.WriteString("| Code | Outcome | Meaning |\n|---|---|---|\n")
	for _, row := range outcomeMeanings {
		fmt.Fprintf(&table, "| %d | `%s` | %s |\n", row.outcome.ExitCode(), row.outcome, row.meaning)
	}
	return table.String()
}

// flagRow is a flag with the commands that take it.
type flagRow struct {
	flagHelp
	section  string
	commands []string
}

// flagRows lists each flag once, in the section and with the default of the first command that has it.
func flagRows(t *testing.T, commands []*cobra.Command) []flagRow {
	var rows []flagRow
	for _, c := range commands {
		for _, s := range sectionsOf(c) {
			for _, declared := range s.flags {
				help := describeFlag(declared)
				i := slices.IndexFunc(rows, func(row flagRow) bool { return row.syntax == help.syntax && row.meaning == help.meaning })
				if i < 0 {
					i = len(rows)
					rows = append(rows, flagRow{flagHelp: help, section: s.title})
				}
				rows[i].commands = append(rows[i].commands, commandName(c))
			}
		}
	}
	// The page says once that these take every flag of wait.
	likeWait := []string{"check", "config"}
	for i, row := range rows {
		if slices.Contains(row.commands, waitCommand.name) {
			require.Subset(t, row.commands, likeWait, row.syntax)
			rows[i].commands = without(row.commands, likeWait)
		}
	}
	return rows
}

// flagTables names the commands once above each shared section, and in a row only where they differ.
func flagTables(t *testing.T, commands []*cobra.Command) string {
	all := flagRows(t, commands)
	var text strings.Builder
	for _, title := range slices.Concat(without(sectionOrder, []string{ownSection}), []string{ownSection}) {
		rows := slices.DeleteFunc(slices.Clone(all), func(row flagRow) bool { return row.section != title })
		var usual []string
		if title == ownSection {
			text.WriteString("\n### Other flags\n")
		} else {
			usual = mostCommonCommands(rows)
			fmt.Fprintf(&text, "\n### %s\n\nThese are for %s.\n", title, commandNames(usual, "and"))
		}
		text.WriteString("\n| Flag | Meaning |\n|---|---|\n")
		for _, row := range rows {
			meaning := row.meaning
			if row.initial != "" {
				meaning += " (default `" + row.initial + "`)"
			}
			fmt.Fprintf(&text, "| `%s` | %s.%s |\n", strings.ReplaceAll(row.syntax, "|", `\|`), meaning, exceptions(row.commands, usual))
		}
	}
	return text.String()
}

func mostCommonCommands(rows []flagRow) []string {
	counts := map[string]int{}
	for _, row := range rows {
		counts[fmt.Sprint(row.commands)]++
	}
	return slices.MaxFunc(rows, func(a, b flagRow) int {
		return counts[fmt.Sprint(a.commands)] - counts[fmt.Sprint(b.commands)]
	}).commands
}

// exceptions says how a flag's commands differ from the usual ones of its section, in the shorter of two ways.
func exceptions(commands, usual []string) string {
	added := without(commands, usual)
	missing := without(usual, commands)
	if len(commands) <= len(added)+len(missing) {
		return " Only for " + commandNames(commands, "and") + "."
	}
	var text string
	if len(added) > 0 {
		text += " Also for " + commandNames(added, "and") + "."
	}
	if len(missing) > 0 {
		text += " Not for " + commandNames(missing, "or") + "."
	}
	return text
}

func without(list, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(unwanted, item) })
}

func commandNames(names []string, conjunction string) string {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, "`"+name+"`")
	}
	return wordList(quoted, conjunction)
}
