package progress_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestTheRevisionIsPinned(t *testing.T) {
	s := begin(t).at(0, rolling(1, 0)).at(second, complete(revision("3"), stale)).is(result.Superseded)
	assert.Equal(t, "2", s.status.Revision)
	begin(t).at(0, rolling(1, 0)).at(second, complete(func(s *progress.Snapshot) { s.UID = "other" })).is(result.Superseded)
	begin(t).at(0, rolling(1, 0)).at(second, rolling(1, 0, desired(5), stale)).at(2*second, rolling(1, 0, in(progress.Paused))).goesOn()
}

func TestFollowingANewerRevision(t *testing.T) {
	follow := func(p *progress.Policy) { p.OnSuperseded = progress.SupersededFollow }
	s := begin(t, follow).at(0, rolling(2, 0)).at(9*minute, rolling(1, 0, revision("3"))).warns("following").endsAt(19*minute, result.DeadlineExceeded)
	assert.Equal(t, "3", s.status.Revision)

	t.Run("not to one without the expected image", func(t *testing.T) {
		begin(t, follow, func(p *progress.Policy) { p.ExpectImages = []string{"shop/web:2"} }).
			at(0, rolling(1, 0)).at(minute, complete(revision("1"))).endsAt(11*minute, result.DeadlineExceeded, "ImageNotSeen")
	})
	t.Run("across a delete and a create", func(t *testing.T) {
		deleted := func() *story {
			return begin(t, follow).at(0, rolling(1, 0)).at(second, progress.Snapshot{Missing: true})
		}
		deleted().goesOn().at(2*second, complete(func(s *progress.Snapshot) { s.UID = "other" })).is(result.Succeeded)
		deleted().endsAt(11*second, result.Failed, "Deleted")
	})
	t.Run("not once it has passed", func(t *testing.T) {
		s := begin(t, follow).at(0, complete())
		s.tracker.RequireHealth()
		s.at(second, complete(revision("3"))).is(result.Superseded)
	})
}

func TestHoldingForTheExpectedRevision(t *testing.T) {
	for name, expect := range map[string]func(*progress.Policy){
		"image":          func(p *progress.Policy) { p.ExpectImages = []string{"docker.io/shop/web:2"} },
		"revision":       func(p *progress.Policy) { p.Revision = "2" },
		"after revision": func(p *progress.Policy) { p.AfterRevision = "1" },
	} {
		t.Run(name, func(t *testing.T) {
			begin(t, expect).at(0, complete(revision("1"))).endsAt(10*minute, result.DeadlineExceeded)
			begin(t, expect).at(0, complete(revision("1"))).at(9*minute, rolling(1, 0)).endsAt(19*minute, result.DeadlineExceeded)
			begin(t, expect).at(0, complete(revision("1"))).at(minute, progress.Snapshot{Missing: true}).goesOn().at(2*minute, complete()).is(result.Succeeded)
		})
	}
	begin(t, func(p *progress.Policy) { p.Revision = "2" }).at(0, complete(revision("10"))).is(result.Superseded)
}

func TestARestartIsFollowed(t *testing.T) {
	restarted := func(s *progress.Snapshot) { s.Restart = progress.RestartMarkers{Count: 1, Digest: "a"} }
	begin(t).at(0, rolling(1, 0)).at(minute, rolling(0, 0, restarted)).warns("restart").at(2*minute, complete(restarted)).is(result.Succeeded)
	t.Run("but not the rollback of one", func(t *testing.T) {
		begin(t).at(0, rolling(1, 0, restarted)).at(minute, complete()).is(result.Superseded)
	})
}

func TestAManifestIsAnExpectation(t *testing.T) {
	fromManifest := func() *story {
		return &story{T: t, tracker: progress.New(progress.DefaultPolicy(), progress.Start{ManifestImages: []string{"shop/web:2"}})}
	}
	s := fromManifest().at(0, complete(revision("1"))).endsAt(10*minute, result.DeadlineExceeded, "ImageNotSeen")
	assert.Regexp(t, "shop/web:2.*shop/web:1.*--expect-manifest=false", s.status.Message)
	fromManifest().at(0, complete(revision("1"))).at(minute, complete()).is(result.Succeeded)
}

func TestAnAfterRevisionThatCannotTellTheReleasesApart(t *testing.T) {
	empty := func(p *progress.Policy) { p.FirstRevisionOnly = true }
	begin(t, empty).at(0, complete(func(s *progress.Snapshot) { s.FirstRevision = true })).is(result.Succeeded)
	begin(t, empty).at(0, complete()).is(result.Error)
	begin(t, func(p *progress.Policy) { p.AfterRevision = "2,7" }).at(0, complete()).is(result.Error)
}

func TestAMissingTarget(t *testing.T) {
	missing := progress.Snapshot{Missing: true}
	patient := func(p *progress.Policy) { p.AppearTimeout = minute }
	begin(t).at(0, missing).is(result.Error, "NotFound")
	begin(t, patient).at(0, missing).endsAt(minute, result.Error, "NotFound")
	begin(t, patient).at(0, missing).at(second, rolling(1, 0)).at(2*second, missing).is(result.Failed, "Deleted")
}
