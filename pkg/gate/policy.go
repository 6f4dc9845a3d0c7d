package gate

import "github.com/rollout-gate/rollout-gate/internal/progress"

// Policy says what counts as complete, and how long to wait for it.
type Policy = progress.Policy

// The choices for [Policy.OnPause] and [Policy.OnSuperseded].
const (
	PauseWait        = progress.PauseWait
	PauseSucceed     = progress.PauseSucceed
	PauseFail        = progress.PauseFail
	SupersededFail   = progress.SupersededFail
	SupersededFollow = progress.SupersededFollow
)

func defaultPolicy() Policy { return progress.DefaultPolicy() }

// trackerPolicy returns the options' policy as the engine takes it.
func (o *Options) trackerPolicy() progress.Policy {
	policy := o.Policy
	policy.AllowEmpty = o.Targets.AllowEmpty
	return policy
}

// setTrackerPolicy is the reverse of [Options.trackerPolicy].
func (o *Options) setTrackerPolicy(policy progress.Policy) {
	o.Policy = policy
	o.Targets.AllowEmpty = policy.AllowEmpty
}
