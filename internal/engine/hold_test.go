package engine_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// amend lets a story change each reading of a Bundle.
func (r *run) amend(change func(view workload.View, name string, reading *workload.Reading)) {
	read := func(view workload.View, object *kube.Object) (*workload.Reading, error) {
		reading, err := readBundle(view, object)
		if err == nil {
			change(view, object.Name, reading)
		}
		return reading, err
	}
	r.catalog[slices.IndexFunc(r.catalog, func(kind workload.Kind) bool { return kind.Resource == bundles })].Read = read
}

func TestAPauseThatIsAccepted(t *testing.T) {
	paused := func(r *run) *run {
		r.settings.Policy.OnPause = progress.PauseSucceed
		return r.release("2").shop("Paused", "2", "members: [Widget/web, Widget/absent]")
	}
	tell(t, []story{{
		name:    "does not wait for children that were never applied",
		play:    func(r *run) { assert.Zero(r.t, paused(r).web("Failed").start().result().ExitCode) },
		outcome: result.Paused,
	}, {
		name: "nor does the soak after it",
		play: func(r *run) {
			r.settings.Stages = engine.Plan(false, false, minute)
			assert.Zero(r.t, paused(r).web("Complete").start().result().ExitCode)
		},
		outcome: result.Paused, after: minute,
	}, {
		name: "waits for a child that was, and fails with it",
		play: func(r *run) {
			paused(r).shop("Rolling", "2", hasWeb).web("Complete").start().pass(minute).web("Rolling", "revision: '2'").pass(minute)
			r.shop("Paused", "2", hasWeb).pass(minute).web("Failed", "revision: '2'")
		},
		outcome: result.Failed, after: 3 * minute, culprit: "web",
	}})
}

func TestWhatAHoldForgets(t *testing.T) {
	// As Flux's readers do, inner stays at a pinned revision although its source has moved on.
	nested := func(r *run, revisionWhileBehind string) {
		behind := false
		r.release("2").amend(func(view workload.View, name string, reading *workload.Reading) {
			if name == "shop" {
				reading.Release.Members[0].Applied = true
			} else if behind && view.Awaited().Revision != reading.Revision {
				reading.Revision = revisionWhileBehind
				reading.Phase = progress.Rolling
			}
		})
		r.shop("Rolling", "2", "members: [Bundle/inner]").put("bundles", bundleIs("inner", "Complete", "7")).start().pass(minute)
		behind = true
		r.shop("Complete", "2", "members: [Bundle/inner]").pass(minute)
		behind = false
		r.put("bundles", bundleIs("inner", "Complete", "8"))
	}
	tell(t, []story{{
		name:    "a nested release's old revision",
		play:    func(r *run) { nested(r, "8") },
		outcome: result.Succeeded, after: 2 * minute,
	}, {
		name:    "even if the next has no name yet",
		play:    func(r *run) { nested(r, "") },
		outcome: result.Succeeded, after: 2 * minute,
	}, {
		name: "the images of the revision before the command",
		play: func(r *run) {
			r.settings.Policy.ExpectManifest = true
			r.release("current").amend(func(_ workload.View, _ string, reading *workload.Reading) {
				reading.Release.Members[0].Images = []string{"web:" + reading.Revision}
			})
			r.shop("Complete", "1", hasWeb).runs("web", "web:1").deploy().pass(minute).runs("web", "web:2").pass(minute)
			r.shop("Complete", "2", hasWeb).pass(minute).commandSucceeds()
		},
		outcome: result.Succeeded, after: 3 * minute,
	}})
}

func TestAReadersLookUpReachesTheDestination(t *testing.T) {
	r := newRun(t)
	r.settings.Destination = &result.Connection{Context: "prod"}
	query := kube.Query{Resource: widgets, Namespace: "shop", Destination: true}
	r.release("2").amend(func(view workload.View, _ string, _ *workload.Reading) { view.LookUp(query) })
	assert.Contains(t, r.shop("Rolling", "2").start().followed, query)
}

func TestRevisionsAreComparedAsNumbers(t *testing.T) {
	tell(t, []story{{
		name: "with a leading zero", targets: web,
		play: func(r *run) {
			r.settings.Policy.AfterRevision = "02"
			r.web("Complete", "revision: '2'").start().pass(minute).web("Complete", "revision: '3'")
		},
		outcome: result.Succeeded, after: minute,
	}})
}
