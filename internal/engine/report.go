package engine

import (
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/diagnose"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// firstEventsKept is how much of its start a full timeline keeps.
	firstEventsKept = 10
	// maxNamedChanges is how many differences a message names.
	maxNamedChanges = 3
)

// report is what a follower has gathered for the result.
type report struct {
	uid          string
	queueMessage string
	timeline     []result.Event
	endedAt      time.Duration
	causes       []result.Cause
	phases       []result.PodPhase
	pods         []result.PodTimeline

	// These describe the awaited revision, as it was last seen.
	templateDigest string
	images         []string
	template       *workload.PodTemplate
	changes        []result.Change
	// compared holds the digests of the two templates behind changes.
	compared [2]string
	// served is the first earlier revision that was seen to serve. Its pods are gone once the rollout is complete.
	served *workload.Rollback

	// before and changed compare the target with what it was before the deploy command.
	before  *result.Before
	changed bool

	// shown is the last update, to tell whether the next is news.
	shown shown
}

type shown struct {
	state    result.State
	message  string
	replicas result.Replicas
	step     string
	causes   int
	compared [2]string
	// limitAt is rounded, and moves when progress restarts the deadline.
	limitAt time.Duration
}

// label names the target, with its namespace where the run spans several.
func (f *follower) label() string {
	if f.engine.targets.manyNamespaces {
		return f.qualifiedLabel()
	}
	return f.target.String()
}

func (f *follower) qualifiedLabel() string {
	return phrase.Join(" in ", f.target.String(), f.target.Namespace)
}

// noteReading remembers what later readings may no longer show.
func (f *follower) noteReading() {
	r, reading := &f.report, f.reading
	if reading.PodTemplate != nil && reading.PodTemplate != r.template {
		f.engine.revealVariablesOfTemplate(reading.PodTemplate)
	}
	switch {
	case reading.Missing:
		f.explainAbsence()
		return
	case f.status.Outcome == result.Superseded:
		f.nameDifferences()
		return
	}
	r.uid = reading.UID
	if reading.Fresh && reading.Phase == progress.Queued {
		r.queueMessage = reading.Message
	}
	if !f.status.Awaited {
		return
	}
	if reading.Template != r.templateDigest {
		r.served = nil
		r.changes = nil
		r.compared = [2]string{}
	}
	r.templateDigest = reading.Template
	r.images = reading.Images
	r.template = reading.PodTemplate
	current := reading.PodTemplate
	if reading.Current.Holder != "" && reading.Current.IsReplicaSet {
		// An Argo Rollout's own template lacks the defaults that the previous ReplicaSet's has.
		current = reading.Current.Template
	}
	r.compare(reading.PreviousTemplate, current)
	if r.served == nil && reading.Rollback != nil && reading.Rollback.Served {
		r.served = reading.Rollback
	}
}

func (r *report) compare(from, to *workload.PodTemplate) {
	if from == nil || to == nil {
		return
	}
	if digests := [2]string{from.Digest(), to.Digest()}; digests != r.compared {
		r.compared = digests
		r.changes = diagnose.Changes(&from.PodTemplateSpec, &to.PodTemplateSpec)
	}
}

func (f *follower) explainAbsence() {
	if f.status.Outcome != result.Error {
		return
	}
	if f.target.Namespace != "" {
		f.status.Message += " in namespace " + f.target.Namespace
	}
	cluster := f.engine.settings.Connection
	if f.target.Destination {
		cluster = f.engine.settings.Destination
	}
	if cluster != nil {
		f.status.Message += " " + phrase.Cluster(cluster.Context, cluster.Server)
	}
	if f.kind.ReadRemoved != nil {
		f.status.Message += ", and no event says that it ran and was removed"
	}
}

// nameDifferences says how the template that took over differs from the awaited one.
func (f *follower) nameDifferences() {
	r := &f.report
	if r.template == nil || f.reading.PodTemplate == nil || r.template.Equal(f.reading.PodTemplate) {
		return
	}
	r.compare(r.template, f.reading.PodTemplate)
	var fields []string
	for _, change := range r.changes {
		fields = append(fields, change.Field)
	}
	if len(fields) > 0 {
		f.status.Message += "; it differs in " + phrase.Some(fields, maxNamedChanges)
	}
}

