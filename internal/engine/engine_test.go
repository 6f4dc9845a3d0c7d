package engine_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// story is one row of a table: what happens, and the requests and the result that it must give.
type story struct {
	name string
	// targets are Widgets.
	targets []string
	play    func(r *run)

	// requests are compared unless nil.
	requests []string
	outcome  result.Outcome
	after    time.Duration
	// culprit is a name, and outcomes are those of the targets unless nil.
	culprit  string
	outcomes []result.Outcome
	message  string
}

func tell(t *testing.T, stories []story) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			r := newRun(t)
			for _, name := range s.targets {
				r.settings.Targets = append(r.settings.Targets, widget(name))
			}
			s.play(r)
			got := r.result()
			require.Equal(t, s.outcome, got.Outcome, got.Message)
			assert.InDelta(t, s.after.Seconds(), got.DurationSeconds, 0.01)
			assert.Contains(t, got.Message, s.message)
			assert.Equal(t, s.culprit, cmp.Or(got.Culprit, &result.TargetRef{}).Name, "the culprit")
			if s.requests != nil {
				assert.Equal(t, s.requests, r.requests)
			}
			if s.outcomes != nil {
				var outcomes []result.Outcome
				for _, target := range got.Targets {
					outcomes = append(outcomes, target.Outcome)
				}
				assert.Equal(t, s.outcomes, outcomes)
			}
		})
	}
}

var (
	web       = []string{"web"}
	apiAndWeb = []string{"api", "web"}
)

const minute = time.Minute

func TestFollowing(t *testing.T) {
	tell(t, []story{{
		name:     "a finished target is read once",
		targets:  web,
		play:     func(r *run) { r.put("widgets", widgetIs("web", "Complete")).start() },
		requests: []string{"fetch widgets/web"},
		outcome:  result.Succeeded,
		message:  "widget/web in shop: complete",
	}, {
		name:    "a verdict from a watch is confirmed by a fresh read",
		targets: web,
		play: func(r *run) {
			r.put("widgets", widgetIs("web", "Rolling")).start().pass(minute).put("widgets", widgetIs("web", "Complete"))
		},
		requests: []string{"fetch widgets/web", "follow widgets/web", "fetch widgets/web"},
		outcome:  result.Succeeded,
		after:    minute,
	}, {
		name:    "a fresh read that overturns the deadline restarts the watch",
		targets: web,
		play: func(r *run) {
			r.put("widgets", widgetIs("web", "Rolling")).start().store("widgets", widgetIs("web", "Paused"))
			r.pass(11*minute).put("widgets", widgetIs("web", "Complete"))
		},
		requests: []string{"fetch widgets/web", "follow widgets/web", "fetch widgets/web", "follow widgets/web", "fetch widgets/web"},
		outcome:  result.Succeeded,
		after:    11 * minute,
	}, {
		name:    "a single look watches nothing",
		targets: apiAndWeb,
		play: func(r *run) {
			r.settings.Once = true
			r.put("widgets", widgetIs("api", "Complete"), widgetIs("web", "Rolling")).start()
		},
		requests: []string{"fetch widgets/api", "fetch widgets/web", "fetch events"},
		outcome:  result.Progressing,
		culprit:  "web",
	}, {
		name:    "the first failure ends the run",
		targets: apiAndWeb,
		play: func(r *run) {
			r.put("widgets", widgetIs("api", "Rolling"), widgetIs("web", "Rolling")).start().pass(minute).put("widgets", widgetIs("web", "Failed"))
		},
		outcome:  result.Failed,
		after:    minute,
		culprit:  "web",
		outcomes: []result.Outcome{result.Progressing, result.Failed},
	}, {
		name:    "and stands when the others are followed to a timeout",
		targets: apiAndWeb,
		play: func(r *run) {
			r.settings.KeepGoing = true
			r.settings.Timeout = 2 * minute
			r.put("widgets", widgetIs("api", "Rolling"), widgetIs("web", "Failed")).start()
		},
		outcome:  result.Failed,
		after:    2 * minute,
		culprit:  "web",
		outcomes: []result.Outcome{result.TimedOut, result.Failed},
	}, {
		name:    "a timeout names the unfinished target",
		targets: apiAndWeb,
		play: func(r *run) {
			r.settings.Timeout = minute
			r.put("widgets", widgetIs("api", "Complete"), widgetIs("web", "Rolling")).start()
		},
		outcome: result.TimedOut,
		after:   minute,
		culprit: "web",
		message: "--timeout of 1m; widget/web in shop",
	}, {
		name:    "a missing target is named with its namespace once",
		targets: web,
		play:    func(r *run) { r.start() },
		outcome: result.Error,
		culprit: "web",
		message: "widget/web: not found in namespace shop",
	}, {
		name:    "a signal blames no target",
		targets: web,
		play: func(r *run) {
			r.put("widgets", widgetIs("web", "Rolling")).start().input(engine.Input{Stop: &result.Verdict{Outcome: result.Cancelled}})
		},
		outcome:  result.Cancelled,
		outcomes: []result.Outcome{result.Cancelled},
	}})
}

