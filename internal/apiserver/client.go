// Package apiserver is a small JSON client for the Kubernetes API, on client-go's transport and credentials.
package apiserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

const (
	// defaultRequestTimeout keeps a server that accepts a request and never answers from hanging the gate.
	defaultRequestTimeout = 30 * time.Second
	// maxInFlight spares a busy server when there are thousands of targets. Watches do not count.
	maxInFlight = 32
	pageSize    = "500"
	maxLogBytes = 8 << 20
)

// Client makes requests to one API server. Each method tries once; see [Client.Retry].
type Client struct {
	http    *http.Client
	base    string
	host    string
	timeout time.Duration
	slots   chan struct{}
	secrets []string

	contacted atomic.Bool
	clock     serverClock

	mu        sync.Mutex
	discovery discoveryCache
}

// NewClient prepares a client. It makes no request.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	timeout := config.Timeout
	if timeout <= 0 {
		timeout = defaultRequestTimeout
	}
	config.Timeout = 0 // It would cut watches short.
	config.UserAgent = "rollout-gate"
	if err := checkPlugin(config); err != nil {
		return nil, err
	}
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, errors.New("the API server's address is not a URL or a host:port pair")
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("the cluster's credentials cannot be used: %w", err)
	}
	inURL, _ := base.User.Password()
	return &Client{
		http:    client,
		base:    strings.TrimSuffix(base.String(), "/"),
		host:    base.Scheme + "://" + base.Host,
		timeout: timeout,
		slots:   make(chan struct{}, maxInFlight),
		secrets: []string{config.BearerToken, config.Password, inURL},
	}, nil
}

// Close releases idle connections.
func (c *Client) Close() { utilnet.CloseIdleConnectionsFor(c.http.Transport) }

// Contacted reports whether the API server has ever answered.
func (c *Client) Contacted() bool { return c.contacted.Load() }

// Get returns the object that q names.
func (c *Client) Get(ctx context.Context, q kube.Query) (*kube.Object, error) {
	object := new(kube.Object)
	return object, c.call(ctx, request{verb: "get", about: q, path: objectPath(q)}, object)
}

// List returns the objects that match q, and the resource version from which to watch them.
func (c *Client) List(ctx context.Context, q kube.Query) ([]*kube.Object, string, error) {
	var objects []*kube.Object
	params := selectors(q)
	params.Set("limit", pageSize)
	for {
		var page struct {
			Metadata struct{ ResourceVersion, Continue string }
			Items    []*kube.Object
		}
		if err := c.call(ctx, request{verb: "list", about: q, path: collectionPath(q), params: params}, &page); err != nil {
			return nil, "", err
		}
		for _, item := range page.Items {
			if item != nil {
				objects = append(objects, item)
			}
		}
		if page.Metadata.Continue == "" {
			return objects, page.Metadata.ResourceVersion, nil
		}
		params.Set("continue", page.Metadata.Continue)
	}
}

// Log returns the log tail that q names.
func (c *Client) Log(ctx context.Context, q kube.Query) (string, error) {
	var text []byte
	err := c.exchange(ctx, request{verb: "get", about: q, path: objectPath(q) + "/log", params: logParameters(q.Log)},
		func(body io.Reader) (err error) {
			text, err = io.ReadAll(io.LimitReader(body, maxLogBytes))
			return err
		})
	return string(text), err
}

// Create adds an object to q's collection.
func (c *Client) Create(ctx context.Context, q kube.Query, object any) (*kube.Object, error) {
	created := new(kube.Object)
	return created, c.call(ctx, request{verb: "create", method: http.MethodPost, about: q, path: collectionPath(q), body: object}, created)
}

// CheckCreate asks whether Create would succeed, with unknown fields refused, and creates nothing.
func (c *Client) CheckCreate(ctx context.Context, q kube.Query, object any) error {
	params := url.Values{"dryRun": {"All"}, "fieldValidation": {"Strict"}}
	return c.call(ctx, request{verb: "create", method: http.MethodPost, about: q, path: collectionPath(q), params: params, body: object}, new(struct{}))
}

// Delete removes the object that q names, and what it owns.
func (c *Client) Delete(ctx context.Context, q kube.Query) error {
	params := url.Values{"propagationPolicy": {"Background"}}
	return c.call(ctx, request{verb: "delete", method: http.MethodDelete, about: q, path: objectPath(q), params: params}, new(struct{}))
}

type request struct {
	// verb and about word an error as RBAC would.
	verb   string
	about  kube.Query
	method string
	path   string
	params url.Values
	accept string
	body   any
}

func (c *Client) call(ctx context.Context, r request, reply any) error {
	return c.exchange(ctx, r, func(body io.Reader) error { return json.NewDecoder(body).Decode(reply) })
}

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
	if err := read(body); err != nil {
		return c.transportError(r, err)
	}
	c.contacted.Store(true)
	return nil
}

func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	req, err := c.build(ctx, r)
	if err != nil {
		return nil, &kube.Error{Class: kube.Rejected, Message: c.redact(err.Error())}
	}
	response, err := c.roundTrip(req)
	if err != nil {
		return nil, c.transportError(r, err)
	}
	c.clock.note(response.Header.Get("Date"), time.Now())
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

func (c *Client) build(ctx context.Context, r request) (*http.Request, error) {
	var body io.Reader
	if r.body != nil {
		encoded, err := json.Marshal(r.body)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(encoded)
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+r.path, body)
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.params.Encode()
	req.Header.Set("Accept", "application/json, */*")
	if r.accept != "" {
		req.Header.Set("Accept", r.accept)
	}
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, nil
}

// roundTrip returns when the request's context ends. The HTTP client alone does not, while a credential
// plugin hangs.
func (c *Client) roundTrip(req *http.Request) (*http.Response, error) {
	type reply struct {
		response *http.Response
		err      error
	}
	replies := make(chan reply)
	go func() {
		defer guard.Catch(req.Context())
		response, err := c.http.Do(req)
		select {
		case replies <- reply{response, err}:
		case <-req.Context().Done():
			if err == nil {
				response.Body.Close()
			}
		}
	}()
	select {
	case r := <-replies:
		return r.response, r.err
	case <-req.Context().Done():
		return nil, context.Cause(req.Context())
	}
}
