package cli

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write docs/commands.md")

const (
	referencePath  = "../../docs/commands.md"
	referenceIntro = "testdata/reference-intro.md"
	regenerate     = "go test ./internal/cli -run Reference -update"
)

func TestReferenceMatchesTheCommands(t *testing.T) {
	intro, err := os.ReadFile(referenceIntro)
	require.NoError(t, err)
	page := reference{shown: map[string]string{}}
	page.printf("<!-- Made from the commands and internal/cli/%s by: %s -->\n%s", referenceIntro, regenerate, intro)
	page.exitCodes()
	page.commands(newHelpTree(io.Discard))
	if *update {
		require.NoError(t, os.WriteFile(referencePath, []byte(page.String()), 0o600))
	}
	committed, err := os.ReadFile(referencePath)
	require.NoError(t, err)
	require.Equal(t, page.String(), string(committed), "docs/commands.md is out of date: run %s", regenerate)
}

type reference struct {
	strings.Builder
	// shown maps each table of flags to the heading under which it first appeared.
	shown map[string]string
}

func (r *reference) printf(format string, args ...any) { fmt.Fprintf(r, format, args...) }

func (r *reference) exitCodes() {
	r.printf("\n## Exit codes\n\n| Code | Outcome | Meaning |\n|---|---|---|\n")
	for _, row := range outcomeMeanings {
		r.printf("| %d | `%s` | %s |\n", row.outcome.ExitCode(), row.outcome, row.meaning)
	}
}

func (r *reference) commands(parent *cobra.Command) {
	for _, c := range parent.Commands() {
		name := strings.TrimPrefix(c.CommandPath(), program+" ")
		r.printf("\n## %s\n\n```\n%s\n```\n\n%s\n", name, usageLine(c), cmp.Or(c.Long, c.Short+"."))
		if c.Example != "" {
			r.printf("\n```sh%s\n```\n", strings.ReplaceAll("\n"+c.Example, "\n  ", "\n"))
		}
		r.flags(name, sectionsOf(c))
		if name != "completion" {
			r.commands(c)
		}
	}
}

// flags prints a table once, and links to it from the other commands that have it.
func (r *reference) flags(command string, sections []flagSection) {
	var shared []string
	var tables strings.Builder
	for _, s := range sections {
		table := flagTable(s)
		if heading, seen := r.shown[table]; seen {
			shared = append(shared, fmt.Sprintf("[%s](#%s)", strings.ToLower(s.title), strings.ToLower(strings.ReplaceAll(heading, " ", "-"))))
			continue
		}
		r.shown[table] = s.title + " of " + command
		fmt.Fprintf(&tables, "\n### %s\n\n%s", r.shown[table], table)
	}
	if len(shared) > 0 {
		r.printf("\nIt takes the same %s.\n", wordList(shared, "and"))
	}
	r.printf("%s", &tables)
}

func flagTable(s flagSection) string {
	var table strings.Builder
	table.WriteString("| Flag | Default | Meaning |\n|---|---|---|\n")
	for _, declared := range s.flags {
		help := describeFlag(declared)
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", strings.ReplaceAll(help.syntax, "|", `\|`), help.initial, help.meaning)
	}
	return table.String()
}
