package fleet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/fleet/release"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// A journal is the state file of a run. A nil journal remembers nothing.
type journal struct {
	file   sink.File
	header State
	// inherited holds the statuses that an earlier run of this same release left.
	inherited map[string]Status
	warnings  []string
}

func (f *Fleet) openJournal() (*journal, error) {
	file, err := sink.Prepare(f.options.StateFile)
	if file.Device {
		err = errors.New("it is not a regular file")
	}
	if err != nil {
		return nil, fmt.Errorf("--state %s cannot be written: %w", f.options.StateFile, err)
	}
	state, err := LoadState(f.options.StateFile)
	if err != nil {
		return nil, fmt.Errorf("--state: %w", err)
	}
	identity, err := release.Identify(f.describeRelease())
	if err != nil {
		return nil, err
	}
	j := &journal{file: file, header: State{Version: stateVersion, Release: f.options.Release, Fingerprint: identity.Fingerprint}}
	const ignored = "the state in %s is for %s, so no cluster counts as done"
	switch {
	case identity.Doubt != nil:
		j.warnings = []string{fmt.Sprintf("--state cannot resume without --release: %v, so one release cannot be told from the next", identity.Doubt)}
	case len(state.Clusters) == 0:
	case state.Release != j.header.Release && state.Release != "":
		j.warnings = []string{fmt.Sprintf(ignored, f.options.StateFile, fmt.Sprintf("release %q", state.Release))}
	case state.Fingerprint != j.header.Fingerprint:
		j.warnings = []string{fmt.Sprintf(ignored, f.options.StateFile, "another release (its command, files, targets or checks differ)")}
	default:
		j.inherited = state.statuses()
		if removed := f.Plan.strangers(j.inherited); len(removed) > 0 {
			j.warnings = []string{"no longer in the plan, and left as they are: " + someOf(removed)}
		}
	}
	return j, nil
}

// criteria are the settings that say what must pass. They leave out the limits on time, which people raise before
// they try again. Their JSON goes into stored fingerprints, so keep the names, and omit a new field while it is unset.
type criteria struct {
	Targets       []string       `json:"targets,omitempty"`
	Selector      string         `json:"selector,omitempty"`
	Filenames     []string       `json:"filenames,omitempty"`
	Stdin         []byte         `json:"stdin,omitempty"`
	Exclude       []string       `json:"exclude,omitempty"`
	Namespace     string         `json:"namespace,omitempty"`
	AllNamespaces bool           `json:"allNamespaces,omitempty"`
	ExpectImages  []string       `json:"expectImages,omitempty"`
	Revision      string         `json:"revision,omitempty"`
	MinAvailable  string         `json:"minAvailable,omitempty"`
	StableFor     *time.Duration `json:"stableFor,omitempty"`
	Templates     []string       `json:"templates,omitempty"`
	Args          []string       `json:"args,omitempty"`
	OnNoData      string         `json:"onNoData,omitempty"`
	Measured      time.Duration  `json:"measured,omitempty"`
}

func (f *Fleet) describeRelease() release.Description {
	targets, policy, analysis := f.options.Gate.Targets, f.options.Gate.Policy, f.options.Gate.Analysis
	return release.Description{
		ID: f.options.Release, Command: f.options.Command, Files: f.gateFiles(), Recursive: targets.Recursive,
		Criteria: criteria{
			Targets: targets.Args, Selector: targets.Selector, Filenames: targets.Filenames, Stdin: f.stdin, Exclude: targets.Exclude,
			Namespace: f.options.Overrides.Context.Namespace, AllNamespaces: targets.AllNamespaces,
			ExpectImages: policy.ExpectImages, Revision: policy.Revision, MinAvailable: policy.MinAvailable, StableFor: policy.StableFor,
			Templates: analysis.Templates, Args: analysis.Args, OnNoData: analysis.OnNoData, Measured: analysis.Duration,
		},
	}
}

func (j *journal) earlier(cluster string) Status {
	if j == nil {
		return Status{}
	}
	return j.inherited[cluster]
}

func (j *journal) remarks() []string {
	if j == nil {
		return nil
	}
	return j.warnings
}

func (j *journal) write(statuses []Status) error {
	state := j.header
	state.Clusters = statuses
	for i := range statuses {
		statuses[i].Since = statuses[i].Since.UTC()
	}
	text, err := json.MarshalIndent(state, "", "  ")
	if err != nil {
		return err
	}
	return j.file.Replace(append(text, '\n'))
}

// finished reports whether a cluster passed and soaked, and left evidence of what it ran.
func (s Status) finished() bool {
	return s.Status == result.ClusterSucceeded && !s.Soaking && len(s.Revisions) > 0
}

// revisionsOf returns nothing unless every target can be identified.
func revisionsOf(targets []result.Target) []Revision {
	var revisions []Revision
	for _, t := range targets {
		if t.UID == "" {
			return nil
		}
		revisions = append(revisions, Revision{Kind: t.Kind, Namespace: t.Namespace, Name: t.Name, UID: t.UID, Revision: t.Revision})
	}
	slices.SortFunc(revisions, func(a, b Revision) int { return cmp.Compare(a.UID, b.UID) })
	return revisions
}
