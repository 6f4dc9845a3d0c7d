package yamldoc_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

const clean = "name: a\n---\nname: b\n"

type named struct {
	Name  string   `json:"name"`
	Count int      `json:"count"`
	Items []string `json:"items"`
}

func read(text string) (documents []yamldoc.Document, err error) {
	err = yamldoc.Visit("app.yaml", strings.NewReader(text), func(document yamldoc.Document) error {
		documents = append(documents, document)
		return nil
	})
	return documents, err
}

func utf16(t *testing.T, order unicode.Endianness) string {
	t.Helper()
	text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	return text
}

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	for name, text := range map[string]string{
		"clean":                 clean,
		"byte order mark":       "\ufeff" + clean,
		"joined marked files":   "\ufeffname: a\n\ufeff---\nname: b\n",
		"UTF-16 little endian":  utf16(t, unicode.LittleEndian),
		"UTF-16 big endian":     utf16(t, unicode.BigEndian),
		"CRLF":                  strings.ReplaceAll(clean, "\n", "\r\n"),
		"no final newline":      strings.TrimSpace(clean),
		"empty documents":       "---\n---\n# nothing\n---\n" + clean + "---\nnull\n---\n",
		"comments":              "# caf\xe9\nname: a # first\n--- # next\nname: b\n",
		"end markers":           "%YAML 1.1\n---\nname: a\n...\n---\nname: b\n...\n",
		"merged keys":           "<<: {name: x}\nname: a\n---\n<<: {name: b}\n",
		"flow style":            "{name: a}\n---\n{name: b}\n",
		"JSON with a comment":   "{\"name\": \"a\"} # first\n---\n{\"name\": \"b\",}",
		"content after ---":     "--- {name: a}\n--- {name: b}\n",
		"CR":                    strings.ReplaceAll(clean, "\n", "\r"),
		"JSON stream":           "\ufeff{\n\t\"name\": \"a\"\n}{\"name\": \"b\"}",
		"JSON with a separator": "{\"name\": \"a\"}\n---\n{\"name\": \"b\"}\n",
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := read(text)
			require.NoError(t, err)
			var names []string
			for _, document := range documents {
				var value named
				require.NoError(t, document.DecodeStrict(&value))
				names = append(names, value.Name)
			}
			require.Equal(t, []string{"a", "b"}, names)
		})
	}
}

func TestBrokenTextNamesTheDocumentAndTheLineOfTheFile(t *testing.T) {
	for text, want := range map[string]string{
		clean + "---\nname: a\nb: c: d\n":              "app.yaml, document 3: not valid YAML: line 6: mapping values",
		"a:\n\tb: c\n":                                 "indent with spaces",
		"name: {{ .Values.password }}\n":               "render a template first",
		strings.Repeat("kind: Job\nmetadata: {}\n", 2): "put a line of --- between them",
		"```yaml\na: b\n```\n":                         "Markdown code block",
		"a:\u00a0b\nc: d\n":                            "no-break spaces",
		"// Settings\n{\n\"a\": 1\n}\n":                "a comment starts with #",
		"count: .nan\n":                                "put it in quotes",
		"{\"a\": 1}\n{\"a\": 1\n\"b\": 2}\n":           "app.yaml, document 2: not valid JSON: line 3",
		"{\"a\": [1":                                   "ends in the middle of a value",
		"\x00\x01\x02":                                 "control characters",
	} {
		_, err := read(text)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "password")
	}
}

func TestStrictDecodingNamesTheField(t *testing.T) {
	for text, want := range map[string]string{
		"nmae: a":                   `unknown field "nmae"`,
		"Name: a":                   `unknown field "Name"`,
		"name: a\nname: b":          `duplicate field "name"`,
		`{"name": "a", "name": ""}`: `duplicate field "name"`,
		"name: 12":                  "name must be text, not a number: put it in quotes",
		"count: 1.5":                "count must be a whole number, not 1.5",
		"items: a":                  "items must be a list, not text",
		"- a":                       "the document must be a mapping, not a list",
	} {
		documents, err := read(text)
		require.NoError(t, err)
		require.EqualError(t, documents[0].DecodeStrict(new(named)), "app.yaml, document 1: "+want)
	}
}

func TestLenientDecodingKeepsTheLastOfARepeatedKeyAsKubectlDoes(t *testing.T) {
	documents, err := read("name: a\nother: 1\nname: b\n")
	require.NoError(t, err)
	var value named
	require.NoError(t, documents[0].Decode(&value))
	require.Equal(t, "b", value.Name)
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestInputBeyondTheLimitsIsRefused(t *testing.T) {
	err := yamldoc.Visit("stdin", endless{}, nil)
	require.EqualError(t, err, "stdin: larger than the limit of 64 MiB")

	_, err = read("a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a, ", 2000) + "]")
	require.ErrorContains(t, err, "once its aliases are expanded")

	aliases := []string{"a: &a [x, x, x, x, x, x, x, x, x]"}
	for level := 'b'; level <= 'k'; level++ {
		aliases = append(aliases, fmt.Sprintf("%c: &%[1]c [%s]", level, strings.Repeat(fmt.Sprintf("*%c, ", level-1), 9)))
	}
	_, err = read(strings.Join(aliases, "\n"))
	require.ErrorContains(t, err, "excessive aliasing")
}

func TestReadOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan.yaml")
	_, err := yamldoc.ReadOne(path)
	require.ErrorIs(t, err, os.ErrNotExist)

	for text, want := range map[string]string{"# nothing\n": "the file is empty", clean: "document 2: the file must hold one document only"} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err = yamldoc.ReadOne(path)
		require.ErrorContains(t, err, want)
	}

	require.NoError(t, os.WriteFile(path, []byte("---\nname: a\n---\n"), 0o600))
	document, err := yamldoc.ReadOne(path)
	require.NoError(t, err)
	require.JSONEq(t, `{"name": "a"}`, string(document.JSON))
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, "\xff\xfea\x00", `{"a": 1} {`, "{", "a: &a [*a]", "? [a]\n: b", "1: {true: ~}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, err := read(text)
		if err != nil {
			require.ErrorContains(t, err, "app.yaml")
		}
		for _, document := range documents {
			require.True(t, json.Valid(document.JSON))
			if err := document.DecodeStrict(new(named)); err != nil {
				require.ErrorContains(t, err, document.String())
			}
		}
	})
}
