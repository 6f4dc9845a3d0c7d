package progress_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestOnlyANewBestRestartsTheDeadline(t *testing.T) {
	t.Run("a slow rollout that keeps moving", func(t *testing.T) {
		begin(t).at(0, rolling(1, 0)).at(9*minute, rolling(1, 1)).at(18*minute, rolling(2, 1)).at(27*minute, rolling(2, 2)).goesOn().
			at(36*minute, complete()).is(result.Succeeded, "Complete")
	})
	t.Run("a stall", func(t *testing.T) {
		begin(t).at(0, rolling(1, 0)).at(minute, rolling(2, 1)).endsAt(11*minute, result.DeadlineExceeded, "ProgressDeadlineExceeded")
	})
	t.Run("a flapping or replaced pod", func(t *testing.T) {
		begin(t).at(0, rolling(1, 1, with(healthy("a")))).at(minute, rolling(1, 0, with(unready("a")))).
			at(2*minute, rolling(1, 1, with(healthy("a")))).at(3*minute, rolling(0, 0, with())).
			at(4*minute, rolling(1, 1, with(healthy("b")))).endsAt(10*minute, result.DeadlineExceeded)
	})
	t.Run("a changed message", func(t *testing.T) {
		begin(t).at(0, rolling(1, 0)).at(minute, rolling(1, 0, func(s *progress.Snapshot) { s.Message = "soon" })).endsAt(10*minute, result.DeadlineExceeded)
	})
	t.Run("an old replica that recovers", func(t *testing.T) {
		fewer := func(s *progress.Snapshot) {
			s.Replicas.Ready = 2
			s.Replicas.Available = 2
		}
		begin(t).at(0, rolling(1, 0, fewer)).at(minute, rolling(1, 0)).endsAt(10*minute, result.DeadlineExceeded)
	})
	for name, advance := range map[string]func(*progress.Pod){
		"scheduled":   func(p *progress.Pod) { p.Scheduled = true },
		"pulled":      func(p *progress.Pod) { p.Pulled++ },
		"initialized": func(p *progress.Pod) { p.Initialized++ },
		"started":     func(p *progress.Pod) { p.Started++ },
		"ready":       func(p *progress.Pod) { p.Ready = true },
	} {
		t.Run("a pod is "+name, func(t *testing.T) {
			p := progress.Pod{UID: "a", Role: progress.RoleUpdated}
			s := begin(t).at(0, rolling(1, 0, with(p)))
			advance(&p)
			s.at(minute, rolling(1, 0, with(p))).endsAt(11*minute, result.DeadlineExceeded)
		})
	}
	t.Run("best values are rebased when the desired count drops", func(t *testing.T) {
		begin(t).at(0, rolling(3, 0)).at(minute, rolling(1, 0, desired(2))).at(2*minute, rolling(2, 0, desired(2))).endsAt(12*minute, result.DeadlineExceeded)
	})
}

func TestWhichDeadlineApplies(t *testing.T) {
	budget := func(s *progress.Snapshot) { s.Budget = 5 * minute }
	none := func(s *progress.Snapshot) { s.Deadline = 0 }
	begin(t).at(0, rolling(1, 0, budget)).endsAt(10*minute, result.DeadlineExceeded)
	begin(t).at(0, rolling(1, 0, budget, none)).endsAt(15*minute, result.DeadlineExceeded)
	begin(t, func(p *progress.Policy) { p.ProgressDeadline = minute }).at(0, rolling(1, 0, budget)).endsAt(minute, result.DeadlineExceeded)
}

func TestAStaleStatusCountsForNothing(t *testing.T) {
	s := begin(t).at(0, complete(stale)).endsAt(10*minute, result.DeadlineExceeded, "NotObserved")
	assert.Contains(t, s.status.Message, "never answered")
	begin(t).at(0, complete(stale)).at(9*minute, rolling(1, 0)).endsAt(19*minute, result.DeadlineExceeded)
}

