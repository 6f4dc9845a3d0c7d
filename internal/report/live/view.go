// Package live shows a run's progress: as a redrawn table on a terminal, and as one line per change elsewhere.
package live

import (
	"fmt"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// heartbeat is well below the silence after which CI systems end a job.
	heartbeat = 30 * time.Second
	// frameGap gathers a burst of changes into one redraw.
	frameGap = 100 * time.Millisecond
)

// Terminal describes the screen behind a stream.
type Terminal struct {
	Size    func() (width, height int)
	Palette words.Palette
}

// View is safe for concurrent use, and none of its methods waits for the reader.
type View struct {
	out *sink.Stream
	// terminal is nil when the stream is a log.
	terminal *Terminal

	mu    sync.Mutex
	rows  []row
	index map[string]int
	stage result.Stage
	// began is when the run started, by the latest update: a replay's time runs faster than the clock.
	began time.Time
	// namespace is that of the first target. Targets elsewhere are named with theirs.
	namespace *string
	dropped   int
	// above holds the lines that the next frame leaves behind it.
	above   []byte
	drawn   bool
	timer   *time.Timer
	due     time.Time
	stopped bool
}

// New returns a view that writes to out. Close it.
func New(out *sink.Stream, terminal *Terminal) *View {
	v := &View{out: out, terminal: terminal, index: map[string]int{}, began: time.Now()}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.due, v.timer = time.Now().Add(heartbeat), time.AfterFunc(heartbeat, v.tick)
	return v
}

// Update takes in one piece of news.
func (v *View) Update(update result.Update) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.stopped {
		return
	}
	if update.Elapsed > 0 {
		v.began = time.Now().Add(-update.Elapsed)
	}
	if update.Stage != "" {
		v.stage = update.Stage
	}
	switch {
	case update.Target != nil:
		v.set(update.Target.APIVersion+" "+words.QualifiedName(update.Target), targetRow(v.nameOf(update.Target), update))
	case update.Analysis != nil:
		for i := range update.Analysis.Metrics {
			metric := &update.Analysis.Metrics[i]
			v.set("metric "+metric.Name, metricRow(metric))
		}
	case update.Cluster != nil:
		v.set("cluster "+update.Cluster.Name, clusterRow(update.Cluster))
	case update.Warning != "":
		v.log("warning: " + safe.Line(update.Warning, maxDetail))
	case update.Note != "":
		v.log(safe.Line(update.Note, maxDetail))
	}
}

// Print shows a visible line of someone else's output.
func (v *View) Print(line string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.stopped {
		v.print(line)
	}
}

// Close takes the table off the screen, to make way for the summary.
func (v *View) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.stopped {
		return
	}
	v.stopped = true
	v.timer.Stop()
	if v.terminal != nil {
		v.draw(nil)
	}
	v.out.Send([]byte(v.admitDropped()))
}

func (v *View) nameOf(target *result.Target) string {
	if v.namespace == nil {
		v.namespace = new(target.Namespace)
	}
	if *v.namespace == target.Namespace {
		return words.Name(target)
	}
	return words.QualifiedName(target)
}

func (v *View) set(key string, r row) {
	at, known := v.index[key]
	if !known {
		at = len(v.rows)
		v.index[key], v.rows = at, append(v.rows, row{})
	}
	before := v.rows[at]
	v.rows[at] = r
	if v.terminal != nil {
		v.wakeWithin(frameGap)
	} else if !r.saysTheSame(before) {
		v.log(r.sentence())
	}
}

func (r row) sentence() string {
	text := words.Join(": ", r.name, r.status, r.detail)
	if left := r.timeLeft(); left != "" {
		text += " (" + left + ")"
	}
	return text
}

func (v *View) log(text string) {
	v.print(fmt.Sprintf("[%6s] %s", words.Duration(time.Since(v.began)), text))
}

func (v *View) print(line string) {
	if v.out.Full() {
		v.dropped++
		return
	}
	text := v.admitDropped() + safe.Console(line) + "\n"
	if v.terminal == nil {
		v.out.Send([]byte(text))
		v.due = time.Now().Add(heartbeat)
		return
	}
	v.above = append(v.above, text...)
	v.wakeWithin(frameGap)
	if len(v.above) > maxAbove {
		v.draw(nil)
	}
}

func (v *View) admitDropped() string {
	if v.dropped == 0 {
		return ""
	}
	text := fmt.Sprintf("(%s dropped while nothing read this output)\n", words.Count(v.dropped, "line"))
	v.dropped = 0
	return text
}

func (v *View) wakeWithin(delay time.Duration) {
	if due := time.Now().Add(delay); due.Before(v.due) {
		v.due = due
		v.timer.Reset(delay)
	}
}

func (v *View) tick() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.stopped {
		return
	}
	switch {
	case v.terminal != nil:
		if !v.out.Full() {
			v.draw(v.frame())
		}
		v.due = time.Now().Add(time.Second - time.Since(v.began)%time.Second)
	case !time.Now().Before(v.due):
		v.log(v.pulse())
		v.due = time.Now().Add(heartbeat)
	}
	v.timer.Reset(time.Until(v.due))
}

// pulse names the unfinished row that is nearest to its limit.
func (v *View) pulse() string {
	var urgent *row
	open := 0
	for i := range v.rows {
		r := &v.rows[i]
		if r.tone != words.Busy && r.tone != words.Held {
			continue
		}
		open++
		if urgent == nil || !r.limit.IsZero() && (urgent.limit.IsZero() || r.limit.Before(urgent.limit)) {
			urgent = r
		}
	}
	switch {
	case open == 0 && v.stage == result.StageSoak:
		return "still soaking"
	case open == 0:
		return "still waiting"
	case open == 1:
		return "still waiting for " + urgent.sentence()
	default:
		return fmt.Sprintf("still waiting for %d of %d, such as %s", open, len(v.rows), urgent.sentence())
	}
}
