package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/record"
	"github.com/rollout-gate/rollout-gate/internal/rules"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ReplayOptions describe a replay. The zero value repeats the recorded run.
type ReplayOptions struct {
	// OnUpdate is as in [Options].
	OnUpdate func(result.Update)
	// RuleFiles replace the recorded rules.
	RuleFiles []string
	// Adjust may change Policy, Timeout, OutageTimeout and KeepGoing, to see what the verdict would have been.
	Adjust func(*Options)
}

// Replay runs a recording through the same engine, in virtual time. If the recording ends before there is
// a verdict, the outcome is Progressing.
func Replay(ctx context.Context, recording io.Reader, options ReplayOptions) result.Result {
	started := time.Now()
	r, err := replayAll(ctx, recording, options)
	switch {
	case ctx.Err() != nil:
		return result.New(cancelled(ctx), started, time.Now())
	case err != nil:
		return result.New(invalid(err), started, time.Now())
	}
	return r
}

func replayAll(ctx context.Context, recording io.Reader, options ReplayOptions) (result.Result, error) {
	reader, err := record.NewReader(recording)
	if err != nil {
		return result.Result{}, err
	}
	header := reader.Header
	if header.Refusal != nil {
		return refused(header), nil
	}
	if err := options.adjust(&header); err != nil {
		return result.Result{}, err
	}
	catalog, err := catalogOf(header.Rules)
	if err != nil {
		return result.Result{}, err
	}
	p := &replay{engine: engine.New(header.Settings, catalog, header.At, options.OnUpdate), now: header.At, coming: map[request]bool{}}
	p.engine.Requests() // The first sight of each target is in the recording, asked for or not.
	var warnings []string
	for ended := false; !ended && ctx.Err() == nil; {
		line, err := reader.Next()
		switch {
		case errors.Is(err, record.ErrCutOff):
			warnings, ended = []string{err.Error() + "; it was replayed up to there"}, true
		case errors.Is(err, io.EOF):
			warnings, ended = []string{"the recording is cut off before the end of its run; it was replayed up to there"}, true
		case err != nil:
			return result.Result{}, err
		default:
			p.play(line)
			warnings, ended = line.Warnings, line.End
		}
	}
	r := p.finish()
	r.Warnings = append(r.Warnings, warnings...)
	return r, nil
}

func (o ReplayOptions) adjust(header *record.Header) error {
	s, options := &header.Settings, DefaultOptions()
	options.Policy, options.Timeout, options.OutageTimeout, options.KeepGoing = s.Policy, s.Timeout, s.OutageTimeout, s.KeepGoing
	options.Soak, options.LogLines = s.Soak, s.LogLines
	if o.Adjust != nil {
		o.Adjust(&options)
	}
	s.Policy, s.Timeout, s.OutageTimeout, s.KeepGoing = options.Policy, options.Timeout, options.OutageTimeout, options.KeepGoing
	err := options.validate()
	if err == nil && len(o.RuleFiles) > 0 {
		header.Rules, err = rules.Load(o.RuleFiles)
	}
	return err
}

// replay drives the engine from a recording. Under other settings the engine may ask for things that the
// recorded run did not; those are answered from what is known at that time.
type replay struct {
	engine *engine.Engine
	now    time.Duration
	// asked holds the engine's latest requests, and coming those that the recording will answer.
	asked  []request
	coming map[request]bool
}

type request struct {
	query kube.Query
	fetch bool
}

func requestsOf(fetch, follow []kube.Query) []request {
	var requests []request
	for i, q := range slices.Concat(fetch, follow) {
		requests = append(requests, request{q, i < len(fetch)})
	}
	return requests
}

func (p *replay) play(line record.Line) {
	recorded := requestsOf(line.Fetch, line.Follow)
	for !p.engine.Done() {
		// The recorded requests of an instant come after whatever caused them.
		if p.now >= line.At {
			for _, r := range recorded {
				p.coming[r] = true
			}
		}
		p.answerTheRest()
		next, due := p.engine.Next()
		if !due || next > line.At {
			break
		}
		p.now = next
		p.engine.Tick(next)
		p.collect()
	}
	for _, r := range recorded {
		p.coming[r] = true
	}
	p.now = max(p.now, line.At)
	if event := line.Observed; event != nil && (event.Type == kube.Loaded || event.Type == kube.Refused) {
		delete(p.coming, request{event.Query, event.Fetched})
	}
	if line.Input != (engine.Input{}) {
		p.handle(line.Input)
	}
}

func (p *replay) handle(input engine.Input) {
	if !p.engine.Done() {
		p.engine.Handle(p.now, input)
		p.collect()
	}
}

func (p *replay) collect() {
	requests := p.engine.Requests()
	p.asked = append(p.asked, requestsOf(requests.Fetch, requests.Follow)...)
}

func (p *replay) answerTheRest() {
	for len(p.asked) > 0 {
		r := p.asked[0]
		p.asked = p.asked[1:]
		known := p.engine.Known(r.query)
		switch {
		case p.coming[r] || !known && p.coming[request{r.query, !r.fetch}]:
		case !known:
			p.handle(engine.Input{Observed: &kube.Observation{Type: kube.Refused, Query: r.query, Fetched: true, Class: kube.NotFound}})
		case r.fetch:
			p.handle(engine.Input{Observed: &kube.Observation{Type: kube.Unchanged, Query: r.query, Fetched: true}})
		}
	}
}

// finish lets a verdict that was only waiting for its causes stand, and otherwise says that there is none.
func (p *replay) finish() result.Result {
	p.answerTheRest()
	p.handle(engine.Input{Stop: &result.Verdict{
		Outcome: result.Progressing, Reason: result.ReasonRecordingEnded,
		Message: fmt.Sprintf("the recording ends after %s, before there is a verdict", p.now.Round(time.Millisecond)),
	}})
	for next, due := p.engine.Next(); due && !p.engine.Done(); next, due = p.engine.Next() {
		p.engine.Tick(next)
	}
	return p.engine.Result()
}
