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
	// maxCatchUp is for a whole run, so that a server that keeps failing cannot put off a verdict for ever.
	maxCatchUp = 2 * time.Minute
	// slowReply is how long a fetch may take before the server can count as having hung.
	slowReply = 3 * time.Second
)

// catchUp is the time that the kubelets get, after an outage, to send the reports that the API server could not take.
type catchUp struct {
	outage  progress.Outage
	granted time.Duration
}

// noteAnswer looks for an outage that ends with this answer. The entry must not have taken the answer in yet.
func (c *catchUp) noteAnswer(now time.Duration, en *entry, event *kube.Observation, wasLost bool) {
	hung := false
	if event.Fetched {
		took := now - en.fetchedAt
		// A first read may include logging in, and some reads are always slow.
		hung = en.loaded && took > max(slowReply, 2*en.fetchTook)
		en.fetchTook = took
	}
	switch {
	case wasLost:
		c.grant(en.heardAt, en.unansweredSince(), now)
	case hung:
		// The watches do not show when the server stopped answering.
		c.grant(en.fetchedAt-kube.SilenceLimit, en.fetchedAt, now)
	}
}

// grant gives the kubelets time after an outage that ends now. A short one gets no more than its own length,
// since few reports can have fallen into it.
func (c *catchUp) grant(lastHeard, unansweredSince, now time.Duration) {
	if unansweredSince > c.outage.CaughtUpAt {
		c.outage.Began = lastHeard
	}
	c.outage.Began = min(c.outage.Began, lastHeard)
	from := max(c.outage.CaughtUpAt, now)
	wanted := now + min(now-unansweredSince, kubeletRetry)
	added := min(max(wanted-from, 0), maxCatchUp-c.granted)
	c.granted += added
	c.outage.CaughtUpAt = from + added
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
