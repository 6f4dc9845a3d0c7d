package gate_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"
)

// cluster is an API server in memory, with one namespace. It opens no socket, so it runs on a fake clock,
// which a real one cannot. The end-to-end suites cover the real protocol.
type cluster struct {
	t *testing.T
	// skew is how far the cluster's clock is ahead.
	skew time.Duration

	mu       sync.Mutex
	history  []change
	changed  chan struct{}
	requests []call
	// interfere answers a request in the server's place, unless it returns zero.
	interfere func(call) int
	// muted watches stay open and deliver nothing.
	muted int
	epoch int
	// logs are those of every container, by whether the previous run is asked for.
	logs map[bool]string
}

// Answers of interfere, besides status codes.
const (
	refuse = -1 - iota
	hang
)

type call struct{ verb, resource, name, selector string }

type change struct {
	kind, resource string
	object         *unstructured.Unstructured
}

func newCluster(t *testing.T) *cluster {
	return &cluster{t: t, changed: make(chan struct{}), muted: -1}
}

func (c *cluster) put(resource, text string)    { c.write("MODIFIED", resource, text) }
func (c *cluster) remove(resource, text string) { c.write("DELETED", resource, text) }

func (c *cluster) write(kind, resource, text string) {
	object := &unstructured.Unstructured{}
	require.NoError(c.t, yaml.Unmarshal([]byte(text), &object.Object))
	c.locked(func() {
		object.SetNamespace("shop")
		object.SetResourceVersion(strconv.Itoa(len(c.history) + 1))
		c.history = append(c.history, change{kind, resource, object})
	})
}

// locked changes the cluster and wakes its watches.
func (c *cluster) locked(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	close(c.changed)
	c.changed = make(chan struct{})
}

// disturb cuts every watch, and has later requests answered by interfere.
func (c *cluster) disturb(interfere func(call) int) {
	awaitGatheredRequests()
	c.locked(func() { c.interfere, c.epoch = interfere, c.epoch+1 })
}

// awaitGatheredRequests lets the gate send the requests that it holds back to merge them.
func awaitGatheredRequests() { time.Sleep(100 * time.Millisecond) }

// mute silences the watches that are open.
func (c *cluster) mute() {
	awaitGatheredRequests()
	c.locked(func() { c.muted = len(c.requests) })
}

func (c *cluster) count(verb, resource string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(c.requests), func(r call) bool {
		return verb != "" && r.verb != verb || resource != "" && r.resource != resource
	}))
}

func parseCall(request *http.Request) call {
	_, rest, _ := strings.Cut(request.URL.Path, "/namespaces/shop/")
	resource, name, _ := strings.Cut(rest, "/")
	params := request.URL.Query()
	r := call{"get", resource, name, params.Get("labelSelector")}
	if name == "" {
		r.verb = "list"
		if field, named := strings.CutPrefix(params.Get("fieldSelector"), "metadata.name="); named {
			r.name = field
		}
	}
	if params.Has("watch") {
		r.verb = "watch"
	}
	return r
}

func (r call) matches(c change) bool {
	selector, _ := labels.Parse(r.selector)
	return c.resource == r.resource && (r.name == "" || r.name == c.object.GetName()) && selector.Matches(labels.Set(c.object.GetLabels()))
}

func (c *cluster) RoundTrip(request *http.Request) (*http.Response, error) {
	r := parseCall(request)
	c.mu.Lock()
	c.requests = append(c.requests, r)
	number, epoch, history, interfere := len(c.requests), c.epoch, c.history, c.interfere
	c.mu.Unlock()
	code := 0
	if interfere != nil {
		code = interfere(r)
	}
	current := map[string]*unstructured.Unstructured{}
	for _, change := range history {
		if r.matches(change) {
			if current[change.object.GetName()] = change.object; change.kind == "DELETED" {
				delete(current, change.object.GetName())
			}
		}
	}
	switch {
	case code == refuse:
		return nil, errors.New("connection refused")
	case code == hang:
		<-request.Context().Done()
		return nil, request.Context().Err()
	case code != 0:
		return c.reply(code, map[string]any{"kind": "Status"}), nil
	case strings.HasSuffix(r.name, "/log"):
		return c.log(request), nil
	case r.verb == "watch":
		from, _ := strconv.Atoi(request.URL.Query().Get("resourceVersion"))
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(c.stream(request, r, writer, from, number, epoch)) }()
		response := c.reply(http.StatusOK, nil)
		response.Body = reader
		return response, nil
	case r.verb == "list":
		return c.reply(http.StatusOK, map[string]any{
			"metadata": map[string]any{"resourceVersion": strconv.Itoa(len(history))}, "items": slices.Collect(maps.Values(current)),
		}), nil
	case current[r.name] == nil:
		return c.reply(http.StatusNotFound, map[string]any{"kind": "Status"}), nil
	}
	return c.reply(http.StatusOK, current[r.name]), nil
}

func (c *cluster) setLogs(current, previous string) {
	c.locked(func() { c.logs = map[bool]string{false: current, true: previous} })
}

func (c *cluster) log(request *http.Request) *http.Response {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := c.logs[request.URL.Query().Get("previous") == "true"]
	if text == "" {
		return c.reply(http.StatusNotFound, map[string]any{"kind": "Status"})
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(text))}
}

func (c *cluster) reply(code int, body any) *http.Response {
	encoded, _ := json.Marshal(body)
	return &http.Response{
		StatusCode: code, Body: io.NopCloser(bytes.NewReader(encoded)),
		Header: http.Header{"Date": {time.Now().Add(c.skew).UTC().Format(http.TimeFormat)}},
	}
}

func (c *cluster) stream(request *http.Request, r call, to io.Writer, from, number, epoch int) error {
	for end := time.After(time.Minute); ; {
		c.mu.Lock()
		history, changed, cut, muted := c.history, c.changed, c.epoch != epoch, number <= c.muted
		c.mu.Unlock()
		switch {
		case muted:
			<-request.Context().Done()
			return request.Context().Err()
		case cut:
			return errors.New("connection reset")
		}
		for ; from < len(history); from++ {
			if change := history[from]; r.matches(change) {
				object, _ := json.Marshal(change.object.Object)
				if _, err := fmt.Fprintf(to, `{"type":%q,"object":%s}`, change.kind, object); err != nil {
					return err
				}
			}
		}
		select {
		case <-changed:
		case <-end:
			return nil
		case <-request.Context().Done():
			return request.Context().Err()
		}
	}
}
