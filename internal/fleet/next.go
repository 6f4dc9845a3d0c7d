package fleet

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const adviceVersion = 1

// Advice is a decision as "fleet next" prints it. Its lists are never null.
type Advice struct {
	Version int `json:"version"`
	// Outcome is Progressing until nothing is left to start or wait for, and then Succeeded or Failed.
	Outcome result.Outcome `json:"outcome"`
	Message string         `json:"message"`
	Start   []Member       `json:"start"`
	Running []string       `json:"running"`
	Soaking []string       `json:"soaking"`
	// Passed holds the clusters that the pipeline should check again before it starts more, and at the end.
	Passed   []string `json:"passed"`
	TimedOut []string `json:"timedOut"`
	Failed   []string `json:"failed"`
	Removed  []string `json:"removed"`
	Breached bool     `json:"breached"`
	// RecheckAfterSeconds is rounded up, and nil if only a new status can change the decision.
	RecheckAfterSeconds *int64   `json:"recheckAfterSeconds"`
	Warnings            []string `json:"warnings"`
}

// Next decides from a state. If a release is named, the state of any other counts for nothing.
// It contacts no cluster, so it takes each status as true.
func (p *Plan) Next(state State, release string, now time.Time) (Advice, error) {
	warnings := []string{}
	if state.Clusters == nil {
		warnings = append(warnings, "the state is missing or empty, so no cluster counts as started")
	}
	if release != "" && state.Release != release && len(state.Clusters) > 0 {
		const otherRelease = "the state is for release %q, not %q, so no cluster counts as started"
		warnings = append(warnings, fmt.Sprintf(otherRelease, state.Release, release))
		state = State{Clusters: slices.Collect(maps.Values(state.skipMarks(release)))}
	}
	if err := p.checkTimes(state); err != nil {
		return Advice{}, err
	}
	if err := p.checkSkipMarks(state.skipMarks(release)); err != nil {
		return Advice{}, err
	}
	decision := p.Decide(state.statuses(), now)
	advice := Advice{
		Version:  adviceVersion,
		Start:    orEmpty(decision.Start),
		Running:  orEmpty(decision.Running),
		Soaking:  orEmpty(decision.Soaking),
		Passed:   orEmpty(decision.Passed),
		TimedOut: orEmpty(decision.TimedOut),
		Failed:   orEmpty(decision.Failed),
		Removed:  orEmpty(decision.Removed),
		Breached: decision.Breached,
		Warnings: warnings,
	}
	advice.Outcome, advice.Message = p.outcomeOf(decision)
	if decision.RecheckAfter > 0 {
		advice.RecheckAfterSeconds = new(int64(math.Ceil(decision.RecheckAfter.Seconds())))
	}
	return advice, nil
}

// checkTimes refuses a deadline or a soak that has nothing to count from.
func (p *Plan) checkTimes(state State) error {
	for _, status := range state.Clusters {
		const missing = "cluster %q is %s but has no lastTransitionTime, which %s counts from"
		switch {
		case !status.Since.IsZero():
		case status.Status == result.ClusterProgressing && p.deadline > 0:
			return fmt.Errorf(missing, status.Name, status.Status, "progressDeadline")
		case status.Status == result.ClusterSucceeded && p.soak > 0:
			return fmt.Errorf(missing, status.Name, status.Status, "minSuccessTime")
		}
	}
	return nil
}

func (p *Plan) outcomeOf(decision Decision) (result.Outcome, string) {
	if decision.Culprit != "" && (decision.Done() || decision.Breached) {
		message := fmt.Sprintf("%s failed, and %s", decision.Culprit, p.whyNotTolerated(decision))
		if decision.Done() {
			return result.Failed, message
		}
		running := phrase.Count(len(decision.Running), "cluster")
		return result.Progressing, fmt.Sprintf("%s; waiting for %s still running", message, running)
	}
	switch {
	case !decision.Done():
		return result.Progressing, fmt.Sprintf("%d to start, %d running, %d soaking",
			len(decision.Start), len(decision.Running), len(decision.Soaking))
	case decision.NoneSucceeded:
		return result.Failed, allSkipped
	case len(decision.Failed) > 0:
		failures := phrase.Count(len(decision.Failed), "failure")
		return result.Succeeded, fmt.Sprintf("every cluster has ended, with %s within maxFailures", failures)
	default:
		return result.Succeeded, "every cluster has ended, and none failed"
	}
}

// String is the advice for people, one list to a line.
func (a Advice) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", a.Outcome, a.Message)
	for _, list := range []struct {
		label    string
		clusters []string
	}{
		{"Start:", namesOf(a.Start)},
		{"Running:", a.Running},
		{"Soaking:", a.Soaking},
		{"Timed out:", a.TimedOut},
		{"Failed:", a.Failed},
		{"Left the plan:", a.Removed},
	} {
		if len(list.clusters) > 0 {
			fmt.Fprintf(&text, "%-14s %s\n", list.label, strings.Join(list.clusters, ", "))
		}
	}
	switch {
	case a.RecheckAfterSeconds != nil:
		wait := time.Duration(*a.RecheckAfterSeconds) * time.Second
		fmt.Fprintf(&text, "Ask again when a status changes, or in %s.\n", phrase.Duration(wait))
	case a.Outcome == result.Progressing:
		text.WriteString("Ask again when a status changes.\n")
	}
	return text.String()
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
