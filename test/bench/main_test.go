// Package bench measures the binary beside kubectl, and tests the costs that do not depend on the machine.
package bench

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/test/faults/proxy"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

func TestMain(m *testing.M) { os.Exit(testbed.Main(m)) }

const (
	goodImage  = "web:v1"
	stuckImage = "web:v2-unready"
)

// counted returns the namespace as reached through a proxy that counts.
func counted(t testing.TB, ns *testbed.Namespace) (*testbed.Namespace, *proxy.Proxy) {
	counter, err := proxy.Start(ns.Config, true)
	require.NoError(t, err)
	t.Cleanup(counter.Close)
	return ns.Through(counter.Config()), counter
}

// applyAll creates many objects, several at a time.
func applyAll(t testing.TB, ns *testbed.Namespace, objects []api.Object) {
	const workers = 8
	errs := make([]error, workers)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < len(objects) && errs[worker] == nil; i += workers {
				objects[i].SetNamespace(ns.Name)
				errs[worker] = ns.Cluster.Client.Apply(t.Context(), objects[i])
			}
		})
	}
	group.Wait()
	for _, err := range errs {
		require.NoError(t, err)
	}
}

// deployments creates Deployments of one replica, waits for those that can finish, and returns them as targets.
func deployments(t testing.TB, ns *testbed.Namespace, count int, image string) (targets []string) {
	objects := make([]api.Object, count)
	for i := range objects {
		objects[i] = testbed.Deployment(fmt.Sprint("web-", i), 1, image)
		targets = append(targets, "deploy/"+objects[i].GetName())
	}
	applyAll(t, ns, objects)
	if image != goodImage {
		ns.AwaitPods(count, isRunning)
		return targets
	}
	for _, object := range objects {
		ns.AwaitRolledOut(object)
	}
	return targets
}

func isRunning(pod *corev1.Pod) bool {
	return len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].State.Running != nil
}

// beyondWatches returns the requests that are no watch.
func beyondWatches(requests []proxy.Request) (urls []string) {
	for _, request := range requests {
		if !request.Watch {
			urls = append(urls, request.URL)
		}
	}
	return urls
}
