package kinds_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/access"
	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kinds/kindstest"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// referenced holds what a field of each kind names. `check` finds these by reading the object.
var referenced = map[string][]string{
	"Rollout":        {"deployments", "replicasets", "podtemplates"},
	"Canary":         {"daemonsets", "controllerrevisions", "nodes"},
	"ApplicationSet": {"applications"},
	"Kustomization":  {"gitrepositories", "ocirepositories", "buckets"},
	"HelmRelease":    {"helmcharts", "gitrepositories", "buckets", "ocirepositories", "deployments", "statefulsets", "daemonsets", "jobs"},
}

func TestLookUpsListsAllThatTheReadersAskFor(t *testing.T) {
	for _, table := range kindstest.Load(t, everyTable) {
		kind := table.GroupKind()
		own, _ := kinds.Catalog().Find(kind.Group, kind.Kind)
		var granted []string
		for _, lookUp := range append(kinds.LookUps(kind.Group, kind.Kind), kinds.LookUp{Resource: own.Resource, ByName: true}) {
			for _, p := range access.ToFollow(lookUp.Query(workload.Target{Name: "web"})) {
				granted = append(granted, p.Verb+" "+p.Resource+"."+p.Group)
			}
		}
		missing := map[string]bool{}
		for _, c := range table.Cases {
			view := c.View(t)
			_, _ = table.Read(view, table.JSON(t, c)) // A case that is an error has made its look-ups too.
			for _, query := range view.Asked {
				for _, p := range access.ToFollow(query) {
					needed := p.Verb + " " + p.Resource + "." + p.Group
					if !slices.Contains(granted, needed) && !slices.Contains(referenced[kind.Kind], p.Resource) {
						missing[needed] = true
					}
				}
			}
		}
		assert.Empty(t, missing, "add these to LookUps for %s", kind)
	}
}
