package rules

import (
	"errors"
	"time"
)

const (
	// timeLimit is for all of a rule's expressions on one object. While they run, the gate cannot attend to --timeout
	// or a signal. An ordinary rule takes well under a millisecond.
	timeLimit = time.Second
	tick      = 50 * time.Millisecond
)

var errOutOfTime = errors.New("its rule takes more than the limit of 1s to evaluate; use fewer or shorter loops")

// endsInTime waits for an evaluation, and reports false if it reaches the time limit.
func endsInTime(done <-chan struct{}) bool {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	return endsWithinTicks(done, ticker.C)
}

// endsWithinTicks counts ticks rather than reading a clock. A ticker drops those that the process misses, so time in
// which the gate was suspended or had no CPU is not blamed on the rule.
func endsWithinTicks(done <-chan struct{}, ticks <-chan time.Time) bool {
	for range timeLimit / tick {
		select {
		case <-done:
			return true
		case <-ticks:
		}
	}
	return false
}
