package site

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
	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// ManagedByLabel and Manager mark each object that the gate creates.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	Manager        = "rollout-gate"
)

const (
	// routineRemovalTime keeps an outage from holding back a verdict that is already known.
	routineRemovalTime = 5 * time.Second
	// cleanUpTime is how long a slow API server may delay the end of a run, and hurriedCleanUpTime that of a
	// cancelled one, which must still write its results.
	cleanUpTime        = 15 * time.Second
	hurriedCleanUpTime = 1200 * time.Millisecond
)

// creation is a request to create an object. A server may carry out one that is cut off, even after the
// deletion that was meant to undo it, so only [Site.CleanUp] cuts it off.
type creation struct {
	answered chan struct{}
	cancel   context.CancelFunc
}

// NewName returns a name that no other object has, and that fits in a label.
func NewName(purpose string) string {
	const longestPurpose, randomLength = 36, 8
	plain := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(purpose))
	return Manager + "-" + plain[:min(len(plain), longestPurpose)] + "-" + strings.ToLower(rand.Text()[:randomLength])
}

// CheckUse finds out whether the object could be created, read and deleted. It changes nothing.
func (s *Site) CheckUse(ctx context.Context, q kube.Query, object any) error {
	err := s.Do(ctx, func(client *apiserver.Client) error { return client.CheckCreate(ctx, q, object) })
	if kube.ClassOf(err) == kube.Rejected {
		return errors.New(err.Error()) // The fault is in the template, not in the cluster.
	}
	if err != nil {
		return err
	}
	// The name is new, so one who has the right is told that there is no such object.
	if _, err := Get[struct{}](ctx, s, q); !errors.Is(err, ErrMissing) {
		return err
	}
	return s.remove(ctx, q)
}

// Create adds the object that q names, and remembers to remove it.
func (s *Site) Create(ctx context.Context, q kube.Query, object any) error {
	tries := 0
	return s.Do(ctx, func(client *apiserver.Client) error {
		tries++
		err := s.createOnce(ctx, client, q, object)
		if !kube.ClassOf(err).Lasting() {
			return err
		}
		if tries == 1 {
			s.forget(q)
		} else if _, absent := client.Get(ctx, q); absent == nil {
			return nil // An earlier try went through, and only its answer was lost.
		}
		return err
	})
}

func (s *Site) createOnce(ctx context.Context, client *apiserver.Client, q kube.Query, object any) error {
	s.mu.Lock()
	if ctx.Err() != nil { // CleanUp may have begun.
		s.mu.Unlock()
		return context.Cause(ctx)
	}
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	request := creation{answered: make(chan struct{}), cancel: cancel}
	s.created[q] = request
	s.mu.Unlock()
	var err error
	go func() {
		defer close(request.answered)
		defer cancel()
		defer guard.Catch(ctx)
		_, err = client.Create(detached, q, object)
	}()
	select {
	case <-request.answered:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Remove deletes an object that Create added. What it cannot delete is left to [Site.CleanUp].
func (s *Site) Remove(ctx context.Context, q kube.Query) {
	ctx, cancel := context.WithTimeout(ctx, routineRemovalTime)
	defer cancel()
	s.mu.Lock()
	request, created := s.created[q]
	s.mu.Unlock()
	if !created {
		return
	}
	select {
	case <-request.answered: // Until then, a deletion could overtake the creation.
		if ctx.Err() == nil {
			_ = s.remove(ctx, q) // CleanUp tries again, and reports.
		}
	case <-ctx.Done():
	}
}

func (s *Site) remove(ctx context.Context, q kube.Query) error {
	err := s.Do(ctx, func(client *apiserver.Client) error { return client.Delete(ctx, q) })
	if err != nil && kube.ClassOf(err) != kube.NotFound {
		return err
	}
	s.forget(q)
	return nil
}

// CleanUp deletes all that is left, and returns a warning for each object that it could not. It hurries if ctx
// has ended. Call it once the contexts that were given to [Site.Create] have.
func (s *Site) CleanUp(ctx context.Context) []string {
	ctx, release := outlive(ctx, hurriedCleanUpTime)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, cleanUpTime)
	defer cancel()
	s.mu.Lock()
	left := maps.Clone(s.created)
	s.mu.Unlock()
	outcomes := make(chan string)
	for q, request := range left {
		go func() {
			defer context.AfterFunc(ctx, request.cancel)()
			defer guard.Catch(ctx)
			<-request.answered
			warning := ""
			if err := s.remove(ctx, q); err != nil {
				warning = fmt.Sprintf("%s may be left behind; `kubectl -n %s delete %s %[1]s` removes it: %[4]v", q.Name, q.Namespace, q.Resource, err)
			}
			outcomes <- warning
		}()
	}
	var warnings []string
	for range left {
		if warning := <-outcomes; warning != "" {
			warnings = append(warnings, warning)
		}
	}
	slices.Sort(warnings)
	return warnings
}

func (s *Site) forget(q kube.Query) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.created, q)
}

// outlive returns a context that ends a while after its parent.
func outlive(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}
