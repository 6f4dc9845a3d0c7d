package safe_test

import (
	"bytes"
	"encoding/json"
	"html"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
)

func seed(f *testing.F) {
	f.Helper()
	for _, text := range []string{
		"", "plain", "::error::x", " \t::add-mask::x", "\u00a0::error::x", "\u200b::error::x", "a\n::error::x", "a\r::error::x",
		"x ##[error]y", "###[[", "#\u200d#[error]", "#\x1b[0m#[error]", "##vso[task.complete]", "##VSO[x]", "##teamcity[x]",
		"\x1b]0;title\a\x1b[2J", "\u009b2J", "\u202egnp.exe", "\xff\xfe", "\x00", "\U000e0041", "a\u2028b",
		"# h", "- x", "+ x", "1. x", "12) x", "===", "---", "> q", "    code", "*a* _b_ ~~c~~ $d$", "a_b_c __d__ e_ _f", "a|b", `a\|b`, `\`,
		"[a](http://x.test) ![b](c) [^1]", "<img src=x onerror=y>", "<!-- x", "&lt; &#35;", "`a` ``` b", "`http://x.test`",
		"www.x.test a@x.test @team #12 :smile: ftp://x.test", "\"https://x.test/a_b*c\"", "- [ ] task", strings.Repeat("日", 40), "$(TOKEN) {{{x}}}",
	} {
		f.Add(text)
	}
}

func TestLineKeepsWhatIsWorthReading(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[31mpanic\x1b[0m: nil map": "panic: nil map",
		"two\r\n\tlines":                "two lines",
		"bell\a \x1b[2J":                `bell\x07 \x1b[2J`,
		"\u202egnp":                     `\u202egnp`,
		"caf\xe9":                       "caf\ufffd",
		"größe 日本語 ⚠\ufe0f":             "größe 日本語 ⚠",
		strings.Repeat("日", 1_000_000):  strings.Repeat("日", 8) + "…" + strings.Repeat("日", 4),
	} {
		assert.Equal(t, want, safe.Line(text, 40))
	}
}

func TestMarkdownLeavesOrdinaryMessagesReadable(t *testing.T) {
	const message = `Back-off pulling image "shop/web:1.4.2": DATABASE_URL is not set (0/3 nodes), 1.5 s`
	assert.Equal(t, message, safe.Markdown(message, 200))
}

var command = regexp.MustCompile(`(?i)^[\s\pZ]*::|##(vso|teamcity)?\[`)

func FuzzConsoleLine(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, line := range append(safe.Lines(text, 50), safe.Line(text, 50), safe.Clip(safe.Line(text, 500), 50)) {
			assert.LessOrEqual(t, len(line), 50)
			assert.True(t, utf8.ValidString(line), "%q", line)
			assert.False(t, strings.ContainsFunc(line, invisible), "%q", line)
			assert.NotRegexp(t, command, safe.Console(line))
		}
		assert.NotRegexp(t, `\$\(|\{\{`, safe.Parameter(text))
	})
}

func invisible(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) }

func FuzzJSON(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		guarded := string(safe.JSON(encoded))
		assert.JSONEq(t, string(encoded), guarded)
		assert.NotRegexp(t, command, guarded)
		assert.False(t, strings.ContainsFunc(guarded, invisible), "%q", guarded)
	})
}

func toHTML(t *testing.T, markdown string) string {
	var out bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
	require.NoError(t, renderer.Convert([]byte(markdown), &out))
	return out.String()
}

// A reader must see the very text, with no element around it but code.
func FuzzMarkdown(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, text string) {
		want := strings.TrimSpace(safe.Line(text, 500))
		if want == "" {
			return
		}
		for _, escaped := range []string{safe.Markdown(text, 500), safe.Code(text, 500)} {
			for _, around := range []string{"X", "## h\nX", "- X", "| h |\n|---|\n| X |"} {
				before, after, _ := strings.Cut(toHTML(t, around), "X")
				got := strings.NewReplacer("<code>", "", "</code>", "").Replace(toHTML(t, strings.Replace(around, "X", escaped, 1)))
				got = strings.TrimSuffix(strings.TrimPrefix(got, before), after)
				assert.NotContains(t, got, "<", escaped)
				assert.Equal(t, want, html.UnescapeString(got), escaped)
			}
		}
		block := toHTML(t, safe.Fence("text", safe.Lines(text, 500))+"\n\nafter")
		assert.Regexp(t, `^<pre><code class="language-text">[^<]*</code></pre>\n<p>after</p>\n$`, block)
	})
}
