package result

// Target is the verdict on one workload.
type Target struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	// UID is that of the object that was judged, or empty if none was seen.
	UID string `json:"uid,omitempty"`
	// Revision is the awaited revision, or empty if none was seen.
	Revision string `json:"revision"`
	Verdict
	Replicas Replicas `json:"replicas"`
	// Serving says whether any replica, old or new, is available.
	Serving                 bool    `json:"serving"`
	ProgressDeadlineSeconds float64 `json:"progressDeadlineSeconds"`
	// ProgressDeadlineSource says where that deadline was set, for people.
	ProgressDeadlineSource string  `json:"progressDeadlineSource,omitempty"`
	DurationSeconds        float64 `json:"durationSeconds"`
	PausedSeconds          float64 `json:"pausedSeconds"`
	QueuedSeconds          float64 `json:"queuedSeconds"`
	// QueueMessage is the last reason given for a wait for admission.
	QueueMessage string `json:"queueMessage,omitempty"`
	// Step is the position in a staged rollout, such as "step 2/5, weight 20%".
	Step             string `json:"step,omitempty"`
	PreviousRevision string `json:"previousRevision,omitempty"`
	// RollbackCommand restores the previous revision.
	RollbackCommand string `json:"rollbackCommand,omitempty"`
	// BeforeRollbackCommand must precede RollbackCommand where a pause would make that one fail.
	BeforeRollbackCommand string `json:"beforeRollbackCommand,omitempty"`
	// AfterRollbackCommand must follow RollbackCommand where that alone leaves a stuck pod in place.
	AfterRollbackCommand string `json:"afterRollbackCommand,omitempty"`
	// Causes explain a verdict other than success, the most actionable first.
	Causes []Cause `json:"causes"`
	// Timeline holds the first and the latest changes, at most [MaxTimeline].
	Timeline []Event `json:"timeline"`
	// Parent is the target that named this one as its child.
	Parent *TargetRef `json:"parent,omitempty"`
	// Changed says whether the deploy command changed the target. It is nil where the gate ran no command.
	Changed *bool `json:"changed,omitempty"`
	// Before is the target before the deploy command. It is nil for one that was not there, or not part of its release.
	Before *Before `json:"before,omitempty"`
	// Remedies are the steps, in order, that restore the last revision known to have served. There are none
	// where this release did not change the template, or where no such revision is known.
	Remedies []Remedy `json:"remedies,omitempty"`
	// NoRollbackReason says why there are no remedies although this release changed the template.
	NoRollbackReason string `json:"noRollbackReason,omitempty"`
	// Undo is what a rollback of the run would do with the target. It is nil unless the run failed or was stopped.
	Undo *Undo `json:"undo,omitempty"`
	// Images are those of the awaited revision.
	Images []string `json:"images,omitempty"`
	// Changes compare the awaited template with the previous one.
	Changes []Change `json:"changes,omitempty"`
	// RestartOf lists the earlier revisions that differ from this one only by a restart of its pods.
	RestartOf []string `json:"restartOf,omitempty"`
	// UnscaledDigest is set where scaling changes Revision, and changes only with a release. It is left out of the
	// JSON, since results are shared widely and a digest could confirm a guess at a secret in the spec.
	UnscaledDigest string `json:"-"`
	// Phases say where the time went.
	Phases []PodPhase `json:"phases,omitempty"`
	// Pods hold the timelines behind Phases, at most [MaxPodTimelines].
	Pods []PodTimeline `json:"pods,omitempty"`
}

// TargetRef picks one target of a result.
type TargetRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Cluster names the target's cluster in a fleet.
	Cluster string `json:"cluster,omitempty"`
}

// Ref returns what picks the target, with no cluster.
func (t *Target) Ref() TargetRef {
	return TargetRef{APIVersion: t.APIVersion, Kind: t.Kind, Namespace: t.Namespace, Name: t.Name}
}

// MaxTimeline is the most events that a target's timeline holds.
const MaxTimeline = 50

// Replicas counts a workload's replicas. Ready and Available include those of earlier revisions.
type Replicas struct {
	Desired   int `json:"desired"`
	Updated   int `json:"updated"`
	Ready     int `json:"ready"`
	Available int `json:"available"`
	Old       int `json:"old"`
}

// Cause is one thing that went wrong, with the pods that share it.
type Cause struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Count is how many pods share the cause, or 1 for a cause that concerns no pod. Pods may name fewer.
	Count int      `json:"count"`
	Pods  []string `json:"pods"`
	// LogTail is the end of the first pod's log: the application's own text, secrets and all.
	LogTail   string `json:"logTail"`
	Container string `json:"container,omitempty"`
	ExitCode  *int   `json:"exitCode,omitempty"`
}

// Event is one change in a target's timeline.
type Event struct {
	// ElapsedSeconds counts from the start of the run.
	ElapsedSeconds float64 `json:"elapsedSeconds"`
	State          State   `json:"state"`
	Message        string  `json:"message"`
}

// State is what a target is doing at one moment.
type State string

// The states. Later releases may add more.
const (
	// StateWaiting is before the target or the expected revision has appeared.
	StateWaiting State = "Waiting"
	// StateRolling is while the deadline runs.
	StateRolling State = "Rolling"
	// StateRunning is a Job at work, or a step that ends by itself.
	StateRunning State = "Running"
	StatePaused  State = "Paused"
	StateQueued  State = "Queued"
	// StateSettling is while a complete rollout shows that it stays up.
	StateSettling State = "Settling"
	// StateUnseen is while the API server does not answer.
	StateUnseen State = "Unseen"
	// StateEnded is once the target has its verdict.
	StateEnded State = "Ended"
)