func TestOnlyAnAcceptedPauseExitsWithZero(t *testing.T) {
	for action, code := range map[progress.PauseAction]int{progress.PauseSucceed: 0, progress.PauseFail: 5, progress.PauseWait: 5} {
		r := newRun(t, widget("web"))
		r.settings.Policy.OnPause = action
		got := r.put("widgets", widgetIs("web", "Paused")).start().result()
		assert.Equal(t, result.Paused, got.Outcome)
		assert.Equal(t, code, got.ExitCode, action)
	}
}

func behind(is bool) engine.Input { return engine.Input{Behind: &is} }

func TestBeingBehindIsLikeAnOutage(t *testing.T) {
	tell(t, []story{{
		name:    "no clock runs out",
		targets: web,
		play: func(r *run) {
			r.put("widgets", widgetIs("web", "Rolling")).start().pass(9 * minute).input(behind(true)).pass(3 * minute).input(behind(false))
		},
		outcome: result.DeadlineExceeded,
		after:   13*minute + engine.LagLimit,
		culprit: "web",
	}, {
		name:    "no verdict is drawn",
		targets: web,
		play: func(r *run) {
			r.put("widgets", widgetIs("web", "Rolling")).start().input(behind(true))
			r.put("widgets", widgetIs("web", "Failed")).pass(minute).put("widgets", widgetIs("web", "Complete")).input(behind(false))
		},
		outcome: result.Succeeded,
		after:   minute,
	}, {
		name:    "it cannot last for ever",
		targets: web,
		play:    func(r *run) { r.put("widgets", widgetIs("web", "Rolling")).start().input(behind(true)) },
		outcome: result.Unreachable,
		after:   5 * minute,
		message: "faster than the gate can read",
	}})
}

func TestSearching(t *testing.T) {
	searching := func(r *run) *run {
		r.settings.Stages = append([]engine.Stage{{Kind: engine.FindTargets, Duration: 2 * time.Second}}, r.settings.Stages...)
		r.settings.Policy.AppearTimeout = minute
		return r.start()
	}
	tell(t, []story{{
		name: "a target that appears joins the run",
		play: func(r *run) {
			searching(r).pass(2 * time.Second).input(engine.Input{Found: &engine.Found{}}).pass(2 * time.Second)
			r.put("widgets", widgetIs("web", "Complete")).input(engine.Input{Found: &engine.Found{Targets: []workload.Target{widget("web")}}})
		},
		requests: []string{"find targets", "find targets", "fetch widgets/web"},
		outcome:  result.Succeeded,
		after:    4 * time.Second,
	}, {
		name:    "finding nothing is an error",
		play:    func(r *run) { searching(r) },
		outcome: result.Error,
		after:   minute,
		message: "nothing matches",
	}, {
		name: "unless that is allowed",
		play: func(r *run) {
			r.settings.Policy.AllowEmpty = true
			searching(r)
		},
		outcome: result.Succeeded,
		after:   minute,
	}})
}

func optional(name string) workload.Target {
	target := widget(name)
	target.Optional = true
	return target
}

func TestOptionalTargets(t *testing.T) {
	tell(t, []story{{
		name:    "one with no readiness is skipped",
		targets: web,
		play: func(r *run) {
			r.settings.Targets = append(r.settings.Targets, optional("monitor"))
			r.put("widgets", widgetIs("web", "Complete"), widgetIs("monitor", "Unknown")).start()
		},
		outcome:  result.Succeeded,
		outcomes: []result.Outcome{result.Succeeded},
	}, {
		name: "but skipping all is no pass",
		play: func(r *run) {
			r.settings.Targets = []workload.Target{optional("monitor")}
			r.put("widgets", widgetIs("monitor", "Unknown")).start()
		},
		outcome: result.Error,
		message: "nothing matches",
	}, {
		name:    "and one that was named is not skipped",
		targets: web,
		play:    func(r *run) { r.put("widgets", widgetIs("web", "Unknown")).start() },
		outcome: result.Error,
		culprit: "web",
	}, {
		name: "one that may not be read says how to leave it out",
		play: func(r *run) {
			r.settings.Targets = []workload.Target{optional("monitor")}
			r.denied = []string{"widgets"}
			r.start()
		},
		outcome: result.Error,
		culprit: "monitor",
		message: "--exclude widget/monitor",
	}})
}

