package apiserver

import (
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/rollout-gate/rollout-gate/internal/redact"
)

// authenticatedTransport sits below client-go's authentication, where a request has its credentials.
type authenticatedTransport struct {
	next     http.RoundTripper
	redactor *redact.Redactor
	// lastHeader is the latest Authorization header. A plugin or a token file can change it during a run.
	lastHeader atomic.Value
}

func (t *authenticatedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	header := req.Header.Get("Authorization")
	if t.lastHeader.Load() != header {
		_, credential, _ := strings.Cut(header, " ")
		t.redactor.AddLikely(credential)
		t.lastHeader.Store(header)
	}
	if call, tracked := req.Context().Value(pluginCallKey{}).(*pluginCall); tracked {
		call.sent.Store(true)
		response, err := t.next.RoundTrip(req)
		// After a 401, client-go runs the plugin again before it returns.
		call.sent.Store(err != nil || response.StatusCode != http.StatusUnauthorized)
		return response, err
	}
	return t.next.RoundTrip(req)
}

// WrappedRoundTripper lets client-go find the connections to close.
func (t *authenticatedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
