package safe

import "strings"

var (
	// A word is a run of characters that mean nothing inside a code span, even in a table.
	markdownWord = lazyRegexp("[^\\s`|<>\"\\\\\\[\\]]+")
	// No escape stops a renderer from making a link, a mention or an emoji of these; a code span does.
	autolink = lazyRegexp(`(?i)://|www\.|mailto:|xmpp:|@|#\d|(^|\W):[\w+-]+:`)
	// Within a word an underscore means nothing, and names read better without the escape.
	innerUnderscore = lazyRegexp(`([[:alnum:]])\\_([[:alnum:]])`)
	blockStart      = lazyRegexp(`^(\d*)([-+=]|[.)](?: |$))`)

	markdownEscapes = strings.NewReplacer(
		`\`, `\\`, "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "~", `\~`, "#", `\#`, "$", `\$`,
		"&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "&#96;", "|", "&#124;")
)

// Markdown returns text as a [Line] that is plain text anywhere in a Markdown page, table cells included.
func Markdown(text string, limit int) string {
	text = strings.TrimSpace(Line(text, limit))
	var out strings.Builder
	done := 0
	for _, span := range markdownWord().FindAllStringIndex(text, -1) {
		if word := text[span[0]:span[1]]; autolink().MatchString(word) {
			out.WriteString(markdownEscapes.Replace(text[done:span[0]]) + "`" + word + "`")
			done = span[1]
		}
	}
	out.WriteString(markdownEscapes.Replace(text[done:]))
	escaped := innerUnderscore().ReplaceAllString(out.String(), "${1}_$2")
	return blockStart().ReplaceAllString(escaped, `$1\$2`)
}

// Code is like [Markdown], but sets the text as code where that is safe.
func Code(text string, limit int) string {
	line := strings.TrimSpace(Line(text, limit))
	if line == "" || strings.ContainsAny(line, "`|") {
		return Markdown(text, limit)
	}
	return "`" + line + "`"
}

// Fence returns visible lines as a code block that none of them can close.
func Fence(language string, lines []string) string {
	body := strings.Join(lines, "\n")
	longest := 2
	run := 0
	for _, r := range body {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + body + "\n" + fence
}

var (
	notLabel = lazyRegexp(`[^A-Za-z0-9.,/()-]+`)
	// clauseBreaks keeps clauses apart, which would run together without their punctuation.
	clauseBreaks = strings.NewReplacer(": ", " - ", "; ", " - ")
)

// Mermaid reduces text to the characters that mean nothing in the label of a Gantt chart.
func Mermaid(text string, limit int) string {
	text = strings.ReplaceAll(Clip(text, limit), ellipsis, "...")
	return strings.TrimSpace(notLabel().ReplaceAllString(clauseBreaks.Replace(text), " "))
}
