package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/internal/shutdown"
)

// ManagedByLabel and Manager mark each object that the gate creates.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	Manager        = "rollout-gate"
)

const (
	// deleteTimeout keeps an outage from holding back a verdict that is already known.
	deleteTimeout = 5 * time.Second
	// cleanUpTimeout is how long a slow API server may delay the end of a run.
	cleanUpTimeout = 15 * time.Second
)

// creation is a request to create an object. It is not canceled with its caller: a server may still carry out a
// canceled request, even after the deletion that was meant to undo it. Only [Client.CleanUp] cancels it.
type creation struct {
	answered chan struct{}
	cancel   context.CancelFunc
}

// NewName returns a name that no other object has, and that fits in a label.
func NewName(purpose string) string {
	const longestPurpose = 36
	const randomLength = 8
	plain := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(purpose))
	return Manager + "-" + plain[:min(len(plain), longestPurpose)] + "-" + strings.ToLower(rand.Text()[:randomLength])
}

// CheckAccess finds out whether the object could be created, read and deleted. It changes nothing.
func (c *Client) CheckAccess(ctx context.Context, q kube.Query, object any) error {
	err := c.do(ctx, func(api *apiserver.Client) error { return api.CheckCreate(ctx, q, object) })
	if kube.ClassOf(err) == kube.Rejected {
		return errors.New(err.Error()) // The fault is in the template, not in the cluster.
	}
	if err != nil {
		return err
	}
	// The name is new, so a caller who has the permission gets NotFound.
	if _, err := Get[struct{}](ctx, c, q); !errors.Is(err, ErrMissing) {
		return err
	}
	return c.deleteNow(ctx, q)
}

// Create adds the object that q names, and remembers to remove it.
func (c *Client) Create(ctx context.Context, q kube.Query, object any) error {
	tries := 0
	return c.do(ctx, func(api *apiserver.Client) error {
		tries++
		err := c.createOnce(ctx, api, q, object)
		if !kube.ClassOf(err).Lasting() {
			return err
		}
		if tries == 1 {
			c.forget(q)
			return err
		}
		if _, getErr := api.Get(ctx, q); getErr == nil {
			return nil // An earlier try went through, and only its answer was lost.
		}
		return err
	})
}

func (c *Client) createOnce(ctx context.Context, api *apiserver.Client, q kube.Query, object any) error {
	c.mu.Lock()
	if ctx.Err() != nil { // CleanUp may have begun.
		c.mu.Unlock()
		return context.Cause(ctx)
	}
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	request := creation{answered: make(chan struct{}), cancel: cancel}
	c.created[q] = request
	c.mu.Unlock()
	var err error
	go func() {
		defer close(request.answered)
		defer cancel()
		defer recovery.Catch(ctx)
		_, err = api.Create(detached, q, object)
	}()
	select {
	case <-request.answered:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Delete deletes an object that Create added. What it cannot delete is left to [Client.CleanUp].
func (c *Client) Delete(ctx context.Context, q kube.Query) {
	ctx, cancel := context.WithTimeout(ctx, deleteTimeout)
	defer cancel()
	c.mu.Lock()
	request, created := c.created[q]
	c.mu.Unlock()
	if !created {
		return
	}
	select {
	case <-request.answered: // Until then, a deletion could overtake the creation.
		if ctx.Err() == nil {
			_ = c.deleteNow(ctx, q) // CleanUp tries again, and reports.
		}
	case <-ctx.Done():
	}
}

func (c *Client) deleteNow(ctx context.Context, q kube.Query) error {
	err := c.do(ctx, func(api *apiserver.Client) error { return api.Delete(ctx, q) })
	if err != nil && kube.ClassOf(err) != kube.NotFound {
		return err
	}
	c.forget(q)
	return nil
}

// CleanUp deletes all that is left, and returns a warning for each object that it could not. It hurries if ctx
// has ended. Call it once the contexts that were given to [Client.Create] have.
func (c *Client) CleanUp(ctx context.Context) []string {
	ctx, release := withGracePeriod(ctx, shutdown.CleanUp)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, cleanUpTimeout)
	defer cancel()
	c.mu.Lock()
	left := maps.Clone(c.created)
	c.mu.Unlock()
	outcomes := make(chan string)
	for q, request := range left {
		go func() {
			defer context.AfterFunc(ctx, request.cancel)()
			defer recovery.Catch(ctx)
			<-request.answered
			warning := ""
			if err := c.deleteNow(ctx, q); err != nil {
				warning = fmt.Sprintf("%s may be left behind; `kubectl -n %s delete %s %[1]s` removes it: %[4]v",
					q.Name, q.Namespace, q.Resource, err)
			}
			outcomes <- warning
		}()
	}
	var warnings []string
	for range left {
		warning := <-outcomes
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	slices.Sort(warnings)
	return warnings
}

func (c *Client) forget(q kube.Query) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.created, q)
}

// withGracePeriod returns a context that ends a while after its parent.
func withGracePeriod(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}
