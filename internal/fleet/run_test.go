package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"pgregory.net/rapid"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// A script plays the gates of a fleet on a fake clock. Each cluster has steps such as "Rolling:2m Paused:1h Failed":
// a state or stage with its length, and perhaps an outcome. "Lost" is the time after a second target has failed.
// Once its steps are over, a cluster soaks and succeeds.
type script struct {
	steps map[string]string
	// extra holds the targets beside deployment/web.
	extra []result.Target
	// later says what becomes of a cluster after it has passed. Any other cluster stays healthy.
	later map[string]change
	// during is called as each rollout starts.
	during func(cluster string, options gate.Options)

	mutex   sync.Mutex
	began   time.Time
	starts  []string
	running int
	peak    int
	// rechecks holds the options of each read of a status.
	rechecks []gate.Options
}

// A change makes a cluster's status look like this from some time on. Following it takes three minutes, and ends so.
type change struct {
	from   time.Duration
	status result.Result
	ends   result.Outcome
}

func breaks(from time.Duration) change {
	return change{from: from, status: ending(result.Progressing), ends: result.Failed}
}

// edited is a healthy cluster whose target has changed.
func edited(edit func(*result.Target)) change {
	status := ending(result.Succeeded)
	edit(&status.Targets[0])
	return change{status: status}
}

func (s *script) status(_ context.Context, options gate.Options) result.Result {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.rechecks = append(s.rechecks, options)
	if later, changes := s.later[clusterOf(options)]; changes && time.Since(s.began) >= later.from {
		return later.status
	}
	return ending(result.Succeeded)
}

func (s *script) targets(outcome result.Outcome) []result.Target {
	return append([]result.Target{targetWith(outcome)}, s.extra...)
}

func (s *script) follow(ctx context.Context, cluster string) result.Result {
	select {
	case <-time.After(3 * time.Minute):
		return ending(s.later[cluster].ends)
	case <-ctx.Done():
		return ending(result.Cancelled)
	}
}

var milestones = map[string]result.MilestoneKind{
	"Rolling":  result.MilestoneClockResumed,
	"Paused":   result.MilestoneClockStopped,
	"Analysis": result.MilestoneAnalysisStarted,
	"Soak":     result.MilestoneSoakStarted,
	"Lost":     result.MilestoneTargetFailed,
}

func clusterOf(options gate.Options) string {
	return options.Connection.Context
}

func targetWith(outcome result.Outcome) result.Target {
	return result.Target{Kind: "Deployment", Name: "web", UID: "6f1c", Revision: "2", Verdict: result.Verdict{Outcome: outcome, Message: "working"}}
}

func ending(outcome result.Outcome) result.Result {
	r := result.New(result.Verdict{Outcome: outcome, Reason: "Scripted", Message: "as scripted"}, time.Now(), time.Now())
	r.Targets = []result.Target{targetWith(outcome)}
	r.Warnings = []string{"no probe"}
	if outcome == result.Paused {
		r.ExitCode = 0
	}
	if !r.Passed() {
		r.Culprit = new(r.Targets[0].Ref())
	}
	return r
}

func (s *script) count(cluster string, delta int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.running += delta
	s.peak = max(s.peak, s.running)
	if delta > 0 {
		s.starts = append(s.starts, fmt.Sprintf("%s@%g", cluster, time.Since(s.began).Minutes()))
		slices.Sort(s.starts)
	}
}

