package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
	"github.com/rollout-gate/rollout-gate/test/toolbox"
)

// deploySlower rolls the Deployment out, and returns the address of a Prometheus in which its new pods are slower
// than its old ones. The caller must call stop, also after an error.
func deploySlower(ctx context.Context, cluster *testbed.Cluster, deployment *appsv1.Deployment) (address string, stop func(), err error) {
	program, toolErr := toolbox.Path(ctx, "prometheus")
	folder, err := os.MkdirTemp("", "rollout-gate-demo-")
	var server *testbed.Prometheus
	stop = func() {
		if server != nil {
			server.Stop()
		}
		_ = os.RemoveAll(folder) // It is a temporary folder.
	}
	if err = errors.Join(toolErr, err); err != nil {
		return "", stop, err
	}
	server, err = testbed.StartPrometheus(ctx, program, folder, "")
	if err != nil {
		return "", stop, err
	}
	samples, err := rollOut(ctx, cluster, deployment)
	if err != nil {
		return "", stop, err
	}
	return server.URL, stop, server.Store(ctx, samples)
}

// rollOut returns the traffic of the pods before the rollout, and of those after it for some minutes to come.
func rollOut(ctx context.Context, cluster *testbed.Cluster, deployment *appsv1.Deployment) (*testbed.Samples, error) {
	from := time.Now().Add(-time.Minute)
	oldPods, err := runningPods(ctx, cluster, deployment.Namespace)
	if err != nil {
		return nil, err
	}
	if err := cluster.Client.Apply(ctx, deployment); err != nil {
		return nil, err
	}
	if err := testbed.Eventually(ctx, func(ctx context.Context) error { return cluster.CheckRolledOut(ctx, deployment) }); err != nil {
		return nil, err
	}
	newPods, err := runningPods(ctx, cluster, deployment.Namespace)
	if err != nil {
		return nil, err
	}
	samples := new(testbed.Samples)
	add := func(pods []*corev1.Pod, from, until time.Time, latency time.Duration) {
		for _, pod := range pods {
			samples.AddTraffic(testbed.Traffic{
				Namespace: pod.Namespace, Pod: pod.Name, From: from, Until: until,
				Interval: time.Second, Rate: 200, Errors: 0.001, Latency: latency,
			})
		}
	}
	// The old pods serve until the first new one is created, however late that is.
	first := slices.MinFunc(newPods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	add(oldPods, from, first.CreationTimestamp.Time, 40*time.Millisecond)
	add(newPods, time.Now(), time.Now().Add(5*time.Minute), 70*time.Millisecond)
	return samples, nil
}

func runningPods(ctx context.Context, cluster *testbed.Cluster, namespace string) ([]*corev1.Pod, error) {
	like := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}
	pods, err := api.List(ctx, cluster.Client, like, "")
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }), err
}
