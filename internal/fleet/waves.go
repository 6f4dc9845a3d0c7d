package fleet

import (
	"fmt"
	"slices"
	"strings"

	ocm "open-cluster-management.io/api/cluster/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
)

// waves returns the clusters that start together when all succeed and take equally long.
func (p *Plan) waves() []tier {
	var waves []tier
	for _, t := range p.tiers {
		for members := range slices.Chunk(t.members, p.concurrency) {
			waves = append(waves, tier{members: members, mandatory: t.mandatory, maxFailures: t.maxFailures})
		}
	}
	return waves
}

// String shows the waves and the rules between them.
func (p *Plan) String() string {
	var text strings.Builder
	waves := p.waves()
	fmt.Fprintf(&text, "%s: %s in %s\n", p.strategy, phrase.Count(p.size, "cluster"), phrase.Count(len(waves), "wave"))
	for i, wave := range waves {
		fmt.Fprintf(&text, "  Wave %d  %s%s\n", i+1, byGroup(wave.members), p.waveRule(wave))
	}
	if p.concurrency < p.size {
		fmt.Fprintf(&text, "At most %s at once; each that ends makes room for the next.\n",
			phrase.Count(p.concurrency, "cluster"))
	}
	if last := p.tiers[len(p.tiers)-1]; p.strategy != ocm.ProgressivePerGroup && !last.mandatory {
		fmt.Fprintf(&text, "The plan %s.\n", tolerates(last.maxFailures))
	}
	if p.deadline > 0 {
		fmt.Fprintf(&text, "Each cluster has %s to succeed.\n", phrase.Duration(p.deadline))
	}
	if p.soak > 0 {
		fmt.Fprintf(&text, "Each cluster soaks for %s after it succeeds.\n", phrase.Duration(p.soak))
	}
	return text.String()
}

func (p *Plan) waveRule(wave tier) string {
	switch {
	case wave.mandatory:
		return "  (mandatory)"
	case p.strategy == ocm.ProgressivePerGroup:
		return "  (" + tolerates(wave.maxFailures) + ")"
	default:
		return ""
	}
}

func tolerates(failures int) string {
	if failures == 0 {
		return "tolerates no failure"
	}
	return "tolerates " + phrase.Count(failures, "failure")
}

// byGroup writes members as "europe: eu-1, eu-2; asia: ap-1".
func byGroup(members []Member) string {
	var text strings.Builder
	for i, member := range members {
		switch {
		case i == 0:
			text.WriteString(member.Group + ": ")
		case member.Group != members[i-1].Group:
			text.WriteString("; " + member.Group + ": ")
		default:
			text.WriteString(", ")
		}
		text.WriteString(member.Name)
	}
	return text.String()
}
