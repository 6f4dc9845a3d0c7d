package kinds_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kinds/kindstest"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const everyTable = "*/testdata/*.yaml"

func readWithStatus(t *testing.T, table kindstest.Table, status any) (*workload.Reading, error) {
	t.Helper()
	object := maps.Clone(table.Object)
	object["status"] = status
	text, err := json.Marshal(object)
	require.NoError(t, err)
	return table.Read(new(workloadtest.View), text)
}

func TestEveryCustomKindHasFixtures(t *testing.T) {
	tables := kindstest.Load(t, everyTable)
	for _, kind := range kinds.Catalog() {
		isOfKind := func(table kindstest.Table) bool {
			return table.GroupKind().Group == kind.Group && table.GroupKind().Kind == kind.Kind
		}
		if kind.Version == "" {
			assert.True(t, slices.ContainsFunc(tables, isOfKind), "%s of %s", kind.Kind, kind.Group)
		}
	}
}

func TestAStatusOfTheWrongShapeIsAnError(t *testing.T) {
	for _, table := range kindstest.Load(t, everyTable) {
		for _, status := range []any{"Ready", []any{}} {
			_, err := readWithStatus(t, table, status)
			assert.ErrorContains(t, err, "has an unexpected shape: status", "%s with %v", table.GroupKind(), status)
		}
	}
}

func TestNoKindPassesWithNoStatus(t *testing.T) {
	for _, table := range kindstest.Load(t, everyTable) {
		for _, status := range []any{nil, map[string]any{}} {
			if reading, err := readWithStatus(t, table, status); err == nil {
				assert.NotEqual(t, result.Succeeded, kindstest.Outcome(progress.DefaultPolicy(), reading).Outcome, table.GroupKind())
			}
		}
	}
}

// FuzzReaders gives each reader any object, in the cluster of one of its cases.
func FuzzReaders(f *testing.F) {
	tables := kindstest.Load(f, everyTable)
	for i, table := range tables {
		for j, c := range table.Cases {
			f.Add(uint(i), uint(j), table.JSON(f, c))
		}
	}
	f.Fuzz(func(t *testing.T, i, j uint, text []byte) {
		table := tables[i%uint(len(tables))]
		reading, err := table.Read(table.Cases[j%uint(len(table.Cases))].View(t), text)
		if err == nil {
			progress.New(progress.DefaultPolicy(), progress.Start{}).Observe(0, &reading.Snapshot)
		}
	})
}
