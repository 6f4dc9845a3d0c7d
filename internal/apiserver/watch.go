package apiserver

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// watchSpan is how long the server keeps one watch open. Its renewal is the only sign of life in a
// wait where nothing changes.
const watchSpan = kube.SilenceLimit - 10*time.Second

// watchBuffer takes a typical event in one read.
const watchBuffer = 32 << 10

// Change is one event of a watch.
type Change struct {
	Object  *kube.Object
	Deleted bool
}

// Watch is an open watch. Only Behind may be called from another goroutine.
type Watch struct {
	client  *Client
	request request
	cancel  context.CancelFunc
	body    io.Closer
	reader  *bodyReader
	backlog *backlogReader
	stream  *json.Decoder
	decoder *kube.Decoder
	version string
}

// Watch opens a watch of the changes after a resource version. The caller closes it.
func (c *Client) Watch(ctx context.Context, q kube.Query, form kube.Form, version string) (*Watch, error) {
	r := request{verb: "watch", query: q, path: collectionPath(q), params: selectors(q)}
	r.params.Set("watch", "true")
	r.params.Set("allowWatchBookmarks", "true")
	r.params.Set("resourceVersion", version)
	r.params.Set("timeoutSeconds", strconv.Itoa(int(watchSpan.Seconds())))
	ctx, cancel := context.WithTimeout(ctx, kube.SilenceLimit)
	body, err := c.open(ctx, r)
	if err != nil {
		cancel()
		return nil, err
	}
	w := &Watch{
		client:  c,
		request: r,
		cancel:  cancel,
		body:    body,
		reader:  &bodyReader{body: body},
		decoder: kube.NewDecoder(form, &c.siblings),
		version: version,
	}
	w.backlog = &backlogReader{source: w.reader}
	w.stream = json.NewDecoder(bufio.NewReaderSize(w.backlog, watchBuffer))
	return w, nil
}

// Close ends the watch.
func (w *Watch) Close() {
	w.cancel()
	w.body.Close()
}

// Version is the resource version from which another watch would miss nothing.
func (w *Watch) Version() string { return w.version }

// Behind reports whether the server has sent more than the caller has dealt with.
func (w *Watch) Behind() bool { return w.backlog.behind() }

// Next waits for a change. It returns io.EOF if the server has ended the watch in good order.
func (w *Watch) Next() (Change, error) {
	for {
		event, err := w.readEvent()
		switch {
		case errors.Is(err, io.EOF):
			return Change{}, io.EOF
		case err != nil:
			return Change{}, w.client.readError(w.request, w.reader, err)
		case event.object == nil:
			return Change{}, w.client.statusError(w.request, int(event.status.Code), event.status.Message)
		}
		w.version = event.object.ResourceVersion
		if event.eventType != watch.Bookmark {
			return Change{Object: event.object, Deleted: event.eventType == watch.Deleted}, nil
		}
	}
}

// watchEvent has an object, or else the status of an error.
type watchEvent struct {
	eventType watch.EventType
	object    *kube.Object
	status    metav1.Status
}

func (w *Watch) readEvent() (watchEvent, error) {
	var event watchEvent
	// The type says how to decode the object. The API server sends it first, but a proxy may reorder the two.
	var early json.RawMessage
	err := eachField(w.stream, func(name string) error {
		switch {
		case name == "type":
			return w.stream.Decode(&event.eventType)
		case name != "object":
			return w.stream.Decode(new(json.RawMessage))
		case event.eventType == "":
			return w.stream.Decode(&early)
		default:
			return w.decodeObject(&event, w.stream.Decode)
		}
	})
	if err == nil && early != nil {
		err = w.decodeObject(&event, func(into any) error { return json.Unmarshal(early, into) })
	}
	return event, err
}

func (w *Watch) decodeObject(event *watchEvent, decode func(into any) error) (err error) {
	switch event.eventType {
	case watch.Added, watch.Modified, watch.Deleted, watch.Bookmark:
		event.object, err = w.decoder.Next(decode)
		return err
	default:
		return decode(&event.status)
	}
}
