package testbed

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// Container is the name of the one container in a [PodTemplate].
const Container = "app"

// PodTemplate returns a template labelled app=name, with one container that has a readiness probe.
func PodTemplate(name, image string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: appLabel(name)},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: Container, Image: image,
			ReadinessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(8080)}}},
		}}},
	}
}

// Deployment returns a Deployment labelled app=name.
func Deployment(name string, replicas int32, image string) *appsv1.Deployment {
	return &appsv1.Deployment{
		TypeMeta: kind(appsv1.SchemeGroupVersion, "Deployment"), ObjectMeta: labelled(name),
		Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector(name), Template: PodTemplate(name, image)},
	}
}

// StatefulSet returns a StatefulSet labelled app=name.
func StatefulSet(name string, replicas int32, image string) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		TypeMeta: kind(appsv1.SchemeGroupVersion, "StatefulSet"), ObjectMeta: labelled(name),
		Spec: appsv1.StatefulSetSpec{Replicas: &replicas, ServiceName: name, Selector: selector(name), Template: PodTemplate(name, image)},
	}
}

// DaemonSet returns a DaemonSet labelled app=name that runs on the default pool and tolerates every taint.
func DaemonSet(name, image string) *appsv1.DaemonSet {
	template := PodTemplate(name, image)
	template.Spec.NodeSelector = map[string]string{PoolLabel: DefaultPool}
	template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return &appsv1.DaemonSet{
		TypeMeta: kind(appsv1.SchemeGroupVersion, "DaemonSet"), ObjectMeta: labelled(name),
		Spec: appsv1.DaemonSetSpec{Selector: selector(name), Template: template},
	}
}

// Job returns a Job labelled app=name that runs one pod, with no probe and no retry.
func Job(name, image string) *batchv1.Job {
	template := PodTemplate(name, image)
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	template.Spec.Containers[0].ReadinessProbe = nil
	return &batchv1.Job{
		TypeMeta: kind(batchv1.SchemeGroupVersion, "Job"), ObjectMeta: labelled(name),
		Spec: batchv1.JobSpec{BackoffLimit: new(int32(0)), Template: template},
	}
}

func kind(version schema.GroupVersion, name string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: version.String(), Kind: name}
}

func appLabel(name string) map[string]string { return map[string]string{"app": name} }

func labelled(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: appLabel(name)}
}

func selector(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: appLabel(name)}
}

// CheckObserved returns an error unless the controller of a Deployment, StatefulSet or DaemonSet has seen its latest edit.
func (c *Cluster) CheckObserved(ctx context.Context, workload api.Object) error {
	current, err := api.Get(ctx, c.Client, workload)
	if err != nil {
		return err
	}
	var parsed struct {
		Status struct{ ObservedGeneration int64 }
	}
	if err := convert(current, &parsed); err != nil {
		return err
	}
	if parsed.Status.ObservedGeneration != current.GetGeneration() {
		return fmt.Errorf("generation %d of %s is not observed", current.GetGeneration(), workload.GetName())
	}
	return nil
}

// CheckRolledOut returns an error unless a Deployment, StatefulSet, DaemonSet or Job has finished by its controller's account.
func (c *Cluster) CheckRolledOut(ctx context.Context, workload api.Object) error {
	current, err := api.Get(ctx, c.Client, workload)
	if err != nil {
		return err
	}
	var parsed struct {
		Spec   struct{ Replicas int }
		Status struct {
			ObservedGeneration                                              int64
			Replicas, UpdatedReplicas, AvailableReplicas                    int
			DesiredNumberScheduled, UpdatedNumberScheduled, NumberAvailable int
			CompletionTime                                                  string
		}
	}
	if err := convert(current, &parsed); err != nil {
		return err
	}
	status, replicas, nodes := parsed.Status, parsed.Spec.Replicas, parsed.Status.DesiredNumberScheduled
	if status.CompletionTime != "" || (status.ObservedGeneration == current.GetGeneration() &&
		status.Replicas == replicas && status.UpdatedReplicas == replicas && status.AvailableReplicas == replicas &&
		status.UpdatedNumberScheduled == nodes && status.NumberAvailable == nodes) {
		return nil
	}
	return fmt.Errorf("%s is not rolled out: %+v", workload.GetName(), parsed)
}
