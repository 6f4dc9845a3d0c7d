package workload

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// These mark a restart. Reloader uses either the annotation or a variable:
// https://github.com/stakater/Reloader#reload-strategies
const (
	restartedAtAnnotation  = "kubectl.kubernetes.io/restartedAt"
	reloaderAnnotation     = "reloader.stakater.com/last-reloaded-from"
	reloaderVariablePrefix = "STAKATER_"
)

// PodTemplate is a pod template that works out its identity only once. It must not be changed after that.
type PodTemplate struct {
	corev1.PodTemplateSpec
	shared   sharedSpec
	identity *templateIdentity
}

type templateIdentity struct {
	digest  string
	restart progress.RestartMarkers
}

// Equal reports whether two templates are the same, apart from the hash label that a ReplicaSet's has.
func (t *PodTemplate) Equal(other *PodTemplate) bool {
	return t.Digest() == other.Digest() && t.RestartMarkers().Digest == other.RestartMarkers().Digest
}

// Digest changes when the template does, except for a mere restart.
func (t *PodTemplate) Digest() string { return t.identify().digest }

// RestartMarkers describes the markers that Digest leaves out.
func (t *PodTemplate) RestartMarkers() progress.RestartMarkers { return t.identify().restart }

func (t *PodTemplate) identify() *templateIdentity {
	if t.identity != nil {
		return t.identity
	}
	plain := t.PodTemplateSpec
	plain.Labels = maps.Clone(plain.Labels)
	delete(plain.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	markers := removeRestartMarkers(&plain)
	t.identity = &templateIdentity{digest: Digest(&plain)}
	if len(markers) > 0 {
		restartedAt, _ := time.Parse(time.RFC3339, t.Annotations[restartedAtAnnotation]) // Any text restarts the pods.
		t.identity.restart = progress.RestartMarkers{Count: len(markers), RestartedAt: restartedAt, Digest: Digest(markers)}
	}
	return t.identity
}

// removeRestartMarkers returns the markers. It copies what it changes, since the template's maps and slices are shared.
func removeRestartMarkers(template *corev1.PodTemplateSpec) []string {
	var markers []string
	template.Annotations = maps.Clone(template.Annotations)
	for _, name := range []string{restartedAtAnnotation, reloaderAnnotation} {
		if value, present := template.Annotations[name]; present {
			markers = append(markers, name+"="+value)
			delete(template.Annotations, name)
		}
	}
	template.Spec.Containers = slices.Clone(template.Spec.Containers)
	for i := range template.Spec.Containers {
		container := &template.Spec.Containers[i]
		var kept []corev1.EnvVar
		for _, variable := range container.Env {
			if strings.HasPrefix(variable.Name, reloaderVariablePrefix) {
				markers = append(markers, variable.Name+"="+variable.Value)
			} else {
				kept = append(kept, variable)
			}
		}
		container.Env = kept
	}
	return markers
}

// DescribeTemplate fills in all that follows from the workload's one pod template.
func (r *Reading) DescribeTemplate(template *PodTemplate, minReadySeconds int32) {
	r.PodTemplate = template
	r.Template = template.Digest()
	r.Restart = template.RestartMarkers()
	r.IncludePodSpec(&template.Spec, minReadySeconds)
}

// IncludePodSpec takes in the images, probes and budgets of one of a workload's pod templates. It leaves Template alone.
func (r *Reading) IncludePodSpec(spec *corev1.PodSpec, minReadySeconds int32) {
	r.Images = append(r.Images, ImagesOf(spec)...)
	r.MinReady = Seconds(minReadySeconds)
	r.NoProbe = r.NoProbe || lacksProbe(spec)
	r.LivenessWindow = max(r.LivenessWindow, livenessWindow(spec))
	var startup int64
	for _, container := range lastingContainers(spec) {
		startup = max(startup, probeBudget(container.StartupProbe))
	}
	grace := ptr.Deref(spec.TerminationGracePeriodSeconds, 0) - corev1.DefaultTerminationGracePeriodSeconds
	r.Budget = max(r.Budget, Seconds(startup)+Seconds(grace)+r.MinReady)
}

// ImagesOf lists the images of a pod's containers, and then of its init containers.
func ImagesOf(spec *corev1.PodSpec) []string {
	var images []string
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			images = append(images, containers[i].Image)
		}
	}
	return images
}

// Digest is a short text that differs whenever the value does.
func Digest(value any) string {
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
		if isSidecar(spec.InitContainers[i].RestartPolicy) {
			lasting = append(lasting, &spec.InitContainers[i])
		}
	}
	return lasting
}

// isSidecar takes the restart policy of an init container.
func isSidecar(policy *corev1.ContainerRestartPolicy) bool {
	return ptr.Deref(policy, "") == corev1.ContainerRestartPolicyAlways
}

// Seconds is never negative, and is capped at 68 years so that a few can be added.
func Seconds[N int32 | int64](n N) time.Duration {
	return time.Duration(min(max(int64(n), 0), math.MaxInt32)) * time.Second
}

// OwnDeadline reads a progressDeadlineSeconds field, whose highest value turns it off.
func OwnDeadline(field *int32) time.Duration {
	if field == nil || *field == math.MaxInt32 {
		return 0
	}
	return Seconds(*field)
}
