package progress_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func stableFor(d time.Duration) func(*progress.Policy) {
	return func(p *progress.Policy) { p.StableFor = &d }
}

func minAvailable(share string) func(*progress.Policy) {
	return func(p *progress.Policy) { p.MinAvailable = share }
}

func TestReadyIsNotAlwaysEvidence(t *testing.T) {
	running := func(c progress.Container) progress.Snapshot {
		c.Running = true
		return complete(unprobed, with(healthy("a"), healthy("b"), pod("c", true, c)))
	}
	young := running(progress.Container{NoProbe: true})
	t.Run("a container with no probe must run for ten seconds, which is no stall", func(t *testing.T) {
		begin(t, func(p *progress.Policy) { p.ProgressDeadline = second }).at(0, young).endsAt(10*second, result.Succeeded).warns("probe")
	})
	t.Run("one that started long ago does not wait", func(t *testing.T) {
		begin(t).at(0, running(progress.Container{NoProbe: true, StartedAt: ago(minute)})).is(result.Succeeded)
	})
	t.Run("one that crashed must outlast its last run, probe or not", func(t *testing.T) {
		begin(t).at(0, running(progress.Container{Restarts: 1, LastRun: 30 * second})).endsAt(40*second, result.Succeeded)
		begin(t).at(0, running(progress.Container{Restarts: 1, LastRun: time.Hour})).is(result.Succeeded)
		begin(t).at(0, running(progress.Container{Restarts: 1, LastRun: time.Hour, LastRunGuessed: true})).endsAt(190*second, result.Succeeded)
	})
	t.Run("a run of a few seconds is short whatever the grace", func(t *testing.T) {
		noGrace := func(p *progress.Policy) { p.FaultGrace = 0 }
		begin(t, noGrace).at(0, running(progress.Container{Restarts: 1, LastRun: 2 * second})).endsAt(12*second, result.Succeeded)
	})
	t.Run("a longer minReadySeconds replaces the ten seconds, and a shorter one does not", func(t *testing.T) {
		for minReady, wait := range map[time.Duration]time.Duration{second: 10 * second, minute: minute} {
			snapshot := young
			snapshot.MinReady = minReady
			begin(t).at(0, snapshot).endsAt(wait, result.Succeeded)
		}
	})
	t.Run("a container with only a liveness probe must outlast it", func(t *testing.T) {
		snapshot := young
		snapshot.LivenessWindow = minute
		begin(t, func(p *progress.Policy) { p.ProgressDeadline = second }).at(0, snapshot).endsAt(70*second, result.Succeeded)
	})
	t.Run("a status that lags behind a crash does not pass", func(t *testing.T) {
		down := complete(with(healthy("a"), healthy("b"), pod("c", false, progress.Container{NoProbe: true})))
		begin(t).at(0, young).at(2*second, down).endsAt(10*minute+2*second, result.DeadlineExceeded)
	})
	t.Run("a node that reports a start late gets as long again to report a crash", func(t *testing.T) {
		starting := rolling(3, 2, unprobed, with(healthy("a"), healthy("b"), pod("c", false, progress.Container{NoProbe: true})))
		for age, wait := range map[time.Duration]time.Duration{3 * second: 7 * second, 15 * second: 19 * second, time.Hour: 37 * second} {
			s := begin(t).at(0, starting).at(minute, running(progress.Container{NoProbe: true, StartedAt: ago(age)}))
			s.at(minute+wait-second, running(progress.Container{NoProbe: true, StartedAt: ago(age + wait - second)})).goesOn()
			s.at(minute+wait, running(progress.Container{NoProbe: true, StartedAt: ago(age + wait)})).is(result.Succeeded)
		}
		begin(t).at(0, starting).at(minute, running(progress.Container{StartedAt: ago(15 * second)})).is(result.Succeeded)
	})
	t.Run("without pods it must stay complete for ten seconds", func(t *testing.T) {
		blind := complete(unprobed, podsDenied)
		begin(t).at(0, blind).at(2*second, rolling(3, 2, podsDenied)).at(5*second, blind).is(result.Progressing, progress.ReasonConfirming).endsAt(15*second, result.Succeeded)
	})
	t.Run("without pods it must outlast a liveness probe too", func(t *testing.T) {
		blind := complete(unprobed, podsDenied)
		blind.LivenessWindow = minute
		begin(t, func(p *progress.Policy) { p.ProgressDeadline = second }).at(0, blind).endsAt(70*second, result.Succeeded)
	})
	t.Run("an explicit stable period replaces the rule", func(t *testing.T) {
		begin(t, stableFor(0)).at(0, young).is(result.Succeeded)
	})
}

