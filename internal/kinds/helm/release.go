package helm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	reasonReleaseFailed = "ReleaseFailed"
	reasonHookFailed    = "HookFailed"
	reasonPending       = "ReleasePending"
)

// ReasonRolledBack is that of a release whose failed upgrade Helm has undone by itself.
const ReasonRolledBack = "RolledBack"

// Read reads the release that the target names.
func Read(view workload.View, target workload.Target) (*workload.Reading, error) {
	awaited := view.Awaited()
	for _, revision := range []string{awaited.Revision, awaited.After} {
		if _, err := strconv.Atoi(revision); err != nil && revision != "" {
			return nil, fmt.Errorf("its revisions are the numbers that `helm history` lists, and %q is not one", revision)
		}
	}
	records, unread, err := readHistory(view, target.Namespace, target.Name)
	switch {
	case err != nil:
		return nil, err
	case len(records) == 0 && unread != nil:
		return nil, refusal(view, *unread, target.Name)
	case len(records) == 0 || records[0].status() == StatusUninstalling || records[0].status() == StatusUninstalled:
		return &workload.Reading{Snapshot: progress.Snapshot{Missing: true}}, nil
	}
	r, err := records.readAwaited(view)
	if err == nil && unread != nil {
		records.checkForLaterSecrets(view, *unread, r)
	}
	return r, err
}

func (h history) readAwaited(view workload.View) (*workload.Reading, error) {
	awaited := view.Awaited()
	// A revision that failed has failed, whatever came after it.
	if record := h.find(awaited.Revision); record != nil && record.status() == StatusFailed {
		return h.read(view, record)
	}
	r, err := h.read(view, h[0])
	failed := h.undoneFailure()
	if err == nil && failed != nil && !awaited.Named && h.find(awaited.After) != failed {
		h.blameRollback(r, failed)
	}
	return r, err
}

// checkForLaterSecrets is for records in ConfigMaps where the Secrets cannot be read. A change of driver may have left them behind.
// It gives a phase and no error, so that the run can still wait for Helm's next record.
func (h history) checkForLaterSecrets(view workload.View, secrets kube.Query, r *workload.Reading) {
	permission := workload.Permission(secrets)
	if h.isRecent(view) {
		r.Warnings = append(r.Warnings, "it is judged by Helm's records in ConfigMaps; to rule out later ones in Secrets, grant the permission to "+permission)
		return
	}
	r.Enter(progress.Unknown, result.ReasonCannotJudge, fmt.Sprintf("its latest record in a ConfigMap, revision %s, is over an hour old, and Helm may have "+
		"moved to Secrets since; grant the permission to %s, or run the gate with the upgrade, or name the workloads", r.Revision, permission))
}

func refusal(view workload.View, query kube.Query, release string) error {
	class := view.Refusal(query)
	if class != kube.Forbidden {
		return fmt.Errorf("its records among the %s cannot be read", query.Subject())
	}
	return &kube.Error{Class: class, Message: fmt.Sprintf("Helm keeps its record in a Secret, and the gate lacks the permission to %s. "+
		"Grant list and watch on them, or run `helm get manifest %s | rollout-gate wait -f -` with a user who may read the record, "+
		"or name the workloads", workload.Permission(query), release)}
}

func (h history) read(view workload.View, record *Record) (*workload.Reading, error) {
	summary := record.summary()
	if summary.Problem != "" {
		return nil, fmt.Errorf("its record %s cannot be read: %s", record.Metadata.Name, summary.Problem)
	}
	r := &workload.Reading{}
	// A release has no UID, but all its records share the start of their names.
	r.UID = strings.TrimSuffix(record.Metadata.Name, ".v"+strconv.Itoa(record.number()))
	r.Fresh = true
	r.PodAccess = progress.PodsNone
	r.Revision = strconv.Itoa(record.number())
	r.RevisionIsIdentity = true
	r.FirstRevision = record.number() == 1
	r.Images = imagesOf(summary.Members)
	r.Release = &workload.Release{Members: summary.Members, Since: record.Metadata.CreationTimestamp.Time}
	r.JustReleased = !r.FirstRevision && workload.DuringDeploy(view, r.Release.Since) && record == h[0]
	if r.JustReleased {
		r.Rollback = h.rollback(view)
	}

	name := "revision " + r.Revision
	if summary.Chart != "" {
		name += " (" + summary.Chart + ")"
	}
	switch status := record.status(); status {
	case StatusDeployed:
		r.Enter(progress.Complete, "", name+" is deployed")
	case StatusFailed:
		r.Enter(progress.Failed, failureReason(summary), phrase.Join(": ", name+" failed", summary.Description))
	case StatusPendingInstall, StatusPendingUpgrade, StatusPendingRollback:
		r.Enter(progress.Rolling, reasonPending, name+" is "+status)
		idle := view.Now().Sub(summary.WrittenAt)
		if idle > time.Minute {
			r.Message += "; if Helm was killed it stays so, and blocks upgrades until `helm rollback`"
		}
		r.RereadAfter(time.Minute + time.Second - idle)
	default:
		r.Enter(progress.Unknown, result.ReasonCannotJudge, fmt.Sprintf("its latest revision, %s, has the status %q", r.Revision, status))
	}
	return r, nil
}

func failureReason(summary *Summary) string {
	if summary.FailedHook != "" {
		return reasonHookFailed
	}
	return reasonReleaseFailed
}

// blameRollback is for a release that is healthy only because Helm undid the upgrade.
func (h history) blameRollback(r *workload.Reading, failed *Record) {
	message := fmt.Sprintf("revision %d failed and was rolled back to %d (pass --revision %s to judge that rollback)",
		failed.number(), h[0].summary().RollsBackTo, r.Revision)
	r.Enter(progress.Failed, ReasonRolledBack, phrase.Join(": ", message, failed.summary().Description))
	r.Images = imagesOf(failed.summary().Members)
	r.JustReleased = false
	r.Rollback = nil
	r.Release = &workload.Release{
		Members: slices.DeleteFunc(slices.Clone(failed.summary().Members), func(member workload.Member) bool { return !member.Hook }),
		Since:   failed.Metadata.CreationTimestamp.Time,
	}
}

// rollback returns the latest earlier revision that Helm deployed.
func (h history) rollback(view workload.View) *workload.Rollback {
	earlier := workload.Find(h[1:], func(r *Record) bool { return r.status() == StatusDeployed || r.status() == StatusSuperseded })
	if earlier == nil {
		return nil
	}
	number := strconv.Itoa(earlier.number())
	kept := func(holder string) bool { return h[0].keepsClaim(view, holder) }
	return &workload.Rollback{
		Revision: workload.Revision{Name: number, Number: number, CreatedAt: earlier.Metadata.CreationTimestamp.Time},
		Deletes:  slices.DeleteFunc(Added(h[0].DataHolders, earlier.DataHolders), kept),
	}
}

// Added returns the names that only the later revision has.
func Added(later, earlier []string) []string {
	var added []string
	for _, name := range later {
		if !slices.Contains(earlier, name) {
			added = append(added, name)
		}
	}
	return added
}

func imagesOf(members []workload.Member) []string {
	var images []string
	for _, member := range members {
		if !member.Hook {
			images = append(images, member.Images...)
		}
	}
	slices.Sort(images)
	return slices.Compact(images)
}
