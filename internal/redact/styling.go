package redact

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escapes start a terminal's control sequence, as it is and as JSON or a quoted string writes it.
var escapes = []string{"\x1b[", `\u001b[`, `\u001B[`, `\x1b[`, `\033[`}

// withoutStyling returns the text as a person sees it, with no colors and no characters that take up no room.
// Either may stand between a key and its value, or inside a secret, and the outputs drop them after the masking.
func withoutStyling(text string) string {
	mayBeStyled := func(c rune) bool { return c == '\x1b' || c == '\\' || c >= utf8.RuneSelf }
	if !strings.ContainsFunc(text, mayBeStyled) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for len(text) > 0 {
		c, size := utf8.DecodeRuneInString(text)
		if start, ends := sequenceEndedBy(c, plain); ends {
			plain = plain[:start]
		} else if c < utf8.RuneSelf || !unicode.In(c, unicode.Cf, unicode.Variation_Selector) {
			plain = append(plain, text[:size]...)
		}
		text = text[size:]
	}
	return string(plain)
}

// sequenceEndedBy looks backward, so it also finds a sequence that the removal of another one has brought together.
func sequenceEndedBy(last rune, before []byte) (start int, ends bool) {
	if last != 'm' && last != 'K' {
		return 0, false
	}
	opening := bytes.TrimRight(before, "0123456789;:")
	for _, escape := range escapes {
		if rest, found := bytes.CutSuffix(opening, []byte(escape)); found {
			return len(rest), true
		}
	}
	return 0, false
}
