package redact

import "strings"

// A pair gives a variable's name and its value as two fields, as Kubernetes does: {"name":"TOKEN","value":"x"}.

// pairGap is what may stand between the two fields, the marks of a diff included.
const pairGap = " \t\r\n\\\"',+-<>|"

var (
	nameField  = compiledOnce(`\b(?:[Nn]ame|[Kk]ey)[\\"']* ?[:=][ \\"']*([\w.-]+)`)
	valueField = compiledOnce(`^(?:\\+n[ \\"]*)?[Vv]alue[\\"']* ?[:=] *`)
)

// findPairs finds the values of the pairs that have a credential's name.
func findPairs(text string) []span {
	if !strings.Contains(text, "alue") {
		return nil
	}
	var found []span
	for _, end := range credentialNameEnds(text) {
		found = append(found, findPairValues(text, end)...)
	}
	return found
}

// credentialNameEnds returns where each name field that names a credential ends.
func credentialNameEnds(text string) []int {
	if !strings.Contains(text, "ame") && !strings.Contains(text, "ey") {
		return nil
	}
	var ends []int
	for _, match := range nameField().FindAllStringSubmatchIndex(text, -1) {
		if isCredentialVariable(text[match[2]:match[3]]) {
			ends = append(ends, match[1])
		}
	}
	return ends
}

// endsWithCredentialName reports whether the next line may hold the value of a pair.
func endsWithCredentialName(line string) bool {
	ends := credentialNameEnds(line)
	return len(ends) > 0 && strings.Trim(line[ends[len(ends)-1]:], pairGap) == ""
}

// findPairValues finds the value fields that directly follow a place. A diff has two, the old one and the new.
func findPairValues(text string, at int) []span {
	var found []span
	for {
		field := len(text) - len(strings.TrimLeft(text[at:], pairGap))
		// The gap takes the backslash of a line break that is written as \n.
		if field > at && text[field-1] == '\\' {
			field--
		}
		label := valueField().FindString(text[field:])
		if label == "" {
			return found
		}
		start := field + len(label)
		rest := text[start:min(len(text), start+longestValue)]
		value, quote := quotedValue(rest)
		if quote == "" {
			value = barePairValue(rest, at == 0 || strings.Contains(text[at:field], "\n"))
		}
		start += len(quote)
		at = start + len(value)
		if value != "" && value != "|" && value != "|-" && !isHarmless(value) {
			found = append(found, span{start, at})
		}
	}
}

// barePairValue takes the rest of a line of YAML, or else stops where the map or struct that Go printed goes on.
func barePairValue(text string, startsLine bool) string {
	ends := []string{"\n", "\r"}
	if !startsLine {
		ends = append(ends, `\n`, "]", "}", ",ValueFrom", " ValueFrom", " valueFrom")
	}
	for _, end := range ends {
		text, _, _ = strings.Cut(text, end)
	}
	return text
}
