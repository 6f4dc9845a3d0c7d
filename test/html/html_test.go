package html_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/html"
)

var screenshots = flag.String("screenshots", "", "keep a picture of each page in this folder")

var samples = []string{"crash", "success", "invalid", "analysis", "fleet"}

const (
	desktop = 1100
	phone   = 390
)

func sample(t *testing.T, name string) *result.Result {
	r, err := html.ReadResult("../../internal/report/render/testdata/" + name + ".json")
	require.NoError(t, err)
	return r
}

func pageOf(t *testing.T, r *result.Result) string {
	page, err := render.HTML(new(render.Bound(*r)))
	require.NoError(t, err)
	return string(page)
}

// tab is a browser, and a server that holds one page and notes every other request.
type tab struct {
	t       *testing.T
	browser context.Context
	server  *httptest.Server

	mu     sync.Mutex
	page   string
	others []string
}

func newTab(t *testing.T) *tab {
	browser, closeBrowser := html.NewBrowser(context.WithoutCancel(t.Context()))
	tab := &tab{t: t, browser: browser}
	tab.server = httptest.NewServer(tab)
	t.Cleanup(tab.server.Close)
	t.Cleanup(closeBrowser)
	return tab
}

func (tab *tab) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	if request.URL.Path != "/" {
		tab.others = append(tab.others, request.URL.Path)
		http.NotFound(w, request)
		return
	}
	// No charset is given, as none is when the page is opened as a file.
	w.Header().Set("Content-Type", "text/html")
	fmt.Fprint(w, tab.page)
}

func (tab *tab) otherRequests() []string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	return slices.Clone(tab.others)
}

func (tab *tab) show(name, page, theme string, width int64) {
	tab.mu.Lock()
	tab.page = page
	tab.mu.Unlock()
	require.NoError(tab.t, html.Show(tab.browser, tab.server.URL, theme, width))
	if *screenshots == "" {
		return
	}
	picture, err := html.Screenshot(tab.browser)
	require.NoError(tab.t, err)
	require.NoError(tab.t, os.MkdirAll(*screenshots, 0o777))
	file := filepath.Join(*screenshots, fmt.Sprintf("%s-%s-%d.png", name, theme, width))
	require.NoError(tab.t, os.WriteFile(file, picture, 0o666))
}

func evaluate[T any](tab *tab, script string) T {
	value, err := chromedp.Run(tab.browser, chromedp.Evaluate[T](script))
	require.NoError(tab.t, err)
	return value
}

func (tab *tab) visibleText() string { return evaluate[string](tab, `document.body.innerText`) }

func (tab *tab) scrollsSideways() bool {
	return evaluate[bool](tab, `document.documentElement.scrollWidth > document.documentElement.clientWidth`)
}

// activeContent lists the elements that could run or load something.
func (tab *tab) activeContent() []string {
	return evaluate[[]string](tab, `[...document.querySelectorAll('*')].filter(element =>
		element.matches('script, iframe, object, embed, img, image, use, form, a, base, link:not([href="data:,"])') ||
		element.getAttributeNames().some(name => name.startsWith('on') || name === 'style')
	).map(element => element.outerHTML)`)
}

func TestThePageShowsWhatHappened(t *testing.T) {
	tab := newTab(t)
	for name, c := range map[string]struct {
		text   []string
		bars   int
		points int
	}{
		"crash": {bars: 6, text: []string{
			"✗ Failed", "The old version is still serving", "staging", `panic: relation "orders_v2" does not exist`,
			"exit code 1", "shop/web:1.4.1", "env[DATABASE_URL]", "--to-revision=7", "becoming ready",
		}},
		"success":  {bars: 17, text: []string{"✓ Succeeded", "has no readiness probe", "Skipped 1 object"}},
		"invalid":  {text: []string{"✗ Invalid", "the input was refused"}},
		"analysis": {bars: 17, points: 8, text: []string{"✗ AnalysisFailed", "error-rate", "limit 0.05"}},
		"fleet":    {text: []string{"eu-1", "ToApply", "deployment/web in us-1", `namespaces "shop" not found`}},
	} {
		tab.show(name, pageOf(t, sample(t, name)), "light", desktop)
		text := tab.visibleText()
		for _, want := range c.text {
			assert.Contains(t, text, want, name)
		}
		const drawn = `[...document.querySelectorAll('%s')].filter(shape => shape.getBoundingClientRect().width > 1).length`
		assert.Equal(t, c.bars, evaluate[int](tab, fmt.Sprintf(drawn, "rect")), name)
		assert.Equal(t, c.points, evaluate[int](tab, fmt.Sprintf(drawn, "circle")), name)
		assert.Empty(t, tab.activeContent(), name)
	}
	assert.Empty(t, tab.otherRequests())
}

