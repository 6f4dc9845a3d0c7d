package access

import (
	"net/http"
	"regexp"
	"slices"
	"sync"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
)

// resourcePath matches the end of a request's path, after any prefix that a proxy before the API server needs.
const resourcePath = `/(?:api/v1|apis/([^/]+)/[^/]+)/(?:namespaces/([^/]+)/)?([^/]+)(?:/([^/]+)(?:/([^/]+).*)?)?$`

// Requests notes the permission that each request needs, whether or not it is granted.
type Requests struct {
	mu    sync.Mutex
	noted []Permission
}

// Wrap is for rest.Config.Wrap.
func (r *Requests) Wrap(next http.RoundTripper) http.RoundTripper {
	return &notingTransport{requests: r, next: next, path: regexp.MustCompile(resourcePath)}
}

// Take returns what has been noted since the last call.
func (r *Requests) Take() []Permission {
	r.mu.Lock()
	defer r.mu.Unlock()
	noted := r.noted
	r.noted = nil
	return noted
}

type notingTransport struct {
	requests *Requests
	next     http.RoundTripper
	path     *regexp.Regexp
}

func (t *notingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if match := t.path.FindStringSubmatch(request.URL.Path); match != nil {
		needed := Permission{Group: match[1], Namespace: match[2], Resource: phrase.Join("/", match[3], match[5]), Name: match[4]}
		needed.Verb = VerbOf(request.Method)
		if needed.Verb == "get" && needed.Name == "" {
			needed.Verb = "list"
		}
		// What the gate creates has a new name each time.
		if slices.Contains([]string{"jobs", "analysisruns"}, needed.Resource) {
			needed.Name = ""
		}
		t.requests.mu.Lock()
		t.requests.noted = append(t.requests.noted, needed)
		t.requests.mu.Unlock()
	}
	return t.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go find the connections to close.
func (t *notingTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

// VerbOf returns RBAC's verb for an HTTP method on one object.
func VerbOf(method string) string {
	switch method {
	case http.MethodPost:
		return "create"
	case http.MethodPut:
		return "update"
	case http.MethodPatch:
		return "patch"
	case http.MethodDelete:
		return "delete"
	default:
		return "get"
	}
}
