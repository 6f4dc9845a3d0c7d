package engine

import "time"

// This file is the FindTargets stage.

func (e *Engine) awaitSearch() { e.plan.searchAt = after(e.now, e.plan.current().Duration) }

func (e *Engine) search() {
	if e.plan.searchAt <= e.now && !e.searchDone() {
		e.plan.searchAt = never
		e.requests.FindTargets = true
	}
}

func (e *Engine) found(found Found) {
	if e.ending == nil && e.command.step == searchingAfter {
		e.foundAfterCommand(found)
	}
	if e.ending != nil || e.plan.current().Kind != FindTargets {
		return
	}
	e.settings.Skipped = nil
	e.addTargets(found)
	e.awaitSearch()
}

func (e *Engine) searchDone() bool {
	return len(e.targets.all) > 0 || e.now >= e.settings.Policy.AppearTimeout
}

func (e *Engine) nextSearch() time.Duration {
	return min(e.plan.searchAt, e.settings.Policy.AppearTimeout)
}

// nothingToFollow reports whether the search found nothing, or all that it found had to be skipped.
func (e *Engine) nothingToFollow() bool {
	searching := e.plan.current().Kind == FindTargets
	wanted := e.settings.NoMatch != "" && !e.settings.Policy.AllowEmpty
	return wanted && !searching && e.targets.skipped == len(e.targets.all)
}
