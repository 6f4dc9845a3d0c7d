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

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"pgregory.net/rapid"

	"github.com/rollout-gate/rollout-gate/internal/report/sink"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// A script plays the gates of a fleet on a fake clock. Each cluster has steps such as "Rolling:2m Paused:1h Failed":
// a state or stage with its length, and perhaps an outcome. "Lost" is the time after a second target has failed.
// Once its steps are over, a cluster soaks and succeeds.
type script struct {
	steps map[string]string

	mutex   sync.Mutex
	began   time.Time
	starts  []string
	running int
	peak    int
}

func clusterOf(options gate.Options) string {
	namespace, _, _ := options.Cluster.Namespace()
	return namespace
}

func target(outcome result.Outcome) result.Target {
	return result.Target{Kind: "Deployment", Name: "web", UID: "6f1c", Revision: "2", Verdict: result.Verdict{Outcome: outcome, Message: "working"}}
}

func ending(outcome result.Outcome) result.Result {
	r := result.New(result.Verdict{Outcome: outcome, Reason: "Scripted", Message: "as scripted"}, time.Now(), time.Now())
	r.Targets, r.Warnings = []result.Target{target(outcome)}, []string{"no probe"}
	if outcome == result.Paused {
		r.ExitCode = 0
	}
	return r
}

func (s *script) count(cluster string, change int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.running += change
	s.peak = max(s.peak, s.running)
	if change > 0 {
		s.starts = append(s.starts, fmt.Sprintf("%s@%g", cluster, time.Since(s.began).Minutes()))
		slices.Sort(s.starts)
	}
}

func (s *script) wait(ctx context.Context, options gate.Options) result.Result {
	cluster := clusterOf(options)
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
		update := result.Update{Stage: result.StageRollout, State: result.State(name), Target: new(target(result.Progressing))}
		if name == "Soak" || name == "Analysis" {
			update = result.Update{Stage: result.Stage(name), Note: name}
		}
		if name == "Lost" {
			update.State, update.Target.Name, update.Target.Outcome = result.StateEnded, "api", result.Failed
		}
		options.OnUpdate(update)
		length, _ := time.ParseDuration(text)
		select {
		case <-time.After(length):
		case <-ctx.Done():
			time.Sleep(time.Second / 4 * 3) // Stopping takes time.
			return ending(result.Cancelled)
		}
	}
	return ending(result.Succeeded)
}

// optionsFor gives each context a namespace of its own name, by which a script knows it.
func optionsFor(t *testing.T, plan string) Options {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a cluster was contacted") }))
	t.Cleanup(server.Close)
	kubeconfig := clientcmdapi.NewConfig()
	kubeconfig.Clusters["unused"] = &clientcmdapi.Cluster{Server: server.URL}
	for name := range strings.SplitSeq("abcdefghijklmopqrstu", "") {
		kubeconfig.Contexts[name] = &clientcmdapi.Context{Cluster: "unused", Namespace: name}
	}
	options := Options{PlanFile: filepath.Join(t.TempDir(), "fleet.yaml"), Gate: gate.DefaultOptions()}
	options.Gate.Cluster, options.Gate.Targets.Args = clientcmd.NewDefaultClientConfig(*kubeconfig, nil), []string{"deploy/web"}
	options.Output = func(string) io.WriteCloser { return &sink.Lines{Emit: func([]byte) {}} }
	require.NoError(t, os.WriteFile(options.PlanFile, []byte(plan), 0o600))
	return options
}

// play runs a fleet, and sends a signal after stopAfter unless that is zero. Live is what a look at any cluster finds.
func (s *script) play(t *testing.T, options Options, stopAfter time.Duration, live result.Result) (r result.Result) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		if stopAfter > 0 {
			time.AfterFunc(stopAfter, func() { cancel(errors.New("stopped by SIGTERM")) })
		}
		f, err := New(ctx, options)
		require.NoError(t, err)
		s.began, s.starts = time.Now(), nil
		f.wait, f.status = s.wait, func(context.Context, gate.Options) result.Result { return live }
		r = f.Run(ctx)
	})
	return r
}

