// Package secret keeps the credentials that an analysis holds out of everything it says.
package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Placeholder stands where a secret was. It is the one that Argo Rollouts uses.
const Placeholder = "*****"

// shortestEmbedded is the length from which a secret is hidden inside a word too. Hiding each "a" of a
// message would give the secret away and leave nothing to read.
const shortestEmbedded = 4

// Mask hides secrets, as they are and in the encodings that a request or a reply may give them.
// The zero value is ready, and safe for concurrent use.
type Mask struct {
	mu    sync.RWMutex
	forms map[string]bool
}

// Add makes the values secret.
func (m *Mask) Add(values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.forms == nil {
		m.forms = map[string]bool{}
	}
	for _, value := range values {
		trimmed := strings.TrimSpace(value)
		if trimmed == "" {
			continue
		}
		for _, whole := range append(parts(trimmed), value, trimmed) {
			for _, form := range encodings(whole) {
				m.forms[form] = true
			}
		}
	}
}

// parts returns the pieces of a secret that may turn up alone: the lines of a key in a log's tail, and the
// path of a webhook in a server's error page.
func parts(value string) []string {
	const shortest = 12
	pieces := strings.Split(value, "\n")
	if address, err := url.Parse(value); err == nil && address.Host != "" {
		pieces = append(pieces, address.Path, address.RawQuery)
	}
	for i, piece := range pieces {
		pieces[i] = strings.TrimSpace(piece)
	}
	return slices.DeleteFunc(pieces, func(piece string) bool { return len(piece) < shortest })
}

// AddNamed makes the value of an argument, header or URL parameter secret if its name says that it is.
func (m *Mask) AddNamed(name, value string) {
	if !isCredentialName(name) || value == "true" || value == "false" {
		return
	}
	scheme, credential, hasScheme := strings.Cut(strings.TrimSpace(value), " ")
	if !hasScheme || !strings.HasSuffix(strings.ToLower(name), "authorization") {
		m.Add(value)
		return
	}
	m.Add(credential)
	if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(credential)); err == nil && strings.EqualFold(scheme, "basic") {
		_, password, _ := strings.Cut(string(decoded), ":")
		m.Add(password)
	}
}

// AddURL makes the credentials in a URL secret.
func (m *Mask) AddURL(address *url.URL) {
	if user := address.User; user != nil {
		password, _ := user.Password()
		m.Add(password, base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
		if password == "" { // Then the name is a token.
			m.Add(user.Username())
		}
	}
	for name, values := range address.Query() {
		for _, value := range values {
			m.AddNamed(name, value)
		}
	}
}

var userInfo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s"]*@`) })

// Text returns the text with every secret, and the user information of every URL, replaced.
// Shorten a text only afterwards, since half of a secret is not recognised.
func (m *Mask) Text(text string) string {
	var masked strings.Builder
	hidden := m.find(text)
	for i := range len(text) {
		switch {
		case !hidden[i]:
			masked.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			masked.WriteString(Placeholder)
		}
	}
	return userInfo().ReplaceAllLiteralString(masked.String(), "://"+Placeholder+"@")
}

// find marks bytes instead of replacing them, so that secrets which overlap are both hidden whole.
func (m *Mask) find(text string) []bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	hidden := make([]bool, len(text))
	for form := range m.forms {
		for from := 0; ; {
			offset := strings.Index(text[from:], form)
			if offset < 0 {
				break
			}
			start, end := from+offset, from+offset+len(form)
			if len(form) >= shortestEmbedded || !inWord(text, start-1) && !inWord(text, end) {
				for i := start; i < end; i++ {
					hidden[i] = true
				}
			}
			from = start + 1
		}
	}
	return hidden
}

func inWord(text string, i int) bool {
	return i >= 0 && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
}

// Error returns an error with a masked message, which still unwraps to err.
func (m *Mask) Error(err error) error {
	if err == nil {
		return nil
	}
	return &maskedError{message: m.Text(err.Error()), cause: err}
}

type maskedError struct {
	message string
	cause   error
}

func (e *maskedError) Error() string { return e.message }
func (e *maskedError) Unwrap() error { return e.cause }

// isCredentialName errs towards hiding: vendors call their keys all sorts of things.
func isCredentialName(name string) bool {
	name = strings.ToLower(name)
	return name == "sig" || slices.ContainsFunc([]string{
		"authorization", "auth", "bearer", "cookie", "credential", "credentials", "jwt", "key",
		"passphrase", "passwd", "password", "pwd", "secret", "signature", "token",
	}, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func encodings(value string) []string {
	inJSON, _ := json.Marshal(value) // A string always encodes.
	quoted := strconv.Quote(value)
	// OAuth2 escapes a client secret before it puts it in basic authentication.
	return append(slices.Concat(base64Forms(value), base64Forms(url.QueryEscape(value))),
		value,
		string(inJSON[1:len(inJSON)-1]),
		quoted[1:len(quoted)-1],
		url.QueryEscape(value),
		strings.ReplaceAll(url.QueryEscape(value), "+", "%20"),
		url.PathEscape(value),
		(&url.URL{Path: value}).EscapedPath(),
		url.User(value).String(),
	)
}

// base64Forms covers a secret that was encoded as part of a longer text, as in basic authentication. It may
// start at any of three bytes of a group, and the characters that it shares with its neighbours vary.
func base64Forms(value string) []string {
	const shortest = 6
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(value)))
		for shift := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, shift), value...))
			if start, end := (shift*8+5)/6, (shift+len(value))*8/6; end-start >= shortest {
				forms = append(forms, encoded[start:end], url.QueryEscape(encoded[start:end]))
			}
		}
	}
	return forms
}
