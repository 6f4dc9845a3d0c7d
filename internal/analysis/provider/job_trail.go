package provider

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/site"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// jobTrail remembers what a Job's pods showed. The Job controller deletes those that it gives up on, so by the
// time that a Job has failed there may be nothing left to ask.
type jobTrail struct {
	job        *job
	query      kube.Query
	lastActive time.Time
	// finished counts the pods that have ended. One can come and go between two looks.
	finished int32
	podsErr  error
	sawPod   bool
	holdUp   string
	// crash describes the latest run that ended badly, which crashID identifies.
	crash, crashID string
}

// update looks at the pods, and returns them.
func (t *jobTrail) update(ctx context.Context, current *batchv1.Job) jobPods {
	var pods jobPods
	pods, t.podsErr = listPods(ctx, t.job.Site, t.query)
	working, finished := pods.working(t.job.settings.Spec.Template.Spec), current.Status.Succeeded+current.Status.Failed
	suspended := current.Spec.Suspend != nil && *current.Spec.Suspend
	if working || suspended || finished != t.finished || t.podsErr != nil && current.Status.Active > 0 {
		t.lastActive = time.Now()
	}
	t.finished, t.sawPod = finished, t.sawPod || len(pods) > 0 || finished > 0
	switch staying := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }); {
	case working:
		t.holdUp = ""
	case len(staying) > 0:
		t.holdUp = staying.holdUp()
	}
	t.noteCrash(ctx, pods)
	return pods
}

func (t *jobTrail) noteCrash(ctx context.Context, pods jobPods) {
	pod, container := pods.crashed(t.job.settings.Spec.Template.Spec)
	if pod == nil {
		return
	}
	exit := badExit(container)
	id := fmt.Sprint(pod.Name, container.Name, exit.FinishedAt)
	if id == t.crashID {
		return
	}
	t.crashID, t.crash = id, fmt.Sprintf("container %s exited with code %d", container.Name, exit.ExitCode)
	if exit.Reason != "" && exit.Reason != "Error" {
		t.crash += " (" + exit.Reason + ")"
	}
	if lines := t.job.LogLines; lines > 0 {
		t.crash += "\n" + t.log(ctx, pod, kube.LogTail{Container: container.Name, Previous: container.State.Terminated == nil, Lines: lines})
	}
}

func (t *jobTrail) log(ctx context.Context, pod *corev1.Pod, tail kube.LogTail) (log string) {
	// It is tried once, as a node that does not answer must not hold up the verdict.
	_ = t.job.Site.Do(ctx, func(client *kube.Client) (err error) {
		if log, err = client.Log(ctx, kube.Query{Resource: kube.Pods, Namespace: pod.Namespace, Name: pod.Name, Log: tail}); err != nil {
			log = "no log, since " + err.Error()
		}
		return nil
	})
	return log
}

// whyFailed continues the message of a failed Job.
func (t *jobTrail) whyFailed(ctx context.Context) string {
	if t.crash != "" {
		return ": " + t.crash
	}
	return t.whyIdle(ctx)
}

// whyIdle continues the message of a Job in which nothing runs.
func (t *jobTrail) whyIdle(ctx context.Context) string {
	switch {
	case t.holdUp != "" && t.crash != "":
		return ": " + t.holdUp + "; " + t.crash
	case t.holdUp != "":
		return ": " + t.holdUp
	case t.podsErr != nil:
		return "; no detail, since " + t.podsErr.Error()
	case t.sawPod:
		return ""
	}
	refusals, _ := site.List[corev1.Event](ctx, t.job.Site, kube.Query{ // They are only detail.
		Resource: kube.Events, Namespace: t.query.Namespace, Fields: "reason=FailedCreate,involvedObject.name=" + t.query.Name,
	})
	if len(refusals) == 0 {
		return ": no pod was created; a quota, an admission policy or a missing ServiceAccount may be why"
	}
	return ": no pod was created: " + refusals[len(refusals)-1].Message
}
