package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// jobPods are the pods of one Job, the newest first.
type jobPods []*corev1.Pod

func (j *job) pods(ctx context.Context, job kube.Query) (jobPods, error) {
	var objects []*kube.Object
	err := j.Site.Do(ctx, func(client *kube.Client) (err error) {
		objects, _, err = client.List(ctx, kube.Query{Resource: kube.Pods, Namespace: job.Namespace, Labels: jobLabel + "=" + job.Name})
		return err
	})
	pods := make(jobPods, len(objects))
	for i := 0; err == nil && i < len(objects); i++ {
		pods[i], err = kube.Decode[corev1.Pod](objects[i])
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return pods, nil
}

// find returns the first container that matches, and its pod.
func (pods jobPods) find(matches func(corev1.ContainerState) bool) (*corev1.Pod, corev1.ContainerStatus) {
	for _, pod := range pods {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if matches(container.State) {
				return pod, container
			}
		}
	}
	return nil, corev1.ContainerStatus{}
}

func (pods jobPods) anyRunning() bool {
	pod, _ := pods.find(func(state corev1.ContainerState) bool { return state.Running != nil })
	return pod != nil || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
}

// unpullable describes a container whose image cannot be had, which Argo Rollouts calls inconclusive.
func (pods jobPods) unpullable() string {
	return pods.waiting(func(reason string) bool {
		return reason == "ErrImagePull" || reason == "ImagePullBackOff" || reason == "InvalidImageName"
	})
}

func (pods jobPods) waiting(matches func(reason string) bool) string {
	pod, container := pods.find(func(state corev1.ContainerState) bool { return state.Waiting != nil && matches(state.Waiting.Reason) })
	if pod == nil {
		return ""
	}
	return strings.TrimSuffix(fmt.Sprintf("container %s is in %s: %s", container.Name, container.State.Waiting.Reason, container.State.Waiting.Message), ": ")
}

// holdUp says why no pod is running.
func (pods jobPods) holdUp() string {
	if len(pods) == 0 {
		return "no pod was created; a quota or an admission policy may refuse it"
	}
	if problem := pods.waiting(func(string) bool { return true }); problem != "" {
		return problem
	}
	for _, condition := range pods[0].Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	return "its pod is " + string(pods[0].Status.Phase)
}

// explainFailure continues the message of a failed Job, whose pods are about to be deleted with it.
func (j *job) explainFailure(ctx context.Context, pods jobPods, podsErr error) string {
	if podsErr != nil {
		return "; no detail, since " + podsErr.Error()
	}
	pod, container := pods.find(func(state corev1.ContainerState) bool {
		return state.Terminated != nil && state.Terminated.ExitCode != 0
	})
	if pod == nil {
		return ""
	}
	text := fmt.Sprintf(": container %s exited with code %d", container.Name, container.State.Terminated.ExitCode)
	if reason := container.State.Terminated.Reason; reason != "" && reason != "Error" {
		text += " (" + reason + ")"
	}
	if j.LogLines == 0 {
		return text
	}
	var log string
	err := j.Site.Do(ctx, func(client *kube.Client) (err error) {
		log, err = client.Log(ctx, kube.Query{
			Resource: kube.Pods, Namespace: pod.Namespace, Name: pod.Name, Log: kube.LogTail{Container: container.Name, Lines: j.LogLines},
		})
		if err != nil {
			log = "no log, since " + err.Error()
		}
		return nil // A node that does not answer must not hold up the verdict.
	})
	if err != nil {
		return text
	}
	return text + "\n" + log
}
