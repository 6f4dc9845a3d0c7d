package yamldoc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

// largeItems are together over the limit for one object. Each has lines that look like the start of an item.
func largeItems(indent string) string {
	var items strings.Builder
	for i := range 5 {
		item := fmt.Sprintf("- name: item-%d\n  items:\n  - a\n\n  script: |\n    - b\n    ---\n    %s",
			i, strings.Repeat(",", 50_000))
		items.WriteString("# comment\n" + indent + strings.ReplaceAll(item, "\n", "\n"+indent) + "\n")
	}
	return items.String()
}

func TestALargeListReadsAsKubectlReadsIt(t *testing.T) {
	printed := "apiVersion: v1\nitems:\n" + largeItems("") + "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
	for name, text := range map[string]string{
		"as kubectl prints it": printed,
		"CRLF":                 strings.ReplaceAll(printed, "\n", "\r\n"),
		"indented, items last": "---\nkind: List\nitems: # all\n" + largeItems("  "),
		"only items":           "items:\n" + largeItems("") + "...\n",
		"another list first":   "other:\n- a\nitems:\n" + largeItems("") + "last:\n- b\n",
	} {
		want, err := yaml.YAMLToJSON([]byte(text))
		require.NoError(t, err, name)
		documents, err := read(text)
		require.NoError(t, err, name)
		require.Len(t, documents, 1, name)
		require.JSONEq(t, string(want), string(documents[0].JSON), name)
	}
}

func TestALargeListThatCannotBeCutIsRefused(t *testing.T) {
	list := "kind: List\nitems:\n" + largeItems("")
	for want, text := range map[string]string{
		"document 1: not valid YAML: line 48: mapping values": list + "- a: b: c\n",
		"not valid YAML: line 49: mapping values":             list + "a: b\nc: d: e\n",
		"unexpected end of stream":                            list + "- a: \"one\n- two\"\n",
		"unknown anchor":                                      list + "- &a {}\n- *a\n",
		"put a line of --- between them":                      "metadata: {}\n" + list + "kind: Job\nmetadata: {}\n",
		"200000 values for one object":                        "items: [" + strings.Repeat("a,", 200_000) + "]",
		"limit of 8 MiB":                                      "items:\n- " + strings.Repeat("a", 8<<20),
	} {
		_, err := read(text)
		require.ErrorContains(t, err, want)
	}
}

func TestVisitItems(t *testing.T) {
	documents, err := read(`{"items": [ {"a": 1} ,` + "\n" + `2]} {"items": null} {} {"items": {}}`)
	require.NoError(t, err)
	var seen []string
	visit := func(item yamldoc.Document) error {
		seen = append(seen, item.String()+" "+string(item.JSON))
		return nil
	}
	for i, want := range []bool{true, true, false} {
		found, err := documents[i].VisitItems(visit)
		require.NoError(t, err)
		require.Equal(t, want, found)
	}
	require.Equal(t, []string{`app.yaml, document 1, item 1 {"a": 1}`, "app.yaml, document 1, item 2 2"}, seen)

	_, err = documents[3].VisitItems(visit)
	require.EqualError(t, err, "app.yaml, document 4: items must be a list")
}
