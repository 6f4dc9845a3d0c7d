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

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// ManagedByLabel and Manager mark each object that the gate creates.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	Manager        = "rollout-gate"
)

const (
	// creationGrace lets a request to create an object end before the object is deleted.
	creationGrace = 400 * time.Millisecond
	// removalTime is what is left for cleaning up in a run that must exit.
	removalTime = 700 * time.Millisecond
)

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
	err := s.Do(ctx, func(client *kube.Client) error { return client.CheckCreate(ctx, q, object) })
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
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// A request that is cut off may still be carried out, after the deletion that was meant to undo it.
	lingering, cancel := outlive(ctx, creationGrace)
	defer cancel()
	tries := 0
	return s.Do(ctx, func(client *kube.Client) error {
		tries++
		s.remember(q, true)
		_, err := client.Create(lingering, q, object)
		if !kube.ClassOf(err).Lasting() {
			return err
		}
		if tries == 1 {
			s.remember(q, false)
		} else if _, absent := client.Get(ctx, q); absent == nil {
			return nil // An earlier try went through, and only its answer was lost.
		}
		return err
	})
}

// Remove deletes an object that Create added. What it cannot delete is left to [Site.CleanUp].
func (s *Site) Remove(ctx context.Context, q kube.Query) {
	if ctx.Err() == nil {
		_ = s.remove(ctx, q) // CleanUp tries again, and reports.
	}
}

func (s *Site) remove(ctx context.Context, q kube.Query) error {
	err := s.Do(ctx, func(client *kube.Client) error { return client.Delete(ctx, q) })
	if err != nil && kube.ClassOf(err) != kube.NotFound {
		return err
	}
	s.remember(q, false)
	return nil
}

// CleanUp deletes all that is left, and returns a warning for each object that it could not.
func (s *Site) CleanUp() []string {
	ctx, cancel := context.WithTimeout(context.Background(), removalTime)
	defer cancel()
	s.mu.Lock()
	left := slices.Collect(maps.Keys(s.created))
	s.mu.Unlock()
	outcomes := make(chan string)
	for _, q := range left {
		go func() {
			warning := ""
			if err := s.remove(ctx, q); err != nil {
				warning = fmt.Sprintf("could not clean up; run `kubectl -n %s delete %s %s`: %v", q.Namespace, q.Resource, q.Name, err)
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

func (s *Site) remember(q kube.Query, exists bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if exists {
		s.created[q] = true
	} else {
		delete(s.created, q)
	}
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
