package engine

import "time"

// hookIsAbsent reports whether the look shows no hook of this revision that can be judged.
func (f *follower) hookIsAbsent(look look) bool {
	switch {
	case !f.hold.hook:
		return false
	case look.err != nil || look.reading.Missing:
		return true
	case look.object == nil:
		// Events outlive a Job, so those of one that was never seen may be an earlier revision's.
		return f.report.uid == ""
	}
	return look.object.CreationTimestamp.Time.Before(f.hold.since.Truncate(time.Second))
}

// awaitHook leaves a hook that cannot be seen to the deployer's own word.
func (f *follower) awaitHook(v *view, look look) {
	if f.own.refused() {
		f.engine.warnOfRefusal(f.own)
	}
	if f.parent.release.applied {
		// A deployer applies nothing past a hook that failed.
		f.withdraw()
		return
	}
	message := "waiting for " + f.parent.label() + " to create it"
	if f.report.uid != "" || look.err != nil {
		message = "it cannot be read any more, so " + f.parent.label() + " will say how it ended"
	}
	f.standBy(message)
	f.act(v)
}
