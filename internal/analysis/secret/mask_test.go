package secret

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func maskOf(values ...string) *Mask {
	mask := new(Mask)
	mask.Add(values...)
	return mask
}

func TestEveryFormIsHidden(t *testing.T) {
	const value = `p@ss w/rd+"<1>"?`
	mask := maskOf(value + "\n")
	for name, form := range map[string]string{
		"plain":      value,
		"query":      url.QueryEscape(value),
		"path":       url.PathEscape(value),
		"JSON":       `p@ss w/rd+\"\u003c1\u003e\"?`,
		"quoted":     `p@ss w/rd+\"<1>\"?`,
		"base64":     base64.StdEncoding.EncodeToString([]byte(value)),
		"OAuth2":     base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(value))),
		"URL base64": base64.URLEncoding.EncodeToString([]byte(value)),
	} {
		assert.Equal(t, "saw *****.", mask.Text("saw "+form+"."), name)
	}
}

func TestSecretInsideBasicAuthenticationIsHidden(t *testing.T) {
	for _, user := range []string{"a", "ab", "abc"} {
		masked := maskOf("correct-horse-battery").Text(base64.StdEncoding.EncodeToString([]byte(user + ":correct-horse-battery")))
		before, after, found := strings.Cut(masked, Placeholder)
		require.True(t, found, user)
		assert.LessOrEqual(t, len(before), 6, user)
		assert.LessOrEqual(t, len(after), 3, user)
	}
}

func TestText(t *testing.T) {
	for name, c := range map[string]struct {
		secrets    []string
		text, want string
	}{
		"overlapping secrets":     {[]string{"abcdef", "defghi"}, "x abcdefghi y", "x ***** y"},
		"a short secret":          {[]string{"at"}, "that is at fault", "that is ***** fault"},
		"an empty secret":         {[]string{"", " \n"}, "as it was", "as it was"},
		"user information":        {nil, `Get "https://ann:p@ss@host/x@y"`, `Get "https://*****@host/x@y"`},
		"one line of a key":       {[]string{"first-line-of-key\nsecond-line-of-key"}, "log: second-line-of-key", "log: *****"},
		"the path of a whole URL": {[]string{"https://hooks.test/T0/B0/abcdefgh"}, "Cannot GET /T0/B0/abcdefgh", "Cannot GET *****"},
	} {
		assert.Equal(t, c.want, maskOf(c.secrets...).Text(c.text), name)
	}
}

func TestNamesThatMarkACredential(t *testing.T) {
	mask := new(Mask)
	mask.AddNamed("Authorization", "Bearer in-bearer")
	mask.AddNamed("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("ann:in-basic")))
	mask.AddNamed("X-API-Key", "in-header")
	mask.AddNamed("x-functions-key", "in-vendors")
	mask.AddNamed("secret-name", "harmless")
	mask.AddNamed("use-auth", "true")
	mask.AddURL(&url.URL{User: url.UserPassword("ann", "in-url"), RawQuery: "access_token=in-query&app=web"})
	mask.AddURL(&url.URL{User: url.User("as-user")})
	assert.Equal(t, "Bearer ***** ***** ***** ***** ***** ***** ***** harmless true ann web",
		mask.Text("Bearer in-bearer in-basic in-header in-vendors in-url in-query as-user harmless true ann web"))
}

func TestErrorKeepsItsCause(t *testing.T) {
	err := maskOf("hunter2").Error(fmt.Errorf("hunter2: %w", io.EOF))
	require.EqualError(t, err, "*****: EOF")
	assert.ErrorIs(t, err, io.EOF)
}

func FuzzText(f *testing.F) {
	f.Add("hunter2", "before ", " after")
	f.Add("aaaa", "aa", "aaa")
	f.Add("a:b@c", "http://", "/")
	f.Fuzz(func(t *testing.T, value, before, after string) {
		if len(strings.TrimSpace(value)) < shortestEmbedded || strings.Contains(value, "*") {
			return
		}
		assert.NotContains(t, maskOf(value).Text(before+value+after), value)
	})
}