func TestExpectations(t *testing.T) {
	both := func(r *run) *run {
		return r.put("widgets", widgetIs("api", "Complete", `revision: "3", images: ["api:1"]`), widgetIs("web", "Complete", `revision: "7", images: ["web:1"]`))
	}
	after := func(revisions string) func(*run) {
		return func(r *run) {
			r.settings.Policy.AfterRevision = revisions
			both(r).start()
		}
	}
	stalled := []result.Outcome{result.Succeeded, result.DeadlineExceeded}
	tell(t, []story{
		{name: "each target has its own earlier revision", targets: apiAndWeb, play: after("widget/api=2,shop/widget/web=6"), outcome: result.Succeeded},
		{
			name: "one that has not changed is held", targets: apiAndWeb, play: after("widget/api=2,widget/web=7"),
			outcome: result.DeadlineExceeded, after: 10 * minute, culprit: "web", outcomes: stalled,
		},
		{name: "one that the list lacks must be new", targets: apiAndWeb, play: after("widget/api=2"), outcome: result.Error, culprit: "web"},
		{name: "one value cannot serve two", targets: apiAndWeb, play: after("3"), outcome: result.Invalid, message: "2 targets"},
		{name: "nor can a list that was cut short", targets: apiAndWeb, play: after("widget/api=2,+1"), outcome: result.Invalid, message: "cut short"},
		{name: "nor another release's list", targets: apiAndWeb, play: after("widget/db=2"), outcome: result.Invalid, message: "none of the targets"},
		{
			name: "an image binds the target that uses its repository", targets: apiAndWeb,
			play: func(r *run) {
				r.settings.Policy.ExpectImages = []string{"web:2"}
				both(r).start()
			},
			outcome: result.DeadlineExceeded, after: 10 * minute, culprit: "web", outcomes: stalled,
		},
		{
			name: "a manifest holds its target", targets: apiAndWeb,
			play: func(r *run) {
				r.settings.Targets[1].ManifestImages = []string{"web:2"}
				both(r).start()
			},
			outcome: result.DeadlineExceeded, after: 10 * minute, culprit: "web", outcomes: stalled, message: "web:2",
		},
		{
			name: "unless an expected image takes its place", targets: apiAndWeb,
			play: func(r *run) {
				r.settings.Targets[1].ManifestImages = []string{"web:2"}
				r.settings.Policy.ExpectImages = []string{"web:1"}
				both(r).start()
			},
			outcome: result.Succeeded,
		},
	})
}

func TestChildren(t *testing.T) {
	family := func(r *run) *run {
		return r.put("widgets", widgetIs("web", "Complete", "children: [db]"), widgetIs("db", "Rolling", `revision: "9"`))
	}
	tell(t, []story{{
		name:    "a parent waits for its child, which its revision does not bind",
		targets: web,
		play: func(r *run) {
			r.settings.Policy.Revision = "1"
			family(r).start().pass(minute)
			assert.Equal(r.t, "web", r.shown("db").Target.Parent.Name)
			r.put("widgets", widgetIs("db", "Complete", `revision: "9"`))
		},
		outcome:  result.Succeeded,
		after:    minute,
		outcomes: []result.Outcome{result.Succeeded, result.Succeeded},
	}, {
		name:     "and fails with it",
		targets:  web,
		play:     func(r *run) { family(r).start() },
		outcome:  result.DeadlineExceeded,
		after:    10 * minute,
		culprit:  "db",
		outcomes: []result.Outcome{result.DeadlineExceeded, result.DeadlineExceeded},
	}, {
		name:    "a single look includes the child",
		targets: web,
		play: func(r *run) {
			r.settings.Once = true
			family(r).start()
		},
		outcome:  result.Progressing,
		culprit:  "db",
		outcomes: []result.Outcome{result.Progressing, result.Progressing},
	}, {
		name:    "a child that is also a target is not superseded by its parent's awaited revision",
		targets: apiAndWeb,
		play: func(r *run) {
			r.settings.Policy.ExpectManifest = true
			r.settings.Targets[0].ManifestImages = []string{"shop:v2"}
			r.put("widgets", widgetIs("api", "Complete", "children: [web]", "images: [shop:v1]"), widgetIs("web", "Rolling")).start().pass(minute)
			r.put("widgets", widgetIs("web", "Complete", `revision: "2"`)).pass(minute)
			r.put("widgets", widgetIs("api", "Complete", "children: [web]", "images: [shop:v2]"))
		},
		outcome: result.Succeeded,
		after:   2 * minute,
	}, {
		name:    "nor does it fail on what it showed before that revision",
		targets: apiAndWeb,
		play: func(r *run) {
			r.settings.Policy.ExpectManifest = true
			r.settings.Targets[0].ManifestImages = []string{"shop:v2"}
			r.put("widgets", widgetIs("api", "Complete", "children: [web]", "images: [shop:v1]"), widgetIs("web", "Failed")).start().pass(minute)
			r.put("widgets", widgetIs("web", "Complete", `revision: "2"`), widgetIs("api", "Complete", "children: [web]", "images: [shop:v2]"))
		},
		outcome: result.Succeeded,
		after:   minute,
	}, {
		name:    "two that name each other do not wait for ever",
		targets: apiAndWeb,
		play: func(r *run) {
			r.put("widgets", widgetIs("api", "Complete", "children: [web]"), widgetIs("web", "Complete", "children: [api, web]")).start()
		},
		outcome: result.Succeeded,
	}})
}

