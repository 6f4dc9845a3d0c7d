package progress

import "time"

// kubeletRetry is how long a kubelet may take to send a status again that the API server did not take:
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/status/status_manager.go
const kubeletRetry = 10 * time.Second

// outage is the latest time in which the workload was out of sight. The kubelets may have been cut off too, so
// for a while afterwards a container that has crashed can still be shown as running.
type outage struct {
	// began is when the pods' statuses were last known to be current.
	began time.Duration
	// lostAt is when sight was lost, which is later than began if one outage follows closely on another.
	lostAt time.Duration
	// reportedAt is the seen time by which the kubelets have caught up.
	reportedAt time.Duration
}

func (o *outage) begin(since, seen time.Duration) {
	o.lostAt = since
	if seen >= o.reportedAt {
		o.began = since
	}
}

// end allows a short outage no more than its own length, or a connection that often drops would never let a wait end.
func (o *outage) end(at, seen time.Duration) {
	o.reportedAt = max(o.reportedAt, seen+min(at-o.lostAt, kubeletRetry))
}

// waitLeft is what remains of a wait for pods to stay up. One that was not over before an outage also lasts until
// the kubelets have caught up.
func (t *Tracker) waitLeft(j *judgement, needed, elapsed time.Duration) time.Duration {
	left := max(needed-elapsed, 0)
	wasOver := needed == 0 || elapsed-(j.at-t.outage.began) >= needed
	if wasOver {
		return left
	}
	return max(left, t.catchUpLeft())
}

// catchUpLeft is how long the pods' statuses may still be from before the outage.
func (t *Tracker) catchUpLeft() time.Duration {
	if t.policy.FirstReleaseProof {
		return 0
	}
	return max(t.outage.reportedAt-t.clocks.spent[seenClock], 0)
}
