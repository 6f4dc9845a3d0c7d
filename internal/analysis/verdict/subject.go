package verdict

import "time"

// Subject is what is analyzed. Namespace, Name and Revision are set where there is exactly one target.
type Subject struct {
	Namespace string
	Name      string
	Revision  string
	// Workloads are the targets that run pods which serve.
	Workloads []Workload
}

// Workload holds what tells a target's new pods from its old ones.
type Workload struct {
	Kind      string
	Namespace string
	Name      string
	// First says that there has been no revision before this one.
	First bool
	// PodsUnread says that the gate may not read the pods.
	PodsUnread bool
	// Idle says that no replica is wanted.
	Idle bool
	New  Version
	Old  Version
	// OldServed says that Old is the revision that was seen to serve, and not merely the one before.
	OldServed bool

	// FirstStart is when the first new pod was created, and LastStart when the last one became ready. Now is the
	// present by the same clock.
	FirstStart time.Time
	LastStart  time.Time
	Now        time.Time

	ProbePaths   []string
	MetricsPaths []string
	// ProbeRate is how many probes a second each pod gets.
	ProbeRate float64
}

// Version is one revision of a workload. Any field is empty where it is not known.
type Version struct {
	// Hash is the value of the label by which the controller tells the revision's pods.
	Hash string
	// ReplicaSet is the owner after which the pods are named.
	ReplicaSet string
	// Pods are those that exist and are not being deleted, in order of name.
	Pods []string
}
