package analysis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// oneObjectAPI is an API server on the fake clock. It holds the one Job or AnalysisRun of a test.
type oneObjectAPI struct {
	// status returns the object's status at an age. Its text is its resource version.
	status func(age time.Duration) string
	// followed is the verdict on a Job. The zero value is a Job that never ends.
	followed       result.Target
	followWarnings []string
	// loseCreation has the first creation take effect with no answer, and dead has deletions go unanswered.
	loseCreation, dead bool
	// latency delays each creation.
	latency time.Duration

	mu        sync.Mutex
	created   time.Time
	exists    bool
	creations int
}

func (a *oneObjectAPI) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodPost && !r.URL.Query().Has("dryRun") {
		time.Sleep(a.latency)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	code, body := a.answer(r)
	if code == noAnswer {
		return nil, errors.New("connection reset")
	}
	return &http.Response{StatusCode: code, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func (a *oneObjectAPI) followJob(ctx context.Context, _, _ string) (result.Target, []string) {
	if a.followed.Outcome == "" {
		<-ctx.Done()
	}
	return a.followed, a.followWarnings
}

const noAnswer = 0

func (a *oneObjectAPI) answer(r *http.Request) (code int, body string) {
	switch {
	case r.URL.Query().Has("dryRun"):
		return http.StatusCreated, "{}"
	case r.Method == http.MethodPost && a.exists:
		return http.StatusConflict, `{"kind": "Status"}`
	case r.Method == http.MethodPost:
		a.exists = true
		a.created = time.Now()
		a.creations++
		if a.loseCreation {
			return noAnswer, ""
		}
		return http.StatusCreated, "{}"
	case !a.exists:
		return http.StatusNotFound, `{"kind": "Status"}`
	case r.Method == http.MethodDelete && a.dead:
		return noAnswer, ""
	case r.Method == http.MethodDelete:
		a.exists = false
		return http.StatusOK, "{}"
	default:
		status := a.status(time.Since(a.created))
		return http.StatusOK, fmt.Sprintf(`{"metadata": {"resourceVersion": %q}, "status": {%s}}`, status, status)
	}
}

func always(status string) func(time.Duration) string {
	return func(time.Duration) string { return status }
}

type clusterOutcome struct {
	result.Verdict
	elapsed  time.Duration
	warnings []string
	metric   result.Metric
}

// analyze runs a metric until it has a verdict, or for an hour. The rollout takes a second.
func (a *oneObjectAPI) analyze(t *testing.T, metric string, options Options) (outcome clusterOutcome) {
	options.Templates = []string{filepath.Join(t.TempDir(), "checks.yaml")}
	require.NoError(t, os.WriteFile(options.Templates[0], []byte(templateOf("t", "metrics: [{name: m, "+metric+"}]")), 0o600))
	synctest.Test(t, func(t *testing.T) {
		plan, err := Load(t.Context(), options, Env{
			ReadFile: yamldoc.ReadFile,
			Connect: func() (*apiserver.Client, string, error) {
				client, err := apiserver.New(&rest.Config{Host: "http://cluster.invalid", Transport: a}, apiserver.Options{})
				return client, "shop", err
			},
			FollowJob: a.followJob,
		})
		require.NoError(t, err)
		var evaluator verdict.Evaluator
		began := time.Now()
		runner := plan.Start(t.Context(), verdict.Subject{}, evaluator.Apply)
		defer time.AfterFunc(second, func() { runner.RolloutDone(verdict.Subject{}) }).Stop()
		select {
		case <-runner.exited:
		case <-time.After(time.Hour):
		}
		outcome.elapsed = time.Since(began)
		outcome.warnings = runner.Close()
		outcome.metric = evaluator.Report().Metrics[0]
		outcome.Verdict, _ = evaluator.Verdict()
	})
	assert.Equal(t, a.dead, a.exists, "whether the object was left behind")
	return outcome
}

const anyJob = "provider: {job: {spec: {template: {spec: {containers: [{name: test}]}}}}}"

func jobEnding(outcome result.Outcome, reason string) result.Target {
	return result.Target{Verdict: result.Verdict{Outcome: outcome, Reason: reason, Message: "as the gate saw it"}}
}

var jobComplete = jobEnding(result.Succeeded, result.ReasonComplete)

func TestAJobsVerdictBecomesItsMeasurement(t *testing.T) {
	for _, c := range []struct {
		followed result.Target
		want     result.Outcome
	}{
		{jobComplete, result.Succeeded},
		{jobEnding(result.Failed, "BackoffLimitExceeded"), result.AnalysisFailed},
		{jobEnding(result.Failed, result.ReasonImagePullBackOff), result.Inconclusive},
		{jobEnding(result.Failed, result.ReasonFailedCreate), result.Inconclusive},
		{jobEnding(result.DeadlineExceeded, result.ReasonProgressDeadlineExceeded), result.Inconclusive},
		{jobEnding(result.Paused, result.ReasonPauseTimeout), result.Inconclusive},
		{jobEnding(result.Failed, result.ReasonDeleted), result.Error},
		{jobEnding(result.Unreachable, result.ReasonAPIUnreachable), result.Error},
	} {
		outcome := (&oneObjectAPI{followed: c.followed}).analyze(t, "consecutiveErrorLimit: 0, "+anyJob, Options{})
		assert.Equal(t, c.want, outcome.Outcome, c.followed.Reason)
	}
}

func TestAJobsLogAppearsOnlyUnderItsCauses(t *testing.T) {
	api := &oneObjectAPI{followed: jobEnding(result.Failed, "BackoffLimitExceeded"), followWarnings: []string{"no events"}}
	api.followed.Causes = []result.Cause{{Reason: result.ReasonContainerFailed, LogTail: "expected 200"}}
	outcome := api.analyze(t, "count: 2, interval: 1s, failureLimit: 1, "+anyJob, Options{})
	assert.Equal(t, api.followed.Causes, outcome.metric.Causes)
	assert.Equal(t, []string{"no events"}, outcome.warnings)
	outcome.metric.Causes = nil
	assert.NotContains(t, fmt.Sprintf("%+v", outcome), "expected 200")
}

func TestAJobWhoseCreationGoesUnansweredRunsOnce(t *testing.T) {
	api := &oneObjectAPI{status: always(""), followed: jobComplete, loseCreation: true}
	assert.Equal(t, result.Succeeded, api.analyze(t, "consecutiveErrorLimit: 0, "+anyJob, Options{}).Outcome)
	assert.Equal(t, 1, api.creations)
}

func TestAJobThatIsStillBeingCreatedAtTheEndIsDeleted(t *testing.T) {
	api := &oneObjectAPI{status: always(""), latency: 5 * second}
	assert.Empty(t, api.analyze(t, "initialDelay: 59m59s, "+anyJob, Options{}).warnings)
	assert.Equal(t, 1, api.creations)
}

func TestAJobThatCannotBeDeletedIsNamedAndKeepsItsVerdict(t *testing.T) {
	outcome := (&oneObjectAPI{followed: jobComplete, dead: true}).analyze(t, anyJob, Options{})
	assert.Equal(t, result.Succeeded, outcome.Outcome)
	require.Len(t, outcome.warnings, 1)
	assert.Contains(t, outcome.warnings[0], "kubectl -n shop delete jobs.batch rollout-gate-m-")
}

func runStatus(phase string, successes int, value string) string {
	return fmt.Sprintf(`"phase": %q, "metricResults": [{"name": "m", "phase": %[1]q, "count": %d, "successful": %[2]d,
		"measurements": [{"phase": "Successful", "value": %q}]}]`, phase, successes, value)
}

func TestAnAbsentControllerIsNotWaitedForForever(t *testing.T) {
	options := Options{Mode: modeCluster, Duration: time.Minute}
	for gap, status := range map[time.Duration]string{0: "", 20 * second: runStatus("Running", 1, "1")} {
		outcome := (&oneObjectAPI{status: always(status)}).analyze(t, "interval: 20s, "+anyWeb, options)
		assert.Equal(t, result.Error, outcome.Outcome)
		assert.Contains(t, outcome.Message, "no controller has worked on AnalysisRun")
		assert.Equal(t, statusPollInterval+gap+controllerTimeout, outcome.elapsed)
	}
}

func TestAControllersMetricWithNoCountEndsWithTheDuration(t *testing.T) {
	api := &oneObjectAPI{status: func(age time.Duration) string { return runStatus("Running", 1+int(age/(25*second)), "1") }}
	outcome := api.analyze(t, "interval: 25s, "+anyWeb, Options{Mode: modeCluster, Duration: time.Minute})
	assert.Equal(t, result.Succeeded, outcome.Outcome)
	assert.Equal(t, time.Minute, outcome.elapsed)
}

func TestARunThatIsStillBeingCreatedWhenTheRolloutEndsIsDeleted(t *testing.T) {
	api := &oneObjectAPI{status: always(runStatus("Successful", 1, "1")), latency: 2 * second}
	outcome := api.analyze(t, anyWeb, Options{Mode: modeCluster, During: true})
	assert.Equal(t, result.Succeeded, outcome.Outcome, outcome.Message)
	assert.Equal(t, 2, api.creations)
}

func TestAControllersToleratedFailureDoesNotPassTheFinishedRollout(t *testing.T) {
	api := &oneObjectAPI{status: func(age time.Duration) string {
		return fmt.Sprintf(`"phase": "Running", "metricResults": [{"name": "m", "count": %d, "failed": %[1]d,
			"measurements": [{"phase": "Failed", "value": "0"}]}]`, 1+age/time.Minute)
	}}
	outcome := api.analyze(t, "interval: 1m, failureLimit: 1, successCondition: result > 0, "+anyWeb, Options{Mode: modeCluster, During: true})
	assert.Equal(t, result.AnalysisFailed, outcome.Outcome)
}

func TestAControllersPassOnNoDataFollowsThePolicy(t *testing.T) {
	for policy, want := range map[string]result.Outcome{"": result.Inconclusive, verdict.NoDataPass: result.Succeeded, verdict.NoDataFail: result.AnalysisFailed} {
		api := &oneObjectAPI{status: always(runStatus("Successful", 1, "[NaN]"))}
		outcome := api.analyze(t, "failureCondition: 'result[0] > 1', provider: {wavefront: {query: q}}", Options{Mode: modeCluster, OnNoData: policy})
		assert.Equal(t, want, outcome.Outcome, policy)
	}
}

func TestARunThatEndsShortOfItsCountDoesNotPass(t *testing.T) {
	for phase, want := range map[string]result.Outcome{"Successful": result.Inconclusive, "Failed": result.AnalysisFailed, "Error": result.Error} {
		api := &oneObjectAPI{status: always(runStatus(phase, 1, "1"))}
		assert.Equal(t, want, api.analyze(t, "count: 2, interval: 1s, "+anyWeb, Options{Mode: modeCluster}).Outcome, phase)
	}
}
