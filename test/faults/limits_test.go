package faults

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// memoryCap is 512 MiB of writable memory. A cap on address space would stop Go's runtime from starting.
const memoryCap = "ulimit -d 524288"

// numbered repeats a format, with the count so far as its argument.
func numbered(format string, times int) string {
	var out strings.Builder
	for i := range times {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

func aliasBomb() string {
	var text strings.Builder
	fmt.Fprintf(&text, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: bomb}\na0: &a0 %s\n", strings.Repeat("x", 1<<20))
	for i := range 9 {
		fmt.Fprintf(&text, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	return text.String()
}

func TestInputBeyondEachLimitIsRefusedUnderAMemoryCap(t *testing.T) {
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for chunk := bytes.Repeat([]byte("[1,"), 1<<15); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	}))
	defer endless.Close()
	untouched := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		t.Errorf("bad input led to a request for %s", request.URL)
	}))
	defer untouched.Close()
	kubeconfig := testbed.WriteKubeconfig(t, testbed.Context{Name: "test", Config: &rest.Config{Host: untouched.URL}})

	huge := writeFile(t, "")
	require.NoError(t, os.Truncate(huge, 2<<30))

	const (
		template = "---\napiVersion: argoproj.io/v1alpha1\nkind: AnalysisTemplate\nmetadata: {name: t%d}\nspec:\n  metrics:\n"
		rule     = "- {group: example.com, kind: K%d, complete: 'true'}\n"
	)
	listItem := "- apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: c%d}\n  data:\n" + numbered("    key-%03d: some-value\n", 130)
	metric := "  - {name: m%d, consecutiveErrorLimit: 0, provider: {web: {url: '" + endless.URL + "'}}}\n"
	for name, c := range map[string]struct {
		// In args, FILE stands for a file with this content, and HUGE for one that is larger than the cap.
		args, content, want string
	}{
		"huge manifest":  {args: "wait -f HUGE", want: "limit of 64 MiB"},
		"huge rules":     {args: "wait deploy/web --rules HUGE", want: "limit of 64 MiB"},
		"huge template":  {args: "analyze --analysis HUGE", want: "limit of 64 MiB"},
		"huge plan":      {args: "fleet deploy/web --plan HUGE", want: "limit of 64 MiB"},
		"huge recording": {args: "replay HUGE", want: "limit of 128 MiB"},
		"endless reply":  {"analyze --analysis FILE", numbered(template, 1) + numbered(metric, 1), "limit of 8 MiB"},
		"aliases":        {"wait -f FILE", aliasBomb(), "alias"},
		"nesting":        {"wait -f FILE", "a: " + strings.Repeat("[", 1<<16), "depth"},
		"one object":     {"wait -f FILE", "a: [" + strings.Repeat("{a},", 1<<20) + "]", "200000 values for one object"},
		"documents":      {"wait deploy/web --rules FILE", strings.Repeat("{}", 250_001), "limit of 250000 documents"},
		// The last item is refused, so all the others have been read.
		"largest List":  {"wait -f FILE", "kind: List\nitems:\n" + numbered(listItem, 20_000) + "- {}\n", "item 20001: not a Kubernetes object"},
		"objects":       {"wait -f FILE", numbered(`{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "s%d"}}`+"\n", 100_001), "limit of 100000 objects"},
		"named targets": {args: "wait" + numbered(" deploy/d%d", 10_001), want: "limit of 10000"},
		"log lines":     {args: "wait deploy/web --log-lines 1001", want: "0 to 1000"},
		"rules":         {"wait deploy/web --rules FILE", "version: 1\nrules:\n" + numbered(rule, 1001), "limit of 1000 rules"},
		"expression":    {"wait deploy/web --rules FILE", "version: 1\nrules:\n" + strings.Replace(numbered(rule, 1), "true", strings.Repeat("!", 5000)+"true", 1), "limit of 4096 bytes"},
		"templates":     {"analyze --analysis FILE", numbered(template+strings.Replace(metric, "%d", "%[1]d", 1), 201), "limit of 200 templates"},
		"metrics":       {"analyze --analysis FILE", numbered(template, 1) + numbered(metric, 201), "limit of 200 metrics"},
		"clusters":      {"fleet deploy/web --plan FILE", "rolloutStrategy: {type: All}\ngroups:\n- name: all\n  clusters:\n" + numbered("  - c%d\n", 50_001), "limit of 50000 clusters"},
	} {
		t.Run(name, func(t *testing.T) {
			out, args := outputs(t.TempDir()), strings.Fields(strings.NewReplacer("FILE", writeFile(t, c.content), "HUGE", huge).Replace(c.args))
			var stderr bytes.Buffer
			command := shell(t, memoryCap, []string{"KUBECONFIG=" + kubeconfig, "ROLLOUT_GATE_RESULT_FILE=" + out.path("result.json")}, args...)
			command.Stderr = &stderr
			runToEnd(t, command)
			document := out.files(t)["result.json"]
			require.NotEmpty(t, document, "%.1000s", &stderr)
			r := parseResult(t, document)
			assert.Contains(t, []result.Outcome{result.Invalid, result.Error}, r.Outcome)
			assert.Contains(t, r.Message, c.want)
		})
	}
}
