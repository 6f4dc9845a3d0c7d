package fleet

import (
	"fmt"
	"slices"
	"strings"
	"time"

	ocm "open-cluster-management.io/api/cluster/v1alpha1"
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
		return fmt.Sprintf("group %s tolerates only %s", s.members[0].Group, count(s.maxFailures, "failure"))
	default:
		return "the plan tolerates only " + count(s.maxFailures, "failure")
	}
}

func namesOf(members []Member) []string {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Name
	}
	return names
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// someOf lists the first few names.
func someOf(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// brief writes a duration as people do: 5m, not 5m0s.
func brief(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
