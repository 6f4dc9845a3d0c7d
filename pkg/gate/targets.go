package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func (r *run) findTargets(ctx context.Context) error {
	client, err := r.connect()
	if err != nil {
		return err
	}
	scope := target.Scope{Catalog: r.catalog, Patience: r.OutageTimeout}
	if scope.Namespace, scope.NamespaceExplicit, err = r.Cluster.Namespace(); err != nil {
		return apiserver.ConfigError(err)
	}
	for {
		if r.resolution, err = r.request.Resolve(ctx, client, scope); err != nil || len(r.resolution.Targets) > 0 {
			return err
		}
		// What manifests hold does not change with time.
		left := r.Policy.AppearTimeout - time.Since(r.started)
		if left <= 0 || r.mode == judgingOnce || len(r.Targets.Filenames) > 0 {
			break
		}
		if !apiserver.Sleep(ctx, min(left, r.PollInterval)) {
			return r.noMatch(scope.Namespace)
		}
	}
	if r.Targets.AllowEmpty {
		return nil
	}
	return r.noMatch(scope.Namespace)
}

func (r *run) noMatch(namespace string) error {
	where := "in namespace " + namespace
	switch {
	case len(r.Targets.Filenames) > 0:
		names := slices.Clone(r.Targets.Filenames)
		if i := slices.Index(names, "-"); i >= 0 {
			names[i] = "standard input"
		}
		where = "in " + strings.Join(names, ", ")
	case r.Targets.AllNamespaces:
		where = "in any namespace"
	}
	message := "there is no workload to follow " + where
	if r.Targets.Selector != "" {
		message = fmt.Sprintf("no workload matches the selector %s %s", r.Targets.Selector, where)
	}
	if skipped := len(r.resolution.Skipped); skipped > 0 {
		message += fmt.Sprintf(" (%d skipped)", skipped)
	}
	return &target.Error{Verdict: result.Verdict{Outcome: result.Error, Reason: result.ReasonNoMatch, Message: message + "; --allow-empty accepts that"}}
}
