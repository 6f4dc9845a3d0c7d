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

	"github.com/rollout-gate/rollout-gate/internal/analysis/secret"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const wholeBody = "{$}"

type web struct {
	*service
	call call
	path string
	// judged is false for a metric with no conditions, which asks only for a status of 2xx.
	judged bool
}

func webMethod(settings *v1alpha1.WebMetric) string {
	return cmp.Or(string(settings.Method), http.MethodGet)
}

func newWeb(settings *v1alpha1.WebMetric, judged bool, mask *secret.Mask) (Provider, error) {
	timeout := defaultTimeout
	if settings.TimeoutSeconds > 0 {
		timeout = seconds(settings.TimeoutSeconds)
	}
	service, err := newService("web.url", settings.URL, timeout, settings.Insecure)
	if err != nil {
		return nil, err
	}
	w := &web{service: service, path: cmp.Or(settings.JSONPath, wholeBody), judged: judged}
	w.call = call{method: webMethod(settings), body: []byte(settings.Body)}
	if settings.JSONBody != nil {
		w.call.body, w.call.contentType = settings.JSONBody, "application/json"
	}
	switch _, err := parseJSONPath(w.path); {
	case err != nil:
		return nil, err
	case !httpguts.ValidHeaderFieldName(w.call.method) || w.call.method != strings.ToUpper(w.call.method):
		return nil, fmt.Errorf("web.method must be one such as GET, POST or PUT, not %q", w.call.method)
	case settings.Body != "" && settings.JSONBody != nil:
		return nil, errors.New("web can have a body or a jsonBody, but not both")
	case len(w.call.body) > 0 && w.call.method == http.MethodGet:
		return nil, errors.New("a request with a body needs web.method POST or PUT")
	case settings.Authentication.Sigv4 != v1alpha1.Sigv4Config{}:
		return nil, errors.New("authentication.sigv4 works with the prometheus provider only, here as in Argo Rollouts")
	}
	return w, cmp.Or(w.setHeaders(settings.Headers), w.useOAuth2(settings.Authentication.OAuth2, mask))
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

func (w *web) Measure(ctx context.Context) (Reading, error) {
	answer, err := w.ask(ctx, w.call)
	if err != nil {
		return Reading{}, err
	}
	return w.read(answer)
}

func (w *web) read(answer reply) (Reading, error) {
	if !answer.ok() {
		return Reading{}, answer.refusal()
	}
	text := string(bytes.TrimSpace(answer.body))
	var document any
	isJSON := json.Unmarshal(answer.body, &document) == nil
	switch {
	case !w.judged && (w.path == wholeBody || !isJSON):
		return Reading{Text: text, Phase: result.PhaseSuccessful}, nil
	case isJSON:
		return firstMatch(w.path, document)
	case w.path == wholeBody:
		return Reading{Value: text, Text: text}, nil
	case text == "":
		return Reading{Missing: true}, nil
	default:
		return Reading{}, fmt.Errorf("the reply from %s is not JSON, so jsonPath cannot be applied: %s", answer.host, text)
	}
}

// search guards against the library, which panics on some nulls.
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

func firstMatch(path string, document any) (Reading, error) {
	if document == nil {
		return Reading{Text: "null", Missing: path != wholeBody}, nil
	}
	groups, err := search(path, document)
	if err != nil {
		return Reading{}, fmt.Errorf("jsonPath %s matches nothing in the reply: %w", path, err)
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
		return Reading{Value: value, Text: string(text)}, err
	}
	return Reading{}, fmt.Errorf("jsonPath %s matches nothing in the reply", path)
}
