package trim_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kinds/kindstest"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/record/trim"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
)

func TestGitOpsKindsReadTheSameFromARecording(t *testing.T) {
	groups := map[string]string{"deployments": "apps", "daemonsets": "apps", "applications": "argoproj.io"}
	for _, source := range []string{"gitrepositories", "ocirepositories", "helmcharts"} {
		groups[source] = "source.toolkit.fluxcd.io"
	}
	for _, vendor := range []string{"argocd", "flux", "flagger"} {
		for _, table := range kindstest.Load(t, "../../kinds/"+vendor+"/testdata/*.yaml") {
			kind, _ := kinds.Catalog().Find(table.GroupKind().Group, table.GroupKind().Kind)
			for _, c := range table.Cases {
				t.Run(kind.Kind+"/"+c.Name, func(t *testing.T) {
					trimmer := trim.New(new(redact.Redactor), true)
					record := func(resource kube.Resource, text json.RawMessage) json.RawMessage {
						kept, err := trimmer.Objects(resource, nil, []*kube.Object{workloadtest.Object(t, string(text))})
						require.NoError(t, err)
						for _, private := range []string{"hunter2", "debug", "git.example.com"} {
							assert.NotContains(t, string(kept[0]), private)
						}
						return kept[0]
					}
					recorded := kindstest.Case{Denied: c.Denied, Cluster: map[string][]json.RawMessage{}}
					for plural, objects := range c.Cluster {
						for _, object := range objects {
							recorded.Cluster[plural] = append(recorded.Cluster[plural], record(kube.Resource{Group: groups[plural], Plural: plural}, object))
						}
					}
					live := verdictBasis(table.Read(c.View(t), table.JSON(t, c)))
					assert.Equal(t, live, verdictBasis(table.Read(recorded.View(t), record(kind.Resource, table.JSON(t, c)))))
				})
			}
		}
	}
}

func verdictBasis(r *workload.Reading, err error) []any {
	if err != nil {
		return []any{err.Error()}
	}
	basis := []any{
		r.Fresh, r.Phase, r.Reason, r.Message, r.ConfirmFor, r.NoticesWithin, r.Deadline, r.Fault, r.Obstacle, r.Causes, r.Marks,
		r.Revision, strings.Join(r.RevisionAliases, " "), strings.Join(r.EarlierRevisions, " "),
	}
	if r.Release != nil {
		basis = append(basis, r.Release.Members, r.Release.Since, r.Release.Elsewhere != nil)
	}
	return basis
}
