package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// A Bundle is a release of Widgets, whose status says what its reading is.
var bundles = kube.Resource{Group: widgets.Group, Version: "v1", Plural: "bundles"}

const (
	oldCommit = "0a1b2c3d4e5f60718293a4b5c6d7e8f901234567"
	newCommit = "f00dfeed4e5f60718293a4b5c6d7e8f901234567"
)

func bundleIs(name, phase, revision string, more ...string) string {
	return widgetIs(name, phase, append(more, "revision: '"+revision+"'")...)
}

func readBundle(view workload.View, object *kube.Object) (*workload.Reading, error) {
	r, err := readWidget(view, object)
	if err != nil {
		return nil, err
	}
	decoded, err := kube.Decode[struct {
		Status struct {
			Members   []string
			Earlier   []string
			WaitsFor  []string
			Since     time.Time
			Tired     bool
			Elsewhere *struct{ ChecksHealth bool }
		}
	}](object)
	if err != nil {
		return nil, err
	}
	r.Template = ""
	r.RevisionIsIdentity = true
	r.EarlierRevisions = decoded.Status.Earlier
	r.Release = &workload.Release{Since: decoded.Status.Since, TiredOfMembers: decoded.Status.Tired}
	if decoded.Status.Tired {
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: "HealthCheckFailed"}
	}
	for _, name := range decoded.Status.WaitsFor {
		r.Release.WaitsFor = append(r.Release.WaitsFor, workload.Member{Group: widgets.Group, Kind: "Bundle", Namespace: "shop", Name: name})
	}
	for _, member := range decoded.Status.Members {
		kind, name, _ := strings.Cut(member, "/")
		r.Release.Members = append(r.Release.Members, workload.Member{Group: widgets.Group, Kind: kind, Name: name})
	}
	if elsewhere := decoded.Status.Elsewhere; elsewhere != nil {
		owns := func(object *kube.Object) bool { return object.Name != "namesake" }
		r.Release.Elsewhere = &workload.Elsewhere{Name: "prod", ChecksHealth: elsewhere.ChecksHealth, Owns: owns}
	}
	return r, nil
}

// classify answers as a cluster would that serves Widgets, Bundles, GitOps releases and ConfigMaps.
func classify(asked []workload.Treatment) *[]workload.Treatment {
	for i := range asked {
		treatment := &asked[i]
		treatment.Namespaced = true
		treatment.Excluded = []string{"excluded"}
		switch treatment.Kind.Kind {
		case "Widget":
			treatment.Resource = widgets
		case "Bundle":
			treatment.Resource = bundles
		case "Kustomization", "HelmRelease", "Application":
			kind := kinds.Find(kinds.Catalog(), treatment.Kind.Group, treatment.Kind.Kind)
			treatment.Resource = kind.Resource
		case "ConfigMap":
			treatment.Skip = "no reader"
		default:
			treatment.Problem = "it is not installed"
		}
	}
	return &asked
}

// release makes the Bundle shop the run's first target.
func (r *run) release(revision string) *run {
	kind := workload.Kind{APIResource: kube.APIResource{Resource: bundles, Kind: "Bundle"}, Read: readBundle, Release: true, NeedsRevision: true}
	r.catalog = r.catalog.With(kind)
	r.settings.Targets = append([]workload.Target{{Resource: bundles, Kind: "Bundle", Namespace: "shop", Name: "shop"}}, r.settings.Targets...)
	r.settings.Policy.Revision = revision
	return r
}

func (r *run) shop(phase, revision string, more ...string) *run {
	return r.put("bundles", bundleIs("shop", phase, revision, more...))
}

func (r *run) web(phase string, more ...string) *run {
	return r.put("widgets", widgetIs("web", phase, more...))
}

// removable makes Widgets work that is cleaned away when it ends, and of which no event is left.
func removable(r *run) *run {
	i := slices.IndexFunc(r.catalog, func(kind workload.Kind) bool { return kind.Kind == "Widget" })
	r.catalog[i].ReadRemoved = func(workload.View, workload.Target, string) (*workload.Reading, error) { return nil, nil }
	return r
}

const hasWeb = "members: [Widget/web]"

