package kueue

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// readAdmittedWorkload lets the owner's status decide, since the Workload's own says little once it is admitted.
func readAdmittedWorkload(view workload.View, wl *kueueWorkload) (*workload.Reading, error) {
	pods := map[types.UID]bool{}
	for _, owner := range wl.Metadata.OwnerReferences {
		switch schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind().String() {
		case "Job.batch":
			return readOwner(view, wl, owner, kube.Jobs, builtin.ReadJob)
		case "StatefulSet.apps":
			return readOwner(view, wl, owner, kube.StatefulSets, builtin.ReadStatefulSet)
		case "Pod":
			pods[owner.UID] = true
		case "RayCluster.ray.io", "RayService.ray.io", "LeaderWorkerSet.leaderworkerset.x-k8s.io":
			r := newAdmittedReading()
			message := fmt.Sprintf("it is admitted, but belongs to %s %s and so never finishes; name that as the target", owner.Kind, owner.Name)
			r.Enter(progress.Unknown, result.ReasonCannotJudge, message)
			return r, nil
		}
	}
	if len(pods) > 0 {
		return readOwningPods(view, wl, pods)
	}
	return readWithoutOwner(wl), nil
}

func newAdmittedReading() *workload.Reading {
	r := &workload.Reading{}
	r.Fresh = true
	r.Marks = map[progress.Mark]float64{markAdmission: 1}
	return r
}

// readWithoutOwner waits for the Finished condition, and can see a stall only where Kueue reports on the pods.
func readWithoutOwner(wl *kueueWorkload) *workload.Reading {
	r := newAdmittedReading()
	if ready := wl.Status.Conditions.Get("PodsReady"); ready.IsFalse() {
		r.Message = "admitted; " + ready.Text()
	} else {
		r.Enter(progress.Running, "Admitted", "admitted, and not yet finished")
	}
	return r
}

// readUnreadOwner is for an owner whose look-up reported false. Only the owner can tell work from a stall.
func readUnreadOwner(view workload.View, wl *kueueWorkload, query kube.Query) *workload.Reading {
	r := readWithoutOwner(wl)
	r.Require(view, query, "whether the admitted work is running")
	return r
}

func readOwner(view workload.View, wl *kueueWorkload, owner metav1.OwnerReference, resource kube.Resource, read workload.Reader) (*workload.Reading, error) {
	query := kube.Query{Resource: resource, Namespace: wl.Metadata.Namespace, Name: owner.Name}
	found, known := view.LookUp(query)
	if !known {
		return readUnreadOwner(view, wl, query), nil
	}
	if len(found) == 0 || found[0].UID != owner.UID {
		r := newAdmittedReading()
		r.Message = fmt.Sprintf("admitted, but %s %s is gone", owner.Kind, owner.Name)
		return r, nil
	}
	r, err := read(view, found[0])
	if err == nil && isSuspended(found[0]) && r.Phase == progress.Paused {
		awaitStart(r)
	}
	return r, err
}

// readOwningPods judges a single pod or a pod group. A failed pod may be replaced, so only Kueue can call that the end.
func readOwningPods(view workload.View, wl *kueueWorkload, owners map[types.UID]bool) (*workload.Reading, error) {
	query := kube.Query{Resource: kube.Pods, Namespace: wl.Metadata.Namespace}
	if references := wl.Metadata.OwnerReferences; len(references) == 1 {
		query.Fields = "metadata.name=" + references[0].Name
	}
	found, known := view.LookUp(query)
	if !known {
		return readUnreadOwner(view, wl, query), nil
	}
	r := newPodsReading(wl)
	inPhase := map[progress.Phase]int{}
	for _, object := range found {
		if !owners[object.UID] {
			continue
		}
		ofPod, err := builtin.ReadPod(view, object)
		if err != nil {
			return nil, err
		}
		inPhase[ofPod.Phase]++
		includePod(r, ofPod)
	}
	switch {
	case inPhase[progress.Complete] >= r.Replicas.Desired:
		r.Phase = progress.Complete
	case inPhase[progress.Running] > 0:
		r.Enter(progress.Running, "PodRunning", "admitted, and running")
	default:
		r.Message = fmt.Sprintf("admitted; %d of %d pods are ready or done", inPhase[progress.Complete], r.Replicas.Desired)
	}
	return r, nil
}

// newPodsReading takes the probes and budgets from the Workload, since a pod from a list keeps little of its spec.
func newPodsReading(wl *kueueWorkload) *workload.Reading {
	r := newAdmittedReading()
	r.PodAccess = progress.PodsRead
	r.Pods = &progress.PodSet{}
	for i := range wl.Spec.PodSets {
		set := &wl.Spec.PodSets[i]
		r.IncludePodSpec(&set.Template.Spec, 0)
		r.MinPods += set.Count
	}
	r.Replicas.Desired = max(r.MinPods, 1)
	return r
}

func includePod(r, ofPod *workload.Reading) {
	r.Pods.Put(ofPod.Pods.All()[0])
	r.Batch = r.Batch || ofPod.Batch
	r.Serving = r.Serving || ofPod.Serving
	r.Fault = cmp.Or(r.Fault, ofPod.Fault)
	r.Causes = append(r.Causes, ofPod.Causes...)
	r.Replicas.Updated++
	r.Replicas.Ready += ofPod.Replicas.Ready
	r.Replicas.Available += ofPod.Replicas.Available
}