func TestStableFor(t *testing.T) {
	steady := complete(with(healthy("a"), healthy("b"), healthy("c")))
	third := func(p progress.Pod) edit { return with(healthy("a"), healthy("b"), p) }
	restarted := pod("c", true, progress.Container{Running: true, Restarts: 1})
	t.Run("the deadline does not run while complete", func(t *testing.T) {
		begin(t, stableFor(time.Hour)).at(0, steady).endsAt(time.Hour, result.Succeeded)
	})
	t.Run("a restart starts it again", func(t *testing.T) {
		begin(t, stableFor(minute)).at(0, steady).at(50*second, complete(third(restarted))).endsAt(110*second, result.Succeeded)
	})
	t.Run("so does a replica turning unready", func(t *testing.T) {
		begin(t, stableFor(minute)).at(0, steady).at(50*second, rolling(3, 2, third(unready("c")))).at(55*second, steady).endsAt(115*second, result.Succeeded)
	})
	t.Run("eviction does not", func(t *testing.T) {
		begin(t, stableFor(minute)).at(0, steady).at(50*second, rolling(3, 2, third(terminating(unready("c"))))).
			at(52*second, rolling(3, 2, third(unready("d")))).at(55*second, complete(third(healthy("d")))).endsAt(65*second, result.Succeeded)
	})
	t.Run("scaling does not", func(t *testing.T) {
		scaled := rolling(4, 3, desired(4), with(healthy("a"), healthy("b"), healthy("c"), unready("d")))
		begin(t, stableFor(minute)).at(0, steady).at(50*second, scaled).endsAt(minute, result.Succeeded)
	})
	t.Run("a pod that min-available can spare does not", func(t *testing.T) {
		begin(t, stableFor(minute), minAvailable("2")).at(0, rolling(3, 2, third(unready("c")))).
			at(50*second, rolling(3, 2, third(restarted))).endsAt(minute, result.Succeeded)
	})
	t.Run("nor does that pod's crash loop fail it", func(t *testing.T) {
		begin(t, stableFor(time.Hour), minAvailable("2")).at(0, rolling(3, 2, third(pod("c", false, progress.Container{Restarts: 5})))).endsAt(time.Hour, result.Succeeded)
	})
	t.Run("restarts that keep coming end it", func(t *testing.T) {
		s := begin(t, stableFor(10*minute))
		for n := range 6 {
			s.at(time.Duration(n)*5*minute, complete(third(pod("c", true, progress.Container{Running: true, Restarts: n, LastRun: 5 * minute}))))
		}
		s.is(result.Failed, "Unstable")
	})
	t.Run("on a kind with no pods, turning incomplete does", func(t *testing.T) {
		begin(t, stableFor(minute)).at(0, complete()).at(50*second, rolling(3, 2)).at(55*second, complete()).endsAt(115*second, result.Succeeded)
	})
}

func TestAFlagThatNeedsPodsIsRefusedWithoutThem(t *testing.T) {
	begin(t, stableFor(minute)).at(0, complete(podsDenied)).is(result.Error, "Forbidden")
	begin(t, func(p *progress.Policy) { p.WaitOldPods = true }).at(0, rolling(1, 0, podsDenied)).is(result.Error, "Forbidden")
}

func TestWaitOldPods(t *testing.T) {
	waitOld := func(p *progress.Policy) { p.WaitOldPods = true }
	stopping := terminating(old(healthy("z")))
	stopping.GraceEndsAt = clusterNow.Add(time.Hour)
	lingering := complete(with(healthy("a"), healthy("b"), healthy("c"), stopping))
	begin(t).at(0, lingering).is(result.Succeeded)
	begin(t, waitOld).at(0, lingering).at(second, complete(allHealthy)).is(result.Succeeded)

	t.Run("the deadline starts after the grace period", func(t *testing.T) {
		begin(t, waitOld).at(0, lingering).endsAt(70*minute, result.DeadlineExceeded)
		begin(t, waitOld).at(0, rolling(0, 0, with(stopping))).endsAt(70*minute, result.DeadlineExceeded)
	})
	t.Run("unless a new pod is what stalls", func(t *testing.T) {
		begin(t, waitOld).at(0, rolling(1, 0, with(unready("a"), stopping))).endsAt(10*minute, result.DeadlineExceeded)
	})
	t.Run("a partition's old pods stay", func(t *testing.T) {
		partitioned := complete(with(healthy("a"), healthy("b"), old(healthy("c"))))
		partitioned.Replicas.Old = 1
		partitioned.Counts.Partition = 1
		begin(t, waitOld).at(0, partitioned).is(result.Succeeded)
	})
}

