package target

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// Why an object is left out.
const (
	skipNoReader = "no reader or rule for this kind"
	skipHelmHook = "Helm hook"
	skipDeleted  = "being deleted"
	skipExclude  = "excluded by --exclude"
)

// notPartOfRollout returns why an object that was swept up with others is not to be awaited, or "".
func notPartOfRollout(kind string, meta kube.Meta) string {
	if _, isHook := meta.Annotations["helm.sh/hook"]; isHook {
		return skipHelmHook
	}
	for _, owner := range meta.OwnerReferences {
		if owner.Kind == "CronJob" {
			return "owned by cronjob/" + owner.Name
		}
	}
	// Earlier rollouts leave these behind, with the pods' labels, which their owner may not have.
	if owner := meta.Controller(); owner.Name != "" && (kind == "AnalysisRun" || kind == "Revision") {
		return "controlled by " + workload.Target{Kind: owner.Kind, Name: owner.Name}.String()
	}
	return ""
}

// skipControlled leaves an object to its controller. It does so even if that one is left out in turn, since
// what is under a hook or an excluded object is not wanted either.
func skipControlled(candidates []candidate) {
	owners := map[types.UID]workload.Target{}
	for _, c := range candidates {
		if c.meta.UID != "" && c.skip != skipNoReader {
			owners[c.meta.UID] = workload.Target{Kind: c.api.Kind, Name: c.meta.Name}
		}
	}
	for i, c := range candidates {
		if owner, found := owners[c.meta.Controller().UID]; found && c.skip == "" {
			candidates[i].skip = "controlled by " + owner.String()
		}
	}
}

// skipExcluded reports whether the reference matched. Where it fits Kubernetes' own kind and a custom one of
// the same name, it means the first, as it would in a target.
func skipExcluded(candidates []candidate, excluded reference) bool {
	var matches []*candidate
	for i := range candidates {
		if c := &candidates[i]; c.meta.Name == excluded.name && excluded.kind.matches(c.api) {
			matches = append(matches, c)
		}
	}
	builtInOnly := slices.ContainsFunc(matches, (*candidate).inBuiltInGroup)
	for _, c := range matches {
		if c.skip == "" && (!builtInOnly || c.inBuiltInGroup()) {
			c.skip = skipExclude
		}
	}
	return len(matches) > 0
}

func (c *candidate) inBuiltInGroup() bool {
	return slices.Contains([]string{kube.Pods.Group, kube.Deployments.Group, kube.Jobs.Group}, c.api.Group)
}
