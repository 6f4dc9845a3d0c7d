package observe

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// All streams together may show logBurst lines at once, and logLinesPerSecond after that.
	logBurst          = 1000
	logLinesPerSecond = 50
	// dropReportEvery spaces the lines that say how many were dropped.
	dropReportEvery = 5 * time.Second
)

// LogStreams follows containers' logs. Its methods must be called from one goroutine.
type LogStreams struct {
	observer *Observer
	lines    chan result.LogLine
	limiter  *rate.Limiter
	stops    map[kube.Query]context.CancelFunc
	open     atomic.Int32
}

// NewLogStreams returns streams that end with the observer.
func (o *Observer) NewLogStreams() *LogStreams {
	return &LogStreams{
		observer: o,
		lines:    make(chan result.LogLine),
		limiter:  rate.NewLimiter(logLinesPerSecond, logBurst),
		stops:    map[kube.Query]context.CancelFunc{},
	}
}

// Lines delivers the lines, masked.
func (s *LogStreams) Lines() <-chan result.LogLine { return s.lines }

// Idle reports whether every stream has ended.
func (s *LogStreams) Idle() bool { return s.open.Load() == 0 }

// Start follows each log until its container ends.
func (s *LogStreams) Start(queries []kube.Query) {
	for _, q := range queries {
		ctx, stop := context.WithCancel(s.observer.ctx)
		s.stops[q] = stop
		s.open.Add(1)
		s.observer.spawn(func() {
			defer s.open.Add(-1)
			defer stop()
			s.follow(ctx, q)
		})
	}
}

// Stop ends the streams of these logs.
func (s *LogStreams) Stop(queries []kube.Query) {
	for _, q := range queries {
		if stop := s.stops[q]; stop != nil {
			stop()
			delete(s.stops, q)
		}
	}
}

func (s *LogStreams) follow(ctx context.Context, q kube.Query) {
	log, err := s.observer.clientFor(q).StreamLog(ctx, q)
	if kube.ClassOf(err) == kube.Forbidden {
		s.observer.emit(ctx, kube.Observation{Type: kube.Notice, Message: "not allowed to get " + q.Subject() + ", so --logs shows nothing"})
	}
	if err != nil {
		return // The container may be gone already.
	}
	defer log.Close()
	out := &lineSender{streams: s, query: q, done: ctx.Done()}
	masked := s.observer.options.Redactor.Writer(out)
	// A stream that breaks only shows less.
	_, _ = io.Copy(masked, log)
	_ = masked.Close()
	out.reportDropped()
}

// lineSender takes one whole line in each Write.
type lineSender struct {
	streams    *LogStreams
	query      kube.Query
	done       <-chan struct{}
	dropped    int
	reportedAt time.Time
}

func (w *lineSender) Write(line []byte) (int, error) {
	allowed := w.streams.limiter.Allow()
	if !allowed {
		w.dropped++
	}
	if time.Since(w.reportedAt) > dropReportEvery {
		w.reportDropped()
	}
	if text := string(line); allowed && !kube.LogGone(text) {
		w.send(clipLog(text))
	}
	return len(line), nil
}

func (w *lineSender) reportDropped() {
	if w.dropped > 0 {
		w.send(fmt.Sprintf("(%s dropped, to keep to %d lines a second)", phrase.Count(w.dropped, "line"), logLinesPerSecond))
		w.dropped = 0
		w.reportedAt = time.Now()
	}
}

func (w *lineSender) send(text string) {
	select {
	case w.streams.lines <- result.LogLine{Pod: w.query.Name, Container: w.query.Log.Container, Text: text}:
	case <-w.done:
	}
}
