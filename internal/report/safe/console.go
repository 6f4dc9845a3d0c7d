package safe

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// GitHub's ##[, Azure's ##vso[ and TeamCity's ##teamcity[ are obeyed anywhere in a line.
var hashCommand = lazyRegexp(`##([A-Za-z]*\[)`)

// Console returns a visible line in a form that no CI runner takes for a command.
func Console(line string) string {
	if strings.Contains(line, "##") {
		line = hashCommand().ReplaceAllString(line, "## $1")
	}
	if rest := strings.TrimLeftFunc(line, unicode.IsSpace); strings.HasPrefix(rest, "::") {
		return line[:len(line)-len(rest)] + `\` + rest
	}
	return line
}

var placeholders = strings.NewReplacer("$(", "$ (", "{{", "{ {")

// Parameter breaks the placeholders that Tekton, Argo Workflows and the kubelet would fill in when text is
// passed to a later step. Filled in, $(TOKEN) in a log line would give away that step's secret.
func Parameter(text string) string {
	// Twice, since one pass leaves a pair in "{{{".
	return placeholders.Replace(placeholders.Replace(text))
}

// Document applies [Console] to each line of a text that is already visible.
func Document(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for line := range strings.Lines(string(text)) {
		out = append(out, Console(line)...)
	}
	return out
}

// JSON rewrites an encoded document so that it is harmless in a terminal or a CI log. It decodes as before:
// the characters concerned occur only inside strings, where an escape means the same.
func JSON(document []byte) []byte {
	out := make([]byte, 0, len(document))
	for len(document) > 0 {
		r, size := utf8.DecodeRune(document)
		if r >= '\x7f' && hidden(r) || r == '#' && bytes.HasPrefix(document, []byte("##")) {
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		} else {
			out = utf8.AppendRune(out, r)
		}
		document = document[size:]
	}
	return out
}