// measureColors gives the page's brightness, and the lowest contrast of any text as WCAG 2 defines it.
const measureColors = `(() => {
	const luminance = color => {
		const [r, g, b] = color.match(/[\d.]+/g).map(c => c / 255).map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
		return 0.2126 * r + 0.7152 * g + 0.0722 * b
	}
	const background = element => {
		const color = getComputedStyle(element).backgroundColor
		return color === 'rgba(0, 0, 0, 0)' ? background(element.parentElement) : luminance(color)
	}
	const contrasts = [...document.body.querySelectorAll(':not(title)')]
		.filter(element => [...element.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim()))
		.map(element => {
			const style = getComputedStyle(element)
			const pair = [luminance(element instanceof SVGElement ? style.fill : style.color), background(element)]
			return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05)
		})
	return {Brightness: background(document.body), Contrast: Math.min(...contrasts)}
})()`

func TestThePageReadsInBothThemesAndOnAPhone(t *testing.T) {
	tab := newTab(t)
	for _, name := range samples {
		page := pageOf(t, sample(t, name))
		for _, theme := range []string{"light", "dark"} {
			tab.show(name, page, theme, desktop)
			colors := evaluate[struct{ Brightness, Contrast float64 }](tab, measureColors)
			assert.Equal(t, theme == "light", colors.Brightness > 0.5, "%s, %s", name, theme)
			assert.GreaterOrEqual(t, colors.Contrast, 4.5, "%s, %s", name, theme)
		}
		tab.show(name, page, "light", phone)
		assert.False(t, tab.scrollsSideways(), name)
	}
}

// hostile tries to leave each place that text is written in. Its addresses lead to the test's own server.
const hostile = `"'><img src=/loaded onerror="window.owned=1"></title></style></pre></code></svg>` +
	`<script>window.owned=1</script><style>@import "/loaded";</style>" onmouseover="window.owned=1` +
	"\u202egnp.exe \x1b[2J \x00 \xff <!-- {{.}}"

// poison appends text to every string of a value, the gate's own constants included.
func poison(value reflect.Value, text string) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(value.String() + text)
	case reflect.Pointer:
		poison(value.Elem(), text)
	case reflect.Slice:
		for i := range value.Len() {
			poison(value.Index(i), text)
		}
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if field.IsExported() {
				poison(inner, text)
			}
		}
	}
}

func TestHostileTextStaysText(t *testing.T) {
	// Some viewers replace the page's own policy, so the escaping must hold without it.
	policy := regexp.MustCompile(`<meta http-equiv="Content-Security-Policy".*?>`)
	tab := newTab(t)
	for _, name := range samples {
		r := sample(t, name)
		poison(reflect.ValueOf(r), hostile+strings.Repeat("W", 100))
		page := pageOf(t, r)
		require.Regexp(t, policy, page)
		tab.show(name+"-hostile", policy.ReplaceAllString(page, ""), "light", desktop)

		assert.False(t, evaluate[bool](tab, `'owned' in window`), name)
		assert.Empty(t, tab.activeContent(), name)
		assert.False(t, tab.scrollsSideways(), name)
		text := tab.visibleText()
		assert.Contains(t, text, `<script>window.owned=1</script>`, name)
		assert.Contains(t, text, `\u202egnp.exe`, name)
		assert.NotContains(t, text, "\u202e", name)
		assert.Contains(t, text, "Written by rollout-gate", "the page is whole")
	}
	assert.Empty(t, tab.otherRequests())

	tab.show("unescaped", "<body>"+hostile, "light", desktop)
	assert.True(t, evaluate[bool](tab, `'owned' in window`), "the text does act where it is not escaped")
	assert.Contains(t, tab.otherRequests(), "/loaded")
}

func TestThePageStaysSmallForAThousandTargets(t *testing.T) {
	r := sample(t, "crash")
	healthy := sample(t, "success").Targets[0]
	healthy.Pods = slices.Repeat(healthy.Pods, 4)
	healthy.Timeline = slices.Repeat(r.Targets[0].Timeline, 12)
	for i := range 999 {
		healthy.Name = fmt.Sprint("app-", i)
		r.Targets = slices.Insert(r.Targets, 0, healthy)
	}
	page := pageOf(t, r)
	t.Logf("%d bytes", len(page))
	assert.Less(t, len(page), 250<<10)

	tab := newTab(t)
	tab.show("thousand", page, "light", desktop)
	assert.Regexp(t, `(?s)orders_v2.*app-998.*and 900 more: 900 Succeeded`, tab.visibleText())
}
