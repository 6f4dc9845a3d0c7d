package fleet

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const adviceVersion = 1

// Advice is a decision as "fleet next" prints it. Its lists are never null.
type Advice struct {
	Version int `json:"version"`
	// Outcome is Progressing until nothing is left to start or wait for, and then Succeeded or Failed.
	Outcome  result.Outcome `json:"outcome"`
	Message  string         `json:"message"`
	Start    []Member       `json:"start"`
	Running  []string       `json:"running"`
	Soaking  []string       `json:"soaking"`
	TimedOut []string       `json:"timedOut"`
	Failed   []string       `json:"failed"`
	Removed  []string       `json:"removed"`
	Breached bool           `json:"breached"`
	// RecheckAfterSeconds is rounded up, and nil if only a new status can change the decision.
	RecheckAfterSeconds *int64   `json:"recheckAfterSeconds"`
	Warnings            []string `json:"warnings"`
}

// Next decides from a state. If a release is named, state from any other counts for nothing.
func (p *Plan) Next(state State, release string, now time.Time) (Advice, error) {
	warnings := []string{}
	if state.Clusters == nil {
		warnings = append(warnings, "the state is missing or empty, so no cluster counts as started")
	}
	if release != "" && state.Release != release && len(state.Clusters) > 0 {
		warnings = append(warnings, fmt.Sprintf("the state is for release %q, not %q, so no cluster counts as started", state.Release, release))
		state = State{}
	}
	if err := p.checkTimes(state); err != nil {
		return Advice{}, err
	}
	decision := p.Decide(state.statuses(), now)
	advice := Advice{
		Version:  adviceVersion,
		Start:    orEmpty(decision.Start),
		Running:  orEmpty(decision.Running),
		Soaking:  orEmpty(decision.Soaking),
		TimedOut: orEmpty(decision.TimedOut),
		Failed:   orEmpty(decision.Failed),
		Removed:  orEmpty(decision.Removed),
		Breached: decision.Breached,
		Warnings: warnings,
	}
	advice.Outcome, advice.Message = p.standing(decision)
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

func (p *Plan) standing(decision Decision) (result.Outcome, string) {
	switch {
	case decision.Done() && decision.Culprit != "":
		return result.Failed, fmt.Sprintf("%s failed, and %s", decision.Culprit, p.whyNotTolerated(decision.Culprit))
	case decision.Done() && len(decision.Failed) > 0:
		return result.Succeeded, fmt.Sprintf("every cluster has ended, with %s within maxFailures", words.Count(len(decision.Failed), "failure"))
	case decision.Done():
		return result.Succeeded, "every cluster has ended, and none failed"
	case decision.Breached:
		return result.Progressing, fmt.Sprintf("%s failed, and %s; waiting for %s still running",
			decision.Culprit, p.whyNotTolerated(decision.Culprit), words.Count(len(decision.Running), "cluster"))
	default:
		return result.Progressing, fmt.Sprintf("%d to start, %d running, %d soaking", len(decision.Start), len(decision.Running), len(decision.Soaking))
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
		{"Start:", namesOf(a.Start)}, {"Running:", a.Running}, {"Soaking:", a.Soaking},
		{"Timed out:", a.TimedOut}, {"Failed:", a.Failed}, {"Left the plan:", a.Removed},
	} {
		if len(list.clusters) > 0 {
			fmt.Fprintf(&text, "%-14s %s\n", list.label, strings.Join(list.clusters, ", "))
		}
	}
	switch {
	case a.RecheckAfterSeconds != nil:
		fmt.Fprintf(&text, "Ask again when a status changes, or in %s.\n", words.Duration(time.Duration(*a.RecheckAfterSeconds)*time.Second))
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