func TestAReleaseAndItsChildren(t *testing.T) {
	tell(t, []story{{
		name:     "a finished release reads each object once",
		play:     func(r *run) { r.release("2").shop("Complete", "2", hasWeb).web("Complete").start() },
		requests: []string{"fetch bundles/shop", "follow bundles/shop", "fetch widgets/web", "fetch bundles/shop"},
		outcome:  result.Succeeded,
		message:  "bundle/shop in shop: complete, and 1 object passed",
	}, {
		name: "old health passes nothing, even if the watch missed the change",
		play: func(r *run) {
			r.release("2").shop("Rolling", "2", hasWeb).web("Complete").start().pass(minute)
			r.store("widgets", widgetIs("web", "Failed", "revision: '2'"))
			r.shop("Complete", "2", hasWeb)
		},
		outcome: result.Failed, after: minute, culprit: "web", message: "bundle/shop: widget/web in shop",
		outcomes: []result.Outcome{result.Failed, result.Failed},
	}, {
		name: "old faults fail nothing",
		play: func(r *run) {
			r.release("2").shop("Rolling", "2", hasWeb).web("Failed").start().pass(minute).web("Complete", "revision: '2'").shop("Complete", "2", hasWeb)
		},
		outcome: result.Succeeded, after: minute,
	}, {
		name: "a fault that the release brought fails it before it is applied",
		play: func(r *run) {
			r.release("2").shop("Rolling", "2", hasWeb).web("Complete").start().pass(minute).web("Failed", "revision: '2'")
		},
		outcome: result.Failed, after: minute, culprit: "web",
	}, {
		name: "a child's deadline stands in for the release's",
		play: func(r *run) {
			r.release("2").shop("Rolling", "2", hasWeb).web("Complete").start().pass(9*minute).web("Rolling", "revision: '2'")
			r.pass(9*minute).web("Complete", "revision: '2'").pass(9*minute).shop("Complete", "2", hasWeb)
		},
		outcome: result.Succeeded, after: 27 * minute,
	}, {
		name: "a child that has passed is judged again when the same revision is applied again",
		play: func(r *run) {
			const both = "members: [Widget/web, Widget/api]"
			const again = "since: '2026-01-01T00:00:00Z'"
			r.release("2").shop("Complete", "2", both).web("Complete").put("widgets", widgetIs("api", "Rolling")).start().pass(minute)
			r.shop("Rolling", "2", both, again).pass(minute).put("widgets", widgetIs("api", "Complete"))
			r.store("widgets", widgetIs("web", "Failed", "revision: '2'"))
			r.shop("Complete", "2", both, again)
		},
		outcome: result.Failed, after: 2 * minute, culprit: "web",
	}, {
		name: "a deployer's timeout on health is no fault while a child is at work",
		play: func(r *run) {
			r.release("2").shop("Rolling", "2", hasWeb).web("Complete").start().pass(minute).web("Running", "revision: '2'").pass(minute)
			r.shop("Rolling", "2", hasWeb, "tired: true").pass(5*minute).web("Complete", "revision: '2'").shop("Complete", "2", hasWeb)
		},
		outcome: result.Succeeded, after: 7 * minute,
	}, {
		name: "a dependency's deadline stands in for that of the release that waits for it",
		play: func(r *run) {
			r.release("2").shop("Complete", "2", "members: [Bundle/db, Bundle/app]")
			r.put("bundles", bundleIs("app", "Rolling", "2", "waitsFor: [db]")).put("bundles", bundleIs("db", "Running", "2")).start().pass(20 * minute)
			r.put("bundles", bundleIs("db", "Complete", "2")).pass(minute).put("bundles", bundleIs("app", "Complete", "2"))
		},
		outcome: result.Succeeded, after: 21 * minute,
	}, {
		name: "releases that wait for each other stall",
		play: func(r *run) {
			r.release("2").shop("Complete", "2", "members: [Bundle/db, Bundle/app]")
			r.put("bundles", bundleIs("app", "Rolling", "2", "waitsFor: [db]")).put("bundles", bundleIs("db", "Rolling", "2", "waitsFor: [app]")).start()
		},
		outcome: result.DeadlineExceeded, after: 10 * minute, culprit: "db",
	}, {
		name: "work that an old release lists may have been removed since",
		play: func(r *run) {
			removable(r).release("2").shop("Complete", "2", hasWeb, "since: '2000-01-01T00:00:00Z'").start()
			assert.Len(r.t, r.result().Skipped, 1)
		},
		outcome: result.Succeeded,
	}, {
		name: "work that a recent release lists must have left a trace",
		play: func(r *run) {
			removable(r).release("2").shop("Complete", "2", hasWeb, "since: '2100-01-01T00:00:00Z'").start()
		},
		outcome: result.Error, culprit: "web", message: "not found",
	}, {
		name:    "a release that is never applied stalls, however healthy its children",
		play:    func(r *run) { r.release("2").shop("Rolling", "2", hasWeb).web("Complete").start() },
		outcome: result.DeadlineExceeded, after: 10 * minute, culprit: "shop",
		outcomes: []result.Outcome{result.DeadlineExceeded, result.Progressing},
	}, {
		name: "a child may be absent until the release is applied",
		play: func(r *run) {
			r.release("2").shop("Rolling", "2", hasWeb).start().pass(minute).shop("Complete", "2", hasWeb)
		},
		outcome: result.Error, after: minute, culprit: "web", message: "not found",
	}, {
		name: "a member of the old inventory leaves the run",
		play: func(r *run) {
			r.release("2").shop("Rolling", "2", "members: [Widget/old]").web("Complete").start().pass(minute).shop("Complete", "2", hasWeb)
		},
		outcome: result.Succeeded, after: minute,
		outcomes: []result.Outcome{result.Succeeded, result.Succeeded},
	}, {
		name:    "a member that was named too, and has passed, is judged again",
		targets: web,
		play: func(r *run) {
			r.release("2").shop("Complete", "1", hasWeb).web("Complete").start().pass(minute)
			r.web("Failed", "revision: '2'").shop("Complete", "2", hasWeb)
		},
		outcome: result.Failed, after: minute, culprit: "web",
	}, {
		name: "a nested release is judged to its leaves, at a revision of its own",
		play: func(r *run) {
			r.release("2").shop("Complete", "2", "members: [Bundle/inner]").put("bundles", bundleIs("inner", "Complete", "7", hasWeb)).web("Failed").start()
		},
		outcome: result.Failed, culprit: "web",
		outcomes: []result.Outcome{result.Failed, result.Failed, result.Failed},
	}, {
		name: "a cycle is judged once",
		play: func(r *run) {
			r.release("2").shop("Complete", "2", "members: [Bundle/shop, Bundle/inner]")
			r.put("bundles", bundleIs("inner", "Complete", "7", "members: [Bundle/shop]")).start().pass(time.Second)
			assert.Contains(r.t, r.result().Warnings[0], "cycle")
		},
		outcome: result.Succeeded,
	}, {
		name: "what is not judged is counted",
		play: func(r *run) {
			r.release("2").shop("Complete", "2", "members: [ConfigMap/a, Widget/excluded, Gadget/excluded]").start()
			assert.Len(r.t, r.result().Skipped, 3)
		},
		outcome: result.Succeeded,
	}, {
		name: "a kind that is not served is an error once the release is applied",
		play: func(r *run) {
			r.release("2").shop("Rolling", "2", "members: [Gadget/a]").start().pass(minute).shop("Complete", "2", "members: [Gadget/a]")
		},
		outcome: result.Error, after: minute, culprit: "shop", message: "--exclude gadget/a",
	}, {
		name: "status reports a release that is under way",
		play: func(r *run) {
			r.settings.Once = true
			r.release("").shop("Rolling", "2", hasWeb).web("Failed").start()
		},
		outcome: result.Progressing, culprit: "shop",
	}, {
		name: "a child that breaks during a soak fails the release",
		play: func(r *run) {
			r.settings.Stages = engine.Plan(false, false, 5*minute)
			r.release("2").shop("Complete", "2", hasWeb).web("Complete").start().pass(minute).web("Failed")
		},
		outcome: result.Failed, after: minute, culprit: "web",
	}, {
		name: "following a later revision judges the children again",
		play: func(r *run) {
			r.settings.Policy.OnSuperseded = progress.SupersededFollow
			const both = "members: [Widget/web, Widget/api]"
			r.release("2").shop("Complete", "2", both).web("Complete").put("widgets", widgetIs("api", "Rolling")).start().pass(minute)
			r.shop("Rolling", "3", both).pass(minute).web("Failed", "revision: '2'").put("widgets", widgetIs("api", "Complete")).shop("Complete", "3", both)
		},
		outcome: result.Failed, after: 2 * minute, culprit: "web",
	}})
}

