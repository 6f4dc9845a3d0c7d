package engine_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"

	corev1 "k8s.io/api/core/v1"
)

// run drives an engine as a driver would, from a cluster in memory that answers every request at once.
type run struct {
	t        *testing.T
	settings engine.Settings
	catalog  workload.Catalog
	engine   *engine.Engine
	now      time.Duration

	// objects are kept by plural and then by name, and logs by pod.
	objects map[string]map[string]*kube.Object
	logs    map[string]string
	// denied holds the plurals that may not be read.
	denied   []string
	version  int
	followed []kube.Query

	// requests holds one line for each request, such as "fetch pods" or "follow widgets/web".
	requests   []string
	updates    []result.Update
	milestones []result.MilestoneKind
	variables  []engine.Variable
}

func newRun(t *testing.T, targets ...workload.Target) *run {
	return &run{
		t:       t,
		catalog: kinds.Catalog(workload.Kind{APIResource: kube.APIResource{Resource: widgets, Kind: "Widget"}, Read: readWidget}),
		settings: engine.Settings{
			StartedAt:     workloadtest.Now,
			Connection:    &result.Connection{Context: "staging", Server: "https://staging.invalid"},
			Targets:       targets,
			NoMatch:       "nothing matches",
			Stages:        engine.Plan(false, false, 0),
			Policy:        progress.DefaultPolicy(),
			OutageTimeout: 5 * time.Minute,
			LogLines:      20,
			EarlyCauses:   true,
		},
		objects: map[string]map[string]*kube.Object{},
		logs:    map[string]string{},
	}
}

func (r *run) start() *run {
	r.engine = engine.New(r.settings, r.catalog, 0)
	r.serve()
	return r.pass(0)
}

// put writes objects, and tells the watches.
func (r *run) put(plural string, texts ...string) *run {
	for _, text := range texts {
		r.notify(plural, kube.Changed, r.store(plural, text))
	}
	return r
}

// store writes an object behind the back of the watches.
func (r *run) store(plural, text string) *kube.Object {
	object := workloadtest.Object(r.t, text)
	r.version++
	object.ResourceVersion = strconv.Itoa(r.version)
	if r.objects[plural] == nil {
		r.objects[plural] = map[string]*kube.Object{}
	}
	r.objects[plural][object.Name] = object
	return object
}

func (r *run) remove(plural, name string) *run {
	object := r.objects[plural][name]
	delete(r.objects[plural], name)
	r.version++
	gone := *object
	gone.ResourceVersion = strconv.Itoa(r.version)
	r.notify(plural, kube.Deleted, &gone)
	return r
}

func (r *run) notify(plural string, change kube.ObservationType, object *kube.Object) {
	for _, q := range slices.Clone(r.followed) {
		if q.Resource.Plural == plural && selects(q, object) {
			r.input(engine.Input{Observed: &kube.Observation{Type: change, Query: q, Objects: []*kube.Object{object}}})
		}
	}
}

func selects(q kube.Query, object *kube.Object) bool {
	selector, _ := labels.Parse(q.Labels)
	if q.Resource == kube.Events {
		event, _ := kube.Decode[corev1.Event](object)
		about := event.InvolvedObject
		return fields.ParseSelectorOrDie(q.Fields).Matches(fields.Set{
			"type": event.Type, "reason": event.Reason,
			"involvedObject.uid": string(about.UID), "involvedObject.kind": about.Kind, "involvedObject.name": about.Name,
		})
	}
	return (q.Name == "" || q.Name == object.Name) && selector.Matches(labels.Set(object.Labels))
}

func (r *run) input(input engine.Input) *run {
	r.handle(input)
	r.serve()
	return r
}

func (r *run) handle(input engine.Input) {
	if r.engine.Done() {
		return
	}
	if input.Observed != nil {
		input.Observed.ServerTime = workloadtest.Now.Add(r.now)
		input.Observed.Contacted = true
	}
	r.engine.Handle(r.now, input)
}

// serve carries out requests until there are no more.
func (r *run) serve() {
	for {
		requests := r.engine.Requests()
		r.note(requests)
		r.followed = slices.DeleteFunc(r.followed, func(q kube.Query) bool {
			return slices.Contains(requests.Drop, q) || slices.Contains(requests.Follow, q)
		})
		r.followed = append(r.followed, requests.Follow...)
		for i, q := range slices.Concat(requests.Fetch, requests.Follow) {
			r.handle(engine.Input{Observed: r.answer(q, i < len(requests.Fetch))})
		}
		if len(requests.Classify) > 0 {
			r.handle(engine.Input{Classified: classify(requests.Classify)})
		}
		if len(requests.Fetch)+len(requests.Follow)+len(requests.Classify) == 0 {
			return
		}
	}
}

