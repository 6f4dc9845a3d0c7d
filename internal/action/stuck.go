package action

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// A StatefulSet waits for a broken pod to be ready even after its template is restored:
// https://kubernetes.io/docs/concepts/workloads/controllers/statefulset/#forced-rollback

const (
	stuckPodInterval = time.Second
	// stuckPodPause is how long a set may count as paused, as it does under OnDelete until its stuck pods are gone.
	stuckPodPause = 2 * time.Minute
)

// stuckSet is a StatefulSet that is being rolled back.
type stuckSet struct {
	query kube.Query
	uid   string
	// failed and restored name ControllerRevisions. restored is empty where Helm chooses it.
	failed   string
	restored string
}

// followAndUnstick follows a rollback, and deletes the sets' stuck pods meanwhile. It also returns what it did about them.
func (a *Actor) followAndUnstick(ctx context.Context, awaited Awaited, sets []stuckSet) (result.Result, string) {
	unsticking, stop := context.WithCancel(ctx)
	defer stop()
	var work sync.WaitGroup
	reports := make([]string, len(sets))
	for i, set := range sets {
		work.Go(func() {
			defer recovery.Catch(ctx)
			reports[i] = a.unstick(unsticking, set)
		})
	}
	if len(sets) > 0 {
		awaited.PauseTimeout = stuckPodPause
	}
	followed := a.Follow(ctx, awaited)
	stop()
	work.Wait()
	return followed, phrase.Join(" and ", reports...)
}

func (a *Actor) unstick(ctx context.Context, set stuckSet) string {
	var deleted []string
	var problem string
	for again := true; again; again = apiserver.Sleep(ctx, stuckPodInterval) {
		pod, err := a.findStuckPod(ctx, set, deleted)
		if err != nil || pod == nil {
			continue // The run that follows the rollback reports a cluster that cannot be read.
		}
		err = a.Client.DeleteUnchanged(ctx, kube.Query{Resource: kube.Pods, Namespace: pod.Namespace, Name: pod.Name}, &pod.Meta)
		switch {
		case err == nil:
			deleted = append(deleted, pod.Name)
			problem = ""
			a.Note("deleted pod " + pod.Name + ", which was stuck on a failed revision")
		case kube.IsConflict(err), kube.ClassOf(err) == kube.NotFound:
		default:
			problem = "asked for the stuck pod " + pod.Name + " to be deleted (" + err.Error() + ")"
		}
	}
	if len(deleted) == 0 {
		return problem
	}
	return phrase.Join(" and ", "deleted the stuck pod "+strings.Join(deleted, ", "), problem)
}

// findStuckPod returns nil until the controller has taken up the restored template, since it would only create the
// broken pod again. No name is returned twice, and none while a pod of the set is terminating.
func (a *Actor) findStuckPod(ctx context.Context, set stuckSet, deleted []string) (*kube.Pod, error) {
	live, err := a.readJudged(ctx, set.query, set.uid)
	if err != nil {
		return nil, err
	}
	update := live.Status.UpdateRevision
	restored := live.observed() && update != set.failed && (set.restored == "" || update == set.restored)
	if !restored || set.failed == "" || live.Spec.PodManagementPolicy == string(appsv1.ParallelPodManagement) {
		return nil, nil
	}
	selector, err := workload.SelectorText(live.Spec.Selector)
	if err != nil {
		return nil, err
	}
	listed, _, err := a.Client.List(ctx, kube.Query{Resource: kube.Pods, Namespace: set.query.Namespace, Labels: selector})
	if err != nil {
		return nil, err
	}
	var stuck *kube.Pod
	for _, item := range listed {
		pod, err := item.Pod()
		switch {
		case err != nil:
			return nil, err
		case pod.Controller().UID != live.Metadata.UID:
		case pod.DeletionTimestamp != nil:
			return nil, nil
		case stuck == nil && set.isStuck(pod, live) && !slices.Contains(deleted, pod.Name):
			stuck = pod
		}
	}
	return stuck, nil
}

// isStuck also takes a pod of an earlier release that never finished, which kept the failed one from starting.
func (set stuckSet) isStuck(pod *kube.Pod, live *object) bool {
	revision := pod.Labels[appsv1.ControllerRevisionHashLabelKey]
	neverFinished := revision != live.Status.UpdateRevision && revision != live.Status.CurrentRevision && live.wouldReplace(pod)
	return (revision == set.failed || neverFinished) && pod.Condition(corev1.PodReady).Status != corev1.ConditionTrue
}

// wouldReplace is false for a pod that the user keeps on its revision, through OnDelete or a partition.
func (o *object) wouldReplace(pod *kube.Pod) bool {
	strategy := &o.Spec.UpdateStrategy
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, o.Metadata.Name+"-"))
	pastPartition := err == nil && ordinal-o.Spec.Ordinals.Start >= strategy.RollingUpdate.Partition.IntValue()
	return pastPartition && strategy.Type != string(appsv1.OnDeleteStatefulSetStrategyType)
}
