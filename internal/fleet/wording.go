package fleet

import (
	"fmt"
	"slices"
	"strings"

	ocm "open-cluster-management.io/api/cluster/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/report/words"
)

// whyNotTolerated completes "CLUSTER failed, and ...".
func (p *Plan) whyNotTolerated(cluster string) string {
	if p.strategy == ocm.All {
		return "the strategy All tolerates no failure"
	}
	s := p.stages[slices.IndexFunc(p.stages, func(s stage) bool { return slices.Contains(namesOf(s.members), cluster) })]
	switch {
	case s.mandatory:
		return fmt.Sprintf("group %s is mandatory", s.members[0].Group)
	case s.maxFailures == 0:
		return "maxFailures is 0"
	case p.strategy == ocm.ProgressivePerGroup:
		return fmt.Sprintf("group %s tolerates only %s", s.members[0].Group, words.Count(s.maxFailures, "failure"))
	default:
		return "the plan tolerates only " + words.Count(s.maxFailures, "failure")
	}
}

func namesOf(members []Member) []string {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Name
	}
	return names
}

const namesShown = 5

// someOf lists the first few names.
func someOf(names []string) string {
	if len(names) <= namesShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:namesShown], ", "), len(names)-namesShown)
}
