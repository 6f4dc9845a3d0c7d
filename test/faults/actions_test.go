package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
	"github.com/rollout-gate/rollout-gate/test/tools"
)

var (
	actionRuns    = flag.Int("actions", len(actionKinds)*len(actionFaults), "how many rollbacks, aborts and promotions to run under faults")
	actionsAtOnce = flag.Int("actions-at-once", 16, "how many of them share the control plane at a time")
)

const (
	goodImage   = "web:v1"
	brokenImage = "web:v2-missing"
	canaryImage = "web:v2"
	newerImage  = "web:v3-unready"
)

// The kinds of action, and the faults that meet an action's write.
var (
	actionKinds  = []string{"deployment", "statefulset", "abort", "promote"}
	actionFaults = []string{competingDeploy, lostReply, lostRequest, lostReplyThenDeploy, conflict, withdrawn, signalled, stalls}
)

const (
	competingDeploy     = "a competing deploy"
	lostReply           = "a lost reply"
	lostRequest         = "a lost request"
	lostReplyThenDeploy = "a lost reply, then a deploy"
	conflict            = "a conflict"
	withdrawn           = "permission withdrawn"
	signalled           = "a signal"
	stalls              = "a stall"
)

// actionTrial is one action with a fault. It stands between the gate and the API server, and so knows what was written.
type actionTrial struct {
	*testing.T
	kind, fault string
	// repeats is how many writes the fault meets, and delay how long after a write a signal comes.
	repeats int32
	delay   time.Duration

	ns       *testbed.Namespace
	workload api.Object
	gate     *testbed.Process
	started  chan struct{}
	struck   atomic.Int32
	// accepted counts the writes of the action itself that the API server took.
	accepted atomic.Int32
}

func TestActionsUnderFaults(t *testing.T) {
	cluster := testbed.New(t)
	tools.StartArgoRollouts(t, cluster)
	slots := make(chan struct{}, *actionsAtOnce)
	var running sync.WaitGroup
	for seed := *firstSeed; seed < *firstSeed+*actionRuns; seed++ {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			a := &actionTrial{
				kind:    actionKinds[seed%len(actionKinds)],
				fault:   actionFaults[seed/len(actionKinds)%len(actionFaults)],
				repeats: 1 + random.Int32N(3),
				delay:   time.Duration(random.IntN(100)) * time.Millisecond,
				started: make(chan struct{}),
			}
			t.Run(fmt.Sprintf("%d %s with %s", seed, a.kind, a.fault), func(t *testing.T) {
				a.T = t
				a.ns = cluster.Namespace(t)
				a.deploy()
				a.check(a.run())
				a.ns.Delete(a.workload)
			})
		})
	}
	running.Wait()
}

func (a *actionTrial) deploy() {
	switch a.kind {
	case "deployment":
		a.workload = testbed.Deployment("web", 1, goodImage)
		a.ns.Roll(a.workload)
	case "statefulset":
		a.workload = testbed.StatefulSet("web", 2, goodImage)
		a.ns.Roll(a.workload)
	default:
		template, err := json.Marshal(testbed.PodTemplate("web", goodImage))
		require.NoError(a, err)
		rollout := a.ns.ApplyYAML(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, spec: {replicas: 1,
			selector: {matchLabels: {app: web}}, template: %s, strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}, {pause: {}}]}}}}`, template))[0]
		testbed.Await(a.ns, rollout, func(r *unstructured.Unstructured) bool {
			phase, _, _ := unstructured.NestedString(r.Object, "status", "phase")
			return phase == "Healthy"
		})
		a.workload = rollout
	}
	a.workload.SetNamespace(a.ns.Name)
	a.ns.SetImage(a.workload, a.releasedImage())
	a.ns.AwaitPods(1, func(pod *corev1.Pod) bool {
		statuses := pod.Status.ContainerStatuses
		pulling := len(statuses) == 0 || statuses[0].State.Waiting != nil && statuses[0].State.Waiting.Reason == "ContainerCreating"
		return pod.Spec.Containers[0].Image == a.releasedImage() && !pulling
	})
	if a.kind == "deployment" || a.kind == "statefulset" {
		a.ns.AwaitObserved(a.workload)
	}
}

func (a *actionTrial) releasedImage() string {
	if a.kind == "promote" {
		return canaryImage
	}
	return brokenImage
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (a *actionTrial) run() testbed.Run {
	upstream := rest.CopyConfig(a.ns.Config)
	upstream.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) { return a.intercept(next, request) })
	})
	through := a.ns.Through(startProxy(a.T, a.ns.Through(upstream), true).Config())
	args := []string{"wait", a.workload.GetObjectKind().GroupVersionKind().Kind + "/web", "--fault-grace=0", "--on-failure=rollback"}
	if a.kind == "promote" {
		args[len(args)-1] = "--on-pause=promote"
	}
	if a.fault == stalls && a.kind != "promote" {
		args = append(args, "--progress-deadline=2s")
	}
	a.gate = through.StartGate(args...)
	close(a.started)
	return a.gate.Wait()
}

var errLost = errors.New("lost on the way")

func (a *actionTrial) intercept(next http.RoundTripper, request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPatch {
		return next.RoundTrip(request)
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	// A write that has set out arrives, even if the gate has gone.
	request = request.Clone(context.WithoutCancel(request.Context()))
	request.Body = io.NopCloser(bytes.NewReader(body))
	if bytes.Contains(body, []byte("/metadata/managedFields")) {
		return next.RoundTrip(request)
	}
	count := a.struck.Add(1)
	switch {
	case a.fault == competingDeploy && count == 1:
		a.deployNewer()
	case a.fault == lostRequest && count <= a.repeats:
		return nil, errLost
	case a.fault == conflict && count <= a.repeats:
		a.edit(a.workload, types.MergePatchType, fmt.Sprintf(`{"metadata": {"labels": {"edit": "%d"}}}`, count))
	case a.fault == withdrawn:
		request.Header.Set("Impersonate-User", "someone-with-no-role")
	case a.fault == stalls && count == 1 && a.kind != "promote":
		a.breakOldPods()
	}
	response, err := next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	first := a.accepted.Add(1) == 1
	switch {
	case a.fault == lostReplyThenDeploy && first:
		a.deployNewer()
		return nil, errors.Join(errLost, response.Body.Close())
	case a.fault == lostReply:
		return nil, errors.Join(errLost, response.Body.Close())
	case a.fault == signalled && first:
		<-a.started
		a.gate.Signal(syscall.SIGTERM)
		time.Sleep(a.delay)
	}
	return response, nil
}

// edit is for the proxy's goroutines, which must not end the test.
func (a *actionTrial) edit(object api.Object, kind types.PatchType, patch string) {
	assert.NoError(a, a.ns.Cluster.Client.Patch(a.Context(), object, kind, patch))
}

func (a *actionTrial) deployNewer() {
	a.edit(a.workload, types.JSONPatchType, fmt.Sprintf(`[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": %q}]`, newerImage))
}

func (a *actionTrial) breakOldPods() {
	for _, pod := range a.ns.AwaitPods(1, testbed.WithImage(goodImage)) {
		pod.APIVersion = "v1"
		pod.Kind = "Pod"
		a.ns.Behave(pod, "unready")
		testbed.Await(a.ns, pod, func(p *corev1.Pod) bool { return !p.Status.ContainerStatuses[0].Ready })
	}
}

// check holds the gate's account against the cluster, and against the writes that arrived.
func (a *actionTrial) check(run testbed.Run) {
	require.Positive(a, a.struck.Load(), "the fault met no write")
	require.NotEmpty(a, run.Result.Actions)
	action := run.Result.Actions[0]
	text, err := json.Marshal(testbed.Get(a.ns, a.workload))
	require.NoError(a, err)
	var live struct {
		Spec   struct{ Template corev1.PodTemplateSpec }
		Status struct{ Abort bool }
	}
	require.NoError(a, json.Unmarshal(text, &live))
	image := live.Spec.Template.Spec.Containers[0].Image

	wantOutcomes := []result.ActionOutcome{result.ActionDone}
	wantWrites := 1
	switch a.fault {
	case competingDeploy:
		wantOutcomes = []result.ActionOutcome{result.ActionRefused}
		wantWrites = 0
		if a.kind == "promote" {
			// The run may end as Superseded before the promotion has read again.
			wantOutcomes = append(wantOutcomes, result.ActionFailed)
		}
	case withdrawn:
		wantOutcomes = []result.ActionOutcome{result.ActionFailed}
		wantWrites = 0
		assert.Contains(a, action.Message, "nothing was written")
	case lostReplyThenDeploy:
		wantOutcomes = []result.ActionOutcome{result.ActionFailed}
		assert.Contains(a, action.Message, "may have taken effect")
	case signalled:
		wantOutcomes = append(wantOutcomes, result.ActionFailed)
	case stalls:
		if a.kind != "promote" {
			wantOutcomes = []result.ActionOutcome{result.ActionFailed}
		}
	}
	assert.Contains(a, wantOutcomes, action.Outcome, action.Message)
	if wantWrites > 0 {
		assert.NotContains(a, action.Message, "nothing was written")
	}

	switch {
	case a.fault == competingDeploy, a.fault == lostReplyThenDeploy:
		assert.Equal(a, newerImage, image, "a newer deploy was overwritten")
	case wantWrites == 0, a.kind == "promote":
		assert.Equal(a, a.releasedImage(), image)
		assert.False(a, live.Status.Abort)
	case a.kind == "abort":
		assert.True(a, live.Status.Abort)
	default:
		assert.Equal(a, goodImage, image)
	}
	if a.kind == "promote" {
		a.checkPromotions(run, wantWrites)
		return
	}
	assert.Len(a, run.Result.Actions, 1)
	assert.EqualValues(a, wantWrites, a.accepted.Load())
	assert.Contains(a, []int{result.Failed.ExitCode(), result.DeadlineExceeded.ExitCode()}, run.ExitCode, "the exit code stays the failure's")
	if action.Outcome == result.ActionDone && a.kind != "abort" {
		assert.NotContains(a, string(text), `"manager":"rollout-gate"`)
		a.ns.AwaitRolledOut(a.workload)
	}
}

// checkPromotions requires one write for each of the two pauses, where nothing ended the run early.
func (a *actionTrial) checkPromotions(run testbed.Run, wantWrites int) {
	if slices.Contains([]string{lostReply, lostRequest, conflict, stalls}, a.fault) {
		run.Require(result.Succeeded)
		wantWrites = 2
	} else {
		assert.NotZero(a, run.ExitCode)
	}
	assert.EqualValues(a, wantWrites, a.accepted.Load(), "promotions that arrived")
	assert.Len(a, run.Result.Actions, max(wantWrites, 1))
}
