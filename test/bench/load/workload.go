package load

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	oldRevision = 1
	newRevision = 2

	revisionAnnotation = "deployment.kubernetes.io/revision"
)

// workload plays the controller of one Deployment or DaemonSet.
type workload struct {
	scenario Scenario
	store    *store
	name     string
	labelKey string
	// began is when each revision was made.
	began map[int]metav1.Time
	specs map[int]corev1.PodSpec

	// These count pods, as the controller's status would.
	old, updated, updatedReady int
	// createError is why no new pod can be created.
	createError string
}

func newWorkload(scenario Scenario, store *store, name, labelKey string) *workload {
	began := map[int]metav1.Time{oldRevision: metav1.NewTime(time.Now().Add(-24 * time.Hour)), newRevision: metav1.Now()}
	if scenario.Finished {
		began[newRevision] = metav1.NewTime(time.Now().Add(-time.Hour))
	}
	specs := map[int]corev1.PodSpec{oldRevision: newPodSpec(name, oldRevision), newRevision: newPodSpec(name, newRevision)}
	return &workload{scenario: scenario, store: store, name: name, labelKey: labelKey, began: began, specs: specs}
}

func (w *workload) start() {
	revision := oldRevision
	if w.scenario.Finished {
		revision = newRevision
		w.updated = w.scenario.Pods
		w.updatedReady = w.scenario.Pods
	} else {
		w.old = w.scenario.Pods
	}
	for i := range w.scenario.Pods {
		w.store.put("pods", w.pod(revision, i, ready))
	}
	if w.scenario.DaemonSet {
		w.store.put("controllerrevisions", w.controllerRevision(oldRevision))
		w.store.put("controllerrevisions", w.controllerRevision(newRevision))
	}
	w.publish(oldRevision)
	w.publish(newRevision)
}

// replace swaps the pods from first up to end, with seven pod events for each.
func (w *workload) replace(first, end int, pace func()) {
	if w.scenario.DaemonSet {
		w.removeOld(first, end, pace)
		w.create(first, end, ready, pace)
	} else {
		w.create(first, end, ready, pace)
		w.removeOld(first, end, pace)
	}
}

func (w *workload) create(first, end int, last stage, pace func()) {
	for next := pending; next <= last; next++ {
		for i := first; i < end; i++ {
			pace()
			w.store.put("pods", w.pod(newRevision, i, next))
		}
		switch next {
		case pending:
			w.updated += end - first
			w.publish(newRevision)
		case ready:
			w.updatedReady += end - first
			w.publish(newRevision)
		}
	}
}

func (w *workload) removeOld(first, end int, pace func()) {
	for _, write := range []func(string, metav1.Object){w.store.put, w.store.remove} {
		for i := first; i < end; i++ {
			pace()
			write("pods", w.pod(oldRevision, i, terminating))
		}
	}
	w.old -= end - first
	w.publish(oldRevision)
}

// publish writes the statuses that change with the pods of one revision.
func (w *workload) publish(revision int) {
	if w.scenario.DaemonSet {
		w.store.put("daemonsets", w.daemonSet())
		return
	}
	w.store.put("replicasets", w.replicaSet(revision))
	w.store.put("deployments", w.deployment())
}

func hash(revision int) string { return fmt.Sprint("7c9f5d86b", revision) }

func (w *workload) revisionName(revision int) string { return w.name + "-" + hash(revision) }

func (w *workload) selector() map[string]string { return map[string]string{w.labelKey: w.name} }

func (w *workload) revisionLabels(revision int) map[string]string {
	key := appsv1.DefaultDeploymentUniqueLabelKey
	if w.scenario.DaemonSet {
		key = appsv1.ControllerRevisionHashLabelKey
	}
	return map[string]string{w.labelKey: w.name, key: hash(revision)}
}

func (w *workload) template(revision int, labels map[string]string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: w.specs[revision]}
}

// meta is that of a workload that kubectl has applied.
func (w *workload) meta() metav1.ObjectMeta {
	meta := newMeta(w.name, w.began[oldRevision], w.selector())
	meta.Generation = newRevision
	meta.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: string(w.templatePatch(newRevision))}
	return meta
}

