package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// A release's members become its children as they are known. Until the deployer has applied the awaited revision
// they are on hold (hold.go), and then they are read afresh.

const markChildren progress.Mark = "children's replicas"

// releaseState is what a follower keeps about the release that it follows.
type releaseState struct {
	// revision is the awaited one that the rest describes.
	revision string
	// pending keeps the children on hold. A parent that is no release sets it too.
	pending bool
	// applied says that the deployer has applied the revision.
	applied bool
	// appliedSince is when the deployer began what it has applied.
	appliedSince time.Time
	// unclassified says that the driver has yet to say what to do with some kind.
	unclassified bool
	// listed says that its members have been taken in, and declaresImages that it names their images itself.
	listed         bool
	declaresImages bool
	// childAtWork says that a child's deadline stands in for the release's own.
	childAtWork bool
	// failed says that the release ended with a failure of its own.
	failed bool
	// problem is what keeps the members from being judged, if anything does.
	problem result.Verdict
	skipped []result.Skipped
	// heads are from its latest reading that had a release.
	heads []workload.Head
}

// includeChildren amends a release's reading with what its children show, before the tracker sees it.
func (f *follower) includeChildren() {
	r := f.reading
	if r.Release == nil {
		return
	}
	declaresImages := len(r.Images) > 0
	f.release.declaresImages = declaresImages
	replicas := 0
	atWork := false
	for _, child := range f.children {
		if !declaresImages && !child.hold.hook {
			r.Images = append(r.Images, child.reading.Images...)
		}
		replicas += child.reading.Replicas.Updated + child.reading.Replicas.Available
		atWork = atWork || child.atWork()
	}
	if !declaresImages {
		slices.Sort(r.Images)
		r.Images = slices.Compact(r.Images)
	}
	if r.Marks == nil {
		r.Marks = map[progress.Mark]float64{}
	}
	r.Marks[markChildren] = float64(replicas)
	f.release.childAtWork = atWork && r.Phase == progress.Rolling
	if f.release.childAtWork && r.Release.TiredOfMembers {
		r.Fault = nil
	}
	if len(r.Release.WaitsFor) > 0 {
		// A dependency tells only its parents when it starts work.
		r.RereadAfter(rereadRunning)
	}
	if f.release.childAtWork || r.Phase == progress.Rolling && f.awaitsDependency(nil) {
		r.Phase = progress.Running
	}
}

// awaitsDependency reports whether the release waits for another of the run, whose deadline then stands in for its
// own. The argument holds the releases that led here, so that a cycle of dependencies does not stop every clock.
func (f *follower) awaitsDependency(waiting []*follower) bool {
	waiting = append(waiting, f)
	for _, named := range f.reading.Release.WaitsFor {
		other := workload.Find(f.engine.targets.all, func(other *follower) bool {
			target := other.target
			return !other.skipped && target.Resource.Group == named.Group && target.Kind == named.Kind && target.Namespace == named.Namespace && target.Name == named.Name
		})
		if other == nil || !other.atWork() || other.reading.Release == nil || other.release.applied || slices.ContainsFunc(waiting, other.dependsOn) {
			continue
		}
		if len(other.reading.Release.WaitsFor) == 0 || other.awaitsDependency(waiting) {
			return true
		}
	}
	return false
}

// atWork reports whether the target is being judged, under a deadline of its own.
func (f *follower) atWork() bool {
	return f.phase < passing && f.status.Awaited && f.status.Reason != reasonOnHold
}

// awaitsMembers reports whether a release may have members that are not its children yet. Only Helm lists a
// revision's members before it has applied them.
func (f *follower) awaitsMembers() bool {
	state := &f.release
	known := state.listed && !state.unclassified && (state.applied || f.isHelmRelease())
	return (f.kind.Release || f.reading.Release != nil) && !known
}

