package flagger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds/flagger"
	"github.com/rollout-gate/rollout-gate/internal/kinds/kindstest"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestWhoDecidesForADeployment(t *testing.T) {
	const (
		canary  = `{metadata: {name: release, uid: c}, spec: {targetRef: {kind: Deployment, name: web}}}`
		target  = `{metadata: {name: web}, spec: {template: {spec: {containers: [{image: "web:v2"}]}}}}`
		other   = `{metadata: {name: other}}`
		primary = `{metadata: {name: web-primary, ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, uid: c, controller: true}]},
			spec: {template: {spec: {containers: [{image: "web:v1"}]}}}}`
	)
	read := flagger.UnlessManaged("Deployment", func(workload.View, *kube.Object) (*workload.Reading, error) {
		return &workload.Reading{Snapshot: progress.Snapshot{Reason: "ItsOwnReader"}}, nil
	})
	for _, c := range []struct {
		name, object string
		denied       []string
		reason       string
	}{
		{name: "the target", object: target},
		{name: "the primary", object: primary},
		{name: "a neighbor", object: other, reason: "ItsOwnReader"},
		{name: "the target, with Canaries out of sight", object: target, denied: []string{"canaries"}, reason: result.ReasonForbidden},
		{name: "the primary, with Canaries out of sight", object: primary, denied: []string{"canaries"}, reason: result.ReasonForbidden},
		{name: "a neighbor, with Canaries out of sight", object: other, denied: []string{"canaries"}, reason: "ItsOwnReader"},
		{name: "a neighbor, with primaries out of sight too", object: other, denied: []string{"canaries", "deployments"}, reason: result.ReasonForbidden},
	} {
		t.Run(c.name, func(t *testing.T) {
			view := (&workloadtest.View{Denied: c.denied}).Add(t, "canaries", canary).Add(t, "deployments", target, primary, other)
			reading, err := read(view, workloadtest.Object(t, c.object))
			require.NoError(t, err)
			assert.Equal(t, c.reason, reading.Reason)
			if c.reason == "" {
				require.Len(t, reading.Children, 1)
				assert.Equal(t, "canary/release", reading.Children[0].String())
				assert.Equal(t, []string{"web:v2"}, reading.Images)
			}
		})
	}
}

func TestTrackedConfigsHoldAVerdictForOnePass(t *testing.T) {
	const onePass = 45 * time.Second
	table := kindstest.Load(t, "testdata/canary.yaml")[0]
	for state, want := range map[string]result.Outcome{
		"promoted with its ConfigMap":       result.Succeeded,
		"rolled back for a ConfigMap alone": result.Failed,
	} {
		snapshot := table.ReadCase(t, state).Snapshot
		snapshot.PodAccess = progress.PodsNone
		tracker := progress.New(progress.DefaultPolicy(), progress.Start{})
		assert.Equal(t, onePass, tracker.Observe(0, &snapshot).WakeIn, state)
		assert.Equal(t, result.Progressing, tracker.Observe(onePass-time.Second, &snapshot).Outcome, state)
		assert.Equal(t, want, tracker.Observe(onePass, &snapshot).Outcome, state)
		assert.Equal(t, want, progress.New(progress.DefaultPolicy(), progress.Start{}).ObserveOnce(0, &snapshot).Outcome, state)
	}
}
