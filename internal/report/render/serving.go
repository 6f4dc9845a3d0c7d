package render

import (
	"fmt"

	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// service tells a failed update from an outage.
type service struct {
	// verdict is a short claim in the gate's own words, and evidence gives its numbers.
	verdict, evidence string
}

func (s service) String() string { return words.Join(": ", s.verdict, s.evidence) + "." }

// serves is false for a Job, and for a target that was never seen.
func serves(target *result.Target) bool {
	return target.Kind != "Job" && (target.Serving || target.Replicas.Desired > 0)
}

func serviceOf(target *result.Target) service {
	r := target.Replicas
	available := fmt.Sprintf("%s available, %d desired", words.Count(r.Available, "replica"), r.Desired)
	switch {
	case target.Outcome == result.Unreachable && target.Serving:
		return service{"It was still serving when last seen", available}
	case target.Outcome == result.Unreachable:
		return service{"It was not serving when last seen", available}
	case !target.Serving:
		return service{"Nothing is serving", "no replica is available, old or new"}
	case r.Available == 0:
		return service{verdict: "It is still serving"}
	case target.Revision == "" || target.Outcome == result.Superseded:
		return service{"It is still serving", available}
	case r.Old > 0 && r.Available > max(0, r.Updated-faultyPods(target)):
		return service{"The old version is still serving", available}
	case r.Old > 0:
		return service{"It is still serving", fmt.Sprintf("%s, with %d of the old version left", available, r.Old)}
	case r.Updated > 0:
		return service{"Only the new version is serving", available}
	default:
		return service{"It is still serving", available}
	}
}

// faultyPods is the least number of new pods that cannot be among the available ones.
func faultyPods(target *result.Target) int {
	if len(target.Causes) == 0 || len(target.Causes[0].Pods) == 0 {
		return 0
	}
	return target.Causes[0].Count
}

// service speaks for all the targets that a run did not pass. It is false if there is nothing to say.
func (s story) service() (service, bool) {
	var concerned, down []subject
	for _, t := range s.subjects {
		unfinished := s.Outcome == result.Progressing && t.Outcome == result.Progressing
		if serves(t.Target) && (t.troubled() || t.analysisFailed || unfinished) {
			concerned = append(concerned, t)
			if !t.Serving {
				down = append(down, t)
			}
		}
	}
	switch {
	case len(concerned) == 0:
		return service{}, false
	case len(concerned) == 1:
		one := serviceOf(concerned[0].Target)
		if len(s.subjects) > 1 {
			one.evidence = words.Join(" ", one.evidence, "("+concerned[0].label+")")
		}
		return one, true
	case len(down) == 0:
		return service{fmt.Sprintf("All %d affected targets are still serving", len(concerned)), "each has an available replica"}, true
	default:
		evidence := down[0].label
		if len(down) > 1 {
			evidence += fmt.Sprintf(" and %d more", len(down)-1)
		}
		return service{fmt.Sprintf("Nothing is serving for %d of the %d affected targets", len(down), len(concerned)), evidence}, true
	}
}

func servingCell(target *result.Target) string {
	switch {
	case !serves(target):
		return ""
	case target.Serving:
		return "yes"
	default:
		return "no"
	}
}
