package progress_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	second = time.Second
	minute = time.Minute
)

// clusterNow is the API server's time in every snapshot that a test gives.
var clusterNow = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func ago(age time.Duration) time.Time { return clusterNow.Add(-age) }

// story feeds one tracker on a fake clock.
type story struct {
	*testing.T
	tracker *progress.Tracker
	last    progress.Snapshot
	elapsed time.Duration
	status  progress.Status
}

func begin(t *testing.T, settings ...func(*progress.Policy)) *story {
	t.Helper()
	policy := progress.DefaultPolicy()
	for _, set := range settings {
		set(&policy)
	}
	require.NoError(t, policy.Validate())
	return &story{T: t, tracker: progress.New(policy, progress.Start{})}
}

func (s *story) at(elapsed time.Duration, snapshot progress.Snapshot) *story {
	s.last = snapshot
	s.elapsed = elapsed
	s.status = s.tracker.Observe(elapsed, &snapshot)
	return s
}

func (s *story) is(outcome result.Outcome, reason ...string) *story {
	s.Helper()
	require.Equal(s, outcome, s.status.Outcome, s.status.Message)
	if len(reason) > 0 {
		require.Equal(s, reason[0], s.status.Reason, s.status.Message)
	}
	return s
}

func (s *story) goesOn() *story {
	s.Helper()
	return s.is(result.Progressing)
}

// endsAt lets nothing change, wakes the tracker only when it asks, and expects the verdict at that time.
func (s *story) endsAt(elapsed time.Duration, outcome result.Outcome, reason ...string) *story {
	s.Helper()
	s.goesOn()
	for {
		require.Positive(s, s.status.WakeIn, "it would wait for ever: %s", s.status.Message)
		woken := s.elapsed + s.status.WakeIn
		s.last.Now = s.last.Now.Add(s.status.WakeIn)
		s.at(woken, s.last)
		if s.status.Outcome != result.Progressing {
			require.Equal(s, elapsed, woken, s.status.Message)
			return s.is(outcome, reason...)
		}
	}
}

func (s *story) warns(text string) *story {
	s.Helper()
	require.Contains(s, fmt.Sprint(s.status.Warnings), text)
	return s
}

type edit = func(*progress.Snapshot)

// rolling is a workload of three replicas with a deadline of ten minutes.
func rolling(updated, available int, edits ...edit) progress.Snapshot {
	s := progress.Snapshot{
		UID: "uid", Template: "v2", Revision: "2", Images: []string{"shop/web:2"}, Fresh: true, Deadline: 10 * minute,
		Now: clusterNow, Scalable: true, PodAccess: progress.PodsNone,
		Replicas: result.Replicas{Desired: 3, Updated: updated, Old: 3 - available, Ready: 3, Available: 3},
		Counts:   &progress.Counts{UpdatedAvailable: available},
	}
	for _, apply := range edits {
		apply(&s)
	}
	return s
}

func complete(edits ...edit) progress.Snapshot {
	return rolling(3, 3, append([]edit{in(progress.Complete)}, edits...)...)
}

func in(phase progress.Phase) edit { return func(s *progress.Snapshot) { s.Phase = phase } }

func stale(s *progress.Snapshot) { s.Fresh = false }

func timedOut(s *progress.Snapshot) { s.Timeout = &progress.Timeout{Message: "timed out"} }

func unprobed(s *progress.Snapshot) { s.NoProbe = true }

func podsDenied(s *progress.Snapshot) { s.PodAccess = progress.PodsDenied }

func desired(n int) edit { return func(s *progress.Snapshot) { s.Replicas.Desired = n } }

func revision(n string) edit {
	return func(s *progress.Snapshot) {
		s.Template = "v" + n
		s.Revision = n
		s.Images = []string{"shop/web:" + n}
	}
}

func with(pods ...progress.Pod) edit {
	return func(s *progress.Snapshot) {
		s.PodAccess = progress.PodsRead
		s.Pods = &progress.PodSet{}
		for _, one := range pods {
			s.Pods.Put(&one)
		}
	}
}

func pod(name string, ready bool, container progress.Container) progress.Pod {
	container.Name = "app"
	return progress.Pod{
		UID: name, Name: name, CreatedAt: ago(24 * time.Hour), Role: progress.RoleUpdated, Scheduled: true, Ready: ready,
		Containers: []progress.Container{container},
	}
}

func healthy(name string) progress.Pod {
	return pod(name, true, progress.Container{Running: true, StartedAt: ago(time.Hour)})
}

func unready(name string) progress.Pod { return pod(name, false, progress.Container{Running: true}) }

func faulty(kind progress.FaultKind, reason string) progress.Pod {
	p := pod("a", false, progress.Container{})
	p.Fault = &progress.Fault{Kind: kind, Reason: reason}
	return p
}

func terminating(p progress.Pod) progress.Pod {
	p.Terminating = true
	return p
}

func old(p progress.Pod) progress.Pod {
	p.Role = progress.RoleOld
	return p
}

func allHealthy(s *progress.Snapshot) { with(healthy("a"), healthy("b"), healthy("c"))(s) }

func onNode(p progress.Pod) progress.Pod {
	p.Slot = "node-" + p.Name
	return p
}
