package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/site"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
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
	// crash describes the latest run that ended badly and left a log, or else the latest that ended badly.
	crash string
	// hasLog says that crash ends with its log.
	hasLog bool
	// seenID identifies the latest run that ended badly.
	seenID string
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
	// The run that the controller kills on giving up says less than any crash before it.
	if pod == nil || pod.DeletionTimestamp != nil && t.crash != "" {
		return
	}
	exit := badExit(container)
	id := fmt.Sprint(pod.Name, container.Name, exit.FinishedAt)
	if id == t.seenID {
		return
	}
	t.seenID = id
	crash := fmt.Sprintf("container %s exited with code %d", container.Name, exit.ExitCode)
	if exit.Reason != "" && exit.Reason != "Error" {
		crash += " (" + exit.Reason + ")"
	}
	if t.job.LogLines == 0 {
		t.crash = crash
		return
	}
	tail := kube.LogTail{Container: container.Name, Previous: container.State.Terminated == nil, Lines: t.job.LogLines}
	log, err := t.log(ctx, pod, tail)
	// The status may be a run behind. If not, this is the start of the next run, which is better than nothing.
	if errors.Is(err, errLogGone) && tail.Previous && !t.hasLog {
		tail.Previous = false
		log, err = t.log(ctx, pod, tail)
	}
	switch {
	case t.hasLog && (err != nil || log == ""):
	case err != nil:
		t.crash = crash + "\nno log, since " + err.Error()
	default:
		t.crash, t.hasLog = crash+"\n"+log, log != ""
	}
}

var errLogGone = errors.New("the node has removed it")

func (t *jobTrail) log(ctx context.Context, pod *corev1.Pod, tail kube.LogTail) (log string, err error) {
	// The error is kept from Do, which would try again: a node that does not answer must not hold up the verdict.
	unusable := t.job.Site.Do(ctx, func(client *apiserver.Client) error {
		log, err = client.Log(ctx, kube.LogOf(pod, tail))
		return nil
	})
	if kube.LogGone(log) {
		return "", errLogGone
	}
	return log, cmp.Or(unusable, err)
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
