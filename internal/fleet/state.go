package fleet

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/manifest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	stateVersion = 1
	// maxPausedSeconds, about ten years, keeps a sum of durations from overflowing.
	maxPausedSeconds = 315_360_000
)

// State is how far a release has come. Either [Fleet.Run] or a pipeline writes it.
type State struct {
	Version int `json:"version"`
	// Release is the name that the user gave the release, if any.
	Release string `json:"release,omitempty"`
	// Fingerprint is a digest of what [Fleet.Run] could see of the release.
	Fingerprint string   `json:"fingerprint,omitempty"`
	Clusters    []Status `json:"clusters"`
}

// Status is how far a release has come in one cluster.
type Status struct {
	Name   string               `json:"name"`
	Status result.ClusterStatus `json:"status"`
	// Since is when the cluster took this status. The deadline and the soak count from it.
	Since time.Time `json:"lastTransitionTime,omitzero"`
	// Paused says that the deadline is not running, and PausedSeconds for how long it stood still before.
	Paused        bool    `json:"paused,omitempty"`
	PausedSeconds float64 `json:"pausedSeconds,omitempty"`
	// Soaking says that the soak is being watched, and lasts until the watcher says otherwise.
	Soaking bool `json:"soaking,omitempty"`
	// Revisions are what the cluster ran when it passed.
	Revisions []Revision `json:"revisions,omitempty"`
}

// Revision identifies one revision of one workload.
type Revision struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
	Revision  string `json:"revision"`
}

var clusterStatuses = []result.ClusterStatus{
	result.ClusterToApply, result.ClusterProgressing, result.ClusterSucceeded,
	result.ClusterFailed, result.ClusterTimeOut, result.ClusterSkip,
}

// LoadState reads a state file. One that is missing or empty says that nothing has started.
func LoadState(path string) (State, error) {
	documents, err := manifest.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(documents) == 0:
		return State{}, nil
	case err != nil:
		return State{}, err
	case len(documents) > 1:
		return State{}, documents[1].Errorf("a state file must hold one document only")
	}
	return parseState(documents[0])
}

func parseState(document manifest.Document) (State, error) {
	if err := checkVersion(document, stateVersion); err != nil {
		return State{}, err
	}
	var state State
	if err := document.DecodeStrict(&state); err != nil {
		if bad, isTime := errors.AsType[*time.ParseError](err); isTime {
			err = fmt.Errorf("%s: lastTransitionTime must be a time such as 2026-03-01T09:30:00Z, got %q", document.Source, bad.Value)
		}
		return State{}, err
	}
	if len(state.Clusters) > MaxClusters {
		return State{}, fmt.Errorf("%s: more than the limit of %d clusters", document.Source, MaxClusters)
	}
	listed := make(map[string]bool, len(state.Clusters))
	for i, status := range state.Clusters {
		if err := status.check(); err != nil {
			return State{}, fmt.Errorf("%s: clusters[%d].%w", document.Source, i, err)
		}
		if listed[status.Name] {
			return State{}, fmt.Errorf("%s: cluster %q is listed twice", document.Source, status.Name)
		}
		listed[status.Name] = true
	}
	return state, nil
}

func (s Status) check() error {
	if err := checkName(s.Name); err != nil {
		return fmt.Errorf("name %w", err)
	}
	if !slices.Contains(clusterStatuses, s.Status) {
		return fmt.Errorf("status must be ToApply, Progressing, Succeeded, Failed, TimeOut or Skip, got %q", s.Status)
	}
	if s.PausedSeconds < 0 || s.PausedSeconds > maxPausedSeconds {
		return fmt.Errorf("pausedSeconds must be from 0 to %d, got %v", maxPausedSeconds, s.PausedSeconds)
	}
	return nil
}

func (s State) statuses() map[string]Status {
	statuses := make(map[string]Status, len(s.Clusters))
	for _, status := range s.Clusters {
		statuses[status.Name] = status
	}
	return statuses
}
