package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"
	ocm "open-cluster-management.io/api/cluster/v1alpha1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// statusesOf reads "a=Failed@10 b=Skip", where the number is the seconds since the transition.
func statusesOf(t *testing.T, text string) map[string]Status {
	t.Helper()
	statuses := map[string]Status{}
	for word := range strings.FieldsSeq(text) {
		name, rest, _ := strings.Cut(word, "=")
		status, age, _ := strings.Cut(rest, "@")
		seconds, err := strconv.Atoi(cmp.Or(age, "0"))
		require.NoError(t, err)
		statuses[name] = Status{Name: name, Status: result.ClusterStatus(status), Since: Time{noon.Add(-time.Duration(seconds) * time.Second)}}
	}
	return statuses
}

// want is a decision whose lists are strings of letters.
type want struct {
	start, running, soaking, failed, timedOut, removed, culprit string
	breached, done                                              bool
	recheck                                                     time.Duration
}

type row struct {
	name, plan, statuses string
	want                 want
}

func checkRows(t *testing.T, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			d := planOf(t, r.plan).Decide(statusesOf(t, r.statuses), noon)
			join := func(names []string) string { return strings.Join(names, "") }
			require.Equal(t, r.want, want{
				join(namesOf(d.Start)), join(d.Running), join(d.Soaking), join(d.Failed), join(d.TimedOut), join(d.Removed),
				d.Culprit, d.Breached, d.Done(), d.RecheckAfter,
			})
		})
	}
}

const minuteDeadline = ", progressDeadline: 60s"

func TestEachStrategyStartsClustersInItsOrder(t *testing.T) {
	checkRows(t, []row{
		{"All goes on after failures", planText(all, "abc", "progressDeadline: 60s"), "a=Failed@10 b=Progressing@60",
			want{start: "c", failed: "ab", timedOut: "b", culprit: "a", recheck: 50 * time.Second}},
		{"concurrency rounds up", planText(progressive, "abcde", "maxConcurrency: 25%"), "",
			want{start: "ab"}},
		{"a failure breaches an empty budget", planText(progressive, "abcd", "maxConcurrency: 2"), "a=Failed b=Succeeded",
			want{failed: "a", culprit: "a", breached: true, done: true}},
		{"a failure past the deadline has timed out", planText(progressive, "abcd", "maxConcurrency: 1, maxFailures: 1"+minuteDeadline), "a=Failed@60",
			want{start: "b", failed: "a", timedOut: "a"}},
		{"a soak holds its slot", planText(progressive, "abcd", "maxConcurrency: 2, minSuccessTime: 60s"), "a=Succeeded@20 b=Succeeded@60",
			want{start: "c", soaking: "a", recheck: 40 * time.Second}},
		{"a mandatory timeout breaches any budget", planText(progressive, "a*/bc", "maxFailures: 2"+minuteDeadline), "a=Progressing@90",
			want{failed: "a", timedOut: "a", culprit: "a", breached: true, done: true}},
		{"a tolerated failure opens the next group", planText(perGroup, "ab/cd", "maxFailures: 1"), "a=Failed b=Succeeded",
			want{start: "cd", failed: "a"}},
		{"a cluster added to an earlier group goes first", planText(perGroup, "ab/cd", ""), "a=Succeeded c=Progressing",
			want{start: "b", running: "c"}},
	})
}

func TestFailuresFreeTheirSlotsOrStopTheRun(t *testing.T) {
	checkRows(t, []row{
		{"a budget above the total tolerates everything", planText(progressive, "abcd", "maxConcurrency: 2, maxFailures: 9"), "a=Failed b=Succeeded",
			want{start: "cd", failed: "a"}},
		{"a tolerated failure frees its slot", planText(progressive, "abcd", "maxConcurrency: 1, maxFailures: 1"), "a=Failed",
			want{start: "b", failed: "a"}},
		{"full slots hide no breach", planText(progressive, "abcd", "maxConcurrency: 2"), "a=Progressing b=Progressing c=Failed",
			want{running: "ab", failed: "c", culprit: "c", breached: true}},
		{"nothing starts after a breach", planText(progressive, "abcd", "maxConcurrency: 2"), "a=ToApply c=Failed",
			want{failed: "c", culprit: "c", breached: true, done: true}},
		{"slots refill after a mandatory group", planText(progressive, "a*/bcde", "maxConcurrency: 2"), "a=Succeeded b=Progressing c=Succeeded",
			want{start: "d", running: "b"}},
		{"a tolerated timeout does not stall", planText(progressive, "a*/bcde", "maxConcurrency: 2, maxFailures: 1"+minuteDeadline),
			"a=Succeeded b=Progressing@90 c=Succeeded", want{start: "de", failed: "b", timedOut: "b"}},
		{"a mandatory cluster marked TimeOut stops the run", planText(perGroup, "a*/bc", "maxFailures: 2"), "a=TimeOut",
			want{failed: "a", culprit: "a", breached: true, done: true}},
		{"a tolerated failure does not stall", planText(perGroup, "a*/bc/de", "maxFailures: 1"), "a=Succeeded b=Failed c=Succeeded",
			want{start: "de", failed: "b"}},
		{"a timeout does not open the next group early", planText(perGroup, "ab/cd", "maxFailures: 1"+minuteDeadline), "a=Progressing@90 b=Progressing@5",
			want{running: "b", failed: "a", timedOut: "a", recheck: 55 * time.Second}},
	})
}

