package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// shape is a way to recognize a credential that the gate has not been told of.
type shape struct {
	// hints spare most texts the regular expression: one of them is in every match, in lower case.
	hints []string
	// pattern has the credential as its first group.
	pattern func() *regexp.Regexp
	// harmless, if set, excuses a match.
	harmless func(credential string) bool
}

func compiledOnce(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var shapes = sync.OnceValue(func() []shape {
	return []shape{
		// A URL's password. A slash may be part of it, unless what comes before the slash is a port.
		{
			hints:   []string{"://"},
			pattern: compiledOnce(`://[^\s/:"\[]*:([^\s/"]+|\d*[^\s/"\d][^\s"@,]*)@`),
		},
		// A token in place of a URL's user.
		{hints: []string{"://"}, pattern: compiledOnce(`://([\w.~%+=-]{16,})(?::[^\s/"@]*)?@`)},
		// The password in a Go MySQL driver's address.
		{hints: []string{"@tcp(", "@unix("}, pattern: compiledOnce(`\w:(\S+)@(?:tcp|unix)\(`)},
		{
			hints:    []string{"bearer"},
			pattern:  compiledOnce(`(?i)\bbearer(?:[ \t]+|%20)([\w.~+/-]*[\w~+/-]=*"?)`),
			harmless: isBearerProse,
		},
		{
			hints:   []string{"authorization"},
			pattern: compiledOnce(`(?i)authorization[\\"']*[:=][\s\\"'\[]*(?:basic|token|apikey|negotiate|ntlm)[ \t]+([\w.~+/=-]{8,})`),
		},
		// A flag and its value as separate words.
		{
			hints:    []string{"--"},
			pattern:  compiledOnce(`--[\w-]*(?:password|token|secret|api-key)["']?,?[ \t]+["']?([^\s"'\]-][^\s"'\]]*)`),
			harmless: func(value string) bool { return isHarmless(value) || isWord(value) && len(value) < 8 },
		},
		// A password in a sentence, in SQL, and in a URL that is itself a parameter.
		{
			hints:    []string{"password", "identified by"},
			pattern:  compiledOnce(`(?i)(?:password|identified by) (?:is )?\\?["']([^\s"'\\][^"'\\\n]*)\\?["']`),
			harmless: isHarmless,
		},
		{hints: []string{"%3d"}, pattern: compiledOnce(`(?i)(?:password|token|secret|api_?key)%3D((?:[\w.~+-]|%25)+)`)},
		// The ways in which curl, mysql and Oracle's driver take a password.
		{hints: []string{"curl"}, pattern: compiledOnce(`\bcurl\b.*? (?:-u|--user)[ =]?["']?[^\s:]*:([^\s"']+)`)},
		{hints: []string{"mysql"}, pattern: compiledOnce(`\bmysql(?:dump|admin)? (?:.*? )?-p["']?([^\s"']+)`)},
		{hints: []string{"jdbc:oracle"}, pattern: compiledOnce(`jdbc:oracle:\w+:\w+/([^\s@]+)@`)},
		// Docker's credentials in base64, which start with {"auths".
		{hints: []string{"eyjhdxrocyi"}, pattern: compiledOnce(`(eyJhdXRocyI[A-Za-z0-9+/]+=*)`)},
		// A JSON Web Token.
		{hints: []string{"eyj"}, pattern: compiledOnce(`(eyJ[\w-]{8,}(?:\.[\w-]*){1,3}\.[\w-]*)`)},
		// A PEM file in base64, as a kubeconfig or a Secret holds it.
		{hints: []string{"ls0tls1crudjti"}, pattern: compiledOnce(`(LS0tLS1CRUdJTi[A-Za-z0-9+/]+=*)`)},
		// Tokens whose issuer marks them with a prefix.
		{
			hints: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "_live_", "hvs."},
			pattern: compiledOnce(
				`\b((?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_live_|hvs\.)[\w-]{16,})`),
		},
		{
			hints:   []string{"akia", "asia", "aiza", "sk-"},
			pattern: compiledOnce(`\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|sk-[\w-]*[A-Z][\w-]{24,})`),
		},
		{
			hints:   []string{"k_test_", "whsec_", "dckr_pat_", "glsa_", "npm_", "ya29.", "sg."},
			pattern: compiledOnce(`\b((?:[sr]k_test_|whsec_|dckr_pat_|glsa_|ya29\.|SG\.[\w-]{16,}\.)[\w-]{16,}|npm_[A-Za-z0-9]{36})`),
		},
		// The webhooks of Slack, Discord and Teams, and a Telegram bot's address.
		{
			hints:   []string{"hook", "telegram"},
			pattern: compiledOnce(`(?:hooks\.slack\.com/\w+/|discord\.com/api/webhooks/|\.office\.com/webhookb2/|telegram\.org/bot)([\w/@:-]*\w)`),
		},
	}
})

// isBearerProse excuses "invalid bearer token", and the challenge `Bearer realm="..."`.
func isBearerProse(word string) bool {
	return isHarmless(word) || isWord(word) && len(word) < 6 || strings.HasSuffix(word, `="`)
}

func findShapes(text string) []span {
	found := slices.Concat(findPrivateKeys(text), findAssignments(text), findPairs(text), findElements(text))
	lower := strings.ToLower(text)
	for _, shape := range shapes() {
		if !slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			continue
		}
		for _, match := range shape.pattern().FindAllStringSubmatchIndex(text, -1) {
			credential := text[match[2]:match[3]]
			isImageDigest := strings.HasPrefix(text[match[1]:], "sha256:")
			if isImageDigest || shape.harmless != nil && shape.harmless(credential) {
				continue
			}
			found = append(found, span{match[2], match[2] + len(strings.TrimSuffix(credential, `"`))})
		}
	}
	return found
}
