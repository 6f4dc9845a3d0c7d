package gate

import (
	"errors"
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/rules"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

const (
	maxLogLines     = 1000
	minPollInterval = 10 * time.Millisecond
)

// checkInput does all that needs no cluster, but for the analysis templates.
func (r *run) checkInput() error {
	if err := r.validate(); err != nil {
		return err
	}
	switch analyses := len(r.Analysis.Templates) > 0; {
	case r.mode == analysing && !analyses:
		return errors.New("there is nothing to analyse: name a template with --analysis")
	case r.mode == judgingOnce && (analyses || r.Soak > 0):
		return errors.New("an analysis takes time, so it cannot be part of a single look: use wait or analyze")
	case r.mode == analysing:
		return nil
	}
	var err error
	if r.rules, err = rules.Load(r.RuleFiles); err != nil {
		return err
	}
	if r.catalog, err = catalogOf(r.rules); err != nil {
		return err
	}
	r.request, err = target.Parse(target.Spec(r.Targets))
	return err
}

func (o *Options) validate() error {
	switch {
	case o.Timeout < 0:
		return fmt.Errorf("--timeout must not be negative, got %s", o.Timeout)
	case o.OutageTimeout < 0:
		return fmt.Errorf("--outage-timeout must not be negative, got %s", o.OutageTimeout)
	case o.Soak < 0:
		return fmt.Errorf("the soak must not be negative, got %s", o.Soak)
	case o.PollInterval < minPollInterval:
		return fmt.Errorf("--poll-interval must be at least %s, got %s", minPollInterval, o.PollInterval)
	case o.LogLines < 0 || o.LogLines > maxLogLines:
		return fmt.Errorf("--log-lines must be from 0 to %d, got %d", maxLogLines, o.LogLines)
	}
	return o.Policy.Validate()
}

func catalogOf(set rules.Set) (workload.Catalog, error) {
	supplied, err := set.Kinds()
	return workload.NewCatalog(supplied...), err
}