func (w *workload) deployment() *appsv1.Deployment {
	d := &appsv1.Deployment{TypeMeta: typeOf("apps/v1", "Deployment"), ObjectMeta: w.meta()}
	d.Annotations[revisionAnnotation] = strconv.Itoa(newRevision)
	d.Spec = appsv1.DeploymentSpec{
		Replicas:                new(int32(w.scenario.Pods)),
		Selector:                &metav1.LabelSelector{MatchLabels: w.selector()},
		Template:                w.template(newRevision, w.selector()),
		Strategy:                appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType},
		ProgressDeadlineSeconds: new(int32(600)),
	}
	progress := "ReplicaSetUpdated"
	if w.old == 0 {
		progress = "NewReplicaSetAvailable"
	}
	d.Status = appsv1.DeploymentStatus{
		ObservedGeneration: newRevision,
		Replicas:           int32(w.old + w.updated),
		UpdatedReplicas:    int32(w.updated),
		ReadyReplicas:      int32(w.old + w.updatedReady),
		AvailableReplicas:  int32(w.old + w.updatedReady),
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: progress, LastUpdateTime: metav1.Now()},
		},
	}
	if w.createError != "" {
		d.Status.Conditions = append(d.Status.Conditions, appsv1.DeploymentCondition{
			Type:    appsv1.DeploymentReplicaFailure,
			Status:  corev1.ConditionTrue,
			Reason:  "FailedCreate",
			Message: w.createError,
		})
	}
	return d
}

func (w *workload) replicaSet(revision int) *appsv1.ReplicaSet {
	labels := w.revisionLabels(revision)
	set := &appsv1.ReplicaSet{
		TypeMeta:   typeOf("apps/v1", "ReplicaSet"),
		ObjectMeta: newMeta(w.revisionName(revision), w.began[revision], labels),
	}
	set.Generation = 1
	set.Annotations = map[string]string{revisionAnnotation: strconv.Itoa(revision)}
	set.OwnerReferences = ownedBy("Deployment", w.name)
	set.Status = appsv1.ReplicaSetStatus{
		ObservedGeneration: 1,
		Replicas:           int32(w.old),
		ReadyReplicas:      int32(w.old),
	}
	if revision == newRevision {
		set.Status.Replicas = int32(w.updated)
		set.Status.ReadyReplicas = int32(w.updatedReady)
	}
	set.Status.AvailableReplicas = set.Status.ReadyReplicas
	set.Spec = appsv1.ReplicaSetSpec{
		Replicas: new(set.Status.Replicas),
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: w.template(revision, labels),
	}
	if revision == newRevision && w.createError != "" {
		*set.Spec.Replicas++
		set.Status.Conditions = []appsv1.ReplicaSetCondition{{
			Type:    appsv1.ReplicaSetReplicaFailure,
			Status:  corev1.ConditionTrue,
			Reason:  "FailedCreate",
			Message: w.createError,
		}}
	}
	return set
}

func (w *workload) daemonSet() *appsv1.DaemonSet {
	d := &appsv1.DaemonSet{TypeMeta: typeOf("apps/v1", "DaemonSet"), ObjectMeta: w.meta()}
	d.Annotations[appsv1.DeprecatedTemplateGeneration] = strconv.Itoa(newRevision)
	d.Spec = appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: w.selector()},
		Template: w.template(newRevision, w.selector()),
		UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
			Type:          appsv1.RollingUpdateDaemonSetStrategyType,
			RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("25%"))},
		},
	}
	d.Status = appsv1.DaemonSetStatus{
		ObservedGeneration:     newRevision,
		DesiredNumberScheduled: int32(w.scenario.Pods),
		CurrentNumberScheduled: int32(w.old + w.updated),
		UpdatedNumberScheduled: int32(w.updated),
		NumberReady:            int32(w.old + w.updatedReady),
		NumberAvailable:        int32(w.old + w.updatedReady),
		NumberUnavailable:      int32(w.scenario.Pods - w.old - w.updatedReady),
	}
	return d
}

func (w *workload) templatePatch(revision int) []byte {
	patch, _ := json.Marshal(map[string]any{"spec": map[string]any{"template": w.template(revision, w.selector())}})
	return patch
}

func (w *workload) controllerRevision(revision int) *appsv1.ControllerRevision {
	stored := &appsv1.ControllerRevision{
		TypeMeta:   typeOf("apps/v1", "ControllerRevision"),
		ObjectMeta: newMeta(w.revisionName(revision), w.began[revision], w.revisionLabels(revision)),
		Data:       runtime.RawExtension{Raw: w.templatePatch(revision)},
		Revision:   int64(revision),
	}
	stored.Annotations = map[string]string{appsv1.DeprecatedTemplateGeneration: strconv.Itoa(revision)}
	stored.OwnerReferences = ownedBy("DaemonSet", w.name)
	return stored
}
