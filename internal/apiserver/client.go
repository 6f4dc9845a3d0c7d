// Package apiserver is a small JSON client for the Kubernetes API, on client-go's transport and credentials.
//
// The alternative is client-go's REST client, which is no larger. That one buffers each reply whole, hides the
// Date header by which the gate tells the cluster's time, retries without telling its caller, and cannot be
// cancelled while a credential plugin hangs. This one decodes lists as they arrive and reports every failure.
package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/redact/kubeauth"
)

const (
	// defaultRequestTimeout keeps a server that accepts a request and never answers from hanging the gate.
	defaultRequestTimeout = 30 * time.Second
	// maxInFlight spares a busy server when there are thousands of targets. Watches and log streams do not count.
	maxInFlight = 32
	maxLogBytes = 8 << 20
)

// Options are a client's optional settings.
type Options struct {
	// Redactor masks error messages and warnings, and is told the client's credentials.
	// If it is nil, the client makes its own.
	Redactor *redact.Redactor
	// Logger gets a line for each request and retry, at the debug level. It may be nil.
	Logger *slog.Logger
}

// Client makes requests to one API server. Each method tries once; see [Client.Retry].
type Client struct {
	http     *http.Client
	baseURL  string
	host     string
	timeout  time.Duration
	slots    chan struct{}
	redactor *redact.Redactor
	logger   *slog.Logger
	// plugin is nil unless the credentials come from a credential plugin.
	plugin *credentialPlugin

	contacted atomic.Bool
	clock     serverClock
	warnings  warningQueue
	discovery discoveryCache
	siblings  kube.Siblings
}

// New prepares a client. It makes no request.
func New(config *rest.Config, options Options) (*Client, error) {
	config = rest.CopyConfig(config)
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, errors.New("the API server's address is not a URL or a host:port pair")
	}
	c := &Client{
		baseURL:  strings.TrimSuffix(base.String(), "/"),
		host:     base.Scheme + "://" + base.Host,
		timeout:  cmp.Or(max(config.Timeout, 0), defaultRequestTimeout),
		slots:    make(chan struct{}, maxInFlight),
		redactor: cmp.Or(options.Redactor, redact.New()),
		logger:   cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		warnings: warningQueue{added: make(chan struct{}, 1)},
	}
	kubeauth.AddConfig(c.redactor, config)
	c.plugin, err = preparePlugin(config)
	if err != nil {
		return nil, err
	}
	config.Timeout = 0 // It would cut watches short.
	config.UserAgent = cmp.Or(config.UserAgent, "rollout-gate")
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return &authenticatedTransport{next: next, redactor: c.redactor}
	})
	c.http, err = rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("the cluster's credentials cannot be used: %w", err)
	}
	return c, nil
}

// Close releases idle connections, and stops a credential plugin that has not returned.
func (c *Client) Close() {
	c.logger.Debug("closing the connection", "decodes", kube.Decodes())
	c.plugin.stop()
	utilnet.CloseIdleConnectionsFor(c.http.Transport)
}

// Contacted reports whether the API server has ever answered.
func (c *Client) Contacted() bool { return c.contacted.Load() }

// Get returns the object that q names.
func (c *Client) Get(ctx context.Context, q kube.Query) (*kube.Object, error) {
	object := new(kube.Object)
	return object, c.call(ctx, request{verb: "get", query: q, path: objectPath(q)}, object)
}

// Log returns the log tail that q names. It is not redacted.
func (c *Client) Log(ctx context.Context, q kube.Query) (string, error) {
	var text []byte
	err := c.exchange(ctx, logRequest(q), func(body io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(body, maxLogBytes))
		return err
	})
	return string(text), err
}

// StreamLog follows the log that q names until the container or ctx ends. It starts with the last q.Log.Lines
// lines. The text is not redacted, and the caller closes it.
func (c *Client) StreamLog(ctx context.Context, q kube.Query) (io.ReadCloser, error) {
	r := logRequest(q)
	r.params.Set("follow", "true")
	return c.open(ctx, r)
}

// Create adds an object to q's collection.
func (c *Client) Create(ctx context.Context, q kube.Query, object any) (*kube.Object, error) {
	created := new(kube.Object)
	return created, c.call(ctx, createRequest(q, object), created)
}

// CheckCreate asks whether Create would succeed, with unknown fields refused, and creates nothing.
func (c *Client) CheckCreate(ctx context.Context, q kube.Query, object any) error {
	r := createRequest(q, object)
	r.params = url.Values{"dryRun": {"All"}, "fieldValidation": {"Strict"}}
	return c.call(ctx, r, new(struct{}))
}

// Delete removes the object that q names, and what it owns.
func (c *Client) Delete(ctx context.Context, q kube.Query) error {
	r := request{
		verb:   "delete",
		query:  q,
		method: http.MethodDelete,
		path:   objectPath(q),
		params: url.Values{"propagationPolicy": {"Background"}},
	}
	return c.call(ctx, r, new(struct{}))
}

func createRequest(q kube.Query, object any) request {
	return request{verb: "create", query: q, method: http.MethodPost, path: collectionPath(q), body: object}
}

func logRequest(q kube.Query) request {
	return request{verb: "get", query: q, path: objectPath(q) + "/log", params: logParameters(q.Log)}
}
