// Package workload turns each kind's status into the common snapshot. A reader is a plain function of
// objects: it makes no request and keeps no state, and the tracker owns every rule about time.
package workload

import (
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Reader reads one object. It is called again whenever the object, or anything it looked up, changes.
// An error means that the object cannot be judged.
type Reader func(view View, object *kube.Object) (Reading, error)

// View gives a reader the objects around its own. Asking for something is what gets it watched; a reading
// that asked for something not yet loaded is thrown away and made again.
//
// A lookup returns objects ordered by name. It reports false if they cannot be had, such as for lack of a
// right, which adds a warning by itself.
type View interface {
	// Require looks up what is needed to believe a workload that calls itself complete.
	Require(kube.Query) ([]*kube.Object, bool)
	// Detail looks up anything else. It reports false, at no cost, while Brief is true.
	Detail(kube.Query) ([]*kube.Object, bool)
	// Brief is true for the first reading, which settles a finished workload without further requests.
	Brief() bool
	// Now is the time by the cluster's clock, to compare with timestamps in objects.
	Now() time.Time
}

// Reading is a snapshot, with what reports need besides.
type Reading struct {
	progress.Snapshot

	// Serving says whether any replica, old or new, is available.
	Serving bool
	// Step is the position in a staged rollout.
	Step string
	// PreviousRevision is the revision that Rollback restores, if it is known.
	PreviousRevision string
	// Rollback holds the words of a command that restores the previous revision, less the namespace and context.
	Rollback []string
	// BeforeRollback and AfterRollback are further such commands, where Rollback alone is not enough.
	BeforeRollback, AfterRollback []string
	// Causes are those that only this kind can tell. They come after Fault and before the pods' own.
	Causes   []result.Cause
	Warnings []string
	// Members are the pods of the current template, finished and evicted ones included, for diagnosis.
	Members []*kube.Object
	// Expires says that the object is deleted some time after it ends.
	Expires bool
	// Unguarded says that a container has no readiness or startup probe, so that only its pods can show a
	// crash loop.
	Unguarded bool

	// misscheduled counts a DaemonSet's pods on nodes that its desired count leaves out.
	misscheduled int
}
