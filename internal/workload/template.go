package workload

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// describeTemplate fills in all that follows from the pod template.
func (r *Reading) describeTemplate(template *corev1.PodTemplateSpec, minReadySeconds int32) {
	r.Template = fingerprint(template)
	var startup int64
	for _, container := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
		r.Images = append(r.Images, container.Image)
	}
	for _, container := range lastingContainers(&template.Spec) {
		r.Unguarded = r.Unguarded || !probed(container)
		startup = max(startup, startupBudget(container.StartupProbe))
	}
	r.Unprobed = r.Unguarded && minReadySeconds == 0
	grace := ptr.Deref(template.Spec.TerminationGracePeriodSeconds, 0) - corev1.DefaultTerminationGracePeriodSeconds
	r.Budget = seconds(startup) + seconds(grace) + seconds(minReadySeconds)
}

// fingerprint is a short text that differs whenever the value does.
func fingerprint(value any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(value) // The value was decoded from JSON.
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// lastingContainers are those that run for the pod's whole life.
func lastingContainers(spec *corev1.PodSpec) []*corev1.Container {
	var lasting []*corev1.Container
	for i := range spec.Containers {
		lasting = append(lasting, &spec.Containers[i])
	}
	for i := range spec.InitContainers {
		if isSidecar(&spec.InitContainers[i]) {
			lasting = append(lasting, &spec.InitContainers[i])
		}
	}
	return lasting
}

func isSidecar(initContainer *corev1.Container) bool {
	return ptr.Deref(initContainer.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

func probed(container *corev1.Container) bool {
	return container.ReadinessProbe != nil || container.StartupProbe != nil
}

func startupBudget(probe *corev1.Probe) int64 {
	if probe == nil {
		return 0
	}
	return int64(probe.InitialDelaySeconds) + int64(probe.PeriodSeconds)*int64(probe.FailureThreshold)
}

// seconds is never negative, and is capped at 68 years so that a few can be added.
func seconds[N int32 | int64](n N) time.Duration {
	return time.Duration(min(max(int64(n), 0), math.MaxInt32)) * time.Second
}

// ownDeadline reads a progressDeadlineSeconds field, whose highest value turns it off.
func ownDeadline(field *int32) time.Duration {
	if field == nil || *field == math.MaxInt32 {
		return 0
	}
	return seconds(*field)
}