func TestPauses(t *testing.T) {
	paused := rolling(1, 0, in(progress.Paused))
	t.Run("resuming grants a whole deadline", func(t *testing.T) {
		s := begin(t).at(0, rolling(1, 0)).at(9*minute, paused).at(40*minute, rolling(1, 0)).endsAt(50*minute, result.DeadlineExceeded)
		assert.Equal(t, 31*minute, s.status.Paused)
	})
	t.Run("the cutoff ends a pause that began late, and nothing else", func(t *testing.T) {
		cutoff := func(p *progress.Policy) { p.PauseCutoff = 8 * minute }
		begin(t, cutoff).at(0, rolling(1, 0)).at(7*minute, paused).endsAt(8*minute, result.Paused, "PauseTimeout")
		begin(t, cutoff).at(0, rolling(1, 0)).endsAt(10*minute, result.DeadlineExceeded)
	})
	t.Run("the limit is on a single pause", func(t *testing.T) {
		begin(t).at(0, paused).at(50*minute, rolling(1, 0)).at(51*minute, paused).endsAt(111*minute, result.Paused, "PauseTimeout")
	})
	t.Run("no limit", func(t *testing.T) {
		s := begin(t, func(p *progress.Policy) { p.PauseTimeout = 0 }).at(0, paused).at(100*time.Hour, paused).goesOn()
		assert.Zero(t, s.status.WakeIn)
	})
	for _, action := range []progress.PauseAction{progress.PauseFail, progress.PauseSucceed} {
		t.Run(string(action)+" covers only pauses that a person ends", func(t *testing.T) {
			begin(t, func(p *progress.Policy) { p.OnPause = action }).
				at(0, rolling(1, 0, in(progress.Running))).at(2*time.Hour, rolling(1, 0, in(progress.Running))).goesOn().
				at(3*time.Hour, paused).is(result.Paused)
		})
	}
	t.Run("a pause does not clear a timeout", func(t *testing.T) {
		begin(t, func(p *progress.Policy) { p.OnPause = progress.PauseSucceed }, func(p *progress.Policy) { p.ProgressDeadline = time.Hour }).
			at(0, rolling(1, 0, in(progress.Paused), timedOut)).is(result.DeadlineExceeded)
	})
}

func TestQueueing(t *testing.T) {
	queued := rolling(0, 0, in(progress.Queued))
	failOnPause := func(p *progress.Policy) { p.OnPause = progress.PauseFail }
	begin(t, failOnPause).at(0, queued).endsAt(time.Hour, result.TimedOut, "QueueTimeout")

	s := begin(t).at(0, rolling(2, 0)).at(minute, queued).at(30*minute, rolling(0, 0)).at(35*minute, rolling(1, 0)).endsAt(45*minute, result.DeadlineExceeded)
	assert.Equal(t, 29*minute, s.status.Queued)
	assert.Zero(t, s.status.Paused)
}

func TestUnseenTimeIsLeftOut(t *testing.T) {
	s := begin(t).at(0, rolling(1, 0))
	assert.Equal(t, result.StateUnseen, s.tracker.Unseen(5*minute, 4*minute).State)
	s.at(time.Hour, rolling(1, 0)).endsAt(66*minute, result.DeadlineExceeded)
}

func TestTheControllersOwnTimeout(t *testing.T) {
	stuck, reported := rolling(1, 0), rolling(1, 0, timedOut)
	t.Run("ends the wait when it appears", func(t *testing.T) {
		begin(t).at(0, stuck).at(minute, reported).is(result.DeadlineExceeded)
	})
	t.Run("is a warning under a deadline of the user's", func(t *testing.T) {
		begin(t, func(p *progress.Policy) { p.ProgressDeadline = time.Hour }).at(0, stuck).at(minute, reported).
			warns("ProgressDeadlineExceeded").endsAt(time.Hour, result.DeadlineExceeded)
	})
	t.Run("is a warning after progress", func(t *testing.T) {
		begin(t).at(0, rolling(0, 0)).at(minute, stuck).at(2*minute, reported).warns("ProgressDeadlineExceeded").endsAt(11*minute, result.DeadlineExceeded)
	})
	t.Run("is a warning after queueing", func(t *testing.T) {
		begin(t).at(0, rolling(1, 0, in(progress.Queued))).at(20*minute, reported).endsAt(30*minute, result.DeadlineExceeded)
	})
	t.Run("is a warning after an outage", func(t *testing.T) {
		s := begin(t).at(0, stuck)
		s.tracker.Unseen(minute, minute)
		s.at(4*minute, reported).endsAt(13*minute, result.DeadlineExceeded)
	})
	t.Run("is a warning where it can be false", func(t *testing.T) {
		advisory := rolling(1, 0, func(s *progress.Snapshot) { s.Timeout = &progress.Timeout{Advisory: true} })
		begin(t).at(0, advisory).endsAt(10*minute, result.DeadlineExceeded)
	})
	t.Run("from an earlier revision is ignored", func(t *testing.T) {
		begin(t, func(p *progress.Policy) { p.AfterRevision = "1" }).at(0, rolling(1, 0, revision("1"), timedOut)).
			at(minute, reported).endsAt(11*minute, result.DeadlineExceeded)
	})
	t.Run("at the start gets the fault grace", func(t *testing.T) {
		begin(t).at(0, reported).endsAt(3*minute, result.DeadlineExceeded)
		begin(t).at(0, reported).at(minute, rolling(2, 0, timedOut)).endsAt(11*minute, result.DeadlineExceeded)
	})
	t.Run("at the start stands for a single look", func(t *testing.T) {
		assert.Equal(t, result.DeadlineExceeded, begin(t).tracker.ObserveOnce(0, &reported).Outcome)
	})
}

