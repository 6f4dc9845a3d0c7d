package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"golang.org/x/net/http/httpguts"
	"k8s.io/client-go/util/jsonpath"

	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const wholeBody = "{$}"

// maxJSONObjects bounds the memory of a decoded reply, in which even a small object takes some 350 bytes.
const maxJSONObjects = 250_000

type web struct {
	*service
	call call
	path string
	// hasConditions is false for a metric that asks only for a status of 2xx, and a match of its path.
	hasConditions bool
}

func webMethod(settings *v1alpha1.WebMetric) string {
	return cmp.Or(string(settings.Method), http.MethodGet)
}

func newWeb(_ context.Context, metric template.Metric, env Env) (Provider, error) {
	settings := metric.Spec.Provider.Web
	timeout := defaultTimeout
	if settings.TimeoutSeconds > 0 {
		timeout = seconds(settings.TimeoutSeconds)
	}
	service, err := newService(env, endpoint{
		field:    "web.url",
		address:  settings.URL,
		timeout:  timeout,
		insecure: settings.Insecure,
		headers:  settings.Headers,
		oauth2:   settings.Authentication.OAuth2,
	})
	if err != nil {
		return nil, err
	}
	w := &web{
		service:       service,
		call:          call{method: webMethod(settings), body: []byte(settings.Body)},
		path:          cmp.Or(settings.JSONPath, wholeBody),
		hasConditions: metric.Conditions.Given(),
	}
	if settings.JSONBody != nil {
		w.call.body = settings.JSONBody
		w.call.contentType = "application/json"
	}
	if _, err := parseJSONPath(w.path); err != nil {
		return nil, err
	}
	switch {
	case !httpguts.ValidHeaderFieldName(w.call.method) || w.call.method != strings.ToUpper(w.call.method):
		return nil, fmt.Errorf("web.method must be one such as GET, POST or PUT, not %q", w.call.method)
	case settings.Body != "" && settings.JSONBody != nil:
		return nil, errors.New("web can have a body or a jsonBody, but not both")
	case len(w.call.body) > 0 && w.call.method == http.MethodGet:
		return nil, errors.New("a request with a body needs web.method POST or PUT")
	case settings.Authentication.Sigv4 != v1alpha1.Sigv4Config{}:
		return nil, errors.New("authentication.sigv4 works with the prometheus provider only, here as in Argo Rollouts")
	}
	return w, nil
}

func webQuery(provider v1alpha1.MetricProvider) string {
	return webMethod(provider.Web) + " " + provider.Web.URL + " " + provider.Web.JSONPath
}

func parseJSONPath(path string) (*jsonpath.JSONPath, error) {
	// Without braces it is plain text, and would be the result whatever the reply.
	if !strings.HasPrefix(path, "{") {
		return nil, fmt.Errorf("web.jsonPath %q must be in braces, as in {$.data.ok}", path)
	}
	parsed := jsonpath.New("jsonPath")
	if err := parsed.Parse(path); err != nil {
		return nil, fmt.Errorf("web.jsonPath %q is not valid: %w", path, err)
	}
	return parsed, nil
}

func (w *web) Measure(ctx context.Context) (Sample, error) {
	return w.query(ctx, w.call, w.read)
}

func (w *web) read(answer reply) (Sample, error) {
	if !answer.ok() {
		return Sample{}, answer.statusError()
	}
	text := string(bytes.TrimSpace(answer.body))
	isJSON := json.Valid(answer.body)
	switch {
	case !w.hasConditions && (w.path == wholeBody || !isJSON):
		return Sample{Text: text, Phase: result.PhaseSuccessful}, nil
	case isJSON:
		return w.readJSON(answer)
	case w.path == wholeBody:
		return Sample{Value: text, Text: text, NotJSON: true}, nil
	case text == "":
		return Sample{Missing: true}, nil
	default:
		return Sample{}, fmt.Errorf("the reply from %s is not JSON, so jsonPath cannot be applied: %s",
			answer.host, excerpt(text))
	}
}

func (w *web) readJSON(answer reply) (Sample, error) {
	if bytes.Count(answer.body, []byte("{")) > maxJSONObjects {
		return Sample{}, fmt.Errorf("the reply from %s holds more than the limit of %d JSON objects",
			answer.host, maxJSONObjects)
	}
	var document any
	if err := json.Unmarshal(answer.body, &document); err != nil {
		return Sample{}, fmt.Errorf("cannot read the reply from %s: %w", answer.host, err)
	}
	return firstMatch(w.path, document)
}

// search recovers because the library panics on some nulls.
func search(path string, document any) (groups [][]reflect.Value, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("it meets a value that it cannot search, such as null")
		}
	}()
	parsed, err := parseJSONPath(path) // A path with a range can be used only once.
	if err != nil {
		return nil, err
	}
	return parsed.FindResults(document)
}

func firstMatch(path string, document any) (Sample, error) {
	if document == nil {
		return Sample{Text: "null", Missing: path != wholeBody}, nil
	}
	groups, err := search(path, document)
	if err != nil {
		return Sample{}, fmt.Errorf("jsonPath %s matches nothing in the reply: %w", path, err)
	}
	for _, matches := range groups {
		if len(matches) == 0 {
			continue
		}
		var value any
		if matches[0].IsValid() { // Inside a range, null is the zero Value.
			value = matches[0].Interface()
		}
		text, err := json.Marshal(value)
		return Sample{Value: value, Text: string(text)}, err
	}
	return Sample{}, fmt.Errorf("jsonPath %s matches nothing in the reply", path)
}