// followRelease brings the children into line with the release's members.
func (f *follower) followRelease() {
	state, reading := &f.release, f.reading
	learnsBaseline := f.engine.command.step == readingBefore && reading.Phase == progress.Complete
	mayYetNotice := reading.NoticesWithin > 0 && f.status.Reason == progress.ReasonConfirming
	if !reading.Fresh || mayYetNotice || !f.status.Awaited && !f.learnsImages() && !learnsBaseline {
		return
	}
	if f.status.Revision != state.revision {
		f.startRevision()
	}
	if state.applied && f.phase < passing && reading.Release.Since.After(state.appliedSince) {
		f.applyAgain()
	}
	justApplied := !state.applied && f.status.Awaited && reading.Phase == progress.Complete && !f.hold.active
	if justApplied {
		state.applied = true
		state.appliedSince = reading.Release.Since
		f.engine.forgetProblems()
	}
	state.pending = !state.applied
	f.adoptMembers()
	if justApplied {
		f.readChildrenAgain()
	}
	f.countChildren()
}

// startRevision makes the children of an earlier revision earn their verdicts again.
func (f *follower) startRevision() {
	first := f.release.revision == ""
	f.release = releaseState{revision: f.status.Revision, declaresImages: f.release.declaresImages, heads: f.release.heads}
	for _, child := range slices.Clone(f.children) {
		switch {
		case first:
		case child.hold.hook:
			f.disown(child)
		default:
			child.putOnHold()
		}
	}
}

// applyAgain is for a deployer that writes the same revision once more, as when it undoes a change made by hand.
// A child that has passed is judged again. Each counts as touched, so that one which is failing keeps its clocks.
func (f *follower) applyAgain() {
	f.release.applied = false
	for _, child := range f.children {
		if !child.hold.hook && !child.hold.active {
			child.putOnHold()
			child.hold.touched = true
		}
	}
}

func (f *follower) adoptMembers() {
	state, release := &f.release, f.reading.Release
	if !state.listed && !f.status.Awaited {
		// Which images bind it depends on its members.
		f.stepSoon()
	}
	state.listed = true
	state.unclassified = false
	state.problem = result.Verdict{}
	state.skipped = nil
	if release.Elsewhere != nil && !f.reachElsewhere(release.Elsewhere) {
		return
	}
	listed := map[*follower]bool{}
	for _, member := range release.Members {
		if target, judged := f.targetFor(member); judged {
			listed[f.adoptMember(member, target)] = true
		}
	}
	for _, child := range slices.Clone(f.children) {
		// A hook that was seen stays in the report when the deployer is done with it.
		if !listed[child] && !state.unclassified && (!child.hold.hook || child.report.uid == "") {
			f.disown(child)
		}
	}
}

// targetFor reports false for a member that is not to be judged, or not yet.
func (f *follower) targetFor(member workload.Member) (workload.Target, bool) {
	state := &f.release
	if member.Hook && (!f.status.Awaited || member.Kind != "Job" && member.Kind != "Pod") {
		return workload.Target{}, false
	}
	destination := f.target.Destination || f.reading.Release.Elsewhere != nil
	treatment := &workload.Treatment{Namespaced: member.Namespace != ""}
	if member.Skip == "" {
		treatment = f.engine.treatmentOf(member.MemberKind(), destination)
	}
	if treatment == nil {
		state.unclassified = true
		return workload.Target{}, false
	}
	target := workload.Target{
		Resource:       treatment.Resource,
		Kind:           member.Kind,
		Name:           member.Name,
		ManifestImages: member.Images,
		Optional:       treatment.Optional,
		Destination:    destination,
	}
	if treatment.Namespaced {
		target.Namespace = cmp.Or(member.Namespace, f.target.Namespace)
	}
	skip := cmp.Or(member.Skip, treatment.Skip)
	if slices.Contains(treatment.Excluded, member.Name) {
		skip = cmp.Or(skip, workload.SkipExcluded)
	}
	switch {
	case skip != "":
		state.skipped = append(state.skipped, result.Skipped{Kind: target.Kind, Namespace: target.Namespace, Name: target.Name, Reason: skip})
	case treatment.Problem != "":
		f.cannotJudgeMembers(treatment.Reason, "%s; to leave it unjudged, pass --exclude %s", treatment.Problem, target)
	case len(f.engine.targets.all) >= workload.MaxTargets && f.engine.targets.byQuery[target.Query()] == nil:
		f.cannotJudgeMembers(result.ReasonTooManyTargets, "it takes the run past the limit of %d targets", workload.MaxTargets)
	default:
		return target, true
	}
	return workload.Target{}, false
}

