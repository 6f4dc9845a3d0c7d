package redact

import (
	"slices"
	"strings"
)

// findAssignments finds the values of credential-named keys, as in password=x, token: x and "apiKey":"x".
func findAssignments(text string) []span {
	var found []span
	for at := 0; at < len(text); at++ {
		if text[at] != '=' && text[at] != ':' {
			continue
		}
		key := keyBefore(text, at)
		name := text[key.start:key.end]
		isCertain := IsCredentialKey(name)
		if !isCertain && !mayBeCredentialKey(name) {
			continue
		}
		value, isSecret := assignment{text: text, key: key, separator: at}.value()
		if isSecret && (isCertain || suitsCredential(name, text[value.start:value.end])) {
			found = append(found, value)
			at = value.end - 1
		}
	}
	return found
}

// keyBefore returns the name before a separator, without the quotes, brackets and spaces between them.
func keyBefore(text string, separator int) span {
	end := len(strings.TrimRight(text[:separator], " \t\\\"']"))
	start := end
	for start > 0 && (isAlphanumericAt(text, start-1) || strings.IndexByte("_-.", text[start-1]) >= 0) {
		start--
	}
	return span{start, end}
}

// assignment is a credential-named key that a colon or an equals sign follows.
type assignment struct {
	text      string
	key       span
	separator int
}

// longestValue bounds the search for the end of a value, so that hostile text costs no more than other text.
const longestValue = 16 << 10

// value returns what is assigned, and whether it may be a secret.
func (a assignment) value() (span, bool) {
	after := a.text[a.separator+1:]
	after = after[:min(len(after), longestValue)]
	rest := strings.TrimPrefix(after, ">")
	// In "password= user=app" the password is empty.
	if a.text[a.separator] == ':' || a.key.end < a.separator {
		rest = strings.TrimLeft(rest, " \t")
	}
	rest = strings.TrimPrefix(rest, "[")
	start := a.separator + 1 + len(after) - len(rest)

	if value, quote := quotedValue(rest); quote != "" {
		start += len(quote)
		return span{start, start + len(value)}, value != "" && !isHarmless(value)
	}
	if cookies := a.cookies(rest); cookies != "" {
		return span{start, start + len(cookies)}, true
	}
	value := a.bareValue(rest)
	isSecret := value != "" && !isHarmless(value) && !strings.ContainsAny(value[:1], "{=")
	if isSecret && a.text[a.separator] == ':' {
		isSecret = !a.isProse(value, start)
	}
	return span{start, start + len(value)}, isSecret
}

// quotedValue returns the value in quotes that starts the text, and its opening quote, which is "" if there is none.
// The quote may be escaped, as in JSON that is itself inside a string, or inside two.
func quotedValue(text string) (value, quote string) {
	for _, quote := range []string{`"`, `'`, `\"`, `\\\"`} {
		if quoted, isQuoted := strings.CutPrefix(text, quote); isQuoted {
			return untilQuote(quoted, quote), quote
		}
	}
	return "", ""
}

var cookieList = compiledOnce(`^[\w.-]+=[^\s;"\]]*(?:; ?[\w.-]+=[^\s;"\]]*)+`)

// cookies returns the several cookies of a request's header. What follows the one in a Set-Cookie is no secret.
func (a assignment) cookies(text string) string {
	key := strings.ToLower(a.text[a.key.start:a.key.end])
	if !strings.HasSuffix(key, "cookie") || strings.HasPrefix(key, "set") {
		return ""
	}
	return cookieList().FindString(text)
}

var xmlElement = compiledOnce(`>(?:<!\[CDATA\[(.*?)\]\]>|([^<>]+))</([\w:.-]+)`)

// findElements finds the content of credential-named XML elements, as in <password>x</password>.
func findElements(text string) []span {
	if !strings.Contains(text, "</") {
		return nil
	}
	var found []span
	for _, match := range xmlElement().FindAllStringSubmatchIndex(text, -1) {
		content := span{max(match[2], match[4]), max(match[3], match[5])}
		value := strings.TrimSpace(text[content.start:content.end])
		if IsCredentialKey(text[match[6]:match[7]]) && value != "" && !isHarmless(value) {
			found = append(found, content)
		}
	}
	return found
}

// untilQuote returns the text up to the closing quote, or to the end of a line that has none.
func untilQuote(text, quote string) string {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\n', strings.HasPrefix(text[i:], quote):
			return text[:i]
		case text[i] == '\\':
			i++
		}
	}
	return text
}

// bareValue returns the value without quotes that starts the text, less the punctuation that follows it.
func (a assignment) bareValue(text string) string {
	ends := " \t\r\n\""
	if a.key.start > 0 {
		switch a.text[a.key.start-1] {
		case '?', '&':
			ends += "&"
		case ';':
			ends += ";"
		}
	}
	if end := strings.IndexAny(text, ends); end >= 0 {
		text = text[:end]
	}
	return strings.TrimRight(text, `,;.')]}\`)
}

// isProse reports whether a colon assigns nothing. It may be part of a sentence ("cannot get token: connection
// refused"), or of an address or image ("auth:8080", "shop/token:v2").
func (a assignment) isProse(value string, start int) bool {
	key := a.text[a.key.start:a.key.end]
	before := a.text[:a.key.start]
	after := a.text[start+len(value):]
	switch {
	case strings.HasSuffix(before, "/"), strings.HasSuffix(value, ":"):
		return true
	case start == a.key.end+1:
		// Go prints a struct as {Token:x}, whereas hosts and images are in lower case.
		return key == strings.ToLower(key) && !isPasswordKey(key)
	case slices.Contains([]string{"auth", "pass", "signature"}, strings.ToLower(key)):
		// These also name containers and test results, so only a long value is taken for a credential.
		return len(value) < 20 || isWord(value)
	case !isWord(value):
		return false
	}
	sentenceGoesOn := len(after) > 1 && after[0] == ' ' && after[1] != ' '
	sentenceCameBefore := strings.HasSuffix(before, " ") && isAlphanumericAt(before, len(before)-2)
	return sentenceGoesOn || sentenceCameBefore && !isPasswordKey(key)
}