func TestTheAwaitedRevisionOfARelease(t *testing.T) {
	tell(t, []story{{
		name:    "must be named",
		play:    func(r *run) { r.release("").shop("Complete", oldCommit).start() },
		outcome: result.Invalid, message: "--revision=current",
	}, {
		name:    "may be whatever is there",
		play:    func(r *run) { r.release("current").shop("Complete", oldCommit).start() },
		outcome: result.Succeeded,
	}, {
		name:    "may be the start of a commit, and binds no other target",
		targets: web,
		play: func(r *run) {
			r.release("F00DFEE").shop("Complete", oldCommit).web("Complete").start().pass(minute).shop("Complete", newCommit)
		},
		outcome: result.Succeeded, after: minute,
	}, {
		name:    "is not six digits of one",
		play:    func(r *run) { r.release(newCommit[:6]).shop("Complete", newCommit).start() },
		outcome: result.DeadlineExceeded, after: 10 * minute, culprit: "shop",
	}, {
		name:    "is superseded if the history has it",
		play:    func(r *run) { r.release(oldCommit[:7]).shop("Complete", newCommit, "earlier: ["+oldCommit+"]").start() },
		outcome: result.Superseded, culprit: "shop",
	}, {
		name: "may be told by a child's image",
		play: func(r *run) {
			r.settings.Policy.ExpectImages = []string{"web:2"}
			r.release("").shop("Complete", oldCommit, hasWeb).web("Complete", "images: ['web:1']").start().pass(minute)
			r.web("Rolling", "images: ['web:2']").pass(minute).shop("Complete", newCommit, hasWeb).pass(minute).web("Complete", "images: ['web:2']")
		},
		outcome: result.Succeeded, after: 3 * minute,
	}})
}