func (f *follower) adoptMember(member workload.Member, target workload.Target) *follower {
	known := f.engine.targets.byQuery[target.Query()] != nil
	child, isNew := f.adopt(target)
	if child == nil {
		return nil
	}
	release := f.reading.Release
	if child.parent == f {
		child.expectManifest(member.Images)
		child.hold.hook = member.Hook
		child.hold.elsewhere = release.Elsewhere
	}
	since := cmp.Or(release.Since, f.engine.command.startedAt)
	if f.status.Awaited && (child.hold.applied != member.Applied || !child.hold.since.Equal(since)) {
		child.hold.applied = member.Applied
		child.hold.since = since
		child.stepSoon()
	}
	switch {
	case !isNew:
	case child.hold.hook:
		child.hold.active = false
	case !f.release.applied:
		child.putOnHold()
	case known:
		child.putOnHold()
		child.readAgain()
	}
	return child
}

// expectManifest starts the judgment again if the release now declares other images for the child.
func (f *follower) expectManifest(images []string) {
	if slices.Equal(images, f.target.ManifestImages) {
		return
	}
	f.target.ManifestImages = images
	if f.phase < passing {
		f.restartTracker()
		f.stepSoon()
	}
}

// reachElsewhere reports whether the members can be read in the cluster that they are deployed to.
func (f *follower) reachElsewhere(elsewhere *workload.Elsewhere) bool {
	e := f.engine
	switch reaches := f.awaited().ReadsElsewhere; {
	case reaches && cmp.Or(e.destinationName, elsewhere.Name) == elsewhere.Name:
		e.destinationName = elsewhere.Name
		return true
	case reaches:
		f.cannotJudgeMembers(result.ReasonCannotJudge, "its objects are in the cluster %s, and --destination-context already stands for %s; "+
			"gate each cluster's releases in a run of its own", elsewhere.Name, e.destinationName)
	case elsewhere.ChecksHealth:
		e.warn(fmt.Sprintf("%s: its objects are in another cluster (%s) and were not read, so its deployer's own health check decides; "+
			"pass --destination-context to judge them", f.label(), elsewhere.Name))
	default:
		f.cannotJudgeMembers(result.ReasonCannotJudge, "its objects are in another cluster (%s), and its deployer does not check their health; "+
			"pass --destination-context to judge them", elsewhere.Name)
	}
	return false
}

func (f *follower) cannotJudgeMembers(reason, format string, args ...any) {
	if f.release.problem.Outcome == "" {
		f.release.problem = result.Verdict{Outcome: result.Error, Reason: reason, Message: fmt.Sprintf(format, args...)}
	}
}

// countChildren shows a release that counts no replicas of its own as the sum of its workloads.
func (f *follower) countChildren() {
	r := f.reading
	if r.Replicas != (result.Replicas{}) {
		return
	}
	for _, child := range f.children {
		if child.skipped || child.reading.Batch || child.kind.Supporting {
			continue
		}
		r.Replicas.Desired += child.reading.Replicas.Desired
		r.Replicas.Updated += child.reading.Replicas.Updated
		r.Replicas.Ready += child.reading.Replicas.Ready
		r.Replicas.Available += child.reading.Replicas.Available
		r.Replicas.Old += child.reading.Replicas.Old
		r.Serving = r.Serving || child.reading.Serving
	}
}

// skippedMembers lists the members of every release that were not judged.
func (e *Engine) skippedMembers() []result.Skipped {
	var skipped []result.Skipped
	for _, f := range e.targets.reported() {
		skipped = append(skipped, f.release.skipped...)
	}
	return skipped
}

// rollback is the way back to a revision that is known to have served, or nil.
func (f *follower) rollback() *workload.Rollback {
	offered := cmp.Or(f.report.served, f.reading.Rollback)
	if offered == nil || f.reading.Release == nil {
		return offered
	}
	if before := f.report.before; before != nil && before.Served && before.Revision == offered.Revision.Name {
		return offered
	}
	vouches := func(child *follower) bool {
		return child.report.served != nil && child.servedIn(child.report.served.Revision, offered.Revision, f.reading.Release.Since)
	}
	contradicts := func(child *follower) bool { return child.failed() && !child.reading.Batch && !vouches(child) }
	if slices.ContainsFunc(f.children, vouches) && !slices.ContainsFunc(f.children, contradicts) {
		return offered
	}
	return nil
}
