package progress

import "time"

// clock names a stopwatch. Each runs only from a snapshot that needs it to the next snapshot.
type clock int

const (
	// seenClock is all the time for which the workload was in sight.
	seenClock clock = iota
	// stallClock is the time without progress.
	stallClock
	// backOffClock is the time that the controller has waited on purpose since the last progress.
	backOffClock
	// faultClock is the time in which a fault could use up its grace.
	faultClock
	// phaseClock is the length of the current pause, wait for admission or failure.
	phaseClock
	pausedTotal
	queuedTotal
	// completeClock is the time since the workload was last incomplete, for whatever reason.
	completeClock
	// stableClock is the time spent complete since the last restart or unready replica.
	stableClock
	// obstacleClock is how long an obstacle has kept the awaited revision away.
	obstacleClock
	clockCount
)

type clocks struct {
	last    time.Duration
	spent   [clockCount]time.Duration
	running [clockCount]bool
	// unseen says that the workload has been out of sight since the last snapshot.
	unseen bool
}

func (c *clocks) advance(now time.Duration) {
	c.add(max(now-c.last, 0))
	c.last = now
}

// rewind takes back time that turned out to have been unseen.
func (c *clocks) rewind(unseen time.Duration) { c.add(-max(unseen, 0)) }

func (c *clocks) add(elapsed time.Duration) {
	for which, running := range c.running {
		if running {
			c.spent[which] = max(c.spent[which]+elapsed, 0)
		}
	}
}

// run keeps a clock going until the next snapshot, and returns what it shows.
func (c *clocks) run(which clock) time.Duration {
	c.running[which] = true
	return c.spent[which]
}

func (c *clocks) stop() { c.running = [clockCount]bool{} }

func (c *clocks) reset(which ...clock) {
	for _, one := range which {
		c.spent[one] = 0
	}
}
