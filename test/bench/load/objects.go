package load

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// stage is a step in the life of a pod.
type stage int

const (
	absent stage = iota
	pending
	scheduled
	creating
	running
	ready
	terminating
)

const containerName = "app"

func typeOf(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

func uidOf(name string) types.UID { return types.UID("5f0c1b7e-uid-of-" + name) }

func newMeta(name string, created metav1.Time, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:              name,
		Namespace:         Namespace,
		UID:               uidOf(name),
		CreationTimestamp: created,
		Labels:            labels,
		ManagedFields:     managedFields(),
	}
}

func ownedBy(kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: name, UID: uidOf(name), Controller: new(true)}}
}

// managedFields is about 4 KB, as on a real pod. With it a pod is about 8 KB.
var managedFields = sync.OnceValue(func() []metav1.ManagedFieldsEntry {
	entry := func(subresource, top string) metav1.ManagedFieldsEntry {
		var fields []string
		for i := range 36 {
			fields = append(fields, fmt.Sprintf(`"k:{\"name\":\"FIELD_%02d\"}":{".":{},"f:name":{},"f:value":{}}`, i))
		}
		return metav1.ManagedFieldsEntry{
			Manager:     "a-controller",
			Operation:   metav1.ManagedFieldsOperationUpdate,
			Time:        new(metav1.Now()),
			Subresource: subresource,
			FieldsType:  "FieldsV1",
			FieldsV1:    metav1.NewFieldsV1(fmt.Sprintf(`{%q:{%s}}`, top, strings.Join(fields, ","))),
		}
	}
	return []metav1.ManagedFieldsEntry{entry("", "f:spec"), entry("status", "f:status")}
})

// newPodSpec differs between workloads, so that a client cannot save memory by sharing it among them.
func newPodSpec(name string, revision int) corev1.PodSpec {
	size := corev1.ResourceList{"cpu": resource.MustParse("250m"), "memory": resource.MustParse("256Mi")}
	check := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(8080)}}
	probe := &corev1.Probe{ProbeHandler: check, PeriodSeconds: 10, TimeoutSeconds: 1, FailureThreshold: 3}
	container := corev1.Container{
		Name:           containerName,
		Image:          fmt.Sprint("registry.example.com/shop/web:v", revision),
		Args:           []string{"serve", "--listen=:8080", "--name=" + name},
		Ports:          []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}},
		Resources:      corev1.ResourceRequirements{Requests: size, Limits: size},
		VolumeMounts:   []corev1.VolumeMount{{Name: "data", MountPath: "/var/lib/shop"}},
		ReadinessProbe: probe,
		LivenessProbe:  probe,
	}
	for i := range 20 {
		variable := corev1.EnvVar{Name: fmt.Sprint("SHOP_SETTING_", i), Value: fmt.Sprint("the value of setting ", i)}
		container.Env = append(container.Env, variable)
	}
	claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimName}
	return corev1.PodSpec{
		Containers:                    []corev1.Container{container},
		Volumes:                       []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}},
		RestartPolicy:                 corev1.RestartPolicyAlways,
		TerminationGracePeriodSeconds: new(int64(30)),
	}
}

func nodeName(i int) string { return fmt.Sprint("node-", i) }

// pod returns a workload's pod of one revision, as it is at a stage.
func (w *workload) pod(revision, i int, at stage) *corev1.Pod {
	born := w.began[revision]
	name := fmt.Sprintf("%s-%05d", w.revisionName(revision), i)
	pod := &corev1.Pod{
		TypeMeta:   typeOf("v1", "Pod"),
		ObjectMeta: newMeta(name, born, w.revisionLabels(revision)),
		Spec:       w.specs[revision],
		Status:     corev1.PodStatus{Phase: corev1.PodPending, QOSClass: corev1.PodQOSGuaranteed},
	}
	pod.OwnerReferences = ownedBy("ReplicaSet", w.revisionName(revision))
	if w.scenario.DaemonSet {
		pod.OwnerReferences = ownedBy("DaemonSet", w.name)
		pod.Labels["pod-template-generation"] = strconv.Itoa(revision)
		pod.Spec.Affinity = affinityFor(nodeName(i))
	}
	addCondition := func(kind corev1.PodConditionType, holds bool) {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: born}
		if holds {
			condition.Status = corev1.ConditionTrue
		}
		pod.Status.Conditions = append(pod.Status.Conditions, condition)
	}
	if at >= scheduled {
		pod.Spec.NodeName = nodeName(i)
		addCondition(corev1.PodScheduled, true)
	}
	if at >= creating {
		addCondition(corev1.PodReadyToStartContainers, at >= running)
		addCondition(corev1.PodInitialized, true)
		addCondition(corev1.ContainersReady, at >= ready)
		addCondition(corev1.PodReady, at >= ready)
		pod.Status.StartTime = &born
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{containerStatus(pod, at)}
	}
	if at >= running {
		pod.Status.Phase = corev1.PodRunning
	}
	if at == terminating {
		pod.DeletionTimestamp = new(metav1.NewTime(time.Now().Add(30 * time.Second)))
		pod.DeletionGracePeriodSeconds = pod.Spec.TerminationGracePeriodSeconds
	}
	return pod
}

func containerStatus(pod *corev1.Pod, at stage) corev1.ContainerStatus {
	status := corev1.ContainerStatus{
		Name:    containerName,
		Image:   pod.Spec.Containers[0].Image,
		Ready:   at >= ready,
		Started: new(at >= running),
		State:   corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}},
	}
	if at >= running {
		status.ImageID = "registry.example.com/shop/web@sha256:" + strings.Repeat("4e", 32)
		status.ContainerID = "containerd://" + string(pod.UID)
		status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: pod.CreationTimestamp}}
	}
	return status
}

// affinityFor is how a DaemonSet ties a pod to its node.
func affinityFor(node string) *corev1.Affinity {
	byName := corev1.NodeSelectorRequirement{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{node}}
	terms := []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{byName}}}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms},
	}}
}

func newNode(i int) *corev1.Node {
	born := metav1.NewTime(time.Now().Add(-48 * time.Hour))
	node := &corev1.Node{TypeMeta: typeOf("v1", "Node"), ObjectMeta: newMeta(nodeName(i), born, map[string]string{
		corev1.LabelHostname:           nodeName(i),
		corev1.LabelOSStable:           "linux",
		corev1.LabelArchStable:         "amd64",
		corev1.LabelInstanceTypeStable: "large",
		corev1.LabelTopologyRegion:     "north",
		corev1.LabelTopologyZone:       fmt.Sprint("north-", i%3),
	})}
	node.Namespace = ""
	for _, kind := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodeReady} {
		condition := corev1.NodeCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: born}
		if kind == corev1.NodeReady {
			condition.Status = corev1.ConditionTrue
		}
		node.Status.Conditions = append(node.Status.Conditions, condition)
	}
	for image := range 25 {
		name := fmt.Sprintf("registry.example.com/shop/image-%d@sha256:%064d", image, image)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{name}, SizeBytes: 1 << 27})
	}
	return node
}
