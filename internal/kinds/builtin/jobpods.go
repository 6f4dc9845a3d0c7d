package builtin

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// work is what the pods of a Job are doing.
type work struct {
	// running says that some pod's work runs. A sidecar that is left behind does not count.
	running bool
	// backingOff says that the kubelet waits before it restarts a container that failed.
	backingOff bool
	// restarts are those that count towards a Job's backoffLimit.
	restarts   int
	failedPods int
}

// judgeWork looks at the reading's pods, and adds a cause for one that cannot finish.
func judgeWork(r *workload.Reading, template *corev1.PodTemplateSpec) work {
	var w work
	for _, pod := range r.Pods.All() {
		if retriesInPlace(pod.Source) {
			for _, container := range pod.Containers {
				w.restarts += container.Restarts
			}
		}
		if pod.Source.Status.Phase == corev1.PodFailed {
			w.failedPods++
		}
		// A terminating pod may be on a dead node, where its containers are shown as running forever.
		if !pod.Awaited() {
			continue
		}
		state := readContainers(pod.Source, template)
		w.running = w.running || state.working()
		w.backingOff = w.backingOff || state.backingOff
		if !state.working() && state.ended != nil && state.running != nil {
			state.explain(r, pod)
		}
	}
	return w
}

// containerStates sums up the containers of a pod that runs to an end.
type containerStates struct {
	// main is the container that the annotation names, if any.
	main *kube.ContainerStatus
	// ended is a container that has stopped for good, a failed one if there is any. running is one that runs.
	ended   *kube.ContainerStatus
	running *kube.ContainerStatus
	// blocked says that a container cannot be created, and backingOff that one waits for its restart.
	blocked    bool
	backingOff bool
}

func readContainers(pod *kube.Pod, template *corev1.PodTemplateSpec) containerStates {
	var s containerStates
	for i := range pod.Status.InitContainerStatuses {
		status := &pod.Status.InitContainerStatuses[i]
		s.backingOff = s.backingOff || awaitsRestart(pod, status)
		// Most init containers only wait for something, so one counts as work only if the annotation names it.
		if status.Name == template.Annotations[defaultContainerAnnotation] && status.State.Running != nil {
			s.main = status
		}
	}
	for i := range pod.Status.ContainerStatuses {
		status := &pod.Status.ContainerStatuses[i]
		if status.Name == template.Annotations[defaultContainerAnnotation] {
			s.main = status
		}
		// A container that a webhook injected does not do the Job's work.
		declared := slices.ContainsFunc(template.Spec.Containers, func(c corev1.Container) bool { return c.Name == status.Name })
		switch ended := status.State.Terminated; {
		case status.State.Running != nil:
			s.running = status
		case awaitsRestart(pod, status):
			s.backingOff = true
		case ended != nil && declared && (s.ended == nil || ended.ExitCode != 0):
			s.ended = status
		case workload.WaitingFault(status) != nil:
			s.blocked = true
		}
	}
	return s
}

// retriesInPlace reports whether a restart is another attempt at the work. Under the policy Never, only sidecars
// restart, and no limit ends that. See pastBackoffLimitOnFailure:
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/job/job_controller.go
func retriesInPlace(pod *kube.Pod) bool {
	return pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
}

func awaitsRestart(pod *kube.Pod, status *kube.ContainerStatus) bool {
	failed := status.State.Terminated != nil && status.State.Terminated.ExitCode != 0
	backingOff := status.State.Waiting != nil && status.State.Waiting.Reason == result.ReasonCrashLoopBackOff
	return retriesInPlace(pod) && (failed || backingOff)
}

// working is false once any container has ended, unless the annotation says that another one does the work.
// What then still runs may be a proxy that never ends, wherever it is listed. A container that has failed for good
// dooms the pod, whichever it is.
func (s containerStates) working() bool {
	if s.main != nil {
		failed := s.ended != nil && s.ended.State.Terminated.ExitCode != 0
		return s.main.State.Running != nil && !failed
	}
	return s.running != nil && s.ended == nil && !s.blocked && !s.backingOff
}

func (s containerStates) explain(r *workload.Reading, pod *progress.Pod) {
	ended := s.ended
	if ended.State.Terminated.ExitCode == 0 && s.main != nil && s.main.State.Terminated != nil {
		ended = s.main
	}
	code := ended.State.Terminated.ExitCode
	message := fmt.Sprintf("container %s exited with code %d, but %s keeps running, so the pod does not finish", ended.Name, code, s.running.Name)
	if code != 0 {
		r.Fault = &progress.Fault{Kind: progress.FaultCrash, Reason: result.ReasonSidecarStillRunning, Message: message}
		return
	}
	if len(r.Causes) > 0 {
		return
	}
	if s.main == nil {
		message += fmt.Sprintf("; if %s does the work, name it in the pod's %s annotation", s.running.Name, defaultContainerAnnotation)
	}
	r.Causes = append(r.Causes, result.Cause{
		Reason:    result.ReasonSidecarStillRunning,
		Message:   message,
		Count:     1,
		Pods:      []string{pod.Name},
		Container: s.running.Name,
	})
}
