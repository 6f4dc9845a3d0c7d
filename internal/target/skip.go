package target

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// Why an object is left out.
const (
	skipNoReader     = "no reader or rule for this kind"
	skipNoConditions = "no rule for this kind, and it has no status conditions"
	skipHelmHook     = "Helm hook"
	skipNamedOnly    = "awaited only when named"
	skipDeleted      = "being deleted"
	skipExclude      = workload.SkipExcluded
)

// maxOwnerDepth ends the search for a controller where owner references form a loop.
const maxOwnerDepth = 8

// notPartOfRollout returns why an object that a manifest or a bare selector found is not to be awaited, or "".
func notPartOfRollout(kind string, meta *kube.Meta) string {
	if _, isHook := meta.Annotations["helm.sh/hook"]; isHook {
		return skipHelmHook
	}
	for _, owner := range meta.OwnerReferences {
		if owner.Kind == "CronJob" {
			return "owned by cronjob/" + owner.Name
		}
	}
	// Earlier rollouts leave these behind. They carry the pods' labels, so a selector can match them and miss their owner.
	if owner := meta.Controller(); owner.Name != "" && (kind == "AnalysisRun" || kind == "Revision") {
		return controlledBy(owner.Kind, owner.Name)
	}
	return ""
}

func controlledBy(kind, name string) string {
	return "controlled by " + workload.Target{Kind: kind, Name: name}.String()
}

// skipControlled leaves an object to its controller. It does so even if that one is left out in turn, since
// what is under a hook or an excluded object is not wanted either.
func skipControlled(candidates []candidate) {
	// A controller stands in for what it owns only if it is sure to be judged.
	judged := map[*candidate]bool{}
	byUID := map[types.UID]*candidate{}
	for i := range candidates {
		c := &candidates[i]
		if c.uid != "" {
			byUID[c.uid] = c
			judged[c] = !c.optional && c.skip != skipNoReader && c.skip != skipNoConditions
		}
	}
	for i := range candidates {
		c := &candidates[i]
		owner := byUID[c.controller]
		// A pod's ReplicaSet is not judged, but the Deployment above it is.
		for depth := 0; owner != nil && !judged[owner] && depth < maxOwnerDepth; depth++ {
			owner = byUID[owner.controller]
		}
		if c.skip == "" && judged[owner] {
			c.skip = controlledBy(owner.api.Kind, owner.name)
		}
	}
}

// skipExcluded reports whether the reference matched. Where it fits Kubernetes' own kind and a custom one of
// the same name, it means the first, as it would in a target.
func skipExcluded(candidates []candidate, excluded reference) bool {
	var matches []*candidate
	for i := range candidates {
		c := &candidates[i]
		if c.name == excluded.name && excluded.kind.matches(c.api) {
			matches = append(matches, c)
		}
	}
	builtInOnly := slices.ContainsFunc(matches, func(c *candidate) bool { return isKubernetesGroup(c.api.Group) })
	for _, c := range matches {
		if c.skip == "" && (!builtInOnly || isKubernetesGroup(c.api.Group)) {
			c.skip = skipExclude
		}
	}
	return len(matches) > 0
}
