package engine

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// report is what a follow has gathered for the result.
type report struct {
	uid          string
	queueMessage string
	causes       []result.Cause
	timeline     []result.Event
	endedAt      time.Duration
	// shown is the last update, to tell whether the next is news.
	shown shown
}

type shown struct {
	state    result.State
	message  string
	replicas result.Replicas
	step     string
	// limitAt is rounded, and moves when progress restarts the deadline.
	limitAt time.Duration
}

// label names the target, with its namespace where the run spans several.
func (f *follow) label() string {
	if f.engine.manyNamespaces && f.target.Namespace != "" {
		return f.target.String() + " in " + f.target.Namespace
	}
	return f.target.String()
}

func (f *follow) noteReading() {
	if f.status.Outcome != result.Superseded && !f.reading.Missing {
		f.report.uid = f.reading.UID
	}
	if f.reading.Fresh && f.reading.Phase == progress.Queued {
		f.report.queueMessage = f.reading.Message
	}
}

// publish adds to the timeline and tells the user, if anything has changed.
func (f *follow) publish() {
	e, r := f.engine, &f.report
	now := shown{state: f.status.State, message: f.status.Message, replicas: f.reading.Replicas, step: f.reading.Step}
	if f.status.TimeLeft > 0 {
		now.limitAt = after(e.now, f.status.TimeLeft).Round(time.Second)
	}
	if f.passing {
		now.state = result.StateSettling
	}
	if now == r.shown {
		return
	}
	if now.state != r.shown.state || now.message != r.shown.message {
		if len(r.timeline) == result.MaxTimeline {
			const firstKept = 10
			r.timeline = slices.Delete(r.timeline, firstKept, firstKept+1)
		}
		r.timeline = append(r.timeline, result.Event{ElapsedSeconds: inSeconds(e.now), State: now.state, Message: now.message})
	}
	r.shown = now
	target := f.result()
	target.Causes, target.Timeline = nil, nil
	if f.phase != finished {
		target.Outcome = result.Progressing
	}
	e.update(result.Update{Target: &target, State: now.state, TimeLeft: f.status.TimeLeft})
}

func (f *follow) result() result.Target {
	duration := f.engine.now
	if f.phase >= explaining {
		duration = f.report.endedAt
	}
	target := result.Target{
		APIVersion: f.target.Resource.APIVersion(), Kind: f.target.Kind, Namespace: f.target.Namespace, Name: f.target.Name,
		UID: f.report.uid, Revision: f.status.Revision, Verdict: f.status.Verdict,
		Replicas: f.reading.Replicas, Serving: f.reading.Serving, Step: f.reading.Step,
		ProgressDeadlineSeconds: inSeconds(f.status.Deadline), DurationSeconds: inSeconds(duration),
		PausedSeconds: inSeconds(f.status.Paused), QueuedSeconds: inSeconds(f.status.Queued), QueueMessage: f.report.queueMessage,
		Causes: append([]result.Cause{}, f.report.causes...), Timeline: append([]result.Event{}, f.report.timeline...),
	}
	// Undoing a revision that is not the awaited one would undo someone else's work.
	if f.tracked() {
		target.PreviousRevision, target.RollbackCommand = f.reading.PreviousRevision, f.command(f.reading.Rollback)
		target.BeforeRollbackCommand, target.AfterRollbackCommand = f.command(f.reading.BeforeRollback), f.command(f.reading.AfterRollback)
	}
	return target
}

func (f *follow) tracked() bool {
	return f.status.Revision != "" && f.status.Outcome != result.Superseded
}

// command aims a kubectl command at the target's namespace and context.
func (f *follow) command(words []string) string {
	words = slices.Clone(words)
	if len(words) == 0 {
		return ""
	}
	if f.target.Namespace != "" {
		words = append(words, "-n", f.target.Namespace)
	}
	if context := f.engine.settings.Context; context != "" {
		words = append(words, "--context", context)
	}
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// plainWord is a word that a shell takes as it is.
var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func inSeconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }
