// Package workloadtest gives readers a cluster made of YAML fixtures.
package workloadtest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// Now is the cluster's time in fixtures.
var Now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// Object reads one fixture.
func Object(t testing.TB, text string) *kube.Object {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	object := new(kube.Object)
	require.NoError(t, json.Unmarshal(data, object))
	return object
}

// View answers lookups by name and label. Namespaces and field selectors are not compared.
type View struct {
	// Objects are keyed by their resource's plural.
	Objects map[string][]*kube.Object
	// Logs are keyed by the query's pod name, with "/previous" added for the previous container.
	Logs map[string]string
	// Denied holds the plurals that may not be read.
	Denied []string
	// Asked collects the lookups that would cost a request.
	Asked []kube.Query
	// Awaits is what the run is waiting for.
	Awaits workload.Awaited

	pods workload.PodIndex
}

// Add puts fixtures into a resource.
func (v *View) Add(t testing.TB, plural string, fixtures ...string) *View {
	t.Helper()
	if v.Objects == nil {
		v.Objects = map[string][]*kube.Object{}
	}
	for _, text := range fixtures {
		v.Objects[plural] = append(v.Objects[plural], Object(t, text))
	}
	slices.SortFunc(v.Objects[plural], func(a, b *kube.Object) int { return strings.Compare(a.Name, b.Name) })
	return v
}

// LookUp returns the fixtures that match.
func (v *View) LookUp(q kube.Query) ([]*kube.Object, bool) {
	v.Asked = append(v.Asked, q)
	selector, err := labels.Parse(q.Labels)
	if err != nil || slices.Contains(v.Denied, q.Resource.Plural) {
		return nil, false
	}
	return slices.DeleteFunc(slices.Clone(v.Objects[q.Resource.Plural]), func(o *kube.Object) bool {
		return q.Name != "" && o.Name != q.Name || !selector.Matches(labels.Set(o.Labels))
	}), true
}

// Refusal is always for lack of a permission.
func (v *View) Refusal(kube.Query) kube.Class { return kube.Forbidden }

// PodIndex returns the view's one index.
func (v *View) PodIndex() *workload.PodIndex { return &v.pods }

// Log returns a fixture's log.
func (v *View) Log(q kube.Query) string {
	v.Asked = append(v.Asked, q)
	if q.Log.Previous {
		return v.Logs[q.Name+"/previous"]
	}
	return v.Logs[q.Name]
}

// Now is always [Now].
func (v *View) Now() time.Time { return Now }

// Awaited returns Awaits.
func (v *View) Awaited() workload.Awaited { return v.Awaits }
