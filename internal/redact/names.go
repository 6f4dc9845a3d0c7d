package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// passwordWords and credentialWords mark a credential even at the end of a longer word, as in PGPASSWORD.
	passwordWords   = []string{"password", "passwd", "passphrase", "passcode"}
	credentialWords = []string{
		"secret", "token", "credential", "credentials", "authorization", "cookie", "jwt",
		"dockerconfigjson", "dockercfg",
	}
	// keyKinds make the "key" that follows them a credential. Most keys in a cluster's messages are not.
	keyKinds = []string{
		"access", "account", "api", "app", "application", "auth", "client", "encryption", "hmac", "jwt", "license", "master",
		"private", "secret", "session", "shared", "signing", "subscription",
	}
	// plainKeyKinds make the "key" that ends a variable's name an ordinary setting.
	plainKeyKinds = []string{
		"cache", "foreign", "idempotency", "label", "object", "partition", "primary", "public", "routing", "shard", "sort",
		"topology",
	}
	// settingWords end the name of a setting that is about a credential, as in TOKEN_TTL.
	settingWords = []string{
		"address", "age", "algorithm", "arn", "audience", "backend", "count", "days", "dir", "domain",
		"enabled", "endpoint", "env", "expiration", "expiry", "field", "file", "header", "host", "id", "interval",
		"issuer", "length", "lifetime", "limit", "location", "method", "minutes", "mode", "name", "names",
		"namespace", "path", "policy", "port", "prefix", "proto", "provider", "ref", "region", "role", "scope",
		"seconds", "service", "size", "source", "store", "timeout", "ttl", "type", "uri", "url", "user",
		"username", "version", "addr", "tcp", "udp", "http", "https", "grpc",
	}
	// stockWords are switches, default passwords that everybody knows, and what errors say about a credential.
	stockWords = []string{
		"true", "false", "yes", "no", "on", "off", "none", "null", "nil", "<nil>", "enabled", "disabled", "required",
		"optional", "default", "auto", "basic", "bearer", "digest", "oauth", "oidc", "include", "omit",
		"admin", "root", "user", "guest", "test", "password", "secret", "token", "postgres", "mysql", "redis",
		"expired", "invalid", "missing", "empty", "unset", "undefined", "denied", "forbidden", "unauthorized",
		"failed", "error", "timeout", "eof", "ok", "tokens", "auth", "authentication", "authorization", "header",
		"scheme", "prefix",
	}
)

// wordsOf splits DB_PASSWORD, db-password and dbPassword alike, and leaves out digits.
func wordsOf(name string) []string {
	var spaced strings.Builder
	for i := range len(name) {
		if i > 0 && isLower(name[i-1]) && isUpper(name[i]) {
			spaced.WriteByte(' ')
		}
		spaced.WriteByte(name[i])
	}
	return strings.FieldsFunc(strings.ToLower(spaced.String()), func(c rune) bool { return c < 'a' || c > 'z' })
}

func hasAnySuffix(word string, suffixes []string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) })
}

func isPasswordKey(name string) bool { return hasAnySuffix(strings.ToLower(name), passwordWords) }

// IsCredentialKey reports whether a key in running text, or a field of an object, names a credential.
func IsCredentialKey(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	joined := strings.Join(words, "")
	switch {
	case hasAnySuffix(last, passwordWords), hasAnySuffix(last, credentialWords):
		return true
	case slices.Contains([]string{"auth", "pass", "pwd", "pw", "psw", "sig", "signature"}, last):
		return true
	}
	for _, ending := range []string{"key", "keybase", "keydata"} {
		if kind, found := strings.CutSuffix(joined, ending); found {
			return hasAnySuffix(kind, keyKinds)
		}
	}
	return false
}

// isCredentialVariable errs toward masking, because vendors call their keys all sorts of things.
func isCredentialVariable(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 || name == "PWD" {
		return false
	}
	last := words[len(words)-1]
	switch {
	case IsCredentialKey(name), last == "bearer", last == "pat":
		return true
	case strings.HasSuffix(last, "key"):
		return !hasAnySuffix(strings.TrimSuffix(strings.Join(words, ""), "key"), plainKeyKinds)
	case slices.Contains(settingWords, last):
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(passwordWords, word) || word == "secret" || word == "token"
	})
}

// mayBeCredentialKey reports whether a key in running text, such as STRIPE_KEY, names a credential if its value suits one.
func mayBeCredentialKey(name string) bool {
	words := wordsOf(name)
	if hasAnySuffix(strings.Join(words, ""), []string{"session", "sessionid", "sessid"}) {
		return true
	}
	return len(words) > 1 && isCredentialVariable(name)
}

// suitsCredential asks more of the value than a certain key does. Any value but a word will do for an environment
// variable, whereas a key in lower case may be a field of a log or the name of a container.
func suitsCredential(name, value string) bool {
	switch {
	case name != strings.ToUpper(name):
		return looksRandom(value)
	case strings.HasSuffix(name, "KEY"), strings.HasSuffix(name, "SESSION"):
		return !isWord(value) || value != strings.ToLower(value)
	default:
		return true
	}
}

// looksRandom tells a generated value from the names, images, digests and IDs of a cluster, which are in lower case
// and have punctuation.
func looksRandom(value string) bool {
	const shortestMixed, shortestInOneCase = 8, 16
	if !strings.ContainsAny(value, "0123456789") || strings.ContainsAny(value, " :") {
		return false
	}
	if value != strings.ToLower(value) && value != strings.ToUpper(value) {
		return len(value) >= shortestMixed
	}
	return len(value) >= shortestInOneCase && !strings.ContainsAny(value, "-./")
}

var pathOrSmallNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\.{0,2}(?:/[a-z_.][a-z0-9_.-]*)(?:/[\w.-]+)*/?|\d{1,5}(?:ms|s|m|h)?)$`)
})

// isHarmless reports whether a value under a credential's name is plainly not a credential.
func isHarmless(value string) bool {
	return slices.Contains(stockWords, strings.ToLower(value)) || pathOrSmallNumber().MatchString(value)
}

// isWord reports whether the text could be a word of a sentence, or a reason such as CrashLoopBackOff.
func isWord(text string) bool {
	const longest = 16
	if text == "" || len(text) > longest {
		return false
	}
	for i := range len(text) {
		if !isLower(text[i]) && !isUpper(text[i]) && text[i] != '\'' {
			return false
		}
	}
	return true
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isAlphanumericAt(text string, i int) bool {
	return i >= 0 && i < len(text) && (isLower(text[i]) || isUpper(text[i]) || '0' <= text[i] && text[i] <= '9')
}