// setHeld keeps count of the targets whose clock is stopped.
func (f *follower) setHeld(held bool) {
	if held != f.held {
		f.held = held
		f.engine.targets.held += sign(held)
	}
}

// publish adds to the timeline and tells the user, if anything has changed.
func (f *follower) publish() {
	e, r := f.engine, &f.report
	state := f.status.State
	if f.phase == passing {
		state = result.StateSettling
	}
	waitsForOthers := state == result.StatePaused || state == result.StateQueued || state == result.StateUnseen
	f.setHeld(waitsForOthers || f.awaitsChild())
	if f.target.Optional && f.reading.NoReadiness && f.phase != finished {
		return // It may yet be skipped.
	}

	now := shown{
		state:    state,
		message:  f.status.Message,
		replicas: f.reading.Replicas,
		step:     f.reading.Step,
		causes:   f.early.version,
		compared: r.compared,
	}
	if f.status.TimeLeft > 0 {
		now.limitAt = after(e.now, f.status.TimeLeft).Round(time.Second)
	}
	if now == r.shown {
		return
	}
	if now.state != r.shown.state || now.message != r.shown.message {
		r.addEvent(result.Event{ElapsedSeconds: inSeconds(e.now), State: state, Message: now.message})
	}
	r.shown = now
	f.tellParents()

	target := f.describe()
	if f.phase != finished {
		target.Outcome = result.Progressing
		target.Causes = f.early.causes
	}
	e.show(result.Update{Target: &target, State: state, TimeLeft: f.status.TimeLeft, Connection: e.settings.Connection})
}

func (r *report) addEvent(event result.Event) {
	if len(r.timeline) == result.MaxTimeline {
		r.timeline = slices.Delete(r.timeline, firstEventsKept, firstEventsKept+1)
	}
	r.timeline = append(r.timeline, event)
}

// describe returns the target as an update shows it.
func (f *follower) describe() result.Target {
	duration := f.engine.now
	if f.phase >= explaining {
		duration = f.report.endedAt
	}
	target := result.Target{
		APIVersion:              f.target.Resource.APIVersion(),
		Kind:                    f.target.Kind,
		Namespace:               f.target.Namespace,
		Name:                    f.target.Name,
		UID:                     f.report.uid,
		Revision:                f.status.Revision,
		Verdict:                 f.status.Verdict,
		Replicas:                f.reading.Replicas,
		Serving:                 f.reading.Serving,
		Step:                    f.reading.Step,
		ProgressDeadlineSeconds: inSeconds(f.status.Deadline),
		ProgressDeadlineSource:  f.status.DeadlineSource,
		DurationSeconds:         inSeconds(duration),
		PausedSeconds:           inSeconds(f.status.Paused),
		QueuedSeconds:           inSeconds(f.status.Queued),
		QueueMessage:            f.report.queueMessage,
		Causes:                  append([]result.Cause{}, f.report.causes...),
		Images:                  f.report.images,
		Changes:                 f.report.changes,
		RestartOf:               f.reading.RestartOf,
	}
	if f.parent != nil {
		target.Parent = f.parent.ref()
	}
	return target
}

func (f *follower) ref() *result.TargetRef {
	return &result.TargetRef{APIVersion: f.target.Resource.APIVersion(), Kind: f.target.Kind, Namespace: f.target.Namespace, Name: f.target.Name}
}

func (f *follower) result() result.Target {
	target := f.describe()
	target.Timeline = append([]result.Event{}, f.report.timeline...)
	target.Changed = f.changed()
	target.Before = f.report.before
	if !f.reading.RevisionIsIdentity {
		target.UnscaledDigest = f.reading.Unscaled
	}
	target.Phases = f.report.phases
	target.Pods = f.report.pods
	f.offerRemedies(&target)
	return target
}

func inSeconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }
