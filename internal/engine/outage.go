package engine

import (
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

const (
	// kubeletRetry is how long a kubelet may take to send a status again that the API server did not take:
	// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/status/status_manager.go
	kubeletRetry = 10 * time.Second
	// maxCatchUp bounds the wait for the kubelets over outages that follow one another, or it might never end.
	maxCatchUp = 3 * kubeletRetry
	// slowReply is how long a request may go unanswered before the server counts as having hung.
	slowReply = 3 * time.Second
)

// outages works out until when the kubelets may owe reports that the API server could not take.
type outages struct {
	progress.Outage
	endedAt time.Duration
	// caughtUpFor is how long the server has answered between the outages since Began.
	caughtUpFor time.Duration
	// heardAt is the time of the latest answer, and wasSlow says that the latest fetch had a slow one.
	heardAt time.Duration
	wasSlow bool
}

// noteAnswer takes an observation that is no failure, before the entry has taken it in.
func (o *outages) noteAnswer(now time.Duration, en *entry, event *kube.Observation, wasLost bool) {
	hung := false
	if event.Fetched {
		slow := now-en.fetchedAt > slowReply
		// A server that is always slow, or that has answered others meanwhile, has not hung.
		hung = slow && !o.wasSlow && o.heardAt <= en.fetchedAt
		o.wasSlow = slow
	}
	switch {
	case wasLost:
		o.end(en.heardAt, en.unansweredSince(), now)
	case hung:
		o.end(o.heardAt, en.fetchedAt, now)
	}
	o.heardAt = now
}

// end allows a short outage no more time than its own length, since few reports can have fallen into it.
func (o *outages) end(lastHeard, unansweredSince, now time.Duration) {
	if unansweredSince >= o.CaughtUpAt {
		o.Began = lastHeard
		o.caughtUpFor = 0
	} else {
		o.Began = min(o.Began, lastHeard)
		o.caughtUpFor += max(unansweredSince-o.endedAt, 0)
	}
	o.endedAt = now
	o.CaughtUpAt = max(o.CaughtUpAt, now+min(now-unansweredSince, kubeletRetry, maxCatchUp-o.caughtUpFor))
}

// unansweredSince is for a lost entry. A request that times out and a silent watch are noticed only late.
func (en *entry) unansweredSince() time.Duration {
	switch {
	case en.gap.to == en.lostAt && en.gap.from < en.gap.to:
		return en.gap.from
	case en.fetching:
		return min(en.fetchedAt, en.lostAt)
	}
	return en.lostAt
}
