package render_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const hostile = "x\n::error::owned\n ##[error]owned ##vso[task.complete] \x1b]0;t\a\x1b[2J \u202e \xff\x00 | ``` \n```\n# owned\n" +
	"<script>]]></failure></details><img src=x> [a](http://x.test) @team %0A:; %%{init}%%\nclick a href \"x\" $(TOKEN) {{x}}"

// poison appends text to every free string of a value, so that fields added later are covered too.
func poison(value reflect.Value, text string) {
	switch value.Kind() {
	case reflect.String:
		if value.Type() == reflect.TypeFor[string]() {
			value.SetString(value.String() + text)
		}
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

func poisoned(t *testing.T, name, text string) *result.Result {
	r := sample(t, name)
	poison(reflect.ValueOf(r), text)
	return new(render.Bound(*r))
}

var command = regexp.MustCompile(`(?im)^\s*::|##(vso)?\[`)

func assertVisible(t *testing.T, text []byte) {
	assert.True(t, utf8.Valid(text))
	assert.False(t, bytes.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf) }), "%q", text)
}

func elements(t *testing.T, markdown []byte) []string {
	var page bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	require.NoError(t, renderer.Convert(markdown, &page))
	return tagNames(page.String())
}

func tagNames(page string) []string {
	names := regexp.MustCompile(`<[^/\s>]+`).FindAllString(page, -1)
	slices.Sort(names)
	return slices.Compact(names)
}

func TestHostileTextStaysText(t *testing.T) {
	for _, name := range samples {
		t.Run(name, func(t *testing.T) {
			r, harmless := poisoned(t, name, hostile), poisoned(t, name, "x\nx")

			document, err := render.JSON(r)
			require.NoError(t, err)
			var back result.Result
			require.NoError(t, json.Unmarshal(document, &back))
			assert.Equal(t, strings.ToValidUTF8(r.Message, "\ufffd"), back.Message)
			for _, printed := range [][]byte{document, render.Text(r, render.TextStyle{}), render.StepOutputs(r)} {
				assertVisible(t, printed)
				assert.NotRegexp(t, command, string(printed))
			}
			assert.Equal(t, len(render.Values), bytes.Count(render.StepOutputs(r), []byte("\n")))
			assert.NotRegexp(t, `\$\(|\{\{`, string(render.StepOutputs(r)))

			assertOnlyOwnAnnotations(t, render.Annotations(r))
			assertOnlyOwnMarkup(t, r, harmless)
			assertVisible(t, []byte(htmlOf(t, r)))
			assert.Equal(t, tagNames(htmlOf(t, harmless)), tagNames(htmlOf(t, r)))
			assert.Equal(t, junitOf(t, harmless).counts(), junitOf(t, r).counts())
		})
	}
}

func assertOnlyOwnAnnotations(t *testing.T, annotations []byte) {
	assertVisible(t, annotations)
	for line := range strings.Lines(string(annotations)) {
		assert.Regexp(t, `^::(error|warning) title=[^:,]*::`, line)
		assert.NotRegexp(t, `##(vso)?\[`, line)
	}
}

func assertOnlyOwnMarkup(t *testing.T, r, harmless *result.Result) {
	summary := render.Markdown(r, render.MaxSummary)
	assertVisible(t, summary)
	assert.Subset(t, append(elements(t, render.Markdown(harmless, render.MaxSummary)), "<code"), elements(t, summary))
	assert.Equal(t, 1, bytes.Count(append([]byte("\n"), summary...), []byte("\n## ")))
	if _, chart, found := strings.Cut(string(summary), "todayMarker off\n"); found {
		chart, _, _ = strings.Cut(chart, "```")
		for line := range strings.Lines(chart) {
			assert.Regexp(t, `^(section [\w .,/()-]+|  [A-Z][a-z]+ [\w .,/()-]*:[a-z, ]+[\d :.,s-]+)\n$`, line)
		}
	}
}