func (s *script) wait(ctx context.Context, options gate.Options) result.Result {
	cluster := clusterOf(options)
	if options.OnMilestone == nil {
		return s.follow(ctx, cluster)
	}
	if s.during != nil {
		s.during(cluster, options)
	}
	s.count(cluster, 1)
	defer s.count(cluster, -1)
	for step := range strings.FieldsSeq("Rolling:0s " + s.steps[cluster] + " Soak:" + options.Soak.String()) {
		name, text, lasts := strings.Cut(step, ":")
		if name == "Panic" {
			panic("as scripted")
		}
		if !lasts {
			return ending(result.Outcome(name))
		}
		if kind, isMilestone := milestones[name]; isMilestone {
			options.OnMilestone(result.Milestone{Kind: kind, Targets: s.targets(result.Succeeded)})
		} else {
			// Any other step is only displayed.
			options.OnUpdate(result.Update{Stage: result.StageSoak, State: result.StatePaused, Target: new(targetWith(result.Failed))})
		}
		length, _ := time.ParseDuration(text)
		select {
		case <-time.After(length):
		case <-ctx.Done():
			time.Sleep(time.Second / 4 * 3) // Stopping takes time.
			return ending(result.Cancelled)
		}
	}
	passed := ending(result.Succeeded)
	passed.Targets = s.targets(result.Succeeded)
	return passed
}

func optionsFor(t *testing.T, plan string) Options {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a cluster was contacted") }))
	t.Cleanup(server.Close)
	kubeconfig := clientcmdapi.NewConfig()
	kubeconfig.Clusters["unused"] = &clientcmdapi.Cluster{Server: server.URL}
	for name := range strings.SplitSeq("abcdefghijklmopqrstu", "") {
		kubeconfig.Contexts[name] = &clientcmdapi.Context{Cluster: "unused"}
	}
	options := Options{PlanFile: filepath.Join(t.TempDir(), "fleet.yaml"), Gate: gate.DefaultOptions()}
	options.Kubeconfig = clientcmd.NewDefaultClientConfig(*kubeconfig, nil)
	options.Gate.Targets.Args = []string{"deploy/web"}
	options.Output = func(string) io.WriteCloser { return discard{io.Discard} }
	require.NoError(t, os.WriteFile(options.PlanFile, []byte(plan), 0o600))
	return options
}

// play runs a fleet, and sends a signal after stopAfter unless that is zero.
func (s *script) play(t *testing.T, options Options, stopAfter time.Duration) (r result.Result) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		if stopAfter > 0 {
			time.AfterFunc(stopAfter, func() { cancel(errors.New("stopped by SIGTERM")) })
		}
		r = s.fleet(t, options).Run(ctx)
	})
	return r
}

func (s *script) fleet(t *testing.T, options Options) *Fleet {
	t.Helper()
	f, err := New(t.Context(), options)
	require.NoError(t, err)
	s.began = time.Now()
	f.wait = s.wait
	f.status = s.status
	return f
}

type discard struct{ io.Writer }

func (discard) Close() error { return nil }

func statusesIn(r result.Result) string {
	var statuses []string
	for _, cluster := range r.Clusters {
		statuses = append(statuses, string(cluster.Status))
	}
	return strings.Join(statuses, " ")
}