func TestTheDeadlineStartsAfterAJobsBackOff(t *testing.T) {
	backingOff := rolling(0, 0, func(s *progress.Snapshot) { s.BackOff = 6 * minute })
	begin(t).at(0, backingOff).endsAt(16*minute, result.DeadlineExceeded)
}

func TestAnAcceptedPauseDoesNotPassACrashingPod(t *testing.T) {
	succeed := func(p *progress.Policy) { p.OnPause = progress.PauseSucceed }
	paused := func(p progress.Pod) progress.Snapshot { return rolling(1, 1, in(progress.Paused), with(p)) }
	begin(t, succeed).at(0, paused(healthy("a"))).is(result.Paused)
	begin(t, succeed).at(0, paused(pod("a", true, progress.Container{Running: true, NoProbe: true}))).endsAt(10*second, result.Paused)
	begin(t, succeed).at(0, paused(pod("a", false, progress.Container{Restarts: 3}))).endsAt(3*minute, result.Failed)
	begin(t, succeed).at(0, paused(pod("a", false, progress.Container{Stopped: true}))).endsAt(10*minute, result.DeadlineExceeded)
}

func TestAnAcceptedPauseDoesNotPassAnUnreadyPod(t *testing.T) {
	succeed := func(p *progress.Policy) { p.OnPause = progress.PauseSucceed }
	paused := func(p progress.Pod) progress.Snapshot { return rolling(1, 1, in(progress.Paused), with(p)) }
	t.Run("that fails its probe", func(t *testing.T) {
		begin(t, succeed).at(0, paused(unready("a"))).endsAt(10*minute, result.DeadlineExceeded)
	})
	t.Run("until it has started", func(t *testing.T) {
		begin(t, succeed).at(0, paused(unready("a"))).goesOn().at(minute, paused(healthy("a"))).is(result.Paused)
	})
	t.Run("but gives it a whole deadline after a long analysis", func(t *testing.T) {
		begin(t, succeed).at(0, paused(healthy("a"))).is(result.Paused).
			at(time.Hour, paused(unready("a"))).endsAt(time.Hour+10*minute, result.DeadlineExceeded)
	})
	t.Run("where pods cannot be read", func(t *testing.T) {
		begin(t, succeed).at(0, rolling(1, 1, in(progress.Paused), podsDenied)).is(result.Paused)
		begin(t, succeed).at(0, rolling(1, 0, in(progress.Paused), podsDenied)).endsAt(10*minute, result.DeadlineExceeded)
	})
}

func TestARunningJobIsNotStalled(t *testing.T) {
	job := func(phase progress.Phase) progress.Snapshot {
		crashing := pod("a", false, progress.Container{Restarts: 5})
		return rolling(1, 0, in(phase), with(crashing), func(s *progress.Snapshot) {
			s.Batch = true
			s.Counts = nil
		})
	}
	begin(t).at(0, job(progress.Running)).at(5*time.Hour, job(progress.Rolling)).endsAt(5*time.Hour+10*minute, result.DeadlineExceeded)
	begin(t).at(0, job(progress.Complete)).is(result.Succeeded)
	begin(t, func(p *progress.Policy) { p.FailFast = false }).at(0, job(progress.Failed)).is(result.Failed)
}
