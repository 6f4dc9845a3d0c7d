package workload

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// maxLivenessWindow leaves out a probe that is too slow to hold up every release for.
const maxLivenessWindow = 3 * time.Minute

// lacksProbe reports whether some container is Ready whenever it has just started.
func lacksProbe(spec *corev1.PodSpec) bool {
	return slices.ContainsFunc(lastingContainers(spec), isReadyOnStart)
}

func isReadyOnStart(container *corev1.Container) bool {
	return container.ReadinessProbe == nil && container.StartupProbe == nil
}

// livenessWindow is how long the kubelet can take to stop a container that is Ready on start and never passes its
// liveness probe. The container stays Ready until then, through its grace period too if it ignores SIGTERM.
func livenessWindow(spec *corev1.PodSpec) time.Duration {
	var longest time.Duration
	for _, container := range lastingContainers(spec) {
		probe := container.LivenessProbe
		if probe == nil || !isReadyOnStart(container) {
			continue
		}
		grace := cmp.Or(probe.TerminationGracePeriodSeconds, spec.TerminationGracePeriodSeconds)
		untilFailed := Seconds(probeBudget(probe))
		untilKilled := untilFailed + Seconds(ptr.Deref(grace, corev1.DefaultTerminationGracePeriodSeconds))
		if untilFailed <= maxLivenessWindow {
			longest = max(longest, min(untilKilled, maxLivenessWindow))
		}
	}
	return longest
}

// probeBudget is the number of seconds for which a probe may fail. It fills in the API's defaults, which the template
// of a custom resource does not get.
func probeBudget(probe *corev1.Probe) int64 {
	const defaultPeriod, defaultThreshold = 10, 3
	if probe == nil {
		return 0
	}
	period := cmp.Or(probe.PeriodSeconds, defaultPeriod)
	threshold := cmp.Or(probe.FailureThreshold, defaultThreshold)
	return int64(probe.InitialDelaySeconds) + int64(period)*int64(threshold)
}
