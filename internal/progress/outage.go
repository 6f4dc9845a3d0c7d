package progress

import "time"

// Outage is the latest time in which the API server did not answer. The kubelets may have been cut off too, so for a
// while afterwards a container that has crashed can still be shown as running. Its times count from the start of the run.
type Outage struct {
	// Began is when the pods' statuses were last known to be current.
	Began time.Duration
	// CaughtUpAt is when they are current again.
	CaughtUpAt time.Duration
}

// SetOutage tells the tracker of the latest outage, which may be older than the tracker.
func (t *Tracker) SetOutage(outage Outage) {
	if !t.policy.FirstReleaseProof {
		t.outage = outage
	}
}

// waitLeft is what remains of a wait for pods to stay up. One that was not over before an outage also lasts until
// the kubelets have caught up.
func (t *Tracker) waitLeft(j *judgement, needed, elapsed time.Duration) time.Duration {
	left := max(needed-elapsed, 0)
	wasOver := needed == 0 || elapsed-(j.at-t.outage.Began) >= needed
	if wasOver {
		return left
	}
	return max(left, t.outage.CaughtUpAt-j.at)
}

// healthUnknownFor is how long it takes to learn whether pods that must stay healthy did so during an outage.
func (t *Tracker) healthUnknownFor(j *judgement) time.Duration {
	if !t.mustStayHealthy || j.PodAccess == PodsNone {
		return 0
	}
	return max(t.outage.CaughtUpAt-j.at, 0)
}

const awaitsKubelets = "waiting for the nodes to report any crash from the time that the cluster was out of sight"
