// Package redact masks credentials in text before it reaches any output.
//
// It masks the secrets that it has been told of, wherever they appear, and whatever has the shape of a credential.
// Shorten a text only after masking it, since half of a secret is not recognized.
package redact

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Placeholder stands where a secret was. It is the one that Argo Rollouts uses.
const Placeholder = "*****"

// Redactor masks credentials. It is safe for concurrent use.
// A nil Redactor learns no secrets, and still masks by shape.
type Redactor struct {
	mu sync.RWMutex
	// added spares the work of encoding a value again, since every pod of a workload has the same variables.
	added map[string]bool
	// public holds the names given to AddPublic, one on each line.
	public strings.Builder
	// anywhere is masked even inside a word or a name.
	anywhere index
	// wholeWords is masked only where it stands alone, because it could also be part of an ordinary word.
	wholeWords index
}

// New returns a Redactor that knows no secrets yet.
func New() *Redactor { return &Redactor{} }

// shortestEmbedded is the length from which a secret is masked inside a word too. Masking each "a" of a
// message would give the secret away and leave nothing to read.
const shortestEmbedded = 4

// Add makes the values secret, as they are and in the encodings that a request or a reply may give them.
func (r *Redactor) Add(secrets ...string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		if strings.TrimSpace(secret) == "" || r.added[secret] {
			continue
		}
		if r.added == nil {
			r.added = map[string]bool{}
		}
		r.added[secret] = true
		for _, form := range formsOf(secret) {
			if len(form) < shortestEmbedded {
				r.wholeWords.add(form)
			} else {
				r.anywhere.add(form)
			}
		}
	}
}

// AddVariable makes the value of a variable, argument, header or URL parameter secret if its name says that it
// is a credential. Whatever the name, the credentials in a value that is a URL become secret.
func (r *Redactor) AddVariable(name, value string) {
	value = strings.TrimSpace(value)
	if strings.Contains(value, "://") {
		if address, err := url.Parse(value); err == nil {
			r.AddURL(address)
		}
	}
	if !isCredentialVariable(name) {
		return
	}
	scheme, credential, hasScheme := strings.Cut(value, " ")
	if !hasScheme || !strings.HasSuffix(strings.ToLower(name), "authorization") {
		r.AddLikely(value)
		return
	}
	credential = strings.TrimSpace(credential)
	r.AddLikely(credential)
	decoded, err := base64.StdEncoding.DecodeString(credential)
	if err == nil && strings.EqualFold(scheme, "basic") {
		_, password, _ := strings.Cut(string(decoded), ":")
		r.AddLikely(password)
	}
}

// AddEnviron calls AddVariable for each NAME=VALUE, as os.Environ returns them.
func (r *Redactor) AddEnviron(environ []string) {
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		r.AddVariable(name, value)
	}
}

// AddURL makes the credentials in a URL secret.
func (r *Redactor) AddURL(address *url.URL) {
	if user := address.User; user != nil {
		password, _ := user.Password()
		r.Add(base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password)))
		// A user name with no password is often a token.
		r.AddLikely(cmp.Or(password, user.Username()))
	}
	for name, values := range address.Query() {
		for _, value := range values {
			r.AddVariable(name, value)
		}
	}
}

// AddLikely is Add for a value that nobody declared secret, but that stands where a credential would.
// It leaves out switches, paths and stock words such as "admin": masking those would garble ordinary
// messages, and the gaps would give the value away. Any other plain word is masked only where it stands alone.
func (r *Redactor) AddLikely(value string) {
	switch {
	case r == nil, len(value) < shortestEmbedded, isHarmless(value), r.isPublic(value):
	case isWord(value) && value == strings.ToLower(value):
		r.mu.Lock()
		defer r.mu.Unlock()
		r.wholeWords.add(value)
		r.anywhere.add(base64.StdEncoding.EncodeToString([]byte(value)))
	default:
		r.Add(value)
	}
}

// AddPublic takes names that the run must show, such as those of its targets. From then on AddLikely leaves out
// a value that is part of one, as when a chart's default password is the name of its application.
func (r *Redactor) AddPublic(names ...string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range names {
		r.public.WriteString(name + "\n")
	}
}

func (r *Redactor) isPublic(value string) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return !r.added[value] && strings.Contains(r.public.String(), value)
}

// Text returns the text with every credential replaced by Placeholder. A text that holds one loses its colors.
func (r *Redactor) Text(text string) string {
	plain := withoutStyling(text)
	found := append(r.findKnown(plain), findShapes(plain)...)
	if len(found) == 0 && len(plain) < len(text) {
		// What looked like a color may have been the start of a secret.
		return replace(text, r.findKnown(text))
	}
	return replace(plain, found)
}

// Name masks a name, revision or image, which stays as it is unless it holds a known secret.
// A workload keeps its name even if its password is the same plain word.
func (r *Redactor) Name(name string) string {
	if r == nil {
		return name
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return replace(name, r.anywhere.find(name))
}

// Error returns an error with a masked message, which still unwraps to err.
func (r *Redactor) Error(err error) error {
	if err == nil {
		return nil
	}
	return &maskedError{message: r.Text(err.Error()), cause: err}
}

type maskedError struct {
	message string
	cause   error
}

func (e *maskedError) Error() string { return e.message }
func (e *maskedError) Unwrap() error { return e.cause }

func (r *Redactor) findKnown(text string) []span {
	if r == nil {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	words := slices.DeleteFunc(r.wholeWords.find(text), func(found span) bool {
		return isAlphanumericAt(text, found.start-1) || isAlphanumericAt(text, found.end)
	})
	return append(words, r.anywhere.find(text)...)
}

// span is the bytes of a text from start up to end.
type span struct{ start, end int }

// replace puts one Placeholder for each run of spans, so that secrets which overlap are both masked whole.
func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var masked strings.Builder
	done := 0
	for i, secret := range spans {
		if i == 0 || secret.start > done {
			masked.WriteString(text[done:secret.start])
			masked.WriteString(Placeholder)
		}
		done = max(done, secret.end)
	}
	masked.WriteString(text[done:])
	return masked.String()
}
