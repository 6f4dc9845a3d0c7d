package progress

import (
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Snapshot describes a workload at one moment, in terms that are the same for every kind.
// Its zero value can never pass.
type Snapshot struct {
	// Missing says that the workload does not exist. Nothing else is then set.
	Missing bool
	// Now is the time by the API server's clock, to compare with the timestamps of pods.
	Now time.Time

	// UID and Template identify what is rolled out. Template is any text that changes when the pod
	// template does, and not on scaling, pausing or a mere restart.
	UID      string
	Template string
	// Restart describes the markers that restart the pods without changing them.
	Restart RestartMarkers
	// Revision is the controller's name for Template. It counts only when the status is fresh.
	Revision string
	// RevisionIsIdentity says that another Revision is another release, even if Template is the same.
	RevisionIsIdentity bool
	// RevisionAliases are other names for Revision, such as the commit of each of a release's sources.
	RevisionAliases []string
	// EarlierRevisions are the names of the revisions that came before, where the controller keeps a history.
	EarlierRevisions []string
	// FirstRevision says that the workload has had no revision before this one.
	FirstRevision bool
	Images        []string

	// Fresh says that the controller has observed the current generation. Until then only the fields
	// above, the desired count, Deadline, Budget and Fault are used.
	Fresh bool
	Phase Phase
	// Reason and Message explain Phase. Message may be empty where Replicas says it all.
	Reason  string
	Message string
	// ConfirmFor is how long Complete, Failed or Unknown must last before it is believed.
	ConfirmFor time.Duration
	// NoticesWithin is how long the controller may take to notice a change that the gate cannot see. Until the wait
	// has lasted that long, Complete, Failed or Unknown may be from before the change.
	NoticesWithin time.Duration
	// Obstacle is set while a deployer cannot take up a new revision.
	Obstacle *Obstacle
	// InconclusivePause marks a pause that an analysis with no answer caused. It never lets the pipeline go on.
	InconclusivePause bool
	// DeclaredPause identifies a pause that the workload's own strategy declares, and that a promotion would end.
	DeclaredPause string

	Replicas result.Replicas
	// Scalable says that Replicas.Desired is how many replicas the user wants, so that zero means none.
	Scalable bool
	// WantsReplicas says that the user wants some replicas, for a reader that cannot count them.
	WantsReplicas bool
	// AcceptedIfEmptyAllowed marks a Failed or Unknown phase that --allow-empty turns into a workload that wants none.
	AcceptedIfEmptyAllowed bool
	// Counts is set where each replica is one pod and nothing but those pods stands between a Rolling
	// workload and its completion, so that the policy may accept fewer. It is nil in a staged rollout.
	Counts *Counts
	// UpdatedUnavailable says that some updated replica is not available, for a rollout that has no Counts.
	UpdatedUnavailable bool
	// Marks are measures of progress besides Replicas and Pods. Each counts when it is higher than ever.
	Marks map[Mark]float64

	// Deadline is the workload's own progress deadline, or zero.
	Deadline time.Duration
	// DeadlineMargin is the part of Deadline that the reader added to allow for the controller's pace.
	DeadlineMargin time.Duration
	// Annotations are the workload's. Those with [AnnotationPrefix] set its limits.
	Annotations map[string]string
	// Budget is the time that its pods declare they may need, which lengthens the default deadline.
	Budget time.Duration
	// BackOff is how long the controller waits on purpose before its next attempt. The deadline starts after it.
	BackOff time.Duration
	// Timeout is the controller's own report that the deadline passed.
	Timeout *Timeout
	// Fault is a fault of the workload as a whole, such as an error in creating replicas.
	Fault *Fault

	// Batch marks work that runs to an end. Its final status decides, and its pods' restarts are not judged.
	Batch bool
	// NoProbe says that some container has no readiness or startup probe.
	NoProbe bool
	// LivenessWindow is how long such a container can stay Ready although it fails its liveness probe from the start.
	LivenessWindow time.Duration
	// MinReady is the workload's minReadySeconds.
	MinReady time.Duration

	// PodAccess says whether Pods were read.
	PodAccess PodAccess
	Pods      *PodSet
	// MinPods is how many pods a complete workload has at least, where Counts is nil. Once it is set, no pod is
	// excused for having been added by scaling, since a replica may be a group of pods.
	MinPods int
	// KeepsOldPods says that pods of earlier revisions may stay on after the rollout is complete.
	KeepsOldPods bool
	// ExcusedSlots are the slots whose pods are not judged, such as nodes that were down before the release.
	ExcusedSlots map[string]bool
}

// RestartMarkers describe what `kubectl rollout restart` and Reloader add to a pod template.
type RestartMarkers struct {
	// Count is how many markers the template has.
	Count int
	// RestartedAt is the time in kubectl's marker.
	RestartedAt time.Time
	// Digest changes when any marker does.
	Digest string
}

// undo reports whether the markers have gone back to a state before the given ones, as in a rollback.
func (m RestartMarkers) undo(earlier RestartMarkers) bool {
	return m.Count < earlier.Count || m.RestartedAt.Before(earlier.RestartedAt)
}

// Phase is what the workload's controller is doing.
type Phase int

const (
	// Rolling is work that should show progress. Only here does the deadline run.
	Rolling Phase = iota
	// Complete means that the status shows every desired replica, or all that a partition allows.
	Complete
	// Paused is a pause that only a person can end.
	Paused
	// Running ends by itself and need not show progress: a timed pause, an analysis step, a Job at work.
	Running
	// Queued is a wait for admission.
	Queued
	// Failed is a failure that no retry can heal.
	Failed
	// Inconclusive is an analysis that ended with no answer.
	Inconclusive
	// Unknown means that the reader cannot tell. Message names the permission, flag or rule that would settle it.
	Unknown
)

// Mark names a measure of progress.
type Mark string

// Counts describe a rollout whose replicas are pods.
type Counts struct {
	// UpdatedAvailable is how many replicas are known to be both updated and available.
	UpdatedAvailable int
	// Partition is how many replicas are meant to stay on an earlier revision.
	Partition int
	// Excused is how many of the desired replicas belong to ExcusedSlots.
	Excused int
}

// Timeout is a controller's own verdict that a rollout stalled.
type Timeout struct {
	Message string
	// Advisory marks a controller whose timeouts can be false.
	Advisory bool
}

// Fault is something wrong that waiting may or may not heal.
type Fault struct {
	Kind    FaultKind
	Reason  string
	Message string
}

// FaultKind groups the reasons that are one fault, so that the grace does not restart when they alternate.
// The most actionable kind comes first.
type FaultKind int

const (
	// FaultCreation is an error in creating replicas.
	FaultCreation FaultKind = iota
	// FaultQuota is a creation error that old pods may heal by going away.
	FaultQuota
	// FaultImage is an image that cannot be pulled.
	FaultImage
	// FaultConfig is a container or workload whose settings cannot be applied.
	FaultConfig
	// FaultCrash is a container that keeps stopping.
	FaultCrash
	// FaultFatal cannot heal, and gets no grace.
	FaultFatal
)

// PodAccess says where the evidence for a pass can come from.
type PodAccess int

const (
	// PodsUnread is a reader that has not said. Such a workload cannot pass.
	PodsUnread PodAccess = iota
	// PodsNone is a kind that runs no pods of its own, so that its status is all there is.
	PodsNone
	// PodsRead means that Pods holds the workload's pods.
	PodsRead
	// PodsDenied means that the gate may not read the pods, or cannot tell the new ones from the old.
	PodsDenied
	// PodsNotRecorded is a replay of a run that did not read the pods.
	PodsNotRecorded
)
