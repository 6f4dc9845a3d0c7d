package fleet

import (
	"fmt"
	"slices"
	"strings"

	ocm "open-cluster-management.io/api/cluster/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
)

const allSkipped = "every cluster is marked Skip in the state file, so nothing was judged: " +
	"remove a mark, or name a new --release"

// whyNotTolerated completes "CULPRIT failed, and ...".
func (p *Plan) whyNotTolerated(decision Decision) string {
	if decision.NoneSucceeded {
		return "no cluster succeeded"
	}
	if p.strategy == ocm.All {
		return "the strategy All tolerates no failure"
	}
	hasCulprit := func(t tier) bool { return slices.Contains(namesOf(t.members), decision.Culprit) }
	t := p.tiers[slices.IndexFunc(p.tiers, hasCulprit)]
	switch {
	case t.mandatory:
		return fmt.Sprintf("group %s is mandatory", t.members[0].Group)
	case t.maxFailures == 0:
		return "maxFailures is 0"
	case p.strategy == ocm.ProgressivePerGroup:
		return fmt.Sprintf("group %s tolerates only %s", t.members[0].Group, phrase.Count(t.maxFailures, "failure"))
	default:
		return "the plan tolerates only " + phrase.Count(t.maxFailures, "failure")
	}
}

// targetName is a target as kubectl spells it.
func targetName(kind, name string) string { return strings.ToLower(kind) + "/" + name }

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