type junitFile struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
	Cases    []struct {
		Name string `xml:"name,attr"`
	} `xml:"testsuite>testcase"`
}

func (f junitFile) counts() [5]int {
	return [5]int{len(f.Cases), f.Tests, f.Failures, f.Errors, f.Skipped}
}

func junitOf(t *testing.T, r *result.Result) junitFile {
	document, err := render.JUnit(r)
	require.NoError(t, err)
	assertVisible(t, document)
	var file junitFile
	require.NoError(t, xml.Unmarshal(document, &file))
	return file
}

func assertWithinLimits(t *testing.T, r *result.Result) {
	summary := render.Markdown(r, render.MaxSummary)
	assert.LessOrEqual(t, len(summary), render.MaxSummary)
	assert.Contains(t, string(summary), "Exit code", "the summary is whole")

	values := map[string]string{}
	for _, value := range render.Values {
		values[value.Name] = value.Of(r)
	}
	encoded, err := json.Marshal(values)
	require.NoError(t, err)
	assert.Less(t, len(encoded), 1200, "as Tekton carries them")
	assert.Less(t, len(strings.Join(slices.Collect(maps.Values(values)), "")), 1024)

	annotations := string(render.Annotations(r))
	assert.LessOrEqual(t, strings.Count("\n"+annotations, "\n::error"), 10)
	assert.LessOrEqual(t, strings.Count("\n"+annotations, "\n::warning"), 10)
	for line := range strings.Lines(annotations) {
		assert.LessOrEqual(t, len(strings.ReplaceAll(strings.SplitN(line, "::", 3)[2], "%0A", "\n")), 4096)
	}
}

func TestHugeTextStaysWithinLimits(t *testing.T) {
	for _, name := range samples {
		for _, unit := range []string{"x", "<", "`", "\x01", "a\n"} {
			assertWithinLimits(t, poisoned(t, name, strings.Repeat(unit, 20_000)))
		}
	}
}

func TestAHugeLogKeepsItsLastLines(t *testing.T) {
	r := sample(t, "crash")
	r.Targets[0].Causes[0].LogTail = strings.Repeat("noise\n", 100_000) + strings.Repeat("x", 5<<20) + "\npanic: the cause"
	bounded := render.Bound(*r)
	document, err := render.JSON(&bounded)
	require.NoError(t, err)
	assert.Less(t, len(document), 100<<10)
	assert.Contains(t, string(render.Markdown(&bounded, render.MaxSummary)), "xx\npanic: the cause\n```")
	assert.Greater(t, len(r.Targets[0].Causes[0].LogTail), 5<<20, "the caller's result is left alone")
}

func TestThousandsOfTargetsKeepTheFailureInSight(t *testing.T) {
	r, good := sample(t, "crash"), sample(t, "success").Targets[0]
	for i := range 5000 {
		good.Name = fmt.Sprint("app-", i)
		r.Targets, r.Warnings = append(r.Targets, good), append(r.Warnings, good.Name+" has no probe")
	}
	slices.Reverse(r.Targets)
	assertWithinLimits(t, r)
	for _, summary := range everyFormat(t, r) {
		assert.Contains(t, summary, "and 4901 more: 4901 Succeeded")
		assert.Contains(t, summary, "orders_v2")
		assert.Less(t, len(summary), 100<<10)
	}
	assert.Equal(t, [5]int{5001, 5001, 1, 0, 0}, junitOf(t, r).counts())
}

func TestThousandsOfClustersKeepTheFailureInSight(t *testing.T) {
	r := sample(t, "fleet")
	r.Clusters = append(slices.Repeat(r.Clusters[:1], 3000), r.Clusters[1:]...)
	assertWithinLimits(t, r)
	assert.Contains(t, string(render.Markdown(r, render.MaxSummary)), "| prod | `us-2` | ❌ Failed |")
}
