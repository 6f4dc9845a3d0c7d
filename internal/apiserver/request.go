package apiserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
)

type request struct {
	// verb and query name the request in an error, as RBAC would.
	verb  string
	query kube.Query
	// method is GET if it is empty.
	method string
	path   string
	params url.Values
	body   any
	// contentType is that of JSON if it is empty.
	contentType string
}

func (r request) subject() string {
	if r.query.Resource.Plural == "" {
		return r.path
	}
	return r.query.Subject()
}

// call makes a request and decodes its reply.
func (c *Client) call(ctx context.Context, r request, reply any) error {
	return c.exchange(ctx, r, func(body io.Reader) error { return json.NewDecoder(body).Decode(reply) })
}

// exchange makes a request within the limits on time and concurrency, and lets read consume the reply.
func (c *Client) exchange(ctx context.Context, r request, read func(io.Reader) error) error {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return c.transportError(r, ctx.Err())
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	body, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	defer body.Close()
	reader := &bodyReader{body: body}
	if err := read(reader); err != nil {
		return c.readError(r, reader, err)
	}
	c.contacted.Store(true)
	return nil
}

// bodyReader remembers a broken connection, so that it can be told from a reply that cannot be decoded.
type bodyReader struct {
	body   io.Reader
	broken error
}

func (b *bodyReader) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.broken = err
	}
	return n, err
}

// open sends a request, and returns the body of a successful reply.
func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	req, err := c.newHTTPRequest(ctx, r)
	if err != nil {
		return nil, c.failure(kube.Rejected, err.Error())
	}
	started := time.Now()
	response, err := c.roundTrip(req)
	logged := []any{"method", req.Method, "path", req.URL.RequestURI(), "duration", time.Since(started)}
	if err != nil {
		failure := c.transportError(r, err)
		c.logger.DebugContext(ctx, "request failed", append(logged, "error", failure.Message)...)
		return nil, failure
	}
	c.logger.DebugContext(ctx, "request", append(logged, "status", response.StatusCode)...)
	c.clock.update(response.Header.Get("Date"), time.Now())
	c.queueWarnings(response.Header)
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	failure := c.responseError(r, response)
	if failure.Class == kube.NotFound || failure.Class == kube.Forbidden || failure.Class == kube.Throttled {
		c.contacted.Store(true)
	}
	return nil, failure
}

func (c *Client) newHTTPRequest(ctx context.Context, r request) (*http.Request, error) {
	var body io.Reader
	if r.body != nil {
		encoded, err := json.Marshal(r.body)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(encoded)
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.baseURL+r.path, body)
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.params.Encode()
	req.Header.Set("Accept", "application/json, */*")
	if r.body != nil {
		req.Header.Set("Content-Type", cmp.Or(r.contentType, "application/json"))
	}
	return req, nil
}

// roundTrip returns when the request's context ends. The HTTP client alone does not, while a credential
// plugin runs.
func (c *Client) roundTrip(req *http.Request) (*http.Response, error) {
	if c.plugin == nil {
		return c.http.Do(req)
	}
	type reply struct {
		response *http.Response
		err      error
	}
	ctx, call := c.plugin.track(req.Context())
	replies := make(chan reply)
	go func() {
		defer recovery.Catch(ctx)
		response, err := c.http.Do(req.WithContext(ctx))
		c.plugin.untrack(call)
		select {
		case replies <- reply{response: response, err: err}:
		case <-ctx.Done():
			if err == nil {
				response.Body.Close()
			}
		}
	}()
	for slow := time.After(slowPlugin); ; {
		select {
		case r := <-replies:
			return r.response, r.err
		case <-slow:
			if call.waitsForPlugin() {
				c.warnings.add(c.plugin.slowWarning())
			}
		case <-ctx.Done():
			if call.waitsForPlugin() {
				return nil, c.plugin.stuckError()
			}
			return nil, ctx.Err()
		}
	}
}
