package progress_test

import (
	"testing"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// outage takes the workload out of sight, and then shows it unchanged. The kubelets catch up in ten seconds.
func (s *story) outage(from, until time.Duration) *story {
	s.tracker.Unseen(from, from)
	s.tracker.SetOutage(progress.Outage{Began: from, CaughtUpAt: until + 10*second})
	s.last.Now = s.last.Now.Add(until - s.elapsed)
	return s.at(until, s.last)
}

func TestAnOutageDoesNotProveThatPodsStayedUp(t *testing.T) {
	withContainer := func(c progress.Container) progress.Snapshot {
		c.Running = true
		return complete(with(healthy("a"), healthy("b"), pod("c", true, c)))
	}
	young := withContainer(progress.Container{NoProbe: true, StartedAt: clusterNow})
	steady := withContainer(progress.Container{})

	t.Run("a kubelet gets time to report a container with no probe", func(t *testing.T) {
		begin(t).at(0, young).outage(second, minute).endsAt(70*second, result.Succeeded)
	})
	t.Run("or one that has crashed before", func(t *testing.T) {
		crashed := withContainer(progress.Container{Restarts: 1, LastRun: 5 * second, StartedAt: clusterNow})
		begin(t).at(0, crashed).outage(second, minute).endsAt(70*second, result.Succeeded)
	})
	t.Run("or a crash at the end of a stable period", func(t *testing.T) {
		begin(t, stableFor(minute)).at(0, steady).outage(59*second, 2*minute).endsAt(130*second, result.Succeeded)
	})
	t.Run("or of a status that stands in for the pods", func(t *testing.T) {
		begin(t).at(0, complete(podsDenied)).outage(9*second, minute).endsAt(70*second, result.Succeeded)
	})
	t.Run("or a crash during an analysis or a soak", func(t *testing.T) {
		s := begin(t).at(0, steady).is(result.Succeeded)
		s.tracker.RequireHealth()
		s.outage(second, minute).endsAt(70*second, result.Succeeded)
	})
	t.Run("or during an analysis at a pause", func(t *testing.T) {
		paused := rolling(1, 1, in(progress.Paused), with(healthy("a")))
		s := begin(t, func(p *progress.Policy) { p.OnPause = progress.PauseSucceed }).at(0, paused).is(result.Paused)
		s.tracker.RequireHealth()
		s.outage(second, minute).endsAt(70*second, result.Paused)
	})
	t.Run("a longer wait is not extended", func(t *testing.T) {
		begin(t, stableFor(minute)).at(0, steady).outage(second, 61*second).endsAt(2*minute, result.Succeeded)
	})
	t.Run("a pod that needs no proof, or had it before, does not wait", func(t *testing.T) {
		proven := withContainer(progress.Container{NoProbe: true, StartedAt: ago(time.Hour)})
		for _, after := range []progress.Snapshot{steady, proven} {
			s := begin(t).at(0, rolling(3, 2))
			s.tracker.SetOutage(progress.Outage{Began: second, CaughtUpAt: 70 * second})
			s.at(minute, after).is(result.Succeeded)
		}
	})
	t.Run("a recording of the first release ends where its run did", func(t *testing.T) {
		firstRelease := func(p *progress.Policy) { p.FirstReleaseProof = true }
		begin(t, firstRelease).at(0, young).outage(second, minute).is(result.Succeeded)
	})
}
