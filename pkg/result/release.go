package result

// Change is one difference between the awaited pod template and the one before it.
type Change struct {
	// Field is the place in the template, such as "containers[web].image".
	Field string `json:"field"`
	// From and To are empty where the value may be a secret, as a variable's or an argument's is.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// PodPhase says how long the pods of a rollout spent in one phase.
type PodPhase struct {
	// Name is the phase.
	Name PodPhaseName `json:"name"`
	// MedianSeconds is the time of the middle pod.
	MedianSeconds float64 `json:"medianSeconds"`
	// SlowestSeconds is the time of SlowestPod.
	SlowestSeconds float64 `json:"slowestSeconds"`
	SlowestPod     string  `json:"slowestPod"`
}

// PodPhaseName names a part of a pod's start or end.
type PodPhaseName string

// A new pod goes through the first four in order.
const (
	PodScheduling      PodPhaseName = "Scheduling"
	PodPulling         PodPhaseName = "Pulling"
	PodInitializing    PodPhaseName = "Initializing"
	PodBecomingReady   PodPhaseName = "BecomingReady"
	PodStoppingOldPods PodPhaseName = "StoppingOldPods"
)

// MaxPodTimelines is the most pods that a target has a timeline for. The slowest are kept.
const MaxPodTimelines = 20

// PodTimeline is the phases of one pod.
type PodTimeline struct {
	// Name is the pod's name.
	Name string `json:"name"`
	// Spans are in order of time.
	Spans []PodSpan `json:"spans"`
}

// PodSpan is the time that one pod spent in one phase.
type PodSpan struct {
	// Phase is what the pod was doing.
	Phase PodPhaseName `json:"phase"`
	// StartSeconds counts from the start of the run. It is negative for a phase that began before the run did.
	StartSeconds float64 `json:"startSeconds"`
	// Seconds is how long the phase lasted.
	Seconds float64 `json:"seconds"`
	// Unfinished marks a phase that the pod was still in at the verdict.
	Unfinished bool `json:"unfinished,omitempty"`
}