func TestRuns(t *testing.T) {
	type steps = map[string]string
	type later = map[string]change
	const minute = time.Minute
	for name, c := range map[string]struct {
		plan            string
		steps           steps
		later           later
		timeout, signal time.Duration
		// starts are in minutes.
		starts, statuses, verdict string
	}{
		"a soak delays the next group, and is no part of the deadline": {
			plan: planText(perGroup, "a/b", "minSuccessTime: 10m, progressDeadline: 5m"), steps: steps{"a": "Rolling:2m"},
			starts: "a@0 b@12", statuses: "Succeeded Succeeded", verdict: "Succeeded 0: 2 of 2 clusters succeeded",
		},
		"a soak lasts as long as its gate says": {
			plan: planText(perGroup, "a*/b", "minSuccessTime: 10m"), steps: steps{"a": "Soak:15m Failed"},
			starts: "a@0", statuses: "Failed ToApply",
			verdict: "Failed 1: cluster a: during the soak, as scripted (group g0 is mandatory: 1 cluster not started)",
		},
		"time in which the gate's clock is stopped is left out of the deadline": {
			plan: planText(all, "a", "progressDeadline: 5m"), steps: steps{"a": "Paused:1h Rolling:2m Paused:1h Rolling:2m59s"},
			starts: "a@0", statuses: "Succeeded", verdict: "Succeeded 0: 1 of 1 cluster succeeded",
		},
		"time before a pause still counts, and so does analysis": {
			plan: planText(all, "a", "progressDeadline: 5m"), steps: steps{"a": "Rolling:3m Paused:1h Rolling:0s Analysis:2m1s"},
			starts: "a@0", statuses: "TimeOut",
			verdict: "DeadlineExceeded 3: cluster a: not done within the plan's progressDeadline of 5m; rolled out; running the analysis (the strategy All tolerates no failure)",
		},
		"a cluster that timed out keeps its slot until it has stopped": {
			plan: planText(progressive, "ab", "maxConcurrency: 1, maxFailures: 1, progressDeadline: 5m"), steps: steps{"a": "Rolling:1h"},
			starts: "a@0 b@5.0125", statuses: "TimeOut Succeeded",
			verdict: "Succeeded 0: 1 of 2 clusters succeeded; maxFailures tolerates the failure of a",
		},
		"nothing starts while a cluster with a failed target follows its others": {
			plan: planText(progressive, "abc", "maxConcurrency: 2"), steps: steps{"a": "Lost:9m Failed", "b": "Rolling:1m"},
			starts: "a@0 b@0", statuses: "Failed Succeeded ToApply",
			verdict: "Failed 1: cluster a: as scripted (maxFailures is 0: 1 cluster not started)",
		},
		"such a cluster holds nothing up once it has ended within the budget": {
			plan: planText(progressive, "abc", "maxConcurrency: 2, maxFailures: 1"), steps: steps{"a": "Lost:9m Failed", "b": "Rolling:1m"},
			starts: "a@0 b@0 c@9", statuses: "Failed Succeeded Succeeded",
			verdict: "Succeeded 0: 2 of 3 clusters succeeded; maxFailures tolerates the failure of a",
		},
		"a stall in the soak is a failure of the soak": {
			plan: planText(perGroup, "a", "minSuccessTime: 10m"), steps: steps{"a": "Soak:5m DeadlineExceeded"},
			starts: "a@0", statuses: "Failed", verdict: "DeadlineExceeded 3: cluster a: during the soak, as scripted (maxFailures is 0)",
		},
		"a breach lets rollouts end and cuts soaks short": {
			plan:  planText(perGroup, "abcd/e", "maxFailures: 1, minSuccessTime: 24h"),
			steps: steps{"a": "Rolling:2m Unreachable", "b": "Rolling:1m DeadlineExceeded", "c": "Rolling:9m"}, timeout: 10 * time.Minute,
			starts: "a@0 b@0 c@0 d@0", statuses: "Failed TimeOut Succeeded Succeeded ToApply",
			verdict: "Unreachable 11: cluster a: as scripted (group g0 tolerates only 1 failure: 1 cluster not started)",
		},
		"an accepted pause passes, and is the run's outcome": {
			plan: planText(perGroup, "a/b", ""), steps: steps{"a": "Paused"},
			starts: "a@0 b@0", statuses: "Succeeded Succeeded", verdict: "Paused 0: 2 of 2 clusters succeeded; paused in a",
		},
		"a run that has begun is never Invalid": {
			plan: planText(all, "a", ""), steps: steps{"a": "Invalid"},
			starts: "a@0", statuses: "Failed", verdict: "Error 9: cluster a: as scripted (the strategy All tolerates no failure)",
		},
		"a bug fails its own cluster, and the others go on": {
			plan: planText(all, "ab", ""), steps: steps{"a": "Panic", "b": "Rolling:1m"}, starts: "a@0 b@0", statuses: "Failed Succeeded",
			verdict: "Error 9: cluster a: stopped by a bug in rollout-gate: as scripted (the strategy All tolerates no failure)",
		},
		"the timeout covers the whole run": {
			plan: planText(perGroup, "a/b/c", "maxFailures: 1"), steps: steps{"a": "Rolling:3m", "b": "Paused:3m"}, timeout: 5 * time.Minute,
			starts: "a@0 b@3", statuses: "Succeeded Progressing ToApply",
			verdict: "TimedOut 4: not done within the --timeout of 5m; 1 of 3 clusters succeeded",
		},
		"what is only displayed decides nothing": {
			plan: planText(perGroup, "a/b", "progressDeadline: 5m, maxFailures: 1"), steps: steps{"a": "Display:1h"},
			starts: "a@0 b@5.0125", statuses: "TimeOut Succeeded",
			verdict: "Succeeded 0: 1 of 2 clusters succeeded; maxFailures tolerates the failure of a",
		},
		"three failures within three budgets are no pass": {
			plan: planText(perGroup, "a/b/c", "maxFailures: 10%"), steps: steps{"a": "AnalysisFailed", "b": "Failed", "c": "Failed"},
			starts: "a@0 b@0 c@0", statuses: "Failed Failed Failed",
			verdict: "AnalysisFailed 7: cluster a: as scripted (no cluster succeeded)",
		},
		"a canary that breaks after its soak stops the later waves": {
			plan: planText(perGroup, "a*/b/c", "minSuccessTime: 10m, maxFailures: 1"), later: later{"a": breaks(15 * minute)},
			starts: "a@0 b@10", statuses: "Failed Succeeded ToApply",
			verdict: "Failed 1: cluster a: after it had passed, as scripted (group g0 is mandatory: 1 cluster not started)",
		},
		"a cluster that breaks during the last wave fails the run": {
			plan: planText(all, "ab", ""), steps: steps{"b": "Rolling:5m"}, later: later{"a": breaks(minute)},
			starts: "a@0 b@0", statuses: "Failed Succeeded",
			verdict: "Failed 1: cluster a: after it had passed, as scripted (the strategy All tolerates no failure)",
		},
		"a cluster that breaks within the budget is tolerated": {
			plan: planText(progressive, "abc", "maxConcurrency: 1, maxFailures: 1"), steps: steps{"b": "Rolling:5m"},
			later: later{"a": breaks(minute)}, starts: "a@0 b@0 c@8", statuses: "Failed Succeeded Succeeded",
			verdict: "Succeeded 0: 2 of 3 clusters succeeded; maxFailures tolerates the failure of a",
		},
		"a cluster that breaks while another is followed to its failure is found too": {
			plan: planText(perGroup, "a/b", "maxFailures: 1"), steps: steps{"b": "Rolling:5m"},
			later: later{"a": breaks(minute), "b": breaks(6 * minute)}, starts: "a@0 b@0", statuses: "Failed Failed",
			verdict: "Failed 1: cluster a: after it had passed, as scripted (no cluster succeeded)",
		},
		"a cluster that recovers only delays the next wave": {
			plan: planText(perGroup, "a*/b/c", ""), steps: steps{"b": "Rolling:5m"},
			later:  later{"a": {status: ending(result.Progressing), ends: result.Succeeded}},
			starts: "a@0 b@0 c@8", statuses: "Succeeded Succeeded Succeeded", verdict: "Succeeded 0: 3 of 3 clusters succeeded",
		},
		"a canary that was rolled back stops the later waves": {
			plan: planText(perGroup, "a*/b/c", ""), later: later{"a": edited(func(t *result.Target) { t.Revision = "3" })},
			starts: "a@0 b@0", statuses: "Failed Succeeded ToApply",
			verdict: "Superseded 6: cluster a: after it had passed, deployment/web was replaced by revision 3 " +
				"(group g0 is mandatory: 1 cluster not started)",
		},
		"a target that a selector no longer finds has failed": {
			plan: planText(perGroup, "a/b", ""), later: later{"a": edited(func(t *result.Target) { t.Name = "api" })},
			starts: "a@0 b@0", statuses: "Failed Succeeded",
			verdict: "Failed 1: cluster a: after it had passed, deployment/web is gone (maxFailures is 0)",
		},
		"a signal in the last recheck is no success": {
			plan: planText(perGroup, "a/b", ""), later: later{"a": breaks(0)}, signal: minute,
			starts: "a@0 b@0", statuses: "Progressing Succeeded", verdict: "Cancelled 130: stopped by SIGTERM; 1 of 2 clusters succeeded",
		},
		"a signal in the last soak is no success": {
			plan: planText(perGroup, "a", "minSuccessTime: 5m"), signal: time.Minute,
			starts: "a@0", statuses: "Progressing", verdict: "Cancelled 130: stopped by SIGTERM; 0 of 1 cluster succeeded",
		},
	} {
		t.Run(name, func(t *testing.T) {
			options, s := optionsFor(t, c.plan), &script{steps: c.steps, later: c.later}
			options.Gate.Timeout = c.timeout
			r := s.play(t, options, c.signal)
			require.Equal(t, c.starts, strings.Join(s.starts, " "))
			require.Equal(t, c.statuses, statusesIn(r))
			require.Equal(t, c.verdict, fmt.Sprintf("%s %d: %s", r.Outcome, r.ExitCode, r.Message))
		})
	}
}

