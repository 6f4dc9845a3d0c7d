package kinds_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

// A table is one document in testdata/kinds: an object, and cases that each change it.
type table struct {
	Object map[string]any `json:"object"`
	// Parts holds YAML anchors for the cases.
	Parts any     `json:"parts"`
	Cases []given `json:"cases"`
}

type given struct {
	Name string `json:"name"`
	// Metadata, Spec and Status are merge patches.
	Metadata map[string]any `json:"metadata"`
	Spec     map[string]any `json:"spec"`
	Status   map[string]any `json:"status"`
	// Cluster holds the other objects, by their resource's plural.
	Cluster map[string][]json.RawMessage `json:"cluster"`
	Denied  []string                     `json:"denied"`
	Want    wanted                       `json:"want"`
}

// wanted is what a case must read as. The first group is always compared, the others only when given.
type wanted struct {
	// Phase is Stale for a reading that is not fresh.
	Phase   string `json:"phase"`
	Reason  string `json:"reason"`
	Fault   string `json:"fault"`
	Timeout string `json:"timeout"`
	Hold    string `json:"hold"`
	// Superseded says that the template differs from that of the table's own object.
	Superseded bool `json:"superseded"`

	// Error and Says must be part of the text. Says looks in the message, fault, causes and warnings.
	Error string   `json:"error"`
	Says  []string `json:"says"`
	Omits string   `json:"omits"`
	// Beats names a case from which this one is progress, and Ties one from which it is not.
	Beats string `json:"beats"`
	Ties  string `json:"ties"`
	// Facts are compared with those of [factsOf].
	Facts map[string]any `json:"facts"`
}

var phaseNames = map[progress.Phase]string{
	progress.Rolling: "Rolling", progress.Complete: "Complete", progress.Paused: "Paused", progress.Running: "Running",
	progress.Queued: "Queued", progress.Failed: "Failed", progress.Inconclusive: "Inconclusive",
}

func loadTables(t testing.TB) []table {
	t.Helper()
	files, err := filepath.Glob("testdata/kinds/*.yaml")
	require.NoError(t, err)
	var tables []table
	for _, file := range files {
		documents, err := yamldoc.ReadFile(file)
		require.NoError(t, err)
		for _, document := range documents {
			var one table
			require.NoError(t, document.DecodeStrict(&one))
			tables = append(tables, one)
		}
	}
	return tables
}

func merged(into, patch map[string]any) map[string]any {
	result := map[string]any{}
	maps.Copy(result, into)
	for key, value := range patch {
		switch inner, isMap := value.(map[string]any); {
		case value == nil:
			delete(result, key)
		case isMap && inner == nil:
		case isMap:
			existing, _ := result[key].(map[string]any)
			result[key] = merged(existing, inner)
		default:
			result[key] = value
		}
	}
	return result
}

func (tb table) object(t testing.TB, c given) []byte {
	t.Helper()
	text, err := json.Marshal(merged(tb.Object, map[string]any{"metadata": c.Metadata, "spec": c.Spec, "status": c.Status}))
	require.NoError(t, err)
	return text
}

func (c given) view(t testing.TB) *workloadtest.View {
	t.Helper()
	view := &workloadtest.View{Denied: c.Denied}
	for plural, objects := range c.Cluster {
		for _, object := range objects {
			view.Add(t, plural, string(object))
		}
	}
	return view
}

// read does as the engine does.
func (tb table) read(view workload.View, text []byte) (workload.Reading, error) {
	object := new(kube.Object)
	if err := json.Unmarshal(text, object); err != nil {
		return workload.Reading{}, err
	}
	read := workload.ReadConventions
	if i := slices.IndexFunc(kinds.Catalog(), tb.isOf); i >= 0 {
		read = kinds.Catalog()[i].Read
	}
	reading, err := read(view, object)
	if err == nil {
		err = workload.HoldForKueue(view, object, &reading)
	}
	return reading, err
}

func (tb table) isOf(kind workload.Kind) bool {
	return kind.Kind == tb.Object["kind"] && strings.HasPrefix(fmt.Sprint(tb.Object["apiVersion"]), kind.Group+"/")
}

func (tb table) readCase(t *testing.T, name string) workload.Reading {
	t.Helper()
	i := slices.IndexFunc(tb.Cases, func(c given) bool { return c.Name == name })
	require.GreaterOrEqual(t, i, 0, "no case is called %q", name)
	reading, err := tb.read(tb.Cases[i].view(t), tb.object(t, tb.Cases[i]))
	require.NoError(t, err)
	return reading
}

