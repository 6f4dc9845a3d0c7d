// Package live shows a run's progress: as a redrawn table on a terminal, and as one line per change elsewhere.
// Causes, warnings and streamed logs are printed as lines in both.
package live

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// heartbeatInterval is well below the silence after which CI systems end a job.
	heartbeatInterval = 30 * time.Second
	// frameGap gathers a burst of changes into one redraw.
	frameGap = 100 * time.Millisecond
	// detailIndent sets a line under the text of the one before it, past the time.
	detailIndent = "           "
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

	mu sync.Mutex
	// entries are in the order of their first appearance, and byKey finds them.
	entries   []*entry
	byKey     map[string]*entry
	histories map[string]*history
	unseen    *rate.Limiter
	stage     result.Stage
	// began is when the run started, by the latest update: a replay's time runs faster than the clock.
	began time.Time
	// namespace is that of the first target. Targets elsewhere are named with theirs.
	namespace    *string
	clusterNamed bool
	// printed is when the last line was printed.
	printed time.Time
	dropped int
	// above holds the lines that the next frame leaves behind it.
	above []byte
	drawn bool
	timer *time.Timer
	// due is when the timer fires.
	due     time.Time
	stopped bool
}

// entry is one row of the table.
type entry struct {
	key     string
	row     row
	limiter *lineLimiter
}

// New returns a view that writes to out. Close it.
func New(out *sink.Stream, terminal *Terminal) *View {
	now := time.Now()
	v := &View{
		out:       out,
		terminal:  terminal,
		byKey:     map[string]*entry{},
		histories: map[string]*history{},
		unseen:    newUnseenLimiter(),
		began:     now,
		printed:   now,
		due:       now.Add(time.Second),
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.timer = time.AfterFunc(time.Second, v.tick)
	return v
}

// Update takes in one change. Its text must already be redacted.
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
		v.updateTarget(update)
	case update.Withdrawn != nil:
		v.remove(refKey(*update.Withdrawn))
	case update.Analysis != nil:
		v.updateAnalysis(update.Analysis)
	case update.Cluster != nil:
		v.updateCluster(update.Cluster)
	case update.Log != nil:
		v.showLog(update.Log)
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
	v.out.Send([]byte(v.takeDroppedNote()))
}

func (v *View) palette() words.Palette { return v.terminal != nil && v.terminal.Palette }

func (v *View) set(key string, r row) {
	e := v.byKey[key]
	if e == nil {
		e = &entry{key: key, limiter: newLineLimiter(v.unseen)}
		v.byKey[key] = e
		v.entries = append(v.entries, e)
	}
	e.row = r
	if v.terminal != nil {
		v.wakeWithin(frameGap)
	} else {
		v.logChange(e)
	}
}

func (v *View) remove(key string) {
	delete(v.byKey, key)
	v.entries = slices.DeleteFunc(v.entries, func(e *entry) bool { return e.key == key })
}

func (v *View) logChange(e *entry) {
	admitted := e.limiter.admit(e.row, time.Since(v.began))
	if admitted {
		v.log(e.row.sentence())
	}
}

func (v *View) log(text string) {
	v.print(fmt.Sprintf("[%6s] %s", phrase.Duration(time.Since(v.began)), text))
}

func (v *View) print(line string) {
	if v.out.Full() {
		v.dropped++
		return
	}
	v.printed = time.Now()
	text := v.takeDroppedNote() + safe.Console(line) + "\n"
	if v.terminal == nil {
		v.out.Send([]byte(text))
		return
	}
	v.above = append(v.above, text...)
	v.wakeWithin(frameGap)
	if len(v.above) > maxAbove {
		v.draw(nil)
	}
}

func (v *View) takeDroppedNote() string {
	if v.dropped == 0 {
		return ""
	}
	text := fmt.Sprintf("(%s dropped while nothing read this output)\n", phrase.Count(v.dropped, "line"))
	v.dropped = 0
	return text
}

func (v *View) wakeWithin(delay time.Duration) {
	if due := time.Now().Add(delay); due.Before(v.due) {
		v.due = due
		v.timer.Reset(delay)
	}
}

// tick runs on each whole second of the run, and sooner when a terminal has something new to draw.
func (v *View) tick() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.stopped {
		return
	}
	switch {
	case v.out.Full():
	case v.terminal != nil:
		v.draw(v.frame())
	default:
		// A change that was held back gets its line as soon as the limit allows.
		for _, e := range v.entries {
			v.logChange(e)
		}
		if time.Since(v.printed) >= heartbeatInterval {
			v.log(v.heartbeat())
		}
	}
	delay := time.Second - time.Since(v.began)%time.Second
	v.due = time.Now().Add(delay)
	v.timer.Reset(delay)
}

// heartbeat names the most urgent unfinished row, and its top cause.
func (v *View) heartbeat() string {
	var urgent *row
	unfinished := 0
	for _, e := range v.entries {
		if e.row.finished {
			continue
		}
		unfinished++
		if urgent == nil || e.row.isMoreUrgentThan(urgent) {
			urgent = &e.row
		}
	}
	switch {
	case unfinished == 0 && v.stage == result.StageSoak:
		return "still soaking"
	case unfinished == 0:
		return "still waiting"
	}
	state := urgent.sentenceWithCause()
	if unfinished == 1 {
		return "still waiting for " + state
	}
	return fmt.Sprintf("still waiting for %d of %d, such as %s", unfinished, len(v.entries), state)
}
