package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// CurrentRevision is the --revision that takes whatever is there.
const CurrentRevision = "current"

const (
	// newValuesTime covers the default polling intervals, which are 3 minutes in Argo CD and 1 in Flux.
	newValuesTime = 3*time.Minute + 15*time.Second
	// headStart is how long before the run a quick deployer may have begun to apply this deploy.
	headStart = time.Minute
)

// bindAwaited gives the revision flags to the releases among the targets, or to all of them if there is none.
func (e *Engine) bindAwaited() error {
	policy := e.settings.Policy
	asked := slices.DeleteFunc(e.targets.reported(), func(f *follower) bool { return f.parent != nil })
	bound := slices.DeleteFunc(slices.Clone(asked), func(f *follower) bool { return !f.kind.Release })
	if len(bound) == 0 {
		bound = slices.DeleteFunc(slices.Clone(asked), func(f *follower) bool { return f.kind.Supporting })
	}
	if len(bound) == 0 {
		bound = asked
	}
	for _, f := range asked {
		f.policy.Revision = ""
		f.policy.AfterRevision = ""
		f.policy.FirstRevisionOnly = false
	}
	if err := bindRevisions(bound, policy); err != nil {
		return err
	}
	for _, f := range bound {
		if err := f.checkPinned(); err != nil {
			return err
		}
		if f.policy.Revision == CurrentRevision {
			f.policy.Revision = ""
		}
	}
	return nil
}

// needsPin reports whether the target's previous revision could pass for the new one, since no flag names a revision.
func (f *follower) needsPin() bool {
	return f.unpinned && !f.target.Declared && !f.engine.settings.Once
}

// checkPinned refuses such a target, unless an image is expected.
func (f *follower) checkPinned() error {
	p := &f.policy
	f.unpinned = f.kind.NeedsRevision && p.Revision == "" && p.AfterRevision == "" && !p.FirstRevisionOnly
	switch {
	case f.unpinned && len(f.engine.settings.Policy.ExpectImages) > 0:
		// The image may be seen on a child before the release names the revision that brought it.
		p.OnSuperseded = progress.SupersededFollow
	case f.needsPin():
		return fmt.Errorf("%s needs --revision, --after-revision or --expect-image, since its previous revision looks healthy after a push; "+
			"pass the commit as --revision, or --revision=%s to take whatever is there", f.target, CurrentRevision)
	}
	return nil
}

// allowForNewValues gives a GitOps release time to notice a push, if --revision names a chart version that it had
// before. A change of values leaves that version as it is, and nothing in the cluster shows the change until then.
func (f *follower) allowForNewValues() {
	release := f.reading.Release
	namesVersion := f.kind.NeedsRevision && strings.Contains(f.policy.Revision, ".")
	if namesVersion && release != nil && !release.Since.IsZero() && f.clusterTime(0).Sub(release.Since) > headStart {
		f.reading.NoticesWithin = newValuesTime
	}
}

func (f *follower) awaited() workload.Awaited {
	awaited := workload.Awaited{
		Revision:       cmp.Or(f.status.Revision, f.policy.Revision),
		Named:          f.policy.Revision != "",
		After:          f.policy.AfterRevision,
		Waited:         f.engine.now,
		ReadsElsewhere: f.engine.settings.Destination != nil && !f.target.Destination,
		Heads:          f.awaitedHeads(),
	}
	if before := f.report.before; before != nil {
		awaited.After = cmp.Or(awaited.After, before.Revision)
	}
	// A release on hold is not pinned, since its source may already have a later revision.
	if f.policy.OnSuperseded == progress.SupersededFollow || f.hold.active && f.kind.NeedsRevision {
		awaited.Revision = f.policy.Revision
	}
	return awaited
}
