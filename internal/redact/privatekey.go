package redact

import (
	"regexp"
	"strings"
	"sync"
)

var (
	keyMarker = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----(BEGIN|END) [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`)
	})
	// keyBody is lines of base64, of which the last may be short.
	keyBody = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)[A-Za-z0-9+/]{20,}=*(?:\r?\n[ \t]*[A-Za-z0-9+/]{1,19}=*\r?$)?`)
	})
)

// keyMarkers returns the BEGIN and END lines of the private keys in a text.
func keyMarkers(text string) [][]int {
	if !strings.Contains(text, "PRIVATE KEY") {
		return nil
	}
	return keyMarker().FindAllStringIndex(text, -1)
}

func isBegin(text string, marker []int) bool {
	return strings.HasPrefix(text[marker[0]:], "-----BEGIN")
}

// findPrivateKeys finds all that lies between a BEGIN and its END. A log's tail may hold only one of the two,
// and then the base64 on the key's side of it is taken.
func findPrivateKeys(text string) []span {
	markers := keyMarkers(text)
	if len(markers) == 0 {
		return nil
	}
	var found []span
	start := 0
	afterBegin := false
	for _, marker := range markers {
		beforeEnd := !isBegin(text, marker)
		switch {
		case afterBegin && beforeEnd:
			found = append(found, span{start, marker[0]})
		case afterBegin || beforeEnd:
			found = append(found, findKeyBody(text, span{start, marker[0]})...)
		}
		start = marker[1]
		afterBegin = !beforeEnd
	}
	if afterBegin {
		found = append(found, findKeyBody(text, span{start, len(text)})...)
	}
	return found
}

func findKeyBody(text string, within span) []span {
	var found []span
	for _, match := range keyBody().FindAllStringIndex(text[within.start:within.end], -1) {
		found = append(found, span{within.start + match[0], within.start + match[1]})
	}
	return found
}
