package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func (r *run) findTargets(ctx context.Context) error {
	if _, err := r.connect(); err != nil {
		return err
	}
	if err := r.connectDestination(); err != nil {
		return fmt.Errorf("--destination-context: %w", err)
	}
	var err error
	r.resolution, err = r.resolve(ctx)
	if r.command != nil && err != nil && verdictOf(err).Reason == result.ReasonCRDNotInstalled {
		return nil // The command may install it, and the targets are searched for again after that.
	}
	if err != nil || len(r.resolution.Targets) > 0 || r.awaitsTargets() || r.command != nil || r.Targets.AllowEmpty {
		return err
	}
	return &target.Error{Verdict: result.Verdict{Outcome: result.Error, Reason: result.ReasonNoMatch, Message: r.noMatch()}}
}

func (r *run) resolve(ctx context.Context) (target.Resolution, error) {
	return r.request.Resolve(ctx, r.client, target.Scope{Catalog: r.catalog, Namespace: r.Namespace, OutageTimeout: r.OutageTimeout})
}

// awaitsTargets reports whether a selector that matches nothing gets time. What manifests hold does not change.
func (r *run) awaitsTargets() bool {
	return r.mode == waiting && r.command == nil && len(r.resolution.Targets) == 0 && r.Policy.AppearTimeout > 0 && len(r.Targets.Filenames) == 0
}

// searchAgain answers the engine's request for another search.
func (r *run) searchAgain(ctx context.Context) engine.Input {
	if r.command != nil {
		r.client.ForgetDiscovery()
	}
	resolution, err := r.resolve(ctx)
	if r.command != nil {
		// The engine reads them afresh, and its watches may be ahead of this search.
		for i := range resolution.Targets {
			resolution.Targets[i].Object = nil
		}
	}
	if err == nil && len(resolution.Targets) > 0 && r.plan.Load() == nil {
		// The defaults of an analysis's arguments come from the targets.
		err = r.loadAnalysis(ctx, resolution.Targets)
	}
	if err != nil {
		return engine.Input{Stop: new(verdictOf(err))}
	}
	return engine.Input{Found: new(engine.Found(resolution))}
}

// showNames keeps the redactor from masking a target's name, which a weak password may be the same as.
func (r *run) showNames(targets []workload.Target) {
	for _, followed := range targets {
		r.redactor.AddPublic(followed.Name, followed.Namespace)
	}
}

func (r *run) noMatch() string {
	where := "in namespace " + r.Namespace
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
	if len(r.Targets.Filenames) == 0 {
		message += " " + phrase.Cluster(r.Connection.Context, r.Connection.Server)
	}
	if skipped := len(r.resolution.Skipped); skipped > 0 {
		message += fmt.Sprintf(" (%d skipped)", skipped)
	}
	return message + "; --allow-empty accepts that"
}
