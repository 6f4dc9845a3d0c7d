package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

const (
	maxReplyBytes = 8 << 20
	// largeReplyBytes is the size from which a reply waits in the [ReplyQueue].
	largeReplyBytes = 64 << 10
	// maxExcerptBytes is far more than a report shows, so that the cut cannot fall inside a secret that it does show.
	maxExcerptBytes = 64 << 10
)

// ReplyQueue lets one large reply be read and decoded at a time. Decoding takes many times a reply's size, so
// memory would otherwise grow with the number of metrics.
type ReplyQueue chan struct{}

// NewReplyQueue returns a queue for the providers of one analysis to share.
func NewReplyQueue() ReplyQueue { return make(ReplyQueue, 1) }

func (q ReplyQueue) enter(ctx context.Context) error {
	select {
	case q <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (q ReplyQueue) leave() { <-q }

// excerpt copies the start of a text, so that the rest can be freed.
func excerpt(text string) string { return strings.Clone(text[:min(len(text), maxExcerptBytes)]) }

type reply struct {
	host   string
	status int
	body   []byte
}

func (r reply) ok() bool { return r.status/100 == 2 }

func (r reply) excerpt() string { return excerpt(string(bytes.TrimSpace(r.body))) }

// decode reads the JSON of a successful reply from the named kind of server.
func (r reply) decode(server string, value any) error {
	if !r.ok() {
		return r.statusError()
	}
	if err := json.Unmarshal(r.body, value); err != nil {
		return r.unexpected(server)
	}
	return nil
}

func (r reply) statusError() error {
	text := fmt.Sprintf("%s answered %d %s", r.host, r.status, http.StatusText(r.status))
	if body := r.excerpt(); body != "" {
		text += ": " + body
	}
	return errors.New(text)
}

func (r reply) unexpected(server string) error {
	if !r.ok() {
		return r.statusError()
	}
	return fmt.Errorf("%s did not answer as %s does; check the address. It sent: %s", r.host, server, r.excerpt())
}
