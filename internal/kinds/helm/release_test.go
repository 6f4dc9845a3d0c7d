package helm_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds/helm"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
)

// record is a revision that was written so long ago. More holds further fields of its summary.
func record(revision int, status string, age time.Duration, more string) string {
	at := workloadtest.Now.Add(-age)
	return fmt.Sprintf(`{metadata: {name: sh.helm.release.v1.shop.v%d, creationTimestamp: %q,
		labels: {owner: helm, name: shop, version: "%[1]d", status: %[3]s}},
		helmSummary: {startedAt: %[2]q, writtenAt: %[2]q, %[4]s}}`, revision, at.Format(time.RFC3339), status, more)
}

func TestWhichRevisionIsRead(t *testing.T) {
	served := record(9, "deployed", time.Hour, "")
	undone := []string{record(10, "failed", time.Minute, ""), record(11, "deployed", time.Minute, "rollsBackTo: 9")}
	for _, c := range []struct {
		name       string
		secrets    []string
		configMaps []string
		awaited    workload.Awaited
		revision   string
		phase      progress.Phase
	}{
		{name: "the highest number, not the one that is deployed", secrets: []string{served, record(10, "pending-upgrade", 0, "")}, revision: "10"},
		{name: "a failure over one that is deployed", secrets: []string{served, undone[0]}, revision: "10", phase: progress.Failed},
		{name: "Helm's own rollback", secrets: undone, revision: "11", phase: progress.Failed},
		{name: "that rollback once it is pinned", secrets: undone, awaited: workload.Awaited{Revision: "11"}, revision: "11", phase: progress.Failed},
		{name: "the pinned failure behind it", secrets: undone, awaited: workload.Awaited{Revision: "10"}, revision: "10", phase: progress.Failed},
		{name: "a rollback that was named", secrets: undone, awaited: workload.Awaited{Revision: "11", Named: true}, revision: "11", phase: progress.Complete},
		{name: "a rollback that is the deploy", secrets: undone, awaited: workload.Awaited{After: "10"}, revision: "11", phase: progress.Complete},
		{name: "a later rollback by a person", secrets: []string{undone[0], record(11, "deployed", 0, "rollsBackTo: 9")}, revision: "11", phase: progress.Complete},
		{name: "the driver that was used last", secrets: []string{served}, configMaps: []string{record(1, "failed", 0, "")}, revision: "1", phase: progress.Failed},
		{name: "a status that says nothing", secrets: []string{record(1, "unknown", 0, "")}, revision: "1", phase: progress.Unknown},
		{name: "none after an uninstall", secrets: []string{served, record(10, "uninstalled", 0, "")}},
	} {
		t.Run(c.name, func(t *testing.T) {
			view := (&workloadtest.View{Awaits: c.awaited}).Add(t, "secrets", c.secrets...).Add(t, "configmaps", c.configMaps...)
			r, err := helm.Read(view, workload.Target{Name: "shop"})
			require.NoError(t, err)
			assert.Equal(t, c.revision, r.Revision)
			assert.Equal(t, c.revision == "", r.Missing)
			assert.Equal(t, c.phase, r.Phase, r.Message)
		})
	}
}

func TestOneDriversPermissionIsEnough(t *testing.T) {
	for denied, allowed := range map[string]string{"secrets": "configmaps", "configmaps": "secrets"} {
		view := (&workloadtest.View{Denied: []string{denied}}).Add(t, allowed, record(1, "deployed", 0, ""))
		r, err := helm.Read(view, workload.Target{Name: "shop"})
		require.NoError(t, err)
		assert.Equal(t, progress.Complete, r.Phase)
	}
}

func TestACommitIsNoRevisionOfHelms(t *testing.T) {
	_, err := helm.Read(&workloadtest.View{Awaits: workload.Awaited{After: "f00dfee"}}, workload.Target{Name: "shop"})
	assert.ErrorContains(t, err, "helm history")
}

func TestConfigMapsStandInForSecretsOnlyIfRecent(t *testing.T) {
	for _, c := range []struct {
		age, waited time.Duration
		phase       progress.Phase
	}{{time.Minute, 0, progress.Complete}, {2 * time.Hour, 0, progress.Unknown}, {2 * time.Hour, 2 * time.Hour, progress.Complete}} {
		view := &workloadtest.View{Denied: []string{"secrets"}, Awaits: workload.Awaited{Waited: c.waited}}
		r, err := helm.Read(view.Add(t, "configmaps", record(1, "deployed", c.age, "")), workload.Target{Name: "shop"})
		require.NoError(t, err)
		assert.Equal(t, c.phase, r.Phase)
		assert.Contains(t, fmt.Sprint(r.Message, r.Warnings), "secrets")
	}
}

func TestARevisionIsDatedFromTheStartOfTheRun(t *testing.T) {
	const age = 2 * time.Hour
	for waited, want := range map[time.Duration]bool{0: false, age: true} {
		view := &workloadtest.View{Awaits: workload.Awaited{Waited: waited}}
		view.Add(t, "secrets", record(1, "deployed", 2*age, ""), record(2, "pending-upgrade", age, ""))
		r, err := helm.Read(view, workload.Target{Name: "shop"})
		require.NoError(t, err)
		assert.Equal(t, want, r.Rollback != nil, "it has a way back")
		assert.Equal(t, want, helm.ReadLatest(view, "", "shop").JustReleased)

		member := &workload.Reading{Snapshot: progress.Snapshot{Phase: progress.Complete}}
		helm.CheckOwner(view, workloadtest.Object(t, "metadata: {annotations: {meta.helm.sh/release-name: shop}}"), member)
		assert.Equal(t, want, member.Phase == progress.Rolling, "an object of its manifest waits for it")
	}
}

func TestOnlyAClaimThatIsSureToStayAllowsARollback(t *testing.T) {
	const keep = "annotations: {helm.sh/resource-policy: keep}"
	for name, c := range map[string]struct {
		kind, live string
		denied     []string
		stays      bool
	}{
		"kept":                 {kind: "PersistentVolumeClaim", live: "name: uploads, " + keep, stays: true},
		"no annotation":        {kind: "PersistentVolumeClaim", live: "name: uploads"},
		"another spelling":     {kind: "PersistentVolumeClaim", live: "name: uploads, annotations: {helm.sh/resource-policy: Keep}"},
		"with an owner":        {kind: "PersistentVolumeClaim", live: "name: uploads, ownerReferences: [{name: db}], " + keep},
		"not found":            {kind: "PersistentVolumeClaim", live: "name: other, " + keep},
		"may not be read":      {kind: "PersistentVolumeClaim", live: "name: uploads, " + keep, denied: []string{"persistentvolumeclaims"}},
		"a volume of its name": {kind: "PersistentVolume", live: "name: uploads, " + keep},
	} {
		holder := helm.HolderName(workload.Member{Kind: c.kind, Name: "uploads"}, "")
		latest := record(2, "deployed", time.Minute, "members: [{kind: "+c.kind+", name: uploads}]")
		latest = strings.Replace(latest, "helmSummary:", "helmDataHolders: ["+holder+"], helmSummary:", 1)
		view := &workloadtest.View{Denied: c.denied}
		view.Add(t, "secrets", record(1, "superseded", time.Hour, ""), latest).Add(t, "persistentvolumeclaims", "metadata: {"+c.live+"}")
		r, err := helm.Read(view, workload.Target{Name: "shop"})
		require.NoError(t, err)
		assert.Equal(t, c.stays, len(r.Rollback.Deletes) == 0, name)
	}
}