func TestAChartVersionThatWasAppliedBeforeTheRun(t *testing.T) {
	const yesterday = "since: '2025-12-31T12:00:00Z'"
	const justBefore = "since: '2026-01-01T11:59:30Z'"
	const duringTheRun = "since: '2026-01-01T12:01:00Z'"
	tell(t, []story{{
		name: "fails on new values that break it",
		play: func(r *run) {
			r.release("1.5.0").shop("Complete", "1.5.0", hasWeb, yesterday).web("Complete").start().pass(minute)
			r.web("Failed", "revision: '2'").shop("Complete", "1.5.0", hasWeb, duringTheRun)
		},
		outcome: result.Failed, after: minute, culprit: "web",
	}, {
		name: "passes on new values that fix it",
		play: func(r *run) {
			r.release("1.5.0").amend(func(_ workload.View, _ string, reading *workload.Reading) { reading.Release.Members[0].Applied = true })
			r.shop("Failed", "1.5.0", hasWeb, yesterday).web("Failed").start().pass(minute)
			r.web("Complete", "revision: '2'").shop("Complete", "1.5.0", hasWeb, duringTheRun)
		},
		outcome: result.Succeeded, after: minute,
	}, {
		name:    "is judged as it is if no new values come",
		play:    func(r *run) { r.release("1.5.0").shop("Complete", "1.5.0", hasWeb, yesterday).web("Failed").start() },
		outcome: result.Failed, after: 3*minute + 15*time.Second, culprit: "web",
	}, {
		name:    "passes at once if that was a moment ago",
		play:    func(r *run) { r.release("1.5.0").shop("Complete", "1.5.0", hasWeb, justBefore).web("Complete").start() },
		outcome: result.Succeeded,
	}, {
		name: "and so does a commit of any age",
		play: func(r *run) {
			r.release(oldCommit).shop("Complete", oldCommit, hasWeb, yesterday).web("Complete").start()
		},
		outcome: result.Succeeded,
	}})
}