func TestDecisions(t *testing.T) {
	checkRows(t, []row{
		{"clusters that left the plan count for nothing", planText(progressive, "a", "maxConcurrency: 1"), "z=Failed x=Progressing",
			want{start: "a", removed: "xz"}},
		{"a skipped cluster holds nothing up", planText(perGroup, "a/b", "minSuccessTime: 1m"), "a=Skip",
			want{start: "b"}},
		{"each group has its own budget", planText(perGroup, "ab/cd/e", "maxFailures: 1"), "a=Failed b=Succeeded c=TimeOut d=Succeeded",
			want{start: "e", failed: "ac"}},
		{"the culprit is the failure that came too many", planText(progressive, "abcd", "maxFailures: 1"), "a=Failed@1 b=Failed@9 c=Failed@5",
			want{failed: "abc", culprit: "c", breached: true, done: true}},
		{"the last soak is waited for", planText(perGroup, "a", "minSuccessTime: 1m"), "a=Succeeded@59",
			want{soaking: "a", recheck: time.Second}},
		{"no soak is waited for after a breach", planText(perGroup, "ab", "minSuccessTime: 1m"), "a=Succeeded b=Failed",
			want{soaking: "a", failed: "b", culprit: "b", breached: true, done: true}},
		{"a writer's fast clock makes no soak", planText(perGroup, "a/b", ""), "a=Succeeded@-5",
			want{start: "b"}},
	})
}

func TestAPlanInWhichNoClusterSucceededHasACulprit(t *testing.T) {
	checkRows(t, []row{
		{"each group fails within its budget", planText(perGroup, "a/b/c", "maxFailures: 10%"), "a=Failed@9 b=TimeOut@5 c=Failed@1",
			want{failed: "abc", culprit: "a", done: true}},
		{"a skipped cluster is no success", planText(progressive, "ab", "maxFailures: 1"), "a=Skip b=Failed",
			want{failed: "b", culprit: "b", done: true}},
		{"a cluster that is still to start may succeed", planText(perGroup, "a/b", "maxFailures: 1"), "a=Failed",
			want{start: "b", failed: "a"}},
	})
}

func TestPausedTimeIsLeftOutOfTheDeadline(t *testing.T) {
	plan := planOf(t, planText(all, "abc", "progressDeadline: 60s"))
	started := Time{noon.Add(-100 * time.Second)}
	decision := plan.Decide(map[string]Status{
		"a": {Status: result.ClusterProgressing, Since: started, Paused: true},
		"b": {Status: result.ClusterProgressing, Since: started, PausedSeconds: 45},
		"c": {Status: result.ClusterProgressing, Since: started, PausedSeconds: 40},
	}, noon)
	require.Equal(t, []string{"c"}, decision.TimedOut)
	require.Equal(t, 5*time.Second, decision.RecheckAfter)
}

// BenchmarkDecide uses groups of 100, with every status present and a cluster that has left the plan.
func BenchmarkDecide(b *testing.B) {
	for _, size := range []int{100, 1_000, 10_000, MaxClusters} {
		var groups []group
		statuses := map[string]Status{"gone": {Status: result.ClusterSucceeded}}
		for clusters := range slices.Chunk(numbered("cluster-", size), 100) {
			groups = append(groups, group{clusters[0], clusters})
			for i, name := range clusters {
				statuses[name] = Status{Status: clusterStatuses[i%len(clusterStatuses)], Since: Time{noon.Add(-time.Duration(i) * time.Second)}}
			}
		}
		plan, err := newPlan(groups, ocm.RolloutStrategy{Type: ocm.Progressive, Progressive: &ocm.RolloutProgressive{
			RolloutConfig: ocm.RolloutConfig{ProgressDeadline: "1m", MaxFailures: intstr.FromString("10%")},
		}})
		require.NoError(b, err)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				plan.Decide(statuses, noon)
			}
		})
	}
}