func statusesIn(r result.Result) string {
	var statuses []string
	for _, cluster := range r.Clusters {
		statuses = append(statuses, string(cluster.Status))
	}
	return strings.Join(statuses, " ")
}

func TestRuns(t *testing.T) {
	type steps = map[string]string
	for name, c := range map[string]struct {
		plan            string
		steps           steps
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
		"paused, queued and unseen time is left out of the deadline": {
			plan: planText(all, "a", "progressDeadline: 5m"), steps: steps{"a": "Queued:1h Rolling:2m Paused:1h Unseen:1h Rolling:2m59s"},
			starts: "a@0", statuses: "Succeeded", verdict: "Succeeded 0: 1 of 1 cluster succeeded",
		},
		"time before a pause still counts, and so does analysis": {
			plan: planText(all, "a", "progressDeadline: 5m"), steps: steps{"a": "Rolling:3m Paused:1h Analysis:2m1s"},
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
		"a signal in the last soak is no success": {
			plan: planText(perGroup, "a", "minSuccessTime: 5m"), signal: time.Minute,
			starts: "a@0", statuses: "Progressing", verdict: "Cancelled 130: stopped by SIGTERM; 0 of 1 cluster succeeded",
		},
	} {
		t.Run(name, func(t *testing.T) {
			options, s := optionsFor(t, c.plan), &script{steps: c.steps}
			options.Gate.Timeout = c.timeout
			r := s.play(t, options, c.signal, result.Result{})
			require.Equal(t, c.starts, strings.Join(s.starts, " "))
			require.Equal(t, c.statuses, statusesIn(r))
			require.Equal(t, c.verdict, fmt.Sprintf("%s %d: %s", r.Outcome, r.ExitCode, r.Message))
		})
	}
}

func TestAWarningThatClustersShareIsGivenOnce(t *testing.T) {
	s := &script{steps: map[string]string{"b": "Failed"}}
	r := s.play(t, optionsFor(t, planText(progressive, "abcdefg", "maxConcurrency: 1, maxFailures: 1")), 0, result.Result{})
	require.Equal(t, []string{"a, b, c, d, e and 2 more: no probe", "b: failed, within maxFailures: as scripted"}, r.Warnings)
}

func TestOneTargetAtWorkKeepsTheClockRunning(t *testing.T) {
	for states, held := range map[string]bool{"": false, "Paused Rolling": false, "Queued Running": false, "Paused Ended": true, "Queued Settling": true} {
		c := &cluster{}
		for i, state := range strings.Fields(states) {
			c.track(&result.Target{Name: fmt.Sprint(i)}, result.State(state))
		}
		require.Equal(t, held, c.held(), states)
	}
}

func TestAnyRunEndsWithEachClusterStartedAtMostOnce(t *testing.T) {
	options := optionsFor(t, "")
	endings := []string{"", "", "", "Failed", "DeadlineExceeded", "Paused:9m", "Soak:10s Failed"}
	rapid.Check(t, func(r *rapid.T) {
		m, s := drawModel(r), &script{steps: map[string]string{}}
		for name := range strings.SplitSeq(m.everyone(), "") {
			s.steps[name] = fmt.Sprintf("Rolling:%ds %s", rapid.IntRange(0, 150).Draw(r, "seconds"), rapid.SampledFrom(endings).Draw(r, "ending"))
		}
		require.NoError(r, os.WriteFile(options.PlanFile, []byte(m.planText()), 0o600))
		whole := s.play(t, options, 0, result.Result{})
		untouched := strings.Count(statusesIn(whole), "ToApply")
		require.Len(r, s.starts, len(whole.Clusters)-untouched)
		require.NotContains(r, statusesIn(whole), "Progressing")
		require.True(r, m.concurrency == 0 || s.peak <= m.concurrency, "%d clusters ran at once", s.peak)
		for _, cluster := range whole.Clusters {
			m.set(cluster.Name, cluster.Status)
		}
		intolerable := m.breached() || m.strategy == all && len(m.having(m.everyone(), m.isFailed)) > 0
		require.Equal(r, intolerable, whole.ExitCode != 0)
		require.True(r, untouched == 0 || m.breached())
	})
}