func TestAWarningThatClustersShareIsGivenOnce(t *testing.T) {
	s := &script{steps: map[string]string{"b": "Failed"}}
	r := s.play(t, optionsFor(t, planText(progressive, "abcdefg", "maxConcurrency: 1, maxFailures: 1")), 0)
	require.Equal(t, []string{"a, b, c, d, e and 2 more: no probe", "b: failed, within maxFailures: as scripted"}, r.Warnings)
}

func TestTheCulpritNamesItsCluster(t *testing.T) {
	for name, s := range map[string]*script{
		"failed":       {steps: map[string]string{"b": "Failed"}},
		"timed out":    {steps: map[string]string{"b": "Rolling:1h"}},
		"broke later":  {later: map[string]change{"b": breaks(0)}},
		"was replaced": {later: map[string]change{"b": edited(func(t *result.Target) { t.Revision = "3" })}},
	} {
		r := s.play(t, optionsFor(t, planText(perGroup, "a/b/c", "progressDeadline: 5m")), 0)
		require.Equal(t, &result.TargetRef{Kind: "Deployment", Name: "web", Cluster: "b"}, r.Culprit, name)
		require.Equal(t, r.Outcome, r.Clusters[1].Targets[0].Outcome, name)
	}
	tolerant := optionsFor(t, planText(progressive, "ab", "maxFailures: 1"))
	require.Nil(t, (&script{steps: map[string]string{"b": "Failed"}}).play(t, tolerant, 0).Culprit)
}

