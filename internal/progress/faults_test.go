package progress_test

import (
	"testing"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func crashing(restarts int, running bool) progress.Snapshot {
	return rolling(1, 0, with(pod("a", false, progress.Container{Restarts: restarts, Running: running, LastRun: 2 * second})))
}

func TestALastingFaultEndsTheWait(t *testing.T) {
	unpulled := with(faulty(progress.FaultImage, "ImagePullBackOff"))
	pulling := rolling(1, 0, unpulled)
	t.Run("after the grace", func(t *testing.T) {
		begin(t).at(0, pulling).endsAt(3*minute, result.Failed, "ImagePullBackOff")
	})
	t.Run("not without fail-fast", func(t *testing.T) {
		begin(t, func(p *progress.Policy) { p.FailFast = false }).at(0, pulling).endsAt(10*minute, result.DeadlineExceeded)
	})
	t.Run("progress grants a new grace", func(t *testing.T) {
		begin(t).at(0, pulling).at(2*minute, rolling(2, 0, unpulled)).endsAt(5*minute, result.Failed)
	})
	t.Run("a pause stops the grace", func(t *testing.T) {
		begin(t).at(0, pulling).at(minute, rolling(1, 0, unpulled, in(progress.Paused))).at(30*minute, pulling).endsAt(32*minute, result.Failed)
	})
	t.Run("one that was long gone gets a new grace", func(t *testing.T) {
		begin(t).at(0, pulling).at(second, rolling(1, 0, with(unready("a")))).at(5*minute, pulling).endsAt(8*minute, result.Failed)
	})
	t.Run("at once if it cannot heal", func(t *testing.T) {
		begin(t).at(0, rolling(1, 0, with(faulty(progress.FaultFatal, "InvalidImageName")))).is(result.Failed, "InvalidImageName")
	})
	t.Run("never for an old or terminating pod", func(t *testing.T) {
		bad := faulty(progress.FaultFatal, "InvalidImageName")
		begin(t).at(0, rolling(1, 0, with(old(bad), terminating(bad)))).endsAt(10*minute, result.DeadlineExceeded)
	})
}

func TestCrashLoops(t *testing.T) {
	t.Run("need three restarts", func(t *testing.T) {
		begin(t).at(0, crashing(2, false)).endsAt(10*minute, result.DeadlineExceeded)
	})
	t.Run("a brief run does not restart the grace", func(t *testing.T) {
		begin(t).at(0, crashing(3, false)).at(minute, crashing(4, true)).at(minute+2*second, crashing(4, false)).endsAt(3*minute, result.Failed, "CrashLoopBackOff")
	})
	t.Run("the run under way at the end of the grace gets its chance", func(t *testing.T) {
		s := func() *story {
			return begin(t).at(0, crashing(3, false)).at(179*second, crashing(4, true)).at(180*second, crashing(4, true)).goesOn()
		}
		s().at(181*second, crashing(4, false)).is(result.Failed)
		s().at(181*second, crashing(5, true)).is(result.Failed)
		s().endsAt(10*minute, result.DeadlineExceeded)
	})
}

func TestACrashLoopMayBeWaitingForAJob(t *testing.T) {
	afterJob := func(t *testing.T) *story {
		s := begin(t)
		s.tracker.SetJobRunning(true)
		s.at(0, crashing(3, false)).at(4*minute, crashing(6, false)).goesOn()
		s.tracker.SetJobRunning(false)
		return s.at(4*minute, crashing(6, false))
	}
	t.Run("the grace starts when the Job ends", func(t *testing.T) {
		afterJob(t).at(5*minute, crashing(7, false)).endsAt(7*minute, result.Failed, "CrashLoopBackOff")
	})
	t.Run("a back-off that outlasts the grace is waited out", func(t *testing.T) {
		afterJob(t).at(8*minute, crashing(6, false)).goesOn().at(9*minute, complete(allHealthy)).is(result.Succeeded)
		afterJob(t).at(8*minute, crashing(6, false)).at(9*minute, crashing(7, false)).is(result.Failed)
	})
}

func TestARestartForAnUpdateInPlaceIsNoCrash(t *testing.T) {
	updated := pod("c", true, progress.Container{Running: true, Restarts: 4, RestartsBeforeUpdate: 4, LastRun: minute})
	begin(t).at(0, complete(with(healthy("a"), healthy("b"), updated))).is(result.Succeeded)
}

func TestNewAttemptsGiveACrashNoNewGrace(t *testing.T) {
	attempt := func(phase progress.Phase) progress.Snapshot {
		p := unready("a")
		s := rolling(1, 0, in(phase))
		s.Batch = true
		if phase == progress.Running {
			p.Started = 1
		} else {
			s.Fault = &progress.Fault{Kind: progress.FaultCrash, Reason: "CrashLoopBackOff"}
		}
		with(p)(&s)
		return s
	}
	s := begin(t)
	for _, at := range []time.Duration{0, minute, 2 * minute} {
		s.at(at, attempt(progress.Rolling)).at(at+50*second, attempt(progress.Running)).goesOn()
	}
	s.at(3*minute, attempt(progress.Rolling)).is(result.Failed, "CrashLoopBackOff")
}

func TestAQuotaErrorWaitsForOldPodsToGo(t *testing.T) {
	quota := func(s *progress.Snapshot) {
		s.Fault = &progress.Fault{Kind: progress.FaultQuota, Reason: "FailedCreate"}
	}
	begin(t).at(0, rolling(0, 0, quota, with(old(healthy("a"))))).endsAt(3*minute, result.Failed, "FailedCreate")
	begin(t).at(0, rolling(0, 0, quota, with(terminating(old(healthy("a")))))).endsAt(10*minute, result.DeadlineExceeded)
	// An old pod goes when the new one is available, however slowly that starts.
	begin(t).at(0, rolling(1, 0, quota, with(old(healthy("a"))))).endsAt(10*minute, result.DeadlineExceeded)
	begin(t).at(0, rolling(1, 1, quota, with(old(healthy("a"))))).endsAt(3*minute, result.Failed, "FailedCreate")
}
