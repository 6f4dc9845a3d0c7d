package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// formsOf returns the ways in which a secret may be written.
func formsOf(secret string) []string {
	trimmed := strings.TrimSpace(secret)
	var forms []string
	for _, whole := range slices.Compact(append([]string{secret, trimmed, cmp.Or(withoutStyling(trimmed), trimmed)}, parts(trimmed)...)) {
		forms = append(forms, encodings(whole)...)
	}
	return forms
}

// parts returns the pieces of a secret that may turn up alone: the lines of a key in a log's tail, and the
// path of a webhook in a server's error page.
func parts(secret string) []string {
	const shortest = 12
	pieces := strings.Split(secret, "\n")
	if address, err := url.Parse(secret); err == nil && address.Host != "" {
		pieces = append(pieces, address.Path, address.RawQuery)
	}
	for i, piece := range pieces {
		pieces[i] = strings.TrimSpace(piece)
	}
	// The BEGIN and END lines of a key stay, since they are how an unknown key is recognized.
	return slices.DeleteFunc(pieces, func(piece string) bool {
		return len(piece) < shortest || strings.HasPrefix(piece, "-----")
	})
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
// start at any of the three bytes of a group, and the characters that it shares with its neighbors vary.
func base64Forms(value string) []string {
	const shortest = 6
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(value)))
		for shift := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, shift), value...))
			start := (shift*8 + 5) / 6
			end := (shift + len(value)) * 8 / 6
			if end-start >= shortest {
				forms = append(forms, encoded[start:end], url.QueryEscape(encoded[start:end]))
			}
		}
	}
	return forms
}
