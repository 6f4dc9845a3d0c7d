package analysis

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/analysisrun"
	"github.com/rollout-gate/rollout-gate/internal/analysis/cluster"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/redact"
)

const (
	statusPollInterval = time.Second
	// controllerTimeout is how late a controller may be with the next status.
	controllerTimeout = 2 * time.Minute
)

// controllerRun has the Argo Rollouts controller measure, and follows its AnalysisRun.
type controllerRun struct {
	*Runner
	metrics []template.Metric
	subject verdict.Subject
	judge   analysisrun.Judge
}

func newControllerRun(r *Runner, metrics []template.Metric, spec *verdict.Spec, subject verdict.Subject) *controllerRun {
	c := &controllerRun{Runner: r, metrics: metrics, subject: subject}
	c.judge = analysisrun.Judge{OnNoData: spec.OnNoData, ShowValue: r.plan.showValue, ShowMessage: r.plan.showMessage}
	if r.plan.secretUnread {
		c.judge.ShowValue = r.plan.showOnlyNumbers
		c.judge.ShowMessage = withholdMessage
	}
	for i, metric := range metrics {
		c.judge.Metrics = append(c.judge.Metrics, analysisrun.Metric{
			Name:       metric.Name,
			Spec:       spec.Metrics[i],
			Conditions: metric.Conditions,
			Web:        metric.Spec.Provider.Web,
		})
	}
	return c
}

func (p *Plan) showOnlyNumbers(value string) string {
	if analysisrun.HoldsText(value) {
		return redact.Placeholder
	}
	return p.showValue(value)
}

func withholdMessage(message string) string {
	if message == "" {
		return ""
	}
	return "(withheld, as it may quote a secret; see the controller's log)"
}

// run takes two AnalysisRuns under --analysis-during: one alongside the rollout, which can only fail, and one
// after it.
func (c *controllerRun) run(ctx context.Context) error {
	if c.plan.options.During {
		if err := c.followDuringRollout(ctx); err != nil || c.evaluator.Done() {
			return err
		}
	}
	c.judge.DuringRollout = false
	_, err := c.follow(ctx)
	return err
}

func (c *controllerRun) followDuringRollout(ctx context.Context) error {
	rollout, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-c.rolloutDone:
			cancel()
		case <-rollout.Done():
		}
	}()
	c.judge.DuringRollout = true
	query, err := c.follow(rollout)
	if err != nil && rollout.Err() == nil || c.evaluator.Done() {
		return err
	}
	<-rollout.Done()
	c.plan.cluster.Delete(ctx, query)
	return nil
}

// follow creates an AnalysisRun, and publishes its changes until there is no more to learn from it.
func (c *controllerRun) follow(ctx context.Context) (kube.Query, error) {
	query, manifest, err := c.plan.newRunManifest(c.metrics, c.subject)
	if err != nil {
		return query, err
	}
	if err := c.plan.cluster.Create(ctx, query, manifest); err != nil {
		return query, fmt.Errorf("cannot create an AnalysisRun: %w", err)
	}
	activity := runActivity{created: time.Now(), metrics: map[string]metricActivity{}}
	c.judge.TimeUp = func(index int, latestSucceeded bool) bool {
		metric := c.metrics[index]
		return time.Since(activity.created) >= c.plan.options.Duration &&
			activity.stillMeasured(metric) &&
			c.plan.mayEnd(metric.Limits, latestSucceeded)
	}
	for apiserver.Sleep(ctx, statusPollInterval) {
		run, err := cluster.Get[v1alpha1.AnalysisRun](ctx, c.plan.cluster, query)
		if err != nil {
			return query, fmt.Errorf("cannot follow AnalysisRun %s: %w", query.Name, err)
		}
		activity.update(run)
		c.judge.Update(run, &c.evaluator, c.publish)
		if c.evaluator.Done() || run.Status.Phase.Completed() {
			return query, nil
		}
		if activity.abandoned(c.metrics) {
			return query, fmt.Errorf("no controller has worked on AnalysisRun %s for %s; "+
				"check that Argo Rollouts is running and watches namespace %s",
				query.Name, phrase.Duration(time.Since(activity.changed)), query.Namespace)
		}
	}
	return query, context.Cause(ctx)
}

// runActivity dates the changes of an AnalysisRun by the gate's clock, which need not agree with the controller's.
type runActivity struct {
	run     *v1alpha1.AnalysisRun
	created time.Time
	changed time.Time
	metrics map[string]metricActivity
}

// metricActivity is when a metric's number of measurements last rose.
type metricActivity struct {
	measurements int32
	at           time.Time
}

func (a *runActivity) update(run *v1alpha1.AnalysisRun) {
	if a.run == nil || a.run.ResourceVersion != run.ResourceVersion {
		a.changed = time.Now()
	}
	a.run = run
	for _, status := range run.Status.MetricResults {
		if total := status.Count + status.Error; total != a.metrics[status.Name].measurements {
			a.metrics[status.Name] = metricActivity{measurements: total, at: time.Now()}
		}
	}
}

// stillMeasured reports whether a metric's measurements keep coming. It must not pass on ones that have stopped.
func (a *runActivity) stillMeasured(metric template.Metric) bool {
	sinceLatest := time.Since(a.metrics[metric.Name].at)
	return !a.run.Spec.Terminate && sinceLatest <= metric.Schedule.Interval+verdict.ErrorRetryInterval
}

// abandoned reports whether the status is long overdue. A measurement in flight, such as a Job, may take any time.
func (a *runActivity) abandoned(metrics []template.Metric) bool {
	for _, status := range a.run.Status.MetricResults {
		if slices.ContainsFunc(status.Measurements, func(m v1alpha1.Measurement) bool { return !m.Phase.Completed() }) {
			return false
		}
	}
	var longestGap time.Duration
	if a.run.Status.Phase != "" {
		for _, metric := range metrics {
			longestGap = max(longestGap, metric.Schedule.Interval, metric.Schedule.InitialDelay)
		}
	}
	return time.Since(a.changed) >= longestGap+controllerTimeout
}
