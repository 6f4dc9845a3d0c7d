// Package cluster is the API server as an analysis uses it. It connects only once something needs it, and it
// deletes what it created.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// ErrMissing is wrapped by the error for an object that does not exist. That is a fault in the user's
// input, so it is not a [kube.Error].
var ErrMissing = errors.New("does not exist")

// Client works in one namespace of one cluster.
type Client struct {
	connect       func() (connection, error)
	outageTimeout time.Duration

	mu      sync.Mutex
	created map[kube.Query]creation
}

type connection struct {
	api       *apiserver.Client
	namespace string
}

// New returns a client that calls connect once at most.
func New(connect func() (api *apiserver.Client, namespace string, err error), outageTimeout time.Duration) *Client {
	return &Client{
		connect: sync.OnceValues(func() (connection, error) {
			api, namespace, err := connect()
			return connection{api, namespace}, err
		}),
		outageTimeout: outageTimeout,
		created:       map[kube.Query]creation{},
	}
}

// Namespace is where templates and Secrets are read, and where Jobs and AnalysisRuns are created.
// It fails if no cluster is configured.
func (c *Client) Namespace() (string, error) {
	connected, err := c.connect()
	return connected.namespace, err
}

// do makes a request, and tries again through an outage.
func (c *Client) do(ctx context.Context, request func(*apiserver.Client) error) error {
	connected, err := c.connect()
	if err != nil {
		return err
	}
	return connected.api.Retry(ctx, c.outageTimeout, func() error { return request(connected.api) })
}

// Forward sends a provider's request to a path of the API server, once.
func (c *Client) Forward(request *http.Request, escapedPath string) (*http.Response, error) {
	connected, err := c.connect()
	if err != nil {
		return nil, err
	}
	return connected.api.Forward(request, escapedPath)
}

// Get returns the object that q names, read as a T.
func Get[T any](ctx context.Context, c *Client, q kube.Query) (*T, error) {
	var object *kube.Object
	err := c.do(ctx, func(api *apiserver.Client) (err error) {
		object, err = api.Get(ctx, q)
		return err
	})
	switch {
	case kube.ClassOf(err) == kube.NotFound && q.Namespace != "":
		return nil, fmt.Errorf("it %w in namespace %s", ErrMissing, q.Namespace)
	case kube.ClassOf(err) == kube.NotFound:
		return nil, fmt.Errorf("it %w in the cluster", ErrMissing)
	case err != nil:
		return nil, err
	}
	return kube.Decode[T](object)
}

// Secret returns a Secret's data.
func (c *Client) Secret(ctx context.Context, namespace, name string) (map[string][]byte, error) {
	query := kube.Query{Resource: kube.Secrets, Namespace: namespace, Name: name}
	secret, err := Get[struct{ Data map[string][]byte }](ctx, c, query)
	if err != nil {
		return nil, fmt.Errorf("cannot read Secret %s: %w", name, err)
	}
	return secret.Data, nil
}
