// Package flagger reads Flagger's Canary, and the workloads that one manages.
//
// A Canary has two workloads. The user deploys to the target, which Flagger scales up only to analyze it. The
// primary serves, and gets the target's template once the analysis has passed.
package flagger

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Flagger's defaults: https://github.com/fluxcd/flagger/blob/v1.36.1/pkg/apis/flagger/v1beta1/canary.go
const (
	defaultInterval  = time.Minute
	shortestInterval = 10 * time.Second
	defaultDeadline  = 10 * time.Minute
)

// passLength allows for the requests and webhooks of one of Flagger's passes over a Canary.
const passLength = 15 * time.Second

const (
	markStage      progress.Mark = "stage"
	markWeight     progress.Mark = "canary weight"
	markIterations progress.Mark = "iterations"
)

const reasonCanaryFailed = "CanaryFailed"

type canary struct {
	Spec struct {
		TargetRef struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"targetRef"`
		Suspend                 bool   `json:"suspend"`
		SkipAnalysis            bool   `json:"skipAnalysis"`
		ProgressDeadlineSeconds *int32 `json:"progressDeadlineSeconds"`
		Analysis                struct {
			Interval   string `json:"interval"`
			Iterations int    `json:"iterations"`
			Threshold  int    `json:"threshold"`
		} `json:"analysis"`
	} `json:"spec"`
	Status struct {
		Phase              string              `json:"phase"`
		CanaryWeight       int                 `json:"canaryWeight"`
		Iterations         int                 `json:"iterations"`
		FailedChecks       int                 `json:"failedChecks"`
		LastAppliedSpec    string              `json:"lastAppliedSpec"`
		LastPromotedSpec   string              `json:"lastPromotedSpec"`
		LastTransitionTime time.Time           `json:"lastTransitionTime"`
		TrackedConfigs     map[string]string   `json:"trackedConfigs"`
		Conditions         workload.Conditions `json:"conditions"`
	} `json:"status"`
}

// interval is the time between two of Flagger's passes. It notices a change only then.
func (c *canary) interval() time.Duration {
	if interval, err := time.ParseDuration(c.Spec.Analysis.Interval); err == nil {
		return max(interval, shortestInterval)
	}
	return defaultInterval
}

// noticeTime is how long Flagger may take to act on a change.
func (c *canary) noticeTime() time.Duration { return c.interval() + passLength }

// run is a Canary with its workloads, and the reading that is being made of them.
type run struct {
	*canary
	*pair
	view    workload.View
	object  *kube.Object
	reading *workload.Reading
}

// ReadCanary reads a Canary. Its revision, template and images are those of its target.
func ReadCanary(view workload.View, object *kube.Object) (*workload.Reading, error) {
	c, err := kube.Decode[canary](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	workloads, err := readPair(view, object, c, r)
	if workloads == nil {
		return r, err
	}
	r.DeadlineMargin = 2 * c.interval()
	r.Deadline = cmp.Or(workload.OwnDeadline(c.Spec.ProgressDeadlineSeconds), defaultDeadline) + r.DeadlineMargin
	current := &run{canary: c, pair: workloads, view: view, object: object, reading: r}
	if err := current.read(); err != nil {
		return nil, err
	}
	if c.Spec.Suspend && !current.isPromoted() {
		r.Enter(progress.Paused, "Suspended", "spec.suspend is set")
	}
	return r, nil
}

func (c *run) read() error {
	switch c.Status.Phase {
	case "", "Initializing":
		return c.readRollout(cmp.Or(c.primary, c.target), 0, "Initializing", "Flagger is setting up the primary")
	case "Waiting":
		c.reading.Enter(progress.Paused, "AwaitingApproval", "a confirm-rollout webhook has not approved the canary")
	case "Progressing", "WaitingPromotion":
		return c.readAnalysis()
	case "Promoting", "Finalising":
		if c.primaryIsCurrent {
			return c.readRollout(c.primary, 2, c.Status.Phase, "promoting")
		}
		c.awaitStart()
	case "Initialized", "Succeeded":
		if c.isPromoted() {
			return c.readPromoted()
		}
		c.awaitStart()
	case "Failed":
		return c.readFailure()
	default:
		c.reading.Enter(progress.Rolling, c.Status.Phase, "its phase is "+c.Status.Phase)
	}
	return nil
}

// isPromoted does not go by the phase alone, which stays from the run before until Flagger's next pass.
func (c *run) isPromoted() bool {
	atRest := c.Status.Phase == "Initialized" || c.Status.Phase == "Succeeded" || c.Status.Phase == "Failed"
	return atRest && c.primaryIsCurrent && c.Status.LastPromotedSpec != "" && c.Status.LastAppliedSpec == c.Status.LastPromotedSpec
}

func (c *run) awaitStart() {
	c.reading.Enter(progress.Rolling, "CanaryNotStarted",
		fmt.Sprintf("waiting for Flagger to start the canary; it looks every %s", phrase.Duration(c.interval())))
}

// readPods takes over the replicas, pods and faults of one of the two workloads, and returns its own reading.
func (c *run) readPods(object *kube.Object) (*workload.Reading, error) {
	own, err := c.kind.read(c.view, object)
	if err != nil {
		return nil, err
	}
	r := c.reading
	r.Replicas = own.Replicas
	r.MinPods = own.Replicas.Desired - len(own.ExcusedSlots)
	r.Pods = own.Pods
	r.PodAccess = own.PodAccess
	r.ExcusedSlots = own.ExcusedSlots
	r.Fault = own.Fault
	r.Causes = own.Causes
	r.RereadAfter(own.RereadIn)
	return own, nil
}

func isRolledOut(own *workload.Reading) bool { return own.Fresh && own.Phase == progress.Complete }

// readRollout is for a stage in which Flagger waits for the pods of a workload.
func (c *run) readRollout(object *kube.Object, stage float64, reason, doing string) error {
	own, err := c.readPods(object)
	if err != nil {
		return err
	}
	c.reading.Marks = map[progress.Mark]float64{markStage: stage}
	if stage > 0 {
		// The primary's pods count afresh, since the target's have set the best values for pods already.
		c.reading.Marks[progress.Mark(reason+" updated")] = float64(own.Replicas.Updated)
		c.reading.Marks[progress.Mark(reason+" old")] = -float64(own.Replicas.Old)
	}
	c.reading.Enter(progress.Rolling, reason, fmt.Sprintf("%s: %s has %d of %d updated, %d available",
		doing, object.Name, own.Replicas.Updated, own.Replicas.Desired, own.Replicas.Available))
	return nil
}

func (c *run) readAnalysis() error {
	r := c.reading
	own, err := c.readPods(c.target)
	if err != nil {
		return err
	}
	r.Marks = map[progress.Mark]float64{markStage: 1, markWeight: float64(c.Status.CanaryWeight), markIterations: float64(c.Status.Iterations)}
	r.Step = c.step()
	// Flagger writes the status at each step and each failed check.
	untilOverdue := c.Status.LastTransitionTime.Add(2*c.interval() + passLength).Sub(c.view.Now())
	r.RereadAfter(untilOverdue)
	var events runEvents
	if c.Status.FailedChecks > 0 || untilOverdue <= 0 {
		events = readEvents(c.view, c.object)
		events.addFailedChecks(r)
	}
	switch {
	case !isRolledOut(own) || own.Replicas.Desired == 0:
		r.Enter(progress.Rolling, "StartingCanary", fmt.Sprintf("starting the canary: %d of %d updated, %d available",
			own.Replicas.Updated, own.Replicas.Desired, own.Replicas.Available))
	case c.Status.Phase == "WaitingPromotion":
		r.Enter(progress.Paused, "AwaitingApproval", "a confirm-promotion webhook has not approved the promotion")
	case untilOverdue > 0:
		r.Enter(progress.Running, "Analyzing", c.describeAnalysis())
	case events.awaitsTrafficApproval():
		r.Enter(progress.Paused, "AwaitingApproval", "a confirm-traffic-increase webhook has not approved the next step")
	default:
		r.Enter(progress.Rolling, "Analyzing", c.describeAnalysis()+"; Flagger's next step is overdue")
	}
	return nil
}

func (c *run) step() string {
	if planned := c.Spec.Analysis.Iterations; planned > 0 {
		return fmt.Sprintf("iteration %d of %d", min(c.Status.Iterations, planned), planned)
	}
	return fmt.Sprintf("weight %d%%", c.Status.CanaryWeight)
}

func (c *run) describeAnalysis() string {
	text := "analyzing the canary, at " + c.step()
	if c.Status.FailedChecks > 0 {
		text += fmt.Sprintf("; %s, and Flagger rolls back at %d", phrase.Count(c.Status.FailedChecks, "failed check"), max(c.Spec.Analysis.Threshold, 1))
	}
	return text
}

// readPromoted is for a primary that has the target's template.
func (c *run) readPromoted() error {
	r := c.reading
	own, err := c.readPods(c.primary)
	if err != nil {
		return err
	}
	r.Marks = map[progress.Mark]float64{markStage: 3, "promoted available": float64(own.Replicas.Available)}
	r.Timeout = own.Timeout
	r.Scalable = true
	c.allowForConfigChange()
	switch {
	case !isRolledOut(own):
		r.Enter(progress.Rolling, "Promoting", fmt.Sprintf("promoting: %s has %d of %d updated, %d available",
			c.primary.Name, own.Replicas.Updated, own.Replicas.Desired, own.Replicas.Available))
	case c.Status.Phase == "Initialized":
		r.Enter(progress.Complete, "Initialized", c.primary.Name+" runs the first revision, which Flagger does not analyze")
	case c.Status.Phase == "Failed":
		r.Enter(progress.Complete, "Reverted", "the template is back to the promoted one, which "+c.primary.Name+" runs")
	case c.Spec.SkipAnalysis:
		r.Enter(progress.Complete, "Promoted", "promoted to "+c.primary.Name+" with no analysis, since spec.skipAnalysis is set")
	default:
		r.Enter(progress.Complete, "Promoted", "promoted to "+c.primary.Name)
	}
	return nil
}

// allowForConfigChange holds back a verdict for one pass. A change to a tracked ConfigMap or Secret alone starts
// a run, and nothing that the gate reads shows it before then.
func (c *run) allowForConfigChange() {
	if len(c.Status.TrackedConfigs) > 0 {
		c.reading.NoticesWithin = c.noticeTime()
	}
}

// allowForUndatedEdit holds back a failure that may be older than the target's last edit. Times are in whole seconds,
// and Flagger scales the target down as it fails, so an edit in that second may be its own or a new deploy.
func (c *run) allowForUndatedEdit(failedAt time.Time) {
	untilNoticed := failedAt.Add(c.noticeTime()).Sub(c.view.Now())
	hasHadPass := untilNoticed <= 0 && c.Status.LastTransitionTime.After(failedAt)
	switch {
	case c.target.EditedAt.IsZero():
		c.reading.NoticesWithin = c.noticeTime()
	case c.target.EditedAt.Equal(failedAt) && !hasHadPass:
		c.reading.NoticesWithin = c.noticeTime()
		c.reading.RereadAfter(untilNoticed)
	}
}

// readFailure tells this template's failure from one that is left over.
func (c *run) readFailure() error {
	r := c.reading
	failedAt, _ := time.Parse(time.RFC3339, c.Status.Conditions.Get("Promoted").LastTransitionTime) // Zero makes any edit a later one.
	editedSince := c.target.EditedAt.IsZero() || c.target.EditedAt.After(failedAt)
	switch {
	case c.isPromoted() && len(c.Status.TrackedConfigs) == 0:
		// Going back to the promoted template starts no run, so the phase stays.
		return c.readPromoted()
	case editedSince && !c.Status.LastTransitionTime.After(c.target.EditedAt):
		c.awaitStart()
		return nil
	case editedSince && c.isPromoted():
		c.allowForConfigChange()
		r.Enter(progress.Unknown, result.ReasonCannotJudge, fmt.Sprintf("its last canary failed, and although %s has the promoted template, "+
			"Flagger does not say whether its ConfigMaps and Secrets are the promoted ones; run `kubectl rollout restart` on it for a new canary", c.target.Name))
		return nil
	case editedSince:
		// A pass writes the new template's hash beside the old phase, and starts the run only afterwards:
		// https://github.com/fluxcd/flagger/blob/v1.36.1/pkg/controller/scheduler.go
		r.ConfirmFor = passLength
	}
	c.allowForConfigChange()
	c.allowForUndatedEdit(failedAt)
	failing := c.target
	if c.primaryIsCurrent && !c.isPromoted() {
		failing = c.primary
	}
	if _, err := c.readPods(failing); err != nil {
		return err
	}
	if failing == c.target {
		// The target is back at zero, and what serves is the primary.
		r.Replicas = result.Replicas{Desired: c.primaryAvailable, Ready: c.primaryAvailable, Available: c.primaryAvailable, Old: c.primaryAvailable}
	}
	events := readEvents(c.view, c.object)
	events.addFailedChecks(r)
	r.Enter(progress.Failed, reasonCanaryFailed, phrase.Join(": ", "Flagger rolled the canary back", events.whyRolledBack()))
	return nil
}
