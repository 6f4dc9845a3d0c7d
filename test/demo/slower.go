package main

import (
	"context"
	"errors"
	"os"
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
	samples := new(testbed.Samples)
	like := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: metav1.ObjectMeta{Namespace: deployment.Namespace}}
	addPods := func(from, until time.Duration, latency time.Duration) error {
		pods, err := api.List(ctx, cluster.Client, like, "")
		for _, pod := range pods {
			if pod.DeletionTimestamp == nil {
				samples.AddTraffic(testbed.Traffic{
					Namespace: pod.Namespace, Pod: pod.Name, From: time.Now().Add(from), Until: time.Now().Add(until),
					Interval: time.Second, Rate: 200, Errors: 0.001, Latency: latency,
				})
			}
		}
		return err
	}
	if err := addPods(-time.Minute, 0, 40*time.Millisecond); err != nil {
		return nil, err
	}
	if err := cluster.Client.Apply(ctx, deployment); err != nil {
		return nil, err
	}
	if err := testbed.Eventually(ctx, func(ctx context.Context) error { return cluster.CheckRolledOut(ctx, deployment) }); err != nil {
		return nil, err
	}
	return samples, addPods(0, 5*time.Minute, 70*time.Millisecond)
}
