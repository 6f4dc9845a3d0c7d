package apiserver_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const token = "very-secret-token"

var web = kube.Query{Resource: kube.Deployments, Namespace: "shop", Name: "web"}

func connect(t *testing.T, handler http.HandlerFunc) *apiserver.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := apiserver.New(&rest.Config{Host: server.URL + "/behind/a/proxy/", BearerToken: token}, apiserver.Options{})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func TestFailuresAreClassedAndHoldNoToken(t *testing.T) {
	const status = `{"kind":"Status","message":"sent ` + token + `"}`
	for _, c := range []struct {
		code      int
		body      string
		class     kube.Class
		contacted bool
	}{
		{404, status, kube.NotFound, true},
		{404, "no backend for " + token, kube.Unavailable, false},
		{403, status, kube.Forbidden, true},
		{401, status, kube.Unauthorized, false},
		{410, status, kube.Expired, false},
		{429, status, kube.Throttled, true},
		{400, status, kube.Rejected, false},
		{502, "<html>" + token, kube.Unavailable, false},
		{200, "<html>" + token, kube.Unavailable, false},
		{200, `{"metadata":`, kube.Unavailable, false},
		{200, `{"metadata":"web"}`, kube.Malformed, false},
		{200, `{"metadata":{"creationTimestamp":"today"}}`, kube.Malformed, false},
		{200, `[]`, kube.Malformed, false},
	} {
		t.Run(fmt.Sprint(c.code, c.class), func(t *testing.T) {
			client := connect(t, func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.code)
				fmt.Fprint(w, c.body)
			})
			_, err := client.Get(t.Context(), web)
			require.Equal(t, c.class, kube.ClassOf(err))
			assert.NotContains(t, err.Error(), token)
			assert.Equal(t, c.contacted, client.Contacted())
		})
	}
}

func TestAListFollowsItsPages(t *testing.T) {
	client := connect(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/behind/a/proxy/api/v1/pods", r.URL.Path)
		w.Header().Set("Date", "Thu, 01 Jan 2099 00:00:00 GMT")
		if r.URL.Query().Get("continue") == "" {
			fmt.Fprint(w, `{"metadata":{"resourceVersion":"7","continue":"more"},"items":[{"metadata":{"name":"a"}}]}`)
		} else {
			fmt.Fprint(w, `{"metadata":{"resourceVersion":"7"},"items":[{"metadata":{"name":"b"}}]}`)
		}
	})
	objects, version, err := client.List(t.Context(), kube.Query{Resource: kube.Pods})
	require.NoError(t, err)
	require.Len(t, objects, 2)
	assert.Equal(t, "7", version)
	assert.WithinDuration(t, time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC), client.ServerTime(), time.Hour)
}

func TestAReplyOfTheWrongShapeIsNotRetried(t *testing.T) {
	var requests atomic.Int32
	client := connect(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, `{"items":[{"metadata":{"name":"web","labels":["a"]}}]}`)
	})
	err := client.Retry(t.Context(), 0, func() error {
		_, _, err := client.List(t.Context(), web)
		return err
	})
	require.ErrorContains(t, err, "labels cannot be a JSON array")
	assert.Equal(t, result.Error, kube.ClassOf(err).Verdict("").Outcome)
	assert.EqualValues(t, 1, requests.Load())
}

func TestAListThatBreaksOffIsAnOutage(t *testing.T) {
	const whole = `{"metadata":{"resourceVersion":"7"},"items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}]}`
	var length atomic.Int64
	client := connect(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, whole[:length.Load()]) })
	for n := range len(whole) {
		length.Store(int64(n))
		_, _, err := client.List(t.Context(), web)
		assert.Equal(t, kube.Unavailable, kube.ClassOf(err), whole[:n])
	}
}

func TestAWatchResumesFromItsLastBookmark(t *testing.T) {
	client := connect(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"type":"DELETED","object":{"metadata":{"name":"a","resourceVersion":"2"}}}
{"object":{"metadata":{"name":"b","resourceVersion":"3"}},"type":"ADDED"}
{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"9"}}}
{"type":"ERROR","object":{"kind":"Status","status":"Failure","code":410}}`)
	})
	for _, form := range []kube.Form{kube.Whole, kube.PodFields, kube.NodeFields} {
		watch, err := client.Watch(t.Context(), web, form, "1")
		require.NoError(t, err)
		var seen []string
		change, err := watch.Next()
		for ; err == nil; change, err = watch.Next() {
			seen = append(seen, fmt.Sprint(change.Object.Name, " ", change.Deleted))
		}
		watch.Close()
		assert.Equal(t, kube.Expired, kube.ClassOf(err))
		assert.Equal(t, "9", watch.Version())
		assert.Equal(t, []string{"a true", "b false"}, seen)
	}
}

func TestEachWarningIsReturnedOnce(t *testing.T) {
	client := connect(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Add("Warning", `299 - "v1beta1 is deprecated", 110 - "a cache's own"`)
		w.Header().Add("Warning", `299 - "saw `+token+`"`)
		fmt.Fprint(w, `{}`)
	})
	for _, want := range [][]string{
		{"the API server warns: v1beta1 is deprecated", "the API server warns: saw " + redact.Placeholder},
		{},
	} {
		_, err := client.Get(t.Context(), web)
		require.NoError(t, err)
		assert.Equal(t, want, client.TakeWarnings())
	}
}

func TestRequestsAndRetriesAreLoggedWithoutCredentials(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "an-operator", r.UserAgent())
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintf(w, `{"kind":"Status","message":"saw %s"}`, token)
	}))
	defer server.Close()
	tokenFile := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(tokenFile, []byte(token), 0o600))
	var log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	config := &rest.Config{Host: server.URL, BearerTokenFile: tokenFile, UserAgent: "an-operator"}
	client, err := apiserver.New(config, apiserver.Options{Logger: logger})
	require.NoError(t, err)
	defer client.Close()

	require.NoError(t, client.Retry(t.Context(), 0, func() error {
		_, err := client.Get(t.Context(), web)
		return err
	}))
	assert.Regexp(t, `(?s)deployments/web.*status=503.*retrying.*status=200`, log.String())
	assert.NotContains(t, log.String(), token)
}

func TestLogStreamsOutlastTheRequestTimeoutAndTakeNoSlot(t *testing.T) {
	const streams = 40
	release := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "true", r.URL.Query().Get("follow"))
		assert.NoError(t, http.NewResponseController(w).Flush())
		<-release
		fmt.Fprint(w, "late")
	}))
	defer server.Close()
	client, err := apiserver.New(&rest.Config{Host: server.URL, Timeout: time.Nanosecond}, apiserver.Options{})
	require.NoError(t, err)
	defer client.Close()

	q := kube.Query{Resource: kube.Pods, Namespace: "shop", Name: "web", Log: kube.LogTail{Container: "app"}}
	var logs []io.ReadCloser
	for range streams {
		log, err := client.StreamLog(t.Context(), q)
		if assert.NoError(t, err) {
			logs = append(logs, log)
		}
	}
	close(release)
	for _, log := range logs {
		text, err := io.ReadAll(log)
		assert.NoError(t, err)
		assert.Equal(t, "late", string(text))
		log.Close()
	}
}
