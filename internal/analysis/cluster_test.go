package analysis

import (
	"errors"
	"fmt"
	"io"
	"math"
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
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// oneObjectAPI is an API server on the fake clock. It holds the one Job or AnalysisRun of a test.
type oneObjectAPI struct {
	// status returns the object's status at an age. Its text is its resource version.
	status func(age time.Duration) string
	pods   string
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

const noAnswer = 0

func (a *oneObjectAPI) answer(r *http.Request) (code int, body string) {
	switch {
	case r.URL.Query().Has("dryRun"):
		return http.StatusCreated, "{}"
	case strings.HasSuffix(r.URL.Path, "/pods"):
		return http.StatusOK, `{"items": [` + a.pods + `]}`
	case strings.HasSuffix(r.URL.Path, "/events"):
		return http.StatusForbidden, `{"kind": "Status"}`
	case r.Method == http.MethodPost && a.exists:
		return http.StatusConflict, `{"kind": "Status"}`
	case r.Method == http.MethodPost:
		a.exists, a.created = true, time.Now()
		if a.creations++; a.loseCreation {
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
}

// analyse runs a metric until it has a verdict, or for an hour. The rollout takes a second.
func (a *oneObjectAPI) analyse(t *testing.T, metric string, options Options) (outcome clusterOutcome) {
	options.Templates = []string{filepath.Join(t.TempDir(), "checks.yaml")}
	require.NoError(t, os.WriteFile(options.Templates[0], []byte(templateOf("t", "metrics: [{name: m, "+metric+"}]")), 0o600))
	synctest.Test(t, func(t *testing.T) {
		plan, err := Load(t.Context(), options, Env{
			Client: func() (*apiserver.Client, error) {
				return apiserver.NewClient(&rest.Config{Host: "http://cluster.invalid", Transport: a})
			},
			Namespace: func() (string, error) { return "shop", nil },
		})
		require.NoError(t, err)
		var ledger Ledger
		began := time.Now()
		runner := plan.Start(t.Context(), Subject{}, ledger.Apply)
		defer time.AfterFunc(second, runner.RolloutDone).Stop()
		select {
		case <-runner.exited:
		case <-time.After(time.Hour):
		}
		outcome.elapsed = time.Since(began)
		outcome.warnings = runner.Close()
		outcome.Verdict, _ = ledger.Verdict()
	})
	assert.Equal(t, a.dead, a.exists, "whether the object was left behind")
	return outcome
}

const (
	anyJob      = "provider: {job: {spec: {template: {spec: {containers: [{name: test}], initContainers: [{name: setup}, {name: proxy, restartPolicy: Always}]}}}}}"
	jobComplete = `"conditions": [{"type": "Complete", "status": "True"}]`
)

func TestAJobInWhichNothingRunsIsGivenUp(t *testing.T) {
	for want, pods := range map[string]string{
		"no pod was created": ``,
		"0/2 nodes":          `{"status": {"conditions": [{"type": "PodScheduled", "status": "False", "message": "0/2 nodes are available"}]}}`,
		"sidecar mesh keeps the pod running; container test exited with code 2": `{"status": {"phase": "Running", "containerStatuses": [
			{"name": "test", "state": {"terminated": {"exitCode": 2}}}, {"name": "mesh", "state": {"running": {}}}]}}`,
		`secret "db" not found`: `{"status": {"initContainerStatuses": [{"name": "proxy", "state": {"running": {}}}],
			"containerStatuses": [{"state": {"waiting": {"reason": "CreateContainerConfigError", "message": "secret \"db\" not found"}}}]}}`,
	} {
		outcome := (&oneObjectAPI{status: always(""), pods: pods}).analyse(t, anyJob, Options{})
		assert.Equal(t, result.Inconclusive, outcome.Outcome)
		assert.Contains(t, outcome.Message, want)
		assert.InDelta(t, 10*time.Minute, outcome.elapsed, float64(2*second))
	}
}

func TestAJobThatIsAtWorkMayTakeAnyTime(t *testing.T) {
	for name, api := range map[string]*oneObjectAPI{
		"running":                                {status: always(""), pods: `{"status": {"containerStatuses": [{"name": "test", "state": {"running": {}}}]}}`},
		"initialising":                           {status: always(""), pods: `{"status": {"initContainerStatuses": [{"name": "setup", "state": {"running": {}}}]}}`},
		"restarting":                             {status: always(""), pods: `{"status": {"containerStatuses": [{"name": "test", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]}}`},
		"with pods too brief to be seen running": {status: func(age time.Duration) string { return fmt.Sprint(`"failed": `, int(age/(5*time.Minute))) }},
	} {
		assert.Equal(t, clusterOutcome{elapsed: time.Hour}, api.analyse(t, anyJob, Options{}), name)
	}
}

func TestAFailedJobBlamesItsMainContainer(t *testing.T) {
	api := &oneObjectAPI{status: always(`"conditions": [{"type": "Failed", "status": "True"}]`), pods: `{"status": {
		"initContainerStatuses": [{"name": "proxy", "state": {"terminated": {"exitCode": 143}}}],
		"containerStatuses": [{"name": "test", "state": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}}]}}`}
	assert.Contains(t, api.analyse(t, anyJob, Options{}).Message, "container test exited with code 137 (OOMKilled)")
}

func TestAJobWhoseCreationGoesUnansweredRunsOnce(t *testing.T) {
	api := &oneObjectAPI{status: always(jobComplete), loseCreation: true}
	assert.Equal(t, result.Succeeded, api.analyse(t, "consecutiveErrorLimit: 0, "+anyJob, Options{}).Outcome)
	assert.Equal(t, 1, api.creations)
}

func TestAJobThatIsStillBeingCreatedAtTheEndIsDeleted(t *testing.T) {
	api := &oneObjectAPI{status: always(""), latency: 5 * second}
	assert.Empty(t, api.analyse(t, "initialDelay: 59m59s, "+anyJob, Options{}).warnings)
	assert.Equal(t, 1, api.creations)
}

func TestAJobThatCannotBeDeletedIsNamedAndKeepsItsVerdict(t *testing.T) {
	outcome := (&oneObjectAPI{status: always(jobComplete), dead: true}).analyse(t, anyJob, Options{})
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
		outcome := (&oneObjectAPI{status: always(status)}).analyse(t, "interval: 20s, "+anyWeb, options)
		assert.Equal(t, result.Error, outcome.Outcome)
		assert.Contains(t, outcome.Message, "no controller has worked on AnalysisRun")
		assert.Equal(t, statusPoll+gap+controllerPatience, outcome.elapsed)
	}
}

func TestAControllersMetricWithNoCountEndsWithTheDuration(t *testing.T) {
	api := &oneObjectAPI{status: func(age time.Duration) string { return runStatus("Running", 1+int(age/(25*second)), "1") }}
	outcome := api.analyse(t, "interval: 25s, "+anyWeb, Options{Mode: modeCluster, Duration: time.Minute})
	assert.Equal(t, result.Succeeded, outcome.Outcome)
	assert.Equal(t, time.Minute, outcome.elapsed)
}

func TestARunThatIsStillBeingCreatedWhenTheRolloutEndsIsDeleted(t *testing.T) {
	api := &oneObjectAPI{status: always(runStatus("Successful", 1, "1")), latency: 2 * second}
	outcome := api.analyse(t, anyWeb, Options{Mode: modeCluster, During: true})
	assert.Equal(t, result.Succeeded, outcome.Outcome, outcome.Message)
	assert.Equal(t, 2, api.creations)
}

func TestAControllersToleratedFailureDoesNotPassTheFinishedRollout(t *testing.T) {
	api := &oneObjectAPI{status: func(age time.Duration) string {
		return fmt.Sprintf(`"phase": "Running", "metricResults": [{"name": "m", "count": %d, "failed": %[1]d,
			"measurements": [{"phase": "Failed", "value": "0"}]}]`, 1+age/time.Minute)
	}}
	outcome := api.analyse(t, "interval: 1m, failureLimit: 1, successCondition: result > 0, "+anyWeb, Options{Mode: modeCluster, During: true})
	assert.Equal(t, result.AnalysisFailed, outcome.Outcome)
}

func TestAControllersPassOnNoDataFollowsThePolicy(t *testing.T) {
	for policy, want := range map[string]result.Outcome{"": result.Inconclusive, verdict.NoDataPass: result.Succeeded, verdict.NoDataFail: result.AnalysisFailed} {
		api := &oneObjectAPI{status: always(runStatus("Successful", 1, "[NaN]"))}
		outcome := api.analyse(t, "failureCondition: 'result[0] > 1', provider: {wavefront: {query: q}}", Options{Mode: modeCluster, OnNoData: policy})
		assert.Equal(t, want, outcome.Outcome, policy)
	}
}

func TestARunThatEndsShortOfItsCountDoesNotPass(t *testing.T) {
	for phase, want := range map[string]result.Outcome{"Successful": result.Inconclusive, "Failed": result.AnalysisFailed, "Error": result.Error} {
		api := &oneObjectAPI{status: always(runStatus(phase, 1, "1"))}
		assert.Equal(t, want, api.analyse(t, "count: 2, interval: 1s, "+anyWeb, Options{Mode: modeCluster}).Outcome, phase)
	}
}

func TestParseValue(t *testing.T) {
	for text, want := range map[string]any{
		"0.5": 0.5, "[1,+Inf]": []float64{1, math.Inf(1)}, "[]": []float64{}, "null": nil, "[null]": nil,
		`"ok"`: "ok", "{}": map[string]any{}, `["a"]`: []any{"a"}, "<html>": "<html>",
	} {
		assert.Equal(t, want, parseValue(text), text)
	}
}

func FuzzParseValue(f *testing.F) {
	for _, seed := range []string{"[", "]", "[,]", "[1 2]", "NaN", `{"Columns":null}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if numbers, isList := parseValue(text).([]float64); isList {
			assert.NotNil(t, numbers)
			assert.Equal(t, "[]", text[:1]+text[len(text)-1:])
		}
	})
}
