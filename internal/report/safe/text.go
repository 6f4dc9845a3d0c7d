// Package safe keeps text from a cluster or a user from acting as anything but text.
package safe

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "…"

// Colors are common in logs and carry no meaning, so they are dropped rather than spelled out.
var colorCode = lazyRegexp("\x1b\\[[0-9;]*[mK]")

// lazyRegexp compiles on first use, which keeps the program's start fast.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Visible returns text as one line of valid UTF-8, with each control or invisible character spelled out.
func Visible(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colorCode().ReplaceAllString(text, "")
	}
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		switch {
		case r == '\t':
			out.WriteString("    ")
		case r == '\u200d' || r >= utf8.RuneSelf && unicode.Is(unicode.Variation_Selector, r):
			// These only style emoji, and would clutter every log that has some.
		case !hidden(r):
			out.WriteRune(r)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// hidden covers controls, bidi and zero-width marks, line separators and what XML forbids.
func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == '\x7f'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point, unicode.Noncharacter_Code_Point)
}

// Line returns text as one visible line of at most limit bytes, with its white space folded.
func Line(text string, limit int) string {
	// Cutting first keeps the work small. The margin is for what folding removes.
	text = Clip(text, 4*limit+1024)
	return Clip(Visible(strings.Join(strings.Fields(text), " ")), limit)
}

// Lines returns the visible lines of text, each of at most limit bytes.
func Lines(text string, limit int) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(text, "\r\n")) {
		lines = append(lines, Clip(Visible(strings.TrimRight(line, "\r\n")), limit))
	}
	return lines
}

// Clip cuts text to at most limit bytes, between characters, and marks the cut. It cuts from the middle, since
// a chain of errors names its root cause last.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	room := limit - len(ellipsis)
	if room < 0 {
		return ""
	}
	tail := len(text) - room/3
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	head := room - len(text[tail:])
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	return text[:head] + ellipsis + text[tail:]
}
