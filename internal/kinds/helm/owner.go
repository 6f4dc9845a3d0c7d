package helm

import (
	"cmp"
	"fmt"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// CheckOwner amends the reading of an object from a manifest, if Helm manages it. After an upgrade that failed
// before it was applied, `helm get manifest` lists objects that are healthy and old. The warning is the same
// for all the objects of a release.
func CheckOwner(view workload.View, object *kube.Object, r *workload.Reading) (warning string) {
	release := object.Annotations["meta.helm.sh/release-name"]
	if CheckName(release) != nil {
		return ""
	}
	records, unread, err := readHistory(view, cmp.Or(object.Annotations["meta.helm.sh/release-namespace"], object.Namespace), release)
	if err != nil || len(records) == 0 || unread != nil && !records.isRecent(view) {
		if unread != nil && view.Refusal(*unread) == kube.Forbidden {
			return fmt.Sprintf("without the permission to %s, the gate cannot tell whether the upgrade of helm/%s failed",
				workload.Permission(*unread), release)
		}
		return ""
	}
	owner, err := records.read(view, records[0])
	if err != nil {
		return ""
	}
	if failed := records.undoneFailure(); failed != nil {
		records.blameRollback(owner, failed)
		owner.Message = fmt.Sprintf("revision %d failed and was rolled back", failed.number())
	}
	// An edit after Helm's last word is somebody else's deploy.
	editedSince := object.EditedAt.After(records[0].summary().WrittenAt)
	recent := records.isRecent(view)
	message := "in its release helm/" + release + ", " + owner.Message
	switch {
	case owner.Phase == progress.Failed && recent && !editedSince:
		r.Fresh = true
		r.Images = nil // The manifest's are not coming.
		r.Rollback = nil
		r.JustReleased = false
		r.NoReadiness = false
		r.Enter(progress.Failed, owner.Reason, message)
	case owner.Phase == progress.Rolling && recent && r.Phase == progress.Complete:
		r.Counts = nil
		r.Enter(progress.Rolling, owner.Reason, message)
	}
	return ""
}

// ReadLatest reads the latest revision of the release that owns a workload. It returns nil if that cannot be read.
func ReadLatest(view workload.View, namespace, release string) *workload.Reading {
	if CheckName(release) != nil {
		return nil
	}
	records, _, err := readHistory(view, namespace, release)
	if err != nil || len(records) == 0 {
		return nil
	}
	r, _ := records.read(view, records[0]) // It is nil with an error.
	return r
}
