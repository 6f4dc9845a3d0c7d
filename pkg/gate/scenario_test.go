package gate_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// scenario is one run of the gate on a fake clock. It also fails if the run leaves a goroutine behind.
type scenario struct {
	*cluster
	options   gate.Options
	cancel    context.CancelFunc
	recording bytes.Buffer
	results   chan result.Result
}

func play(t *testing.T, name string, story func(t *testing.T, s *scenario)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			s := &scenario{cluster: newCluster(t), options: gate.DefaultOptions(), results: make(chan result.Result, 1)}
			s.options.Config = &rest.Config{Host: "http://cluster.invalid", Transport: s.cluster}
			s.options.Namespace = "shop"
			s.options.Record = &s.recording
			s.options.Targets.Args = []string{"sts/web"}
			story(t, s)
		})
	})
}

func (s *scenario) start() *scenario { return s.startWith(gate.Wait) }

func (s *scenario) startWith(run func(context.Context, gate.Options) result.Result) *scenario {
	var ctx context.Context
	ctx, s.cancel = context.WithTimeout(s.t.Context(), 24*time.Hour)
	go func() { s.results <- run(ctx, s.options) }()
	// The gate judges changes that come close together as one, so its first judgment needs a moment to itself.
	time.Sleep(time.Millisecond)
	synctest.Wait()
	return s
}

// ends checks the outcome, its time to within the delay between retries, and that a replay agrees in every field.
func (s *scenario) ends(outcome result.Outcome, after time.Duration) result.Result {
	s.t.Helper()
	r := <-s.results
	s.cancel()
	require.Equal(s.t, outcome, r.Outcome, r.Message)
	assert.InDelta(s.t, after.Seconds(), r.DurationSeconds, 4, r.Message)
	assert.Equal(s.t, r, gate.Replay(s.t.Context(), bytes.NewReader(s.recording.Bytes()), gate.ReplayOptions{}))
	return r
}

// set is a StatefulSet of three replicas, in the course of an update to revision v2.
type set struct {
	name, image, spec   string
	generation, updated int
	noProbe             bool
}

func (w set) String() string {
	if w.name == "" {
		w.name = "web"
	}
	if w.image == "" {
		w.image = w.name + ":2"
	}
	probe := "readinessProbe: {}"
	if w.noProbe {
		probe = ""
	}
	return fmt.Sprintf(`
metadata: {name: %s, uid: %[1]s, generation: %d, labels: {tier: front}}
spec:
  replicas: 3
  selector: {matchLabels: {app: %[1]s}}
  template: {spec: {containers: [{name: app, image: "%[3]s", env: [{name: PASSWORD, value: hunter2}], %[4]s}]}}
  %[5]s
status: {observedGeneration: %[2]d, currentRevision: v1, updateRevision: v2, replicas: 3, availableReplicas: 3, updatedReplicas: %[6]d}`,
		w.name, w.generation, w.image, probe, w.spec, w.updated)
}

const onDelete = "updateStrategy: {type: OnDelete}"

// show puts the set, and a long-ready pod for each of its updated replicas.
func (s *scenario) show(w set) {
	for ordinal := range w.updated {
		s.putPod(cmp.Or(w.name, "web"), ordinal, time.Now().Add(-time.Hour), 0, w.noProbe)
	}
	s.put("statefulsets", w.String())
}

// showPod puts the owner's first pod, which has no probe.
func (s *scenario) showPod(owner string, started time.Time, restarts int) {
	s.putPod(owner, 0, started, restarts, true)
}

// putPod puts a ready pod of revision v2 whose container started at the given time on the cluster's clock.
func (s *scenario) putPod(owner string, ordinal int, started time.Time, restarts int, noProbe bool) {
	probe := "readinessProbe: {}"
	if noProbe {
		probe = ""
	}
	s.put("pods", fmt.Sprintf(`
metadata: {name: %s-%d, uid: %[1]s-%[2]d, labels: {app: %[1]s, controller-revision-hash: v2}, ownerReferences: [{uid: %[1]s, controller: true}]}
spec: {nodeName: a, containers: [{name: app, %[3]s}]}
status:
  conditions: [{type: Ready, status: "True"}]
  containerStatuses: [{name: app, ready: true, restartCount: %d, state: {running: {startedAt: %q}}, lastState: {terminated: {}}}]`,
		owner, ordinal, probe, restarts, started.Add(s.skew).Format(time.RFC3339)))
}

func always(answer int) func(call) int { return func(call) int { return answer } }
