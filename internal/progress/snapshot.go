package progress

import (
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Snapshot is one look at a workload, in terms that are the same for every kind.
type Snapshot struct {
	// Missing says that the workload does not exist. Nothing else is then set.
	Missing bool

	// UID and Template identify what is rolled out. Template is any text that changes when the pod
	// template does, and not on scaling or pausing.
	UID      string
	Template string
	// Revision is the controller's name for Template. It counts only when the status is fresh.
	Revision string
	Images   []string

	// Fresh says that the controller has observed the current generation. Until then only the fields
	// above, Deadline and Budget count.
	Fresh bool
	Phase Phase
	// Reason and Message explain Phase. Message may be empty where Replicas says it all.
	Reason  string
	Message string

	Replicas result.Replicas
	// Counts is set where only pods that are not yet updated and available can stand between a Rolling
	// workload and its completion, so that the policy may accept fewer. It is nil in a staged rollout.
	Counts *Counts
	// Marks are measures of progress besides Replicas and Pods. Each counts when it is higher than ever.
	Marks map[Mark]float64

	// Deadline is the workload's own progress deadline, or zero.
	Deadline time.Duration
	// Budget is the time that its pods declare they may need, which lengthens the default deadline.
	Budget time.Duration
	// Timeout is the controller's own report that the deadline passed.
	Timeout *Timeout
	// Fault is a fault of the workload as a whole, such as an error in creating replicas.
	Fault *Fault

	// Batch marks work that runs to an end. Its restarts and readiness are not judged.
	Batch bool
	// Unprobed says that Ready is no evidence here: some container has no readiness or startup probe,
	// and minReadySeconds is not set.
	Unprobed bool
	// Hold is how long Complete or Failed must last before it is believed, for a status that may be from before an edit.
	Hold time.Duration

	Pods      []Pod
	PodAccess PodAccess
}

// Phase is what the workload's controller is doing.
type Phase int

// The phases.
const (
	// Rolling is work that should show progress. Only here does the deadline run.
	Rolling Phase = iota
	// Complete means that the goal is reached: every desired replica, or all that a partition allows.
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
)

// Mark names a measure of progress.
type Mark string

// Counts describe a rollout whose replicas are pods.
type Counts struct {
	// UpdatedAvailable is how many replicas are known to be both updated and available.
	UpdatedAvailable int
	// Partition is how many replicas are meant to stay on an earlier revision.
	Partition int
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
type FaultKind int

// The kinds of fault.
const (
	// FaultCreation is an error in creating replicas.
	FaultCreation FaultKind = iota
	// FaultQuota is a creation error that old pods may heal by going away.
	FaultQuota
	FaultImage
	FaultConfig
	FaultCrash
	// FaultFatal cannot heal, and gets no grace.
	FaultFatal
)

// PodAccess says what an empty list of pods means.
type PodAccess int

// The kinds of access to pods.
const (
	// PodsNone is a kind with no pods of its own, or pods that there was no need to read.
	PodsNone PodAccess = iota
	PodsRead
	PodsDenied
)

// Pod is one of the workload's pods. Pods that have finished or were evicted are left out.
type Pod struct {
	UID  string
	Name string
	// Slot is the place that the pod fills, where pods cannot stand in for each other: a DaemonSet's node.
	Slot string
	// Updated says that the pod is of the workload's current template.
	Updated     bool
	Terminating bool
	Scheduled   bool
	Ready       bool
	// Pulled, Initialised and Started count the containers that have come that far.
	Pulled      int
	Initialised int
	Started     int
	// Containers leaves out init containers that have done their work.
	Containers []Container
	// Fault is an image or configuration error. Crash loops are told from Containers.
	Fault *Fault
}

// Container is the run history of one container.
type Container struct {
	Name string
	// Unprobed is as in [Snapshot].
	Unprobed bool
	Restarts int
	Running  bool
	// Age is how long the current run has lasted, by the cluster's clock.
	Age time.Duration
	// LastRun is how long the run before it lasted. It counts only after a restart.
	LastRun time.Duration
}