func TestMinAvailable(t *testing.T) {
	begin(t, minAvailable("50%")).at(0, rolling(3, 1)).goesOn().at(second, rolling(3, 2)).is(result.Succeeded, "MinAvailableReached").warns("--min-available")
	begin(t, minAvailable("9")).at(0, rolling(3, 2)).goesOn().at(second, complete()).is(result.Succeeded, "Complete")
	begin(t, minAvailable("1")).at(0, rolling(3, 2, func(s *progress.Snapshot) { s.Counts = nil })).goesOn().warns("does not apply")
}

func TestWithoutPodsMinAvailableIsNotMetByPodsThatCrashInTurn(t *testing.T) {
	begin(t, minAvailable("1")).at(0, rolling(3, 2, podsDenied)).at(8*second, rolling(3, 1, podsDenied)).endsAt(18*second, result.Succeeded)
}

func TestReplicasAddedDuringTheWait(t *testing.T) {
	scaled := func(third, fourth progress.Pod) progress.Snapshot {
		return rolling(4, 3, desired(4), with(healthy("a"), healthy("b"), third, fourth))
	}
	started := func(t *testing.T) *story {
		return begin(t).at(0, rolling(3, 2, with(healthy("a"), healthy("b"), unready("c"))))
	}
	started(t).at(second, scaled(healthy("c"), unready("d"))).is(result.Succeeded, "Complete").warns("from 3 to 4")

	t.Run("cannot stand in for an original one", func(t *testing.T) {
		started(t).at(second, scaled(unready("c"), healthy("d"))).goesOn()
	})
	t.Run("are excused only while they are merely starting", func(t *testing.T) {
		for _, container := range []progress.Container{{Stopped: true}, {Running: true, Restarts: 1}} {
			started(t).at(second, scaled(healthy("c"), pod("d", false, container))).goesOn()
		}
		started(t).at(second, scaled(unready("c"), healthy("d"))).at(2*second, scaled(healthy("c"), unready("d"))).goesOn()
	})
	t.Run("do not hold up a kind whose status alone says that it is complete", func(t *testing.T) {
		uncounted := func(s *progress.Snapshot) { s.Counts = nil }
		autoscaled := func(second progress.Pod) *story {
			return begin(t).at(0, rolling(1, 0, desired(1), uncounted, with(unready("a")))).
				at(minute, complete(desired(2), uncounted, with(healthy("a"), second)))
		}
		autoscaled(unready("b")).is(result.Succeeded)
		autoscaled(pod("b", false, progress.Container{Stopped: true})).goesOn()
	})
	t.Run("are all awaited where pods cannot be read", func(t *testing.T) {
		begin(t).at(0, rolling(1, 0, podsDenied)).at(second, rolling(4, 3, desired(4), podsDenied)).endsAt(10*minute+second, result.DeadlineExceeded)
	})
	t.Run("hold it up if they were there at the start", func(t *testing.T) {
		begin(t).at(0, rolling(5, 3, desired(5))).endsAt(10*minute, result.DeadlineExceeded)
	})
	updated := func(s *progress.Snapshot) { s.Replicas.Old = 0 }
	t.Run("are told apart even if their pod comes before the status", func(t *testing.T) {
		pods := with(onNode(healthy("a")), onNode(unready("b")), onNode(healthy("c")))
		begin(t).at(0, rolling(2, 1, desired(2), updated, with(onNode(healthy("a")), onNode(unready("b"))))).
			at(second, rolling(2, 1, desired(2), updated, pods)).goesOn().at(2*second, rolling(3, 2, updated, pods)).goesOn()
	})
	t.Run("do not include a node that drops out and returns", func(t *testing.T) {
		pods := with(onNode(healthy("a")), onNode(unready("b")))
		begin(t).at(0, rolling(2, 1, desired(2), updated, pods)).at(second, rolling(1, 0, desired(1), updated, pods)).
			at(2*second, rolling(2, 1, desired(2), updated, pods)).goesOn()
	})
	t.Run("do not include a node that had no pod at first sight", func(t *testing.T) {
		leaving := onNode(terminating(old(healthy("z"))))
		begin(t).at(0, rolling(1, 1, desired(2), updated, with(onNode(healthy("a")), leaving))).
			at(second, rolling(2, 1, desired(2), updated, with(onNode(healthy("a")), onNode(unready("b"))))).goesOn()
	})
	t.Run("cannot stand in for a pod on an original node", func(t *testing.T) {
		begin(t).at(0, rolling(3, 0, with(onNode(unready("a")), onNode(unready("b")), onNode(unready("c"))))).
			at(second, rolling(4, 3, desired(4), with(onNode(healthy("a")), onNode(healthy("b")), onNode(unready("c")), onNode(healthy("d"))))).goesOn().
			at(2*second, rolling(4, 3, desired(4), with(onNode(healthy("a")), onNode(healthy("b")), onNode(healthy("c")), onNode(unready("e"))))).is(result.Succeeded)
	})
}

