package progress

import (
	"slices"
	"time"
)

// clock names a stopwatch. Each runs only from a snapshot that needs it to the next snapshot.
type clock int

const (
	// seenClock is all the time for which the workload was in sight.
	seenClock clock = iota
	// stallClock is the time without progress.
	stallClock
	// faultClock is the time in which a fault could use up its grace.
	faultClock
	// holdClock is the length of the current pause, wait for admission or failure.
	holdClock
	pausedTotal
	queuedTotal
	// completeClock is the time since the workload was last incomplete, for whatever reason.
	completeClock
	// stableClock is the time spent complete since the last restart or unready replica.
	stableClock
	clockCount
)

type clocks struct {
	last    time.Time
	spent   [clockCount]time.Duration
	running []clock
	unseen  bool
}

func (c *clocks) advance(now time.Time) {
	for _, running := range c.running {
		c.spent[running] += max(now.Sub(c.last), 0)
	}
	c.last = now
}

// rewind takes back time that turned out to have been unseen.
func (c *clocks) rewind(d time.Duration) {
	for _, running := range c.running {
		c.spent[running] = max(c.spent[running]-max(d, 0), 0)
	}
}

// run keeps a clock going until the next snapshot, and returns what it shows.
func (c *clocks) run(which clock) time.Duration {
	if !slices.Contains(c.running, which) {
		c.running = append(c.running, which)
	}
	return c.spent[which]
}

func (c *clocks) reset(which ...clock) {
	for _, one := range which {
		c.spent[one] = 0
	}
}
