// Package site is the cluster as an analysis uses it. It connects only once something needs it, and it
// removes what it created.
package site

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// ErrMissing is wrapped by the error for an object that does not exist. That is a fault in the user's
// input, so it is not a [kube.Error].
var ErrMissing = errors.New("does not exist")

// Site is one namespace of one cluster.
type Site struct {
	client    func() (*apiserver.Client, error)
	namespace func() (string, error)
	patience  time.Duration

	mu      sync.Mutex
	created map[kube.Query]creation
}

// New returns a site that calls each function once at most. Patience is how long an outage may last.
func New(client func() (*apiserver.Client, error), namespace func() (string, error), patience time.Duration) *Site {
	return &Site{client: sync.OnceValues(client), namespace: sync.OnceValues(namespace), patience: patience, created: map[kube.Query]creation{}}
}

// Namespace is where templates and Secrets are read, and where Jobs and AnalysisRuns are created.
// It fails if no cluster is configured.
func (s *Site) Namespace() (string, error) {
	if _, err := s.client(); err != nil {
		return "", err
	}
	return s.namespace()
}

// Do makes a request, and tries again through an outage.
func (s *Site) Do(ctx context.Context, request func(*apiserver.Client) error) error {
	client, err := s.client()
	if err != nil {
		return err
	}
	return client.Retry(ctx, s.patience, func() error { return request(client) })
}

// Get returns the object that q names, read as a T.
func Get[T any](ctx context.Context, s *Site, q kube.Query) (*T, error) {
	var object *kube.Object
	err := s.Do(ctx, func(client *apiserver.Client) (err error) {
		object, err = client.Get(ctx, q)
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

// List returns the objects that q selects, each read as a T.
func List[T any](ctx context.Context, s *Site, q kube.Query) ([]*T, error) {
	var objects []*kube.Object
	err := s.Do(ctx, func(client *apiserver.Client) (err error) {
		objects, _, err = client.List(ctx, q)
		return err
	})
	if err != nil {
		return nil, err
	}
	items := make([]*T, len(objects))
	for i, object := range objects {
		if items[i], err = kube.Decode[T](object); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// Secret returns a Secret's data.
func (s *Site) Secret(ctx context.Context, namespace, name string) (map[string][]byte, error) {
	secret, err := Get[struct{ Data map[string][]byte }](ctx, s, kube.Query{Resource: kube.Secrets, Namespace: namespace, Name: name})
	if err != nil {
		return nil, fmt.Errorf("cannot read Secret %s: %w", name, err)
	}
	return secret.Data, nil
}