func (r *run) answer(q kube.Query, fetched bool) *kube.Observation {
	answer := &kube.Observation{Type: kube.Loaded, Query: q, Fetched: fetched, Version: strconv.Itoa(r.version)}
	switch {
	case slices.Contains(r.denied, q.Resource.Plural):
		answer.Type = kube.Refused
		answer.Class = kube.Forbidden
		answer.Message = "not allowed to read " + q.Subject()
	case q.IsLog():
		answer.Log = r.logs[q.Name]
	default:
		all := slices.Collect(maps.Values(r.objects[q.Resource.Plural]))
		answer.Objects = slices.DeleteFunc(all, func(object *kube.Object) bool { return !selects(q, object) })
	}
	return answer
}

func (r *run) note(requests engine.Requests) {
	r.updates = append(r.updates, requests.Updates...)
	r.variables = append(r.variables, requests.Variables...)
	for _, milestone := range requests.Milestones {
		r.milestones = append(r.milestones, milestone.Kind)
	}
	list := func(verb string, queries []kube.Query) {
		for _, q := range queries {
			what := phrase.Join("/", q.Resource.Plural, q.Name)
			if q.IsLog() {
				what = "log/" + q.Name
			}
			r.requests = append(r.requests, verb+" "+what)
		}
	}
	list("fetch", requests.Fetch)
	list("follow", requests.Follow)
	list("stop", requests.StopLogs)
	list("stream", requests.StartLogs)
	if requests.FindTargets {
		r.requests = append(r.requests, "find targets")
	}
	if subject := requests.StartAnalysis; subject != nil {
		r.requests = append(r.requests, strings.TrimSpace("analyze "+subject.Name))
	}
	for _, promotion := range requests.Promote {
		r.requests = append(r.requests, "promote "+promotion.Target.Name)
	}
	if requests.RolloutDone != nil {
		r.requests = append(r.requests, "rollout done")
	}
}

// pass lets time go by, or less if the run ends.
func (r *run) pass(length time.Duration) *run {
	end := r.now + length
	for next, due := r.engine.Next(); due && next <= end && !r.engine.Done(); next, due = r.engine.Next() {
		r.now = next
		r.engine.Tick(next)
		r.serve()
	}
	if !r.engine.Done() {
		r.now = end
	}
	return r
}

// result lets time pass until the run ends.
func (r *run) result() result.Result {
	r.t.Helper()
	r.pass(24 * time.Hour)
	require.True(r.t, r.engine.Done(), "the run never ends")
	return r.engine.Result()
}

// count says how many requests start with the text.
func (r *run) count(prefix string) int {
	return len(slices.DeleteFunc(slices.Clone(r.requests), func(line string) bool { return !strings.HasPrefix(line, prefix) }))
}

// shown returns the latest update of a target.
func (r *run) shown(name string) result.Update {
	r.t.Helper()
	for _, update := range slices.Backward(r.updates) {
		if update.Target != nil && update.Target.Name == name {
			return update
		}
	}
	require.FailNow(r.t, "no update names "+name)
	return result.Update{}
}

// A Widget is a kind whose status says what its reading is, so that a test of the engine needs no real reader.
var widgets = kube.Resource{Group: "test.invalid", Version: "v1", Plural: "widgets"}

func widget(name string) workload.Target {
	return workload.Target{Resource: widgets, Kind: "Widget", Namespace: "shop", Name: name}
}

// widgetIs writes a Widget. More holds further fields of its status.
func widgetIs(name, phase string, more ...string) string {
	return fmt.Sprintf("{metadata: {name: %s, uid: %[1]s}, status: {%s}}", name, strings.Join(append(more, "phase: "+phase), ", "))
}

func readWidget(_ workload.View, object *kube.Object) (*workload.Reading, error) {
	decoded, err := kube.Decode[struct {
		Status struct {
			Phase    string
			Revision string
			Images   []string
			Children []string
			Pause    string
		}
	}](object)
	if err != nil {
		return nil, err
	}
	status := decoded.Status
	r := workload.NewReading(object)
	r.Fresh = true
	r.PodAccess = progress.PodsNone
	r.Revision = cmp.Or(status.Revision, "1")
	r.FirstRevision = r.Revision == "1"
	r.Images = status.Images
	r.DeclaredPause = status.Pause
	r.Template = fmt.Sprint(r.Revision, r.Images)
	r.NoReadiness = status.Phase == "Unknown"
	r.Phase = map[string]progress.Phase{
		"Complete": progress.Complete, "Paused": progress.Paused, "Failed": progress.Failed, "Unknown": progress.Unknown,
		"Running": progress.Running,
	}[status.Phase]
	for _, child := range status.Children {
		r.Children = append(r.Children, widget(child))
	}
	return r, nil
}