func TestARecheckComesOnceBeforeEachWaveAndAtTheEnd(t *testing.T) {
	s := &script{steps: map[string]string{"a": "Rolling:1m", "b": "Rolling:2m", "c": "Rolling:1m", "d": "Rolling:2m"}}
	require.True(t, s.play(t, optionsFor(t, planText(perGroup, "ab/cd", "")), 0).Passed())
	var checked []string
	for _, options := range s.rechecks {
		checked = append(checked, clusterOf(options))
	}
	// The cluster that ended last has only just been seen.
	require.ElementsMatch(t, []string{"a", "a", "b", "c"}, checked)
}

func TestARecheckSitsOutAnOutage(t *testing.T) {
	for outage, want := range map[time.Duration]result.Outcome{4 * time.Minute: result.Succeeded, 6 * time.Minute: result.Unreachable} {
		options := optionsFor(t, planText(perGroup, "a/b", ""))
		synctest.Test(t, func(t *testing.T) {
			s := &script{}
			f := s.fleet(t, options)
			f.status = func(context.Context, gate.Options) result.Result {
				if time.Since(s.began) < outage {
					return resultOf(result.Verdict{Outcome: result.Unreachable})
				}
				return ending(result.Succeeded)
			}
			f.wait = func(ctx context.Context, options gate.Options) result.Result {
				if options.OnMilestone == nil {
					return f.status(ctx, options)
				}
				return s.wait(ctx, options)
			}
			require.Equal(t, want, f.Run(t.Context()).Outcome, outage)
		})
	}
}

