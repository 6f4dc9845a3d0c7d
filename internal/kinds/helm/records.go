// Package helm reads a Helm release from the records that Helm keeps of its revisions. It sees them only as
// summaries, which package helmrecord makes where they enter the gate.
package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// The statuses of a revision: https://github.com/helm/helm/blob/v4.2.0/pkg/release/common/status.go
const (
	StatusDeployed        = "deployed"
	StatusFailed          = "failed"
	StatusSuperseded      = "superseded"
	StatusPendingInstall  = "pending-install"
	StatusPendingUpgrade  = "pending-upgrade"
	StatusPendingRollback = "pending-rollback"
	StatusUninstalling    = "uninstalling"
	StatusUninstalled     = "uninstalled"
)

// Summary is what the gate keeps of a record's content. It holds no values and no manifest.
// Recordings store it, so a key may be added, but never renamed.
type Summary struct {
	// Chart is the chart's name and version.
	Chart       string `json:"chart,omitempty"`
	Description string `json:"description,omitempty"`
	// RollsBackTo is the revision that a rollback restores.
	RollsBackTo int `json:"rollsBackTo,omitempty"`
	// StartedAt is by Helm's own clock, and WrittenAt, the record's last write, by the cluster's.
	StartedAt time.Time `json:"startedAt,omitzero"`
	WrittenAt time.Time `json:"writtenAt,omitzero"`

	Members []workload.Member `json:"members,omitempty"`
	// FailedHook names the hook that failed, as TYPE/NAME.
	FailedHook string `json:"failedHook,omitempty"`
	// Problem says why the record could not be read.
	Problem string `json:"problem,omitempty"`
}

// Record is the object that stands for a Secret or ConfigMap of Helm's.
type Record struct {
	Metadata kube.Meta `json:"metadata"`
	// Summary is nil for a revision that is too old to matter.
	Summary *Summary `json:"helmSummary,omitempty"`
	// DataHolders names the objects whose deletion loses data. Only the latest revision and its way back have them.
	DataHolders []string `json:"helmDataHolders,omitempty"`
}

// Number is the record's revision, or zero if it has none.
func Number(meta *kube.Meta) int {
	number, _ := strconv.Atoi(meta.Labels["version"])
	return number
}

func (r *Record) number() int { return Number(&r.Metadata) }

func (r *Record) status() string { return r.Metadata.Labels["status"] }

func (r *Record) summary() *Summary { return cmp.Or(r.Summary, &Summary{}) }

// history holds a release's records, the newest first.
type history []*Record

func (h history) find(revision string) *Record {
	return workload.Find(h, func(r *Record) bool { return progress.NamesRevision(revision, strconv.Itoa(r.number())) })
}

// readHistory looks in both of Helm's storage drivers. It also returns a look-up that was not answered, if any.
func readHistory(view workload.View, namespace, release string) (history, *kube.Query, error) {
	var newest history
	var unread *kube.Query
	for _, storage := range []kube.Resource{kube.Secrets, kube.ConfigMaps} {
		query := kube.HelmRecords(storage, namespace, release)
		objects, known := view.LookUp(query)
		if !known && storage == kube.Secrets {
			unread = &query
		}
		records, err := decodeHistory(objects)
		if err != nil {
			return nil, nil, err
		}
		// A change of driver leaves the old records behind.
		if len(newest) == 0 || len(records) > 0 && newest[0].Metadata.CreationTimestamp.Before(&records[0].Metadata.CreationTimestamp) {
			newest = records
		}
	}
	return newest, unread, nil
}

// isRecent reports whether Helm's last write to the history may be this deploy's.
func (h history) isRecent(view workload.View) bool {
	return len(h) > 0 && workload.DuringDeploy(view, h[0].summary().WrittenAt)
}

func decodeHistory(objects []*kube.Object) (history, error) {
	var records history
	for _, object := range objects {
		record, err := kube.Decode[Record](object)
		if err != nil {
			return nil, err
		}
		if record.number() < 1 {
			return nil, fmt.Errorf("its record %s has no revision in the label version", object.Name)
		}
		records = append(records, record)
	}
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Compare(b.number(), a.number()) })
	return records, nil
}

// ownRollbackWithin is how soon after a failure a rollback must begin to count as part of the same deploy.
// Nothing else tells --rollback-on-failure from a person's `helm rollback`.
const ownRollbackWithin = 30 * time.Second

// undoneFailure returns the failed revision that the newest one rolled back at once, or nil.
func (h history) undoneFailure() *Record {
	if len(h) < 2 || h[0].summary().RollsBackTo == 0 || h[1].status() != StatusFailed {
		return nil
	}
	// Not by the label modifiedAt, which an upgrade inherits from the revision before it.
	if h[0].Metadata.CreationTimestamp.Sub(h[1].summary().WrittenAt) > ownRollbackWithin {
		return nil
	}
	return h[1]
}

// CheckName refuses a name that Helm would: https://github.com/helm/helm/blob/v4.2.0/pkg/chart/v2/util/validate_name.go
func CheckName(release string) error {
	const longest = 53
	if len(release) > longest || len(validation.IsDNS1123Subdomain(release)) > 0 {
		return fmt.Errorf("%q is not the name of a Helm release, which has at most %d lowercase letters, digits, dots and hyphens", release, longest)
	}
	return nil
}
