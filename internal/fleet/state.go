package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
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
	Since Time `json:"lastTransitionTime,omitzero"`
	// Paused says that the deadline is not running, and PausedSeconds for how long it was stopped before.
	Paused        bool    `json:"paused,omitempty"`
	PausedSeconds float64 `json:"pausedSeconds,omitempty"`
	// Soaking says that the soak is being watched, and lasts until the watcher says otherwise.
	Soaking bool `json:"soaking,omitempty"`
	// Revisions are what the cluster ran when it passed.
	Revisions []Revision `json:"revisions,omitempty"`
}

// finished reports whether a cluster passed and soaked, and left evidence of what it ran.
func (s Status) finished() bool {
	return s.Status == result.ClusterSucceeded && !s.Soaking && len(s.Revisions) > 0
}

// Time is written in RFC 3339, and also read as date(1) and most languages print it.
type Time struct{ time.Time }

// timeLayouts all have a zone. A time without one could be hours off, and would end a soak early.
var timeLayouts = []string{
	time.RFC3339,
	"2006-01-02T15:04:05Z0700",
	"2006-01-02T15:04:05Z07",
	"2006-01-02T15:04:05 Z0700",
	"2006-01-02T15:04:05 Z07:00",
	"2006-01-02T15:04:05 UTC",
	"2006-01-02T15:04Z07:00",
}

// UnmarshalJSON takes a space for the T, and leaves the time unset for null.
func (t *Time) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var text string
	if err := json.Unmarshal(data, &text); err == nil {
		date, clock, hasSpace := strings.Cut(strings.ToUpper(strings.TrimSpace(text)), " ")
		separator := " "
		if hasSpace && len(date) == len(time.DateOnly) {
			separator = "T"
		}
		for _, layout := range timeLayouts {
			parsed, err := time.Parse(layout, phrase.Join(separator, date, clock))
			if err == nil {
				t.Time = parsed
				return nil
			}
		}
	}
	return fmt.Errorf("lastTransitionTime must be a time with its zone, such as 2026-03-01T09:30:00Z, got %s", data)
}

var clusterStatuses = []result.ClusterStatus{
	result.ClusterToApply, result.ClusterProgressing, result.ClusterSucceeded,
	result.ClusterFailed, result.ClusterTimeOut, result.ClusterSkip,
}

// LoadState reads a state file. One that is missing or empty says that nothing has started.
func LoadState(path string) (State, error) {
	documents, err := yamldoc.ReadFile(path)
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

func parseState(document yamldoc.Document) (State, error) {
	if err := checkVersion(document, stateVersion); err != nil {
		return State{}, err
	}
	var state State
	if err := document.DecodeStrict(&state); err != nil {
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

// skipMarks returns the clusters that are marked Skip. The marks hold unless the state names another release.
func (s State) skipMarks(release string) map[string]Status {
	marks := map[string]Status{}
	if s.Release != "" && release != "" && s.Release != release {
		return marks
	}
	for _, status := range s.Clusters {
		if status.Status == result.ClusterSkip {
			marks[status.Name] = status
		}
	}
	return marks
}

func (s State) statuses() map[string]Status {
	statuses := make(map[string]Status, len(s.Clusters))
	for _, status := range s.Clusters {
		statuses[status.Name] = status
	}
	return statuses
}

// checkSkipMarks refuses a mark that misses a cluster only by case or white space, since that cluster would be deployed.
func (p *Plan) checkSkipMarks(marks map[string]Status) error {
	strays := map[string]string{}
	for _, name := range p.notInPlan(marks) {
		strays[strings.ToLower(strings.TrimSpace(name))] = name
	}
	if len(strays) == 0 {
		return nil
	}
	for _, planned := range slices.Sorted(maps.Keys(p.groupOf)) {
		if stray, found := strays[strings.ToLower(planned)]; found {
			return fmt.Errorf("cluster %q is marked Skip but is not in the plan; did you mean %q?", stray, planned)
		}
	}
	return nil
}
