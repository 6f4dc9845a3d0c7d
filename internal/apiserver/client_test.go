package apiserver_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

const token = "very-secret-token"

var web = kube.Query{Resource: kube.Deployments, Namespace: "shop", Name: "web"}

func connect(t *testing.T, handler http.HandlerFunc) *apiserver.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := apiserver.NewClient(&rest.Config{Host: server.URL + "/behind/a/proxy/", BearerToken: token})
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

func TestAWatchResumesFromItsLastBookmark(t *testing.T) {
	client := connect(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"type":"DELETED","object":{"metadata":{"name":"web","resourceVersion":"2"}}}
{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"9"}}}
{"type":"ERROR","object":{"kind":"Status","code":410}}`)
	})
	var seen []string
	version, err := client.Watch(t.Context(), web, "1", func() {}, func(c apiserver.Change) { seen = append(seen, fmt.Sprint(c.Object.Name, " ", c.Deleted)) })
	assert.Equal(t, kube.Expired, kube.ClassOf(err))
	assert.Equal(t, "9", version)
	assert.Equal(t, "web true", strings.Join(seen, ","))
}
