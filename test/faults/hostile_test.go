package faults

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const hostileText = "\n::add-mask::x\n ##[error]x ##vso[task.complete] \x1b]0;x\a\x1b[2J \u202e \xff\r::error::x\n```\n# heading\n" +
	"<script>]]></failure> [link](http://x.test) %%{init}%% | x\noutcome=Succeeded"

var (
	ciCommand     = regexp.MustCompile(`(?im)^\s*::|##(vso)?\[`)
	ownAnnotation = regexp.MustCompile(`(?m)^::(error|warning) title=`)
	// Only a log tail that holds three backticks gets a longer fence.
	hostileBlock = regexp.MustCompile("(?ms)^````text$.*?^````$")
)

func TestHostileLogsAndEventsStayTextInEveryOutput(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.SetLog(strings.Repeat("x", 3<<20) + hostileText + "\nfrom the log")
	const image = "web:v2-crash"
	ns.Apply(testbed.Deployment("web", 1, image))
	pod := ns.AwaitPods(1, testbed.WithImage(image))[0]
	ns.Apply(&corev1.Event{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Event"}, ObjectMeta: metav1.ObjectMeta{Name: "hostile"},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: ns.Name, Name: pod.Name, UID: pod.UID},
		Type:           corev1.EventTypeWarning, Reason: "<b>##[error]", Message: "from the event" + hostileText, LastTimestamp: metav1.Now(),
	})
	for _, format := range []string{"text", "json"} {
		out := outputs(t.TempDir())
		run := testbed.Command{Args: []string{"wait", "deploy/web", "--fault-grace=1s", "-o", format}, Kubeconfig: ns.Kubeconfig, Env: out.env()}.Run(t)
		require.Equal(t, result.Failed, out.requireWhole(t, run.ExitCode).Outcome)
		all := out.everything(t, run)
		delete(all, "run.jsonl")
		for _, name := range []string{"stdout", "result.json", "summary.md", "junit.xml", "report.html"} {
			assert.Contains(t, all[name], "from the log", name)
			assert.Contains(t, all[name], "from the event", name)
		}
		for name, content := range all {
			assert.Less(t, len(content), 60_000, name)
			assert.True(t, utf8.ValidString(content), name)
			assert.False(t, strings.ContainsFunc(content, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf) }), name)
		}
		assert.NotRegexp(t, ciCommand, run.Stdout+ownAnnotation.ReplaceAllString(run.Stderr, ""))
		assert.NotRegexp(t, `(?m)<script|<b>|^# |[^\\]\]\(`, hostileBlock.ReplaceAllString(all["summary.md"], ""))
		assert.NotRegexp(t, `<script|<b>`, all["report.html"])
		for _, name := range []string{"step-output", "results/message"} {
			assert.NotContains(t, all[name], "from the log", name)
		}
		assert.Equal(t, 8, strings.Count(all["step-output"], "\n"), "one line for each output")
	}
}