func TestARecheckAsksOnlyWhetherTheLongRunningTargetsAreHealthy(t *testing.T) {
	options := optionsFor(t, planText(perGroup, "a/b", "minSuccessTime: 1m"))
	options.Gate.Policy.StableFor = new(time.Hour)
	options.Gate.Policy.ExpectImages = []string{"migrate:2"}
	s := &script{extra: []result.Target{{Kind: "Job", Name: "migrate"}}}
	require.True(t, s.play(t, options, 0).Passed())
	asked := s.rechecks[0]
	require.Equal(t, []string{"job/migrate"}, asked.Targets.Exclude, "its TTL may have removed it")
	require.Nil(t, asked.Policy.StableFor, "zero would pass a crash loop that is Ready for a moment")
	require.Empty(t, asked.Policy.ExpectImages)
	require.Zero(t, asked.Soak)
}

func TestRulesAreReadOnce(t *testing.T) {
	rules, err := os.ReadFile("../../examples/rules/cert-manager.yaml")
	require.NoError(t, err)
	path := writeFile(t, filepath.Join(t.TempDir(), "rules.yaml"), string(rules))
	options := optionsFor(t, planText(perGroup, "a/b", ""))
	options.Gate.RuleFiles = []string{path}
	options.Gate.Analysis.Templates = []string{"analysistemplate/health"}
	var seen []map[string][]byte
	s := &script{during: func(_ string, options gate.Options) {
		seen = append(seen, options.Files)
		writeFile(t, path, "")
	}}
	require.True(t, s.play(t, options, 0).Passed())
	require.Equal(t, []map[string][]byte{{path: rules}, {path: rules}}, seen)
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	assert.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestAnyRunEndsWithEachClusterStartedAtMostOnce(t *testing.T) {
	options := optionsFor(t, "")
	endings := []string{"", "", "", "Failed", "DeadlineExceeded", "Paused:9m", "Soak:10s Failed"}
	rapid.Check(t, func(r *rapid.T) {
		m, s := drawModel(r), &script{steps: map[string]string{}, later: map[string]change{}}
		for name := range strings.SplitSeq(m.everyone(), "") {
			s.steps[name] = fmt.Sprintf("Rolling:%ds %s", rapid.IntRange(0, 150).Draw(r, "seconds"), rapid.SampledFrom(endings).Draw(r, "ending"))
			if rapid.IntRange(0, 5).Draw(r, "breaks") == 5 {
				s.later[name] = breaks(0)
			}
		}
		require.NoError(r, os.WriteFile(options.PlanFile, []byte(m.planText()), 0o600))
		whole := s.play(t, options, 0)
		untouched := strings.Count(statusesIn(whole), "ToApply")
		require.Len(r, s.starts, len(whole.Clusters)-untouched)
		require.NotContains(r, statusesIn(whole), "Progressing")
		require.True(r, m.concurrency == 0 || s.peak <= m.concurrency, "%d clusters ran at once", s.peak)
		for _, cluster := range whole.Clusters {
			m.set(cluster.Name, cluster.Status)
		}
		require.Equal(r, m.passes(), whole.Passed())
		for _, cluster := range whole.Clusters {
			_, broke := s.later[cluster.Name]
			// Only a cluster whose own rollout ended last can pass with no recheck.
			wasRechecked := slices.ContainsFunc(s.rechecks, func(o gate.Options) bool { return clusterOf(o) == cluster.Name })
			require.False(r, broke && wasRechecked && cluster.Status == result.ClusterSucceeded, cluster.Name)
		}
		require.True(r, untouched == 0 || m.breached())
	})
}
