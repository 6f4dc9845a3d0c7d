package gate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/record"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// player drives the engine from a recording. Under other settings, or in a later release, the engine may ask
// for things that the recorded run did not. Those are answered from what is known at that time.
type player struct {
	engine *engine.Engine
	now    time.Duration
	// deliver passes on what the engine has for the user.
	deliver func(engine.Requests)
	// pending holds the engine's requests that have not been looked at yet.
	pending []request
	// recorded holds the requests that a later line of the recording will answer.
	recorded map[request]bool
	// fetchedByWatch holds the queries that the engine wants once, and that the recorded run watched instead.
	fetchedByWatch map[kube.Query]bool

	warnings []string
	exitCode int
}

// request asks for a query once, or else to follow it.
type request struct {
	query kube.Query
	fetch bool
}

func requestsOf(fetch, follow []kube.Query) []request {
	var requests []request
	for i, query := range slices.Concat(fetch, follow) {
		requests = append(requests, request{query: query, fetch: i < len(fetch)})
	}
	return requests
}

func newPlayer(e *engine.Engine, at time.Duration, deliver func(engine.Requests)) *player {
	deliver(e.Requests()) // The first sight of each target is in the recording, asked for or not.
	return &player{engine: e, now: at, deliver: deliver, recorded: map[request]bool{}, fetchedByWatch: map[kube.Query]bool{}}
}

func (p *player) play(line record.Line) {
	p.runUntil(line)
	p.expect(line)
	p.now = max(p.now, line.At)
	observed := line.Observed
	if observed != nil && (observed.Type == kube.Loaded || observed.Type == kube.Refused) {
		delete(p.recorded, request{query: observed.Query, fetch: observed.Fetched})
		observed.Fetched = observed.Fetched || p.fetchedByWatch[observed.Query]
		delete(p.fetchedByWatch, observed.Query)
	}
	if line.Input != (engine.Input{}) {
		p.handle(line.Input)
	}
	p.warn(line.Warnings...)
	p.exitCode = cmp.Or(line.ExitCode, p.exitCode)
}

// runUntil runs every tick that is due by the time of the line.
func (p *player) runUntil(line record.Line) {
	for !p.engine.Done() {
		// The requests of an instant are recorded after whatever caused them.
		if p.now >= line.At {
			p.expect(line)
			// The instant's next tick, such as a new child's first, has its requests in a later line.
			if len(line.Fetch)+len(line.Follow) > 0 && line.Input == (engine.Input{}) {
				return
			}
		}
		p.answerUnrecorded()
		next, due := p.engine.Next()
		if !due || next > line.At {
			return
		}
		p.now = next
		p.engine.Tick(next)
		p.collectRequests()
	}
}

func (p *player) expect(line record.Line) {
	for _, made := range requestsOf(line.Fetch, line.Follow) {
		p.recorded[made] = true
	}
}

func (p *player) handle(input engine.Input) {
	if !p.engine.Done() {
		p.engine.Handle(p.now, input)
		p.collectRequests()
	}
}

func (p *player) collectRequests() {
	requests := p.engine.Requests()
	p.deliver(requests)
	p.pending = append(p.pending, requestsOf(requests.Fetch, requests.Follow)...)
}

// answerUnrecorded answers the pending requests that the recording will not.
func (p *player) answerUnrecorded() {
	for len(p.pending) > 0 && !p.engine.Done() {
		asked := p.pending[0]
		p.pending = p.pending[1:]
		if p.recorded[asked] {
			continue
		}
		known := p.engine.Known(asked.query)
		recordedOtherwise := p.recorded[request{query: asked.query, fetch: !asked.fetch}]
		switch {
		case known && asked.fetch:
			p.handle(engine.Input{Observed: &kube.Observation{Type: kube.Unchanged, Query: asked.query, Fetched: true}})
		case !known && !recordedOtherwise:
			p.refuse(asked.query)
		case asked.fetch:
			p.fetchedByWatch[asked.query] = true
		}
	}
}

func (p *player) refuse(query kube.Query) {
	message := "the recorded run did not make a look-up of " + query.Subject() + ", so it was left out of the judgement"
	p.warn(message)
	p.handle(engine.Input{Observed: &kube.Observation{
		Type:    kube.Refused,
		Query:   query,
		Fetched: true,
		Class:   kube.NotRecorded,
		Message: message,
	}})
}

func (p *player) warn(warnings ...string) { p.warnings = appendNew(p.warnings, warnings) }

func appendNew(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// finish lets a verdict that was only waiting for its causes stand, and otherwise says that there is none.
func (p *player) finish() result.Result {
	p.answerUnrecorded()
	p.handle(engine.Input{Stop: &result.Verdict{
		Outcome: result.Progressing,
		Reason:  result.ReasonRecordingEnded,
		Message: fmt.Sprintf("the recording ends after %s, before there is a verdict", p.now.Round(time.Millisecond)),
	}})
	for !p.engine.Done() {
		next, due := p.engine.Next()
		if !due {
			break
		}
		p.engine.Tick(next)
		p.collectRequests()
	}
	outcome := p.engine.Result()
	outcome.Warnings = appendNew(outcome.Warnings, p.warnings)
	return withRecordedExitCode(outcome, p.exitCode)
}
