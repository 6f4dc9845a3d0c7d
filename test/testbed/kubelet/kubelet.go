// Package kubelet stands in for the scheduler and the kubelets of a test cluster. It runs no container: it writes
// the pod statuses and events, and serves the logs, that kubelet 1.34 does, with back-offs cut to a second.
//
// The words of an image's tag, joined by "-", choose what the container does, as in "shop/web:v2-crash.2s-exit.3".
// D is a duration and N a number; both may be left out with their dot. Other words, such as "v2", mean nothing.
//
//	(none)         turns ready at once; as a Job or an init container, exits with 0
//	pull.D         takes D to pull its image
//	slow.D         turns ready after D
//	unready        never passes its readiness probe
//	flap.D         turns ready and unready every D
//	crash.D        exits with 1 after D, every time
//	ready          passes its readiness probe even in a run that will crash
//	exit.N         crashes with code N
//	recover.N      crashes only N times (for a Job, in its first N pods)
//	oom.D          is killed for lack of memory after D, every time
//	liveness.D     is restarted by its liveness probe every D
//	nocommand      cannot start, since its command does not exist
//	missing        has no image to pull
//	root           runs as root, which runAsNonRoot refuses
//	work.D         as a Job or an init container, takes D
//	forever        as a Job or an init container, does not end
//	linger.D       takes D to stop, within the pod's grace period
//	unschedulable  fits on no node
//	evicted        is evicted
//	manual         is scheduled, and then its status is left to the test
//
// The rest follows from the pod itself. A container with no readiness or startup probe is ready whenever it runs.
// A malformed image name, a missing Secret or ConfigMap, and a node selector that no node matches fail as they
// really do. A readiness gate is met once something sets its condition. A main container whose image is changed
// restarts, and acts out the new tag. Nothing happens on a node that is not ready. Pods of another scheduler are not scheduled.
package kubelet

import (
	"context"
	"net/http/httptest"
	"net/netip"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

const (
	backOff = time.Second
	// moment is how long a passing state shows, and the delay before a failed request is sent again.
	moment = 300 * time.Millisecond
)

// Kubelet runs the pods of every node.
type Kubelet struct {
	client *api.Client
	server *httptest.Server
	cancel context.CancelFunc
	tasks  sync.WaitGroup

	mutex     sync.Mutex
	pods      map[types.UID]*pod
	nodes     map[string]*corev1.Node
	podCounts map[types.UID]int32 // by owner
	logTexts  map[string]string   // by namespace
	abandoned map[string]bool     // by namespace
}

// Start runs a kubelet until it is stopped.
func Start(ctx context.Context, client *api.Client) *Kubelet {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	k := &Kubelet{
		client: client, cancel: cancel,
		pods: map[types.UID]*pod{}, nodes: map[string]*corev1.Node{}, podCounts: map[types.UID]int32{},
		logTexts: map[string]string{}, abandoned: map[string]bool{},
	}
	k.server = k.serveLogs()
	k.tasks.Go(func() { api.Follow(ctx, client, &corev1.Node{TypeMeta: coreKind("Node")}, k.nodeChanged) })
	k.tasks.Go(func() {
		api.Follow(ctx, client, &corev1.Pod{TypeMeta: coreKind("Pod")}, func(object *corev1.Pod, deleted bool) {
			k.podChanged(ctx, object, deleted)
		})
	})
	return k
}

// Stop returns once nothing more is written.
func (k *Kubelet) Stop() {
	k.cancel()
	k.tasks.Wait()
	k.server.Close()
}

// Port is where the API server finds logs, on 127.0.0.1.
func (k *Kubelet) Port() int32 {
	return int32(netip.MustParseAddrPort(k.server.Listener.Addr().String()).Port())
}

// Abandon leaves a namespace's pods as they are from now on, so that a finished test's crash loops cost nothing.
func (k *Kubelet) Abandon(namespace string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.abandoned[namespace] = true
	for uid, running := range k.pods {
		if running.key.Namespace == namespace {
			running.cancel()
			delete(k.pods, uid)
		}
	}
}

func (k *Kubelet) podChanged(ctx context.Context, object *corev1.Pod, deleted bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	known := k.pods[object.UID]
	switch {
	case known != nil && deleted:
		known.cancel()
		delete(k.pods, object.UID)
	case known != nil:
		known.update(object)
	case !deleted && !k.abandoned[object.Namespace]:
		ctx, cancel := context.WithCancel(ctx)
		added := newPod(k, object, k.countPod(object), cancel)
		k.pods[object.UID] = added
		k.tasks.Go(func() { defer cancel(); added.live(ctx) })
	}
}

// countPod returns how many pods the same owner had before this one.
func (k *Kubelet) countPod(object *corev1.Pod) int32 {
	owner := metav1.GetControllerOf(object)
	if owner == nil {
		return 0
	}
	k.podCounts[owner.UID]++
	return k.podCounts[owner.UID] - 1
}

func (k *Kubelet) nodeChanged(node *corev1.Node, deleted bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if deleted {
		delete(k.nodes, node.Name)
		return
	}
	k.nodes[node.Name] = node
}

func (k *Kubelet) nodeReady(name string) bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.nodes[name] != nil && isReady(k.nodes[name])
}

func isReady(node *corev1.Node) bool {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return false
}

func coreKind(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: "v1", Kind: kind}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err() == nil
}
