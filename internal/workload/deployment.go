package workload

import (
	"regexp"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

func init() {
	register(Kind{Read: readDeployment, APIResource: kube.APIResource{
		Resource: kube.Deployments, Kind: "Deployment", Singular: "deployment", ShortNames: []string{"deploy"}, Namespaced: true,
	}})
}

const deploymentRevision = "deployment.kubernetes.io/revision"

// replicaSetInMessage finds the ReplicaSet that a Progressing condition is about.
var replicaSetInMessage = regexp.MustCompile(`(?i)replica ?set "([^"]+)"`)

func readDeployment(view View, object *kube.Object) (Reading, error) {
	deployment, err := kube.Decode[appsv1.Deployment](object)
	if err != nil {
		return Reading{}, err
	}
	spec, status := &deployment.Spec, &deployment.Status
	var r Reading
	r.UID, r.Revision = string(object.UID), object.Annotations[deploymentRevision]
	r.Fresh = status.ObservedGeneration >= object.Generation
	r.Deadline = ownDeadline(spec.ProgressDeadlineSeconds)
	r.describeTemplate(&spec.Template, spec.MinReadySeconds)
	r.count(ptr.Deref(spec.Replicas, 1), status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas)

	progressing := deploymentCondition(status, appsv1.DeploymentProgressing)
	switch {
	case !r.Fresh && progressing.Reason == "ReplicaSetCreateError":
		// The controller answers with this alone, and leaves the generation and the counters as they were.
		r.Fresh, r.Revision, r.Counts = true, "", nil
		r.Replicas.Updated, r.Replicas.Old = 0, int(status.Replicas)
		r.Fault = creationFault(progressing.Reason, progressing.Message)
		return r, nil
	case !r.Fresh:
		return r, nil
	case r.allUpdated():
		r.Phase = progress.Complete
	case spec.Paused:
		r.enter(progress.Paused, "DeploymentPaused", "spec.paused is set")
	}
	return r, r.readDeploymentDetail(view, object, deployment)
}

func (r *Reading) readDeploymentDetail(view View, object *kube.Object, deployment *appsv1.Deployment) error {
	selector, err := selectorText(deployment.Spec.Selector)
	if err != nil {
		return err
	}
	sets, known, err := readReplicaSets(view, object, selector, &deployment.Spec.Template)
	if err != nil {
		return err
	}
	progressing := deploymentCondition(&deployment.Status, appsv1.DeploymentProgressing)
	var named string
	if match := replicaSetInMessage.FindStringSubmatch(progressing.Message); match != nil {
		named = match[1]
	}

	current := sets.current.Name
	if known {
		r.Fault = sets.creationFault()
		r.PreviousRevision = sets.previous.Annotations[deploymentRevision]
	} else {
		current = named
		if failure := deploymentCondition(&deployment.Status, appsv1.DeploymentReplicaFailure); failure.Reason == reasonFailedCreate {
			r.Fault = creationFault(failure.Reason, failure.Message)
		}
	}
	if revision, _ := strconv.Atoi(r.Revision); r.PreviousRevision != "" || !known && revision > 1 {
		r.Rollback = undoCommand("deployment/"+object.Name, r.PreviousRevision)
		if deployment.Spec.Paused {
			r.BeforeRollback = []string{"kubectl", "rollout", "resume", "deployment/" + object.Name}
		}
	}
	// A rollback reuses a ReplicaSet and leaves the condition about the other one in place.
	if progressing.Reason == "ProgressDeadlineExceeded" && (named == "" || named == current) {
		r.Timeout = &progress.Timeout{Message: progressing.Message}
	}

	_, err = r.readPods(view, podSource{
		namespace: object.Namespace, selector: selector, minReadySeconds: deployment.Spec.MinReadySeconds,
		// An old ReplicaSet can be gone before its pods are, so go by the name that it had.
		owns: func(pod *kube.Object) bool {
			return sets.names[pod.Controller().Name] || namedAfter(pod, object.Name)
		},
		updated: func(pod *kube.Object) bool { return pod.Controller().Name == current },
	})
	if !known && current == "" && r.PodAccess == progress.PodsRead {
		// Nothing tells the new pods from the old ones.
		r.Pods, r.PodAccess = nil, progress.PodsDenied
	}
	return err
}

func namedAfter(pod *kube.Object, deployment string) bool {
	return pod.Controller().Name == deployment+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
}

func deploymentCondition(status *appsv1.DeploymentStatus, kind appsv1.DeploymentConditionType) appsv1.DeploymentCondition {
	return find(status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == kind })
}

func undoCommand(target, revision string) []string {
	words := []string{"kubectl", "rollout", "undo", target}
	if revision != "" {
		words = append(words, "--to-revision="+revision)
	}
	return words
}