func TestAWorkloadThatHasPassedMustStayHealthy(t *testing.T) {
	passed := func(t *testing.T) *story {
		s := begin(t).at(0, rolling(1, 0, with(unready("a")))).at(0, complete(allHealthy)).is(result.Succeeded)
		s.tracker.RequireHealth()
		return s
	}
	third := func(p progress.Pod) progress.Snapshot { return rolling(3, 2, with(healthy("a"), healthy("b"), p)) }
	t.Run("a replica may be unready for a moment", func(t *testing.T) {
		passed(t).at(second, third(unready("c"))).goesOn().at(2*second, complete(allHealthy)).is(result.Succeeded)
	})
	t.Run("but not for 30 s", func(t *testing.T) {
		passed(t).at(second, third(unready("c"))).endsAt(31*second, result.Failed, "Degraded").at(minute, complete(allHealthy)).is(result.Failed)
	})
	t.Run("a restart fails it", func(t *testing.T) {
		passed(t).at(second, third(pod("c", true, progress.Container{Running: true, Restarts: 1}))).is(result.Failed, "Degraded")
	})
	t.Run("each evicted pod's replacement gets a whole deadline", func(t *testing.T) {
		s := passed(t)
		for _, at := range []time.Duration{0, time.Hour, 2 * time.Hour} {
			s.at(at, third(unready("d"))).at(at+9*minute, third(unready("d"))).goesOn()
			s.at(at+9*minute, complete(allHealthy)).is(result.Succeeded)
		}
	})
}

func TestPodsOutrankTheStatus(t *testing.T) {
	for name, pods := range map[string]edit{
		"too few":         with(healthy("a"), healthy("b")),
		"only old ones":   with(old(healthy("a")), old(healthy("b")), old(healthy("c"))),
		"one is old":      with(healthy("a"), healthy("b"), healthy("c"), old(healthy("d"))),
		"one is unready":  with(healthy("a"), healthy("b"), unready("c")),
		"one is stopping": with(healthy("a"), healthy("b"), terminating(healthy("c"))),
		"not looked for":  func(s *progress.Snapshot) { s.PodAccess = progress.PodsUnread },
	} {
		t.Run(name, func(t *testing.T) { begin(t).at(0, complete(pods)).endsAt(10*minute, result.DeadlineExceeded) })
	}
}

func TestZeroReplicasProveNothing(t *testing.T) {
	none := rolling(0, 0, in(progress.Complete), with())
	none.Replicas = result.Replicas{}
	assert.Contains(t, begin(t).at(0, none).is(result.Succeeded, "ScaledToZero").status.Message, "no pod of this revision ran")
	begin(t).at(0, crashing(1, false)).at(second, none).is(result.Failed, "ScaledToZero")
	begin(t).at(0, rolling(1, 0, stale)).at(second, none).is(result.Failed, "ScaledToZero")

	working := rolling(1, 1, with(healthy("a")))
	begin(t).at(0, working).at(second, none).is(result.Succeeded, "ScaledToZero")
	t.Run("a pod that was ready once and then crashed has not worked", func(t *testing.T) {
		begin(t).at(0, working).at(second, crashing(1, false)).at(2*second, none).is(result.Failed, "ScaledToZero")
	})
}

func TestAStatusThatCanBeEarlyIsHeld(t *testing.T) {
	held := complete(func(s *progress.Snapshot) { s.ConfirmFor = 5 * second })
	begin(t).at(0, held).at(second, rolling(3, 0)).at(minute, held).endsAt(65*second, result.Succeeded)

	broken := held
	broken.Phase = progress.Failed
	begin(t).at(0, broken).is(result.Progressing, progress.ReasonConfirming).at(second, rolling(3, 0)).at(minute, broken).endsAt(65*second, result.Failed)
}