func TestMembersInAnotherCluster(t *testing.T) {
	deployed := func(r *run, checksHealth bool, member string) *run {
		return r.release("2").shop("Complete", "2", "members: [Widget/"+member+"]", fmt.Sprintf("elsewhere: {checksHealth: %t}", checksHealth))
	}
	destination := &result.Connection{Context: "prod"}
	tell(t, []story{{
		name: "are left to a deployer that checks them",
		play: func(r *run) {
			deployed(r, true, "web").web("Failed").start()
			assert.Contains(r.t, r.result().Warnings[0], "--destination-context")
		},
		requests: []string{"fetch bundles/shop"},
		outcome:  result.Succeeded,
	}, {
		name:    "are an error if nothing checks them",
		play:    func(r *run) { deployed(r, false, "web").web("Complete").start() },
		outcome: result.Error, culprit: "shop", message: "--destination-context",
	}, {
		name: "are read only at the destination",
		play: func(r *run) {
			r.settings.Destination = destination
			deployed(r, true, "web").web("Rolling").start().pass(minute)
			require.Len(r.t, r.followed, 2)
			for _, q := range r.followed {
				assert.Equal(r.t, q.Resource == widgets, q.Destination, q)
			}
			r.web("Failed")
		},
		outcome: result.Failed, after: minute, culprit: "web",
	}, {
		name: "must bear the release's mark",
		play: func(r *run) {
			r.settings.Destination = destination
			deployed(r, true, "namesake").put("widgets", widgetIs("namesake", "Complete")).start()
		},
		outcome: result.Error, culprit: "namesake", message: "does not belong to bundle/shop",
	}})
}

func (r *run) deploy() *run {
	r.settings.Stages = append([]engine.Stage{{Kind: engine.Deploy}}, r.settings.Stages...)
	return r.start()
}

func (r *run) commandSucceeds() {
	r.input(engine.Input{CommandEnded: &engine.CommandEnd{}})
	r.input(engine.Input{Found: &engine.Found{Targets: r.settings.Targets}})
}

func (r *run) commandFails() {
	failure := &result.Cause{Reason: result.ReasonCommandFailed, Message: "helm exited with code 1"}
	r.input(engine.Input{CommandEnded: &engine.CommandEnd{Failure: failure}})
}

func TestADeployCommand(t *testing.T) {
	tell(t, []story{{
		name:    "must end before anything passes",
		targets: web,
		play: func(r *run) {
			r.web("Complete").deploy().web("Complete", "revision: '2'").pass(time.Hour).commandSucceeds()
		},
		outcome: result.Succeeded, after: time.Hour,
	}, {
		name:    "may change a target twice",
		targets: web,
		play: func(r *run) {
			r.web("Failed").deploy().pass(minute).web("Rolling", "revision: '2'").pass(minute).web("Complete", "revision: '3'").commandSucceeds()
		},
		outcome: result.Succeeded, after: 2 * minute,
	}, {
		name:    "is followed by a fresh read",
		targets: web,
		play: func(r *run) {
			r.web("Complete").deploy().store("widgets", widgetIs("web", "Failed", "revision: '2'"))
			r.commandSucceeds()
		},
		outcome: result.Failed, culprit: "web",
	}, {
		name:    "that fails is not blamed on an old fault",
		targets: web,
		play:    func(r *run) { r.web("Failed").deploy().commandFails() },
		outcome: result.Failed, message: "helm exited with code 1",
	}, {
		name: "that fails yields to a target that says why",
		play: func(r *run) {
			r.release("current").shop("Complete", "1", hasWeb).web("Complete").deploy().pass(minute)
			r.store("bundles", bundleIs("shop", "Failed", "2", hasWeb))
			r.commandFails()
		},
		outcome: result.Failed, after: minute, culprit: "shop",
	}, {
		name:    "that has started makes an outage no reason to retry",
		targets: web,
		play: func(r *run) {
			r.web("Complete").deploy()
			r.input(engine.Input{Observed: &kube.Observation{Type: kube.Lost, Class: kube.Unavailable, Query: widget("web").Query()}})
		},
		outcome: result.Error, after: 5 * minute, message: "the deploy command had started",
	}})
}

func TestAnEarlyAnalysisWaitsForTheMembersOfARelease(t *testing.T) {
	for phase, want := range map[string]int{"Complete": 1, "Rolling": 0} {
		r := newRun(t).release("2")
		r.settings.Stages = engine.Plan(true, true, 0)
		r.shop(phase, "2", hasWeb).web("Rolling").start().pass(minute)
		assert.Equal(t, want, r.count("analyze"), phase)

		r.web("Rolling", "revision: '2'").shop("Complete", "2", hasWeb).pass(time.Second)
		requests := strings.Join(r.requests, "\n")
		assert.Equal(t, 1, r.count("analyze"), phase)
		assert.Less(t, strings.Index(requests, "widgets/web"), strings.Index(requests, "analyze"), phase)
	}
}
