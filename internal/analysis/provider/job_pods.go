package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/site"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// jobPods are the pods of one Job, the newest first.
type jobPods []*corev1.Pod

func listPods(ctx context.Context, cluster *site.Site, job kube.Query) (jobPods, error) {
	pods, err := site.List[corev1.Pod](ctx, cluster, kube.Query{Resource: kube.Pods, Namespace: job.Namespace, Labels: jobLabel + "=" + job.Name})
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return pods, err
}

// find returns the first container that matches, and its pod.
func (pods jobPods) find(matches func(corev1.ContainerStatus) bool) (*corev1.Pod, corev1.ContainerStatus) {
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if matches(container) {
				return pod, container
			}
		}
	}
	return nil, corev1.ContainerStatus{}
}

// isMain reports whether a container does the Job's work. A sidecar does not, be it declared as one or injected.
func isMain(template corev1.PodSpec, name string) bool {
	return slices.ContainsFunc(template.Containers, func(c corev1.Container) bool { return c.Name == name }) ||
		slices.ContainsFunc(template.InitContainers, func(c corev1.Container) bool { return c.Name == name && c.RestartPolicy == nil })
}

// working reports whether a main container runs, or is left to backoffLimit.
func (pods jobPods) working(template corev1.PodSpec) bool {
	pod, _ := pods.find(func(c corev1.ContainerStatus) bool {
		return isMain(template, c.Name) && (c.State.Running != nil || c.State.Waiting != nil && c.State.Waiting.Reason == "CrashLoopBackOff")
	})
	return pod != nil
}

// crashed finds a container that ended badly. A main one comes first, as sidecars are killed when it ends.
func (pods jobPods) crashed(template corev1.PodSpec) (*corev1.Pod, corev1.ContainerStatus) {
	if pod, container := pods.find(func(c corev1.ContainerStatus) bool { return badExit(c) != nil && isMain(template, c.Name) }); pod != nil {
		return pod, container
	}
	return pods.find(func(c corev1.ContainerStatus) bool { return badExit(c) != nil })
}

// badExit returns how the container's latest finished run ended, if that was not with 0.
func badExit(status corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); exit != nil && exit.ExitCode != 0 {
		return exit
	}
	return nil
}

// unpullable describes a container whose image cannot be had, which Argo Rollouts calls inconclusive.
func (pods jobPods) unpullable() string {
	return pods.waiting(func(reason string) bool {
		return reason == "ErrImagePull" || reason == "ImagePullBackOff" || reason == "InvalidImageName"
	})
}

func (pods jobPods) waiting(matches func(reason string) bool) string {
	pod, container := pods.find(func(c corev1.ContainerStatus) bool { return c.State.Waiting != nil && matches(c.State.Waiting.Reason) })
	if pod == nil {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("container %s is in %s: %s", container.Name, container.State.Waiting.Reason, container.State.Waiting.Message), ": ")
}

// holdUp says why pods that are not working have not finished either.
func (pods jobPods) holdUp() string {
	if problem := pods.waiting(func(string) bool { return true }); problem != "" {
		return problem
	}
	if pod, sidecar := pods.find(func(c corev1.ContainerStatus) bool { return c.State.Running != nil }); pod != nil {
		return "its own containers have ended, but sidecar " + sidecar.Name + " keeps the pod running"
	}
	for _, condition := range pods[0].Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("its pod is %s: %s", pods[0].Status.Phase, pods[0].Status.Message), ": ")
}
