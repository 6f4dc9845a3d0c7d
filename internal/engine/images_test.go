package engine_test

import (
	"testing"

	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func (r *run) expect(images ...string) *run {
	r.settings.Policy.ExpectImages = images
	return r
}

func (r *run) runs(name, image string) *run {
	return r.put("widgets", widgetIs(name, "Complete", "images: ['"+image+"']"))
}

// twoReleases are shop with web, and cart with api.
func (r *run) twoReleases() *run {
	r.settings.Targets = []workload.Target{{Resource: bundles, Kind: "Bundle", Namespace: "shop", Name: "cart"}}
	r.release("").shop("Complete", "1", hasWeb).put("bundles", bundleIs("cart", "Complete", "1", "members: [Widget/api]"))
	return r.runs("web", "web:1").runs("api", "api:1")
}

func TestWhichTargetsAnImageBinds(t *testing.T) {
	const remote = "elsewhere: {checksHealth: true}"
	const hasInner = "members: [Bundle/inner]"
	tell(t, []story{{
		name: "one from a new repository is not dropped beside a release", targets: []string{"redis"},
		play: func(r *run) {
			r.release("current").expect("new/web:2").shop("Complete", "1", "images: ['old/web:1']").runs("redis", "redis:7").start().pass(minute)
			r.shop("Complete", "2", "images: ['new/web:2']")
		},
		outcome: result.Succeeded, after: minute,
	}, {
		name: "one from a new repository holds the others only until a target uses it", targets: apiAndWeb,
		play: func(r *run) {
			r.expect("new/web:2").runs("api", "api:1").runs("web", "old/web:1").start().pass(minute).runs("web", "new/web:2")
		},
		outcome: result.Succeeded, after: minute,
	}, {
		name: "a first deploy binds the target that turns out to use it", targets: []string{"redis", "web"},
		play: func(r *run) {
			r.expect("web:2").deploy().runs("redis", "redis:7").pass(minute).runs("web", "web:2").commandSucceeds()
		},
		outcome: result.Succeeded, after: minute,
	}, {
		name: "and fails that target for another tag", targets: []string{"redis", "web"},
		play: func(r *run) {
			r.expect("web:2").deploy().runs("redis", "redis:7").runs("web", "web:1").commandSucceeds()
		},
		outcome: result.DeadlineExceeded, after: 10 * minute, culprit: "web",
	}, {
		name: "it is not dropped with a target that the command took away", targets: apiAndWeb,
		play: func(r *run) {
			r.expect("web:2").runs("web", "web:1").deploy().runs("api", "api:1").pass(0)
			r.settings.Targets = r.settings.Targets[:1]
			r.commandSucceeds()
		},
		outcome: result.DeadlineExceeded, after: 10 * minute, culprit: "api",
	}, {
		name: "each release awaits its own",
		play: func(r *run) {
			r.twoReleases().expect("web:2", "api:2").start().pass(minute).runs("web", "web:2").pass(minute).runs("api", "api:2")
		},
		outcome: result.Succeeded, after: 2 * minute,
	}, {
		name:    "a release that nothing else pins does not pass on another's",
		play:    func(r *run) { r.twoReleases().expect("web:2").start().pass(minute).runs("web", "web:2") },
		outcome: result.DeadlineExceeded, after: 10 * minute, culprit: "cart",
	}, {
		name: "it is seen below a nested release",
		play: func(r *run) {
			r.release("").expect("web:2").shop("Complete", "1", hasInner).put("bundles", bundleIs("inner", "Complete", "7", hasWeb))
			r.runs("web", "web:1").start().pass(minute).runs("web", "web:2")
		},
		outcome: result.Succeeded, after: minute,
	}, {
		name:    "it cannot be seen in a cluster that is not read",
		play:    func(r *run) { r.release("").expect("web:2").shop("Complete", "1", hasWeb, remote).start() },
		outcome: result.Error, culprit: "shop", message: "--destination-context",
	}, {
		name: "nor where a nested release deploys there",
		play: func(r *run) {
			r.release("").expect("web:2").shop("Complete", "1", hasInner).put("bundles", bundleIs("inner", "Complete", "7", hasWeb, remote)).start()
		},
		outcome: result.Error, culprit: "shop", message: "--destination-context",
	}})
}