// measure plays a whole analysis of one measurement.
func (r *run) measure(phase result.Phase) *run {
	spec := verdict.Spec{Metrics: []verdict.MetricSpec{{Name: "errors", Retention: 1, Limits: verdict.Limits{Count: 1}}}}
	r.input(engine.Input{Analysis: &verdict.Event{Started: &spec}})
	return r.input(engine.Input{Analysis: &verdict.Event{Measured: &verdict.Measured{Metric: "errors", Measurement: result.Measurement{Phase: phase}}}})
}

func TestStages(t *testing.T) {
	complete := func(r *run, stages ...engine.Stage) *run {
		r.settings.Stages = stages
		return r.put("widgets", widgetIs("web", "Complete")).start()
	}
	tell(t, []story{{
		name:    "an analysis and a soak follow the rollout, and a last look follows them",
		targets: web,
		play: func(r *run) {
			complete(r, engine.Plan(true, false, 5*minute)...).pass(minute).measure(result.PhaseSuccessful)
			assert.Equal(r.t, []result.MilestoneKind{result.MilestoneAnalysisStarted, result.MilestoneSoakStarted}, r.milestones)
		},
		requests: []string{"fetch widgets/web", "follow widgets/web", "analyze web", "rollout done", "fetch widgets/web"},
		outcome:  result.Succeeded,
		after:    6 * minute,
		message:  "metric errors passed",
	}, {
		name:    "the last look finds what a watch missed",
		targets: web,
		play: func(r *run) {
			complete(r, engine.Plan(false, false, minute)...).store("widgets", widgetIs("web", "Complete", `revision: "2"`))
		},
		outcome: result.Superseded,
		after:   minute,
		culprit: "web",
	}, {
		name:     "a failed analysis blames no target, and names what it measured",
		targets:  web,
		play:     func(r *run) { complete(r, engine.Plan(true, false, 0)...).measure(result.PhaseFailed) },
		outcome:  result.AnalysisFailed,
		outcomes: []result.Outcome{result.Succeeded},
		message:  "(widget/web in shop)",
	}, {
		name:    "an early analysis ends the rollout",
		targets: web,
		play: func(r *run) {
			r.settings.Stages = engine.Plan(true, true, 0)
			r.put("widgets", widgetIs("web", "Rolling")).start().pass(minute).measure(result.PhaseFailed)
		},
		outcome:  result.AnalysisFailed,
		after:    minute,
		outcomes: []result.Outcome{result.Progressing},
	}, {
		name:    "a stage can repeat, and the second analysis starts afresh",
		targets: web,
		play: func(r *run) {
			once := engine.Plan(true, false, 0)[:2]
			complete(r, slices.Concat(once, once, []engine.Stage{{Kind: engine.LastLook}})...).measure(result.PhaseSuccessful)
			r.pass(minute).measure(result.PhaseFailed)
			assert.Equal(r.t, 2, r.count("analyze"))
		},
		outcome: result.AnalysisFailed,
		after:   minute,
	}})
}

func TestMilestonesSayWhenTheRunWaitsOnlyForAPerson(t *testing.T) {
	r := newRun(t, widget("api"), widget("web"))
	r.put("widgets", widgetIs("api", "Rolling"), widgetIs("web", "Paused")).start().pass(minute)
	assert.Empty(t, r.milestones)
	r.put("widgets", widgetIs("api", "Complete")).pass(minute).put("widgets", widgetIs("web", "Rolling")).result()
	assert.Equal(t, []result.MilestoneKind{result.MilestoneClockStopped, result.MilestoneClockResumed, result.MilestoneTargetFailed}, r.milestones)
}
