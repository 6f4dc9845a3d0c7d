// Package workload is the framework for the readers in internal/kinds. A reader turns one kind's status into
// the common snapshot. It is a plain function of objects: it makes no request and keeps no state, and the
// tracker owns every rule about time.
package workload

import (
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Reader reads one object. It is called again whenever the object, or anything it looked up, changes.
// An error means that the object cannot be judged.
type Reader func(view View, object *kube.Object) (*Reading, error)

// View gives a reader the objects around its own. Looking something up is what gets it watched. A reading
// that looked up something not yet loaded is thrown away and made again, so a reader should go on and ask for
// all that it needs in one pass.
type View interface {
	// LookUp returns the matching objects in order of name, or false if they cannot be had. A missing permission
	// adds a warning by itself. The slice must not be kept or changed.
	LookUp(kube.Query) ([]*kube.Object, bool)
	// Refusal says why a look-up reported false. It is empty while the answer is on its way.
	Refusal(kube.Query) kube.Class
	// PodIndex is where [Reading.ReadPods] keeps its work from one reading to the next.
	PodIndex() *PodIndex
	// Now is the time by the API server's clock, to compare with timestamps in objects.
	Now() time.Time
	// Awaited is what the run is waiting for.
	Awaited() Awaited
}

// Reading is a snapshot, with what the engine and the reports need besides.
type Reading struct {
	progress.Snapshot

	// Serving says whether any replica, old or new, is available.
	Serving bool
	// Step is the position in a staged rollout.
	Step string
	// Unscaled is set where scaling changes Revision. It is a digest that changes only with a release.
	Unscaled string
	// Rollback is the way back to an earlier revision, or nil if there is none to offer.
	Rollback *Rollback
	// Current and Previous are the awaited revision and the one before. They are zero where the history is not known.
	Current  Revision
	Previous Revision
	// RestartOf names the earlier revisions that differ from the current one only by a restart.
	RestartOf []string
	// JustReleased says that the template was changed lately, so that the user may expect a rollback.
	JustReleased bool
	// ResumeBeforeRollback says that a pause would make a rollback fail.
	ResumeBeforeRollback bool
	// Abortable marks an Argo Rollout that an abort would return to its stable revision.
	Abortable bool
	// StuckPod is a pod that a rollback would leave in place.
	StuckPod string
	// PodTemplate and PreviousTemplate are compared to say what changed. Either may be nil.
	PodTemplate      *PodTemplate
	PreviousTemplate *PodTemplate
	// Causes are those that only this kind can tell. They come after Fault and before the pods' own.
	Causes   []result.Cause
	Warnings []string
	// Children join the run, and this object passes only when they have.
	Children []Target
	// Release is set by the reader of a release.
	Release *Release
	// RereadIn is how long until the reading may change through time alone, or zero for never.
	RereadIn time.Duration
	// Expires says that the object is deleted some time after it ends.
	Expires bool
	// EndedAt is when an object that has been removed came to its end, by the cluster's clock.
	EndedAt time.Time
	// NoReadiness marks an Unknown phase that is due to the object reporting no readiness at all.
	NoReadiness bool
}

// NewReading starts the reading of an object.
func NewReading(object *kube.Object) *Reading {
	r := &Reading{}
	r.UID = string(object.UID)
	r.FirstRevision = object.Generation <= 1
	return r
}

// Enter sets the phase with its explanation.
func (r *Reading) Enter(phase progress.Phase, reason, message string) {
	r.Phase = phase
	r.Reason = reason
	r.Message = message
}

// AddCause adds a cause that concerns the given pods, or none.
func (r *Reading) AddCause(reason, message string, pods ...string) {
	r.Causes = append(r.Causes, result.Cause{Reason: reason, Message: message, Count: max(len(pods), 1), Pods: pods})
}

// RereadAfter asks for another reading after that long, if it is positive.
func (r *Reading) RereadAfter(wait time.Duration) {
	if wait > 0 && (r.RereadIn == 0 || wait < r.RereadIn) {
		r.RereadIn = wait
	}
}

// Require is for a look-up that reported false although it decides the verdict. It makes the phase Unknown and
// reports true, unless the cluster does not serve the resource or a recording lacks the look-up.
// The need completes the sentence "the gate cannot tell ...".
func (r *Reading) Require(view View, q kube.Query, need string) bool {
	if refusal := view.Refusal(q); refusal == kube.NotFound || refusal == kube.NotRecorded {
		return false
	}
	r.Fresh = true
	r.Enter(progress.Unknown, result.ReasonForbidden, fmt.Sprintf("without the permission to %s, the gate cannot tell %s", Permission(q), need))
	return true
}

// Permission is what a query needs in a Role's words, such as "list pods in namespace shop".
func Permission(q kube.Query) string {
	if q.Name != "" {
		return "get " + q.Subject()
	}
	return "list " + q.Subject()
}

// ShortUID serves as the revision of an object that runs once and cannot be edited.
func ShortUID(object *kube.Object) string { return string(object.UID[:min(len(object.UID), 8)]) }

// Find returns the first item that matches, or the zero value.
func Find[T any](items []T, matches func(T) bool) T {
	for _, item := range items {
		if matches(item) {
			return item
		}
	}
	var none T
	return none
}
