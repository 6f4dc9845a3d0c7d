package notify_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/notify"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const secretPath = "/services/T0/B0/s3cr3tpath"

type reply struct {
	status           int
	retryAfter, body string
}

type post struct {
	body string
	at   time.Time
}

// deliver posts to a server that gives the replies in turn, and the last one from then on.
func deliver(t *testing.T, prefix string, r result.Result, replies ...reply) (posts []post, warning string) {
	t.Helper()
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		assert.Equal(t, "POST "+secretPath+" application/json", request.Method+" "+request.URL.Path+" "+request.Header.Get("Content-Type"))
		body, _ := io.ReadAll(request.Body)
		next := replies[min(len(posts), len(replies)-1)]
		posts = append(posts, post{string(body), time.Now()})
		w.Header().Set("Retry-After", next.retryAfter)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(next.status)
		_, _ = io.WriteString(w, next.body)
	}))
	webhook, err := notify.Parse(prefix + server.URL + secretPath)
	require.NoError(t, err)
	warning = strings.Join(notify.Send(t.Context(), []notify.Webhook{webhook}, &r), "\n")
	server.Close()
	return posts, warning
}

func crashed(message string) result.Result {
	verdict := result.Verdict{Outcome: result.Failed, Reason: "CrashLoopBackOff", Message: message}
	r := result.New(verdict, time.Now(), time.Now())
	causes := []result.Cause{{Reason: "CrashLoopBackOff", Message: message, LogTail: "a private log line"}}
	r.Targets = []result.Target{{Kind: "Deployment", Name: "web", Verdict: verdict, Causes: causes}}
	r.Clusters = []result.Cluster{{Name: "eu", Causes: causes, Targets: r.Targets}}
	return r
}

func TestDelivery(t *testing.T) {
	for name, c := range map[string]struct {
		replies []reply
		tries   int
		warning string
	}{
		"at once":           {[]reply{{status: 200, body: "ok"}}, 1, ""},
		"after an outage":   {[]reply{{status: 503}, {status: 204}}, 2, ""},
		"never":             {[]reply{{status: 500, body: secretPath}}, 3, "500 Internal Server Error, on the last of 3 tries"},
		"a lasting refusal": {[]reply{{status: 410, body: "channel_is_archived"}}, 1, "410 Gone (channel_is_archived)"},
		"a redirect":        {[]reply{{status: 302}}, 1, "302 Found"},
		"too long a wait":   {[]reply{{status: 429, retryAfter: "3600"}}, 1, "asked for a wait of 1h"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			posts, warning := deliver(t, "slack+", crashed("it crashed"), c.replies...)
			assert.Len(t, posts, c.tries)
			assert.Equal(t, c.warning == "", warning == "", warning)
			assert.Contains(t, warning, c.warning)
			assert.NotContains(t, warning, "s3cr3t")
		})
	}
}

func TestRetryAfterIsAwaited(t *testing.T) {
	t.Parallel()
	posts, warning := deliver(t, "slack+", crashed("it crashed"), reply{status: 429, retryAfter: "1"}, reply{status: 200})
	require.Empty(t, warning)
	assert.GreaterOrEqual(t, posts[1].at.Sub(posts[0].at), time.Second)
}

func TestAnUnreachableWebhookIsNotNamed(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(nil)
	server.Close()
	webhook, err := notify.Parse(server.URL + secretPath)
	require.NoError(t, err)
	assert.Equal(t,
		[]string{"--notify: the verdict was not delivered to webhook 1 of 1: it refused the connection, on the last of 3 tries"},
		notify.Send(t.Context(), []notify.Webhook{webhook}, new(crashed("it crashed"))))
}

func TestJSONIsTheResultLessItsLogs(t *testing.T) {
	r := crashed("it crashed")
	posts, _ := deliver(t, "", r, reply{status: 200})
	var posted result.Result
	require.NoError(t, json.Unmarshal([]byte(posts[0].body), &posted))
	assert.Equal(t, r.Verdict, posted.Verdict)
	assert.Equal(t, "it crashed", posted.Targets[0].Causes[0].Message)
	assert.NotContains(t, posts[0].body, "private")
	assert.Contains(t, r.Targets[0].Causes[0].LogTail, "private")
}

func TestSlackKeepsClusterTextAsTextAndWithinItsLimits(t *testing.T) {
	const markup = "it crashed <!channel> <@U123> <https://example.com|fix> [fix](https://example.com) @here "
	r := crashed(markup + strings.Repeat("&", 4000))
	r.Targets[0].RollbackCommand = markup + strings.Repeat("&", 4000)
	r.Cluster = &result.Connection{Context: markup}
	posts, _ := deliver(t, "slack+", r, reply{status: 200})
	var message struct {
		Text   string
		Mrkdwn *bool
		Blocks []struct {
			Type string
			Text struct{ Type, Text string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(posts[0].body), &message))
	assert.Equal(t, new(false), message.Mrkdwn)
	assert.Contains(t, message.Text, "it crashed &lt;!channel&gt;")
	assert.NotRegexp(t, `[<>]|@\w|\]\(|private`, message.Text)
	require.NotEmpty(t, message.Blocks)
	for _, block := range message.Blocks {
		assert.Equal(t, "plain_text", block.Text.Type)
		assert.NotEmpty(t, block.Text.Text)
		assert.LessOrEqual(t, len(block.Text.Text), map[string]int{"header": 150, "section": 3000}[block.Type])
		assert.NotRegexp(t, `[<>]|private`, block.Text.Text)
	}
}

func TestSlackGivesOnlyTheRollbackCommandsThatThereAre(t *testing.T) {
	r := crashed("it crashed")
	posts, _ := deliver(t, "slack+", r, reply{status: 200})
	assert.NotContains(t, posts[0].body, "To roll back")

	r.Targets[0].RollbackCommand = "kubectl rollout undo deployment/web --to-revision=2"
	posts, _ = deliver(t, "slack+", r, reply{status: 200})
	assert.Contains(t, posts[0].body, "To roll back: kubectl rollout undo deployment/web --to-revision=2")
}

func TestABadURLIsNotQuoted(t *testing.T) {
	for _, text := range []string{"", "example.com/s3cr3t", "slack://example.com/s3cr3t", "https:///s3cr3t", "https://example.com/%zs3cr3t"} {
		_, err := notify.Parse(text)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "s3cr3t")
	}
}
