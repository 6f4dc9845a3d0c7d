package render

import (
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// asTree orders the rows of a table so that a release's objects stand under it.
func asTree(targets []namedTarget) []namedTarget {
	keys := mapped(targets, func(t namedTarget) result.TargetRef { return t.inCluster(t.Ref()) })
	parents := mapped(targets, func(t namedTarget) result.TargetRef {
		if t.Parent == nil {
			return result.TargetRef{}
		}
		return t.inCluster(*t.Parent)
	})
	return mapped(words.Tree(keys, parents), func(branch words.Branch) namedTarget {
		t := targets[branch.Index]
		t.branch = branch.Prefix
		return t
	})
}

func (t namedTarget) inCluster(ref result.TargetRef) result.TargetRef {
	ref.Cluster = t.cluster
	return ref
}

// heading names a target with the one that it belongs to.
func (t namedTarget) heading() string {
	if t.Parent == nil {
		return t.label
	}
	return words.Name(&result.Target{Kind: t.Parent.Kind, Name: t.Parent.Name}) + " > " + t.label
}

// standsForChild says that the target's own row tells nothing that its children's do not.
func (s summary) standsForChild(t namedTarget) bool { return s.parents[t.inCluster(t.Ref())] }

// askedFor leaves out the targets that another one brought into the run.
func askedFor(targets []result.Target) []result.Target {
	return filter(targets, func(t result.Target) bool { return t.Parent == nil })
}
