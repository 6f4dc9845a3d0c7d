package gate

import (
	"cmp"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// Policy says what counts as complete, and how long to wait for it.
type Policy struct {
	// ProgressDeadline is the longest time without progress. Zero means the workload's own deadline, or else ten
	// minutes.
	ProgressDeadline time.Duration
	// DefaultProgressDeadline replaces those ten minutes, and a progressDeadlineSeconds of 600, which is the API's
	// default. The annotation rollout-gate/progress-deadline beats it, and yields to ProgressDeadline.
	DefaultProgressDeadline time.Duration
	// DeadlineSource names where the deadline above was set, for the message of a run that misses it.
	DeadlineSource string
	// Enforced lists those of "fault-grace", "pause-timeout" and "queue-timeout" that a workload may not replace
	// with its annotation rollout-gate/NAME.
	Enforced []string
	// OnPause is what to do at a pause that only a person can end. Empty means [PauseWait].
	OnPause PauseAction
	// PauseTimeout limits one such pause. Zero is no limit.
	PauseTimeout time.Duration
	// PauseCutoff ends any such pause this long after the run began. Set a little below Timeout, it has a pause that
	// nobody answers end as Paused, which is never rolled back, and not as TimedOut. Zero is no cutoff.
	PauseCutoff time.Duration
	// QueueTimeout limits one wait for quota or admission. Zero is no limit.
	QueueTimeout time.Duration
	// FailFast ends the wait before the deadline on a fault that lasts, such as a crash loop.
	FailFast bool
	// FaultGrace is how long such a fault may last.
	FaultGrace time.Duration
	// AppearTimeout is how long to wait for a target that does not exist yet.
	AppearTimeout time.Duration

	// StableFor is how long the rollout must stay complete. Nil asks only that containers with no probe, or with
	// a recent crash, show that they stay up. Any value, zero included, replaces that rule.
	StableFor *time.Duration
	// WaitOldPods also waits until the pods of earlier revisions have terminated.
	WaitOldPods bool
	// MinAvailable is how many of the desired replicas must be updated and available: a count such as "3", or a
	// percentage such as "80%". Empty means "100%".
	MinAvailable string

	// ExpectImages hold a target until its pod template has these images, so that the old version cannot pass
	// while a deploy is on its way. Each binds the targets that use its repository, or all of them if none does.
	ExpectImages []string
	// IgnoreManifestImages lets a target from a manifest pass although its live images are not the manifest's.
	IgnoreManifestImages bool
	// Revision is the revision to wait for. Empty means the current one. It cannot be used with AfterRevision.
	Revision string
	// AfterRevision holds a target until its revision differs from this one, which [Status] gave before the
	// deploy. For several targets it is a list, as in the revision file of a results folder.
	AfterRevision string
	// FirstRevisionOnly passes only a workload's first revision. Set it in place of AfterRevision where the
	// workload did not exist before the deploy.
	FirstRevisionOnly bool
	// OnSuperseded is what to do when another revision takes over. Empty means [SupersededFail].
	OnSuperseded SupersededAction
}

// PauseAction is what to do at a pause that only a person can end.
type PauseAction string

const (
	// PauseWait waits for the person, up to PauseTimeout.
	PauseWait PauseAction = "wait"
	// PauseSucceed ends the run as Paused, and counts that as passed.
	PauseSucceed PauseAction = "succeed"
	// PauseFail ends the run as Paused, and counts that as not passed.
	PauseFail PauseAction = "fail"
	// PausePromote runs any analysis at each pause that an Argo Rollout's strategy declares, and then promotes one
	// step. Any other pause is waited for.
	PausePromote PauseAction = "promote"
)

// SupersededAction is what to do when another revision takes over.
type SupersededAction string

const (
	// SupersededFail ends the run as Superseded.
	SupersededFail SupersededAction = "fail"
	// SupersededFollow waits for the newer revision instead.
	SupersededFollow SupersededAction = "follow"
)

// trackerPolicy returns the options' policy as the engine takes it.
func (o *Options) trackerPolicy() progress.Policy {
	p := o.Policy
	return progress.Policy{
		ProgressDeadline:        p.ProgressDeadline,
		DefaultProgressDeadline: p.DefaultProgressDeadline,
		DeadlineSource:          p.DeadlineSource,
		Enforced:                p.Enforced,
		OnPause:                 progress.PauseAction(cmp.Or(p.OnPause, PauseWait)),
		PauseTimeout:            p.PauseTimeout,
		PauseCutoff:             p.PauseCutoff,
		QueueTimeout:            p.QueueTimeout,
		FailFast:                p.FailFast,
		FaultGrace:              p.FaultGrace,
		AppearTimeout:           p.AppearTimeout,
		StableFor:               p.StableFor,
		WaitOldPods:             p.WaitOldPods,
		MinAvailable:            p.MinAvailable,
		ExpectImages:            p.ExpectImages,
		ExpectManifest:          !p.IgnoreManifestImages,
		Revision:                p.Revision,
		AfterRevision:           p.AfterRevision,
		FirstRevisionOnly:       p.FirstRevisionOnly,
		OnSuperseded:            progress.SupersededAction(cmp.Or(p.OnSuperseded, SupersededFail)),
		AllowEmpty:              o.Targets.AllowEmpty,
	}
}

// setTrackerPolicy is the reverse of [Options.trackerPolicy].
func (o *Options) setTrackerPolicy(p progress.Policy) {
	o.Targets.AllowEmpty = p.AllowEmpty
	o.Policy = Policy{
		ProgressDeadline:        p.ProgressDeadline,
		DefaultProgressDeadline: p.DefaultProgressDeadline,
		DeadlineSource:          p.DeadlineSource,
		Enforced:                p.Enforced,
		OnPause:                 PauseAction(p.OnPause),
		PauseTimeout:            p.PauseTimeout,
		PauseCutoff:             p.PauseCutoff,
		QueueTimeout:            p.QueueTimeout,
		FailFast:                p.FailFast,
		FaultGrace:              p.FaultGrace,
		AppearTimeout:           p.AppearTimeout,
		StableFor:               p.StableFor,
		WaitOldPods:             p.WaitOldPods,
		MinAvailable:            p.MinAvailable,
		ExpectImages:            p.ExpectImages,
		IgnoreManifestImages:    !p.ExpectManifest,
		Revision:                p.Revision,
		AfterRevision:           p.AfterRevision,
		FirstRevisionOnly:       p.FirstRevisionOnly,
		OnSuperseded:            SupersededAction(p.OnSuperseded),
	}
}