func TestFixtures(t *testing.T) {
	for _, tb := range loadTables(t) {
		for _, c := range tb.Cases {
			t.Run(fmt.Sprint(tb.Object["kind"], "/", c.Name), func(t *testing.T) {
				reading, err := tb.read(c.view(t), tb.object(t, c))
				if c.Want.Error != "" {
					require.ErrorContains(t, err, c.Want.Error)
					return
				}
				require.NoError(t, err)
				original, err := tb.read(c.view(t), tb.object(t, given{}))
				checkReading(t, c.Want, reading, err == nil && original.Template != reading.Template)
				if earlier := c.Want.Beats + c.Want.Ties; earlier != "" {
					assert.Equal(t, c.Want.Beats != "", isProgress(tb.readCase(t, earlier), reading), "progress from %q", earlier)
				}
			})
		}
	}
}

func checkReading(t *testing.T, want wanted, r workload.Reading, superseded bool) {
	t.Helper()
	got := want
	got.Phase, got.Reason, got.Fault, got.Timeout, got.Hold, got.Superseded = phaseNames[r.Phase], r.Reason, "", "", "", superseded
	texts := append([]string{r.Message}, r.Warnings...)
	if !r.Fresh {
		got.Phase = "Stale"
	}
	if r.Fault != nil {
		got.Fault, texts = r.Fault.Reason, append(texts, r.Fault.Message)
	}
	if r.Timeout != nil {
		got.Timeout = map[bool]string{false: "binding", true: "advisory"}[r.Timeout.Advisory]
	}
	if r.Hold > 0 {
		got.Hold = r.Hold.String()
	}
	assert.Equal(t, want, got)

	for _, cause := range r.Causes {
		texts = append(texts, cause.Reason+": "+cause.Message)
	}
	text := strings.Join(texts, "\n")
	for _, part := range want.Says {
		assert.Contains(t, text, part)
	}
	if want.Omits != "" {
		assert.NotContains(t, text, want.Omits)
	}
	for name, value := range want.Facts {
		assert.Equal(t, fmt.Sprint(value), fmt.Sprint(factsOf(r)[name]), name)
	}
}

func factsOf(r workload.Reading) map[string]any {
	var members []string
	for _, pod := range r.Members {
		members = append(members, pod.Name)
	}
	facts := map[string]any{
		"revision": r.Revision, "deadline": r.Deadline, "budget": r.Budget, "serving": r.Serving, "step": r.Step, "images": r.Images,
		"rollback": strings.Join(r.Rollback, " "), "members": members, "counted": r.Counts != nil, "unprobed": r.Unprobed, "batch": r.Batch,
	}
	if r.Counts != nil {
		facts["partition"] = r.Counts.Partition
	}
	return facts
}

// isProgress asks the tracker whether the second reading restarts the deadline.
func isProgress(first, second workload.Reading) bool {
	tracker := progress.New(progress.Policy{})
	first.Phase, second.Phase, first.Timeout, second.Timeout = progress.Rolling, progress.Rolling, nil, nil
	tracker.Observe(workloadtest.Now, first.Snapshot)
	status := tracker.Observe(workloadtest.Now.Add(1), second.Snapshot)
	return status.TimeLeft == status.Deadline
}

func TestEveryThirdPartyKindHasFixtures(t *testing.T) {
	tables := loadTables(t)
	for _, kind := range kinds.Catalog() {
		if kind.Version == "" {
			assert.True(t, slices.ContainsFunc(tables, func(tb table) bool { return tb.isOf(kind) }), "%s of %s", kind.Kind, kind.Group)
		}
	}
}

func TestAStatusOfTheWrongShapeIsAnError(t *testing.T) {
	for _, tb := range loadTables(t) {
		for _, status := range []any{"Ready", []any{}, map[string]any{"conditions": "Ready", "phase": 1}, map[string]any{"conditions": []any{true}, "phase": 1}} {
			text, err := json.Marshal(merged(tb.Object, map[string]any{"status": status}))
			require.NoError(t, err)
			_, err = tb.read(new(workloadtest.View), text)
			assert.ErrorContains(t, err, "has an unexpected shape: status", "%s with %v", tb.Object["kind"], status)
		}
	}
}

func TestNoKindPassesWithNoStatus(t *testing.T) {
	for _, tb := range loadTables(t) {
		for _, status := range []any{nil, map[string]any{}} {
			object := maps.Clone(tb.Object)
			object["status"] = status
			text, err := json.Marshal(object)
			require.NoError(t, err)
			reading, err := tb.read(new(workloadtest.View), text)
			assert.False(t, err == nil && reading.Fresh && reading.Phase == progress.Complete, tb.Object["kind"])
		}
	}
}

// FuzzReaders gives each reader any object, in the cluster of one of its cases.
func FuzzReaders(f *testing.F) {
	tables := loadTables(f)
	for i, tb := range tables {
		for j, c := range tb.Cases {
			f.Add(uint(i), uint(j), tb.object(f, c))
		}
	}
	f.Fuzz(func(t *testing.T, i, j uint, text []byte) {
		tb := tables[i%uint(len(tables))]
		reading, err := tb.read(tb.Cases[j%uint(len(tb.Cases))].view(t), text)
		if err == nil {
			progress.New(progress.Policy{}).Observe(workloadtest.Now, reading.Snapshot)
		}
	})
}
