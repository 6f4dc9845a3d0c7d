// Package kindstest tests readers against tables of YAML fixtures. Each vendor's folder keeps its tables in testdata.
package kindstest

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

// Table is one YAML document: an object, and cases that each change it.
type Table struct {
	Object map[string]any `json:"object"`
	// Parts holds YAML anchors for the cases.
	Parts any    `json:"parts"`
	Cases []Case `json:"cases"`
}

// Case is one state of a table's object.
type Case struct {
	Name string `json:"name"`
	// Metadata, Spec and Status are merge patches.
	Metadata map[string]any `json:"metadata"`
	Spec     map[string]any `json:"spec"`
	Status   map[string]any `json:"status"`
	// Cluster holds the other objects, by their resource's plural.
	Cluster map[string][]json.RawMessage `json:"cluster"`
	Denied  []string                     `json:"denied"`
	Want    Want                         `json:"want"`
}

// Load reads the tables in the files that match a pattern.
func Load(t testing.TB, pattern string) []Table {
	t.Helper()
	files, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, files, "no file matches %s", pattern)
	var tables []Table
	for _, file := range files {
		documents, err := yamldoc.ReadFile(file)
		require.NoError(t, err)
		for _, document := range documents {
			var table Table
			require.NoError(t, document.DecodeStrict(&table), file)
			tables = append(tables, table)
		}
	}
	return tables
}

// GroupKind is that of the table's object.
func (table Table) GroupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(fmt.Sprint(table.Object["apiVersion"]), fmt.Sprint(table.Object["kind"])).GroupKind()
}

// JSON returns the table's object as the case changes it.
func (table Table) JSON(t testing.TB, c Case) []byte {
	t.Helper()
	text, err := json.Marshal(merge(table.Object, map[string]any{"metadata": c.Metadata, "spec": c.Spec, "status": c.Status}))
	require.NoError(t, err)
	return text
}

// Read reads an object of the table's kind as the engine does.
func (table Table) Read(view workload.View, text []byte) (*workload.Reading, error) {
	object := new(kube.Object)
	if err := json.Unmarshal(text, object); err != nil {
		return nil, err
	}
	kind := table.GroupKind()
	reading, err := kinds.Find(kinds.Catalog(), kind.Group, kind.Kind).Read(view, object)
	if err != nil {
		return nil, err
	}
	reading.Now = view.Now()
	return reading, nil
}

// ReadCase reads the case of that name.
func (table Table) ReadCase(t testing.TB, name string) *workload.Reading {
	t.Helper()
	i := slices.IndexFunc(table.Cases, func(c Case) bool { return c.Name == name })
	require.GreaterOrEqual(t, i, 0, "no case is called %q", name)
	reading, err := table.Read(table.Cases[i].View(t), table.JSON(t, table.Cases[i]))
	require.NoError(t, err)
	return reading
}

// View returns the case's cluster.
func (c Case) View(t testing.TB) *workloadtest.View {
	t.Helper()
	view := &workloadtest.View{Denied: c.Denied}
	for plural, objects := range c.Cluster {
		for _, object := range objects {
			view.Add(t, plural, string(object))
		}
	}
	return view
}

// merge applies a JSON merge patch. A nil map changes nothing.
func merge(into, patch map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, into)
	for key, value := range patch {
		switch inner, isMap := value.(map[string]any); {
		case value == nil:
			delete(merged, key)
		case isMap && inner == nil:
		case isMap:
			existing, _ := merged[key].(map[string]any)
			merged[key] = merge(existing, inner)
		default:
			merged[key] = value
		}
	}
	return merged
}
