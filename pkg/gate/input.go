package gate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/rules"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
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
	switch analyses := r.Analysis.Wanted(); {
	case r.mode == analyzing && !analyses:
		return errors.New("there is nothing to analyze: name a template with --analysis, or add --compare")
	case r.mode == judgingOnce && (analyses || r.Soak > 0):
		return errors.New("an analysis takes time, so it cannot be part of a single look: use wait or analyze")
	case r.mode == analyzing:
		return nil
	case r.Analysis.NewPods != "" || r.Analysis.OldPods != "" || !r.Analysis.Since.IsZero():
		return errors.New("--new-pods, --old-pods and --since are for analyze: a rollout's own pods are compared as it ends")
	}
	if r.command != nil {
		if err := r.checkCommand(); err != nil {
			return err
		}
	}
	var err error
	r.rules, err = rules.LoadFrom(r.RuleFiles, r.readFile)
	if err != nil {
		return err
	}
	r.catalog, err = catalogOf(r.rules)
	if err != nil {
		return err
	}
	r.request, err = target.Parse(target.Spec(r.Targets))
	return err
}

// readFile returns the documents of a rules file or an analysis template, from memory or from disk.
func (o *Options) readFile(name string) ([]yamldoc.Document, error) {
	if o.Files == nil {
		return yamldoc.ReadFile(name)
	}
	data, found := o.Files[name]
	if !found {
		return nil, fmt.Errorf("%s: %w in Options.Files", name, fs.ErrNotExist)
	}
	var documents []yamldoc.Document
	err := yamldoc.Visit(name, bytes.NewReader(data), func(document yamldoc.Document) error {
		documents = append(documents, document)
		return nil
	})
	return documents, err
}

func (o *Options) validate() error {
	switch {
	case o.Timeout < 0:
		return fmt.Errorf("--timeout must not be negative, got %s", o.Timeout)
	case o.OutageTimeout < 0:
		return fmt.Errorf("--outage-timeout must not be negative, got %s", o.OutageTimeout)
	case o.OnFailure != "" && o.OnFailure != FailureReport && o.OnFailure != FailureRollback:
		return fmt.Errorf("--on-failure must be report or rollback, got %q", o.OnFailure)
	case o.Soak < 0:
		return fmt.Errorf("the soak must not be negative, got %s", o.Soak)
	case o.PollInterval < minPollInterval:
		return fmt.Errorf("--poll-interval must be at least %s, got %s", minPollInterval, o.PollInterval)
	case o.LogLines < 0 || o.LogLines > maxLogLines:
		return fmt.Errorf("--log-lines must be from 0 to %d, got %d", maxLogLines, o.LogLines)
	case o.StreamLogs && o.LogLines == 0:
		return errors.New("--logs cannot be used with --log-lines=0, which turns off all log text")
	}
	return o.trackerPolicy().Validate()
}

func catalogOf(set rules.Set) (workload.Catalog, error) {
	supplied, err := set.Kinds()
	return kinds.Catalog(supplied...), err
}
