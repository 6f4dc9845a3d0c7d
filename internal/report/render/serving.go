package render

import (
	"fmt"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// serving tells a failed update from an outage. Its zero value says nothing.
type serving struct {
	// Claim is a short statement in the gate's own words.
	Claim string
	// Evidence gives its numbers.
	Evidence string
	Outage   bool
}

func (s serving) sentence() string {
	if s.Claim == "" {
		return ""
	}
	return phrase.Join(": ", s.Claim, s.Evidence) + "."
}

func servingOf(target *result.Target) serving {
	const stillServing = "It is still serving"
	r := target.Replicas
	counts := fmt.Sprintf("%s available, %d desired", phrase.Count(r.Available, "replica"), r.Desired)
	switch {
	case !words.Serves(target):
		return serving{}
	case target.Outcome == result.Unreachable && target.Serving:
		return serving{Claim: "It was still serving when last seen", Evidence: counts}
	case target.Outcome == result.Unreachable:
		return serving{Claim: "It was not serving when last seen", Evidence: counts}
	case !target.Serving:
		return serving{Claim: "Nothing is serving", Evidence: "no replica is available, old or new", Outage: true}
	case r.Available == 0:
		return serving{Claim: stillServing}
	case target.Revision == "" || target.Outcome == result.Superseded:
		return serving{Claim: stillServing, Evidence: counts}
	case r.Old > 0 && r.Available > r.Updated:
		// The counts do not say which replicas are available. Only those beyond the updated ones must be old.
		return serving{Claim: "The old version is still serving", Evidence: counts}
	case r.Old > 0:
		return serving{Claim: stillServing, Evidence: fmt.Sprintf("%s, with %d of the old version left", counts, r.Old)}
	case r.Updated > 0:
		return serving{Claim: "Only the new version is serving", Evidence: counts}
	default:
		return serving{Claim: stillServing, Evidence: counts}
	}
}

// serving covers all the targets that a run did not pass.
func (s summary) serving() serving {
	if after, acted := s.servingAfterRollback(); acted {
		return after
	}
	concerned := filter(s.targets, func(t namedTarget) bool {
		unfinished := s.Outcome == result.Progressing && t.Outcome == result.Progressing
		return words.Serves(t.Target) && !s.standsForChild(t) && (t.affected() || t.analysisFailed || unfinished)
	})
	down := filter(concerned, func(t namedTarget) bool { return !t.Serving })
	switch {
	case len(concerned) == 0 && (s.Outcome == result.Failed || s.Outcome == result.DeadlineExceeded):
		return s.servingBesideFailure()
	case len(concerned) == 0:
		return serving{}
	case len(concerned) == 1:
		one := servingOf(concerned[0].Target)
		if len(s.targets) > 1 {
			one.Evidence = phrase.Join(" ", one.Evidence, "("+concerned[0].label+")")
		}
		return one
	case len(down) == 0:
		return serving{
			Claim:    fmt.Sprintf("All %d affected targets are still serving", len(concerned)),
			Evidence: "each has an available replica",
		}
	}
	names := down[0].label
	if len(down) > 1 {
		names += fmt.Sprintf(" and %d more", len(down)-1)
	}
	return serving{
		Claim:    fmt.Sprintf("Nothing is serving for %d of the %d affected targets", len(down), len(concerned)),
		Evidence: names,
		Outage:   true,
	}
}

// servingBesideFailure covers the workloads when what failed is none of them, but a hook, a Job or the deploy command.
// It names no version, since the release may not have reached them.
func (s summary) servingBesideFailure() serving {
	workloads := filter(s.targets, func(t namedTarget) bool { return words.Serves(t.Target) && !s.standsForChild(t) })
	down := filter(workloads, func(t namedTarget) bool { return !t.Serving })
	switch {
	case len(workloads) == 0:
		return serving{}
	case len(down) == 0:
		return serving{Claim: "Every workload is still serving"}
	default:
		return serving{Claim: "Not every workload is serving", Evidence: down[0].label + " has no available replica", Outage: true}
	}
}

func servingCell(target *result.Target) string {
	switch {
	case !words.Serves(target):
		return ""
	case target.Serving:
		return "yes"
	default:
		return "no"
	}
}
