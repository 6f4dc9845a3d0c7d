package cli

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const repositoryRoot = "../.."

var (
	codeBlock       = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan        = regexp.MustCompile("`[^`\n]*`")
	markdownLink    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// notInAnchor is what GitHub drops from a heading to make its anchor.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	// shownCommand ends where the shell, a code span or a table cell would end it.
	shownCommand = regexp.MustCompile("(?m)(?:^|[\\s`(/])rollout-gate ([^`|;&#\n]*)")
)

// markdownPages returns the text of every page by its path, leaving out test data.
func markdownPages(t *testing.T) map[string]string {
	pages := map[string]string{}
	require.NoError(t, filepath.WalkDir(repositoryRoot, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata" || entry.Name() == ".git" && entry.IsDir():
			return filepath.SkipDir
		case filepath.Ext(path) == ".md":
			text, err := os.ReadFile(path)
			pages[path] = string(text)
			return err
		}
		return nil
	}))
	require.Contains(t, pages, filepath.Join(repositoryRoot, "README.md"))
	return pages
}

func anchorsOf(page string) []string {
	var anchors []string
	for _, heading := range markdownHeading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestDocsLinkToWhatExists(t *testing.T) {
	pages := markdownPages(t)
	checked := 0
	for path, text := range pages {
		prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(text, ""), "")
		for _, link := range markdownLink.FindAllStringSubmatch(prose, -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(link[1], "#")
			linked := path
			if file != "" {
				linked = filepath.Join(filepath.Dir(path), file)
			}
			_, err := os.Stat(linked)
			if assert.NoError(t, err, "%s links to %s", path, link[1]) && hasAnchor {
				assert.Contains(t, anchorsOf(pages[linked]), anchor, "%s links to %s", path, link[1])
			}
			checked++
		}
	}
	require.Positive(t, checked)
}

func TestDocsAndHelpShowOnlyFlagsThatTheCommandHas(t *testing.T) {
	root := newHelpTree(io.Discard)
	texts := markdownPages(t)
	for _, c := range documentedCommands(root) {
		texts["the help of "+commandName(c)] = c.Example
	}
	checked := 0
	for place, text := range texts {
		for _, match := range shownCommand.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
			own, _, _ := strings.Cut(match[1], " -- ")
			words := strings.Fields(own)
			c, _, err := root.Find(words)
			if err != nil || c == root {
				continue // The name is part of a sentence.
			}
			for _, word := range words {
				if name, isFlag := strings.CutPrefix(word, "--"); isFlag && name != "" {
					name, _, _ = strings.Cut(name, "=")
					assert.True(t, takesFlag(c, name), "%s shows --%s, which %s does not take", place, name, commandName(c))
					checked++
				}
			}
		}
	}
	require.Positive(t, checked)
}

func takesFlag(c *cobra.Command, name string) bool {
	declared := c.Flags().Lookup(name)
	return name == "help" || declared != nil && !declared.Hidden
}
