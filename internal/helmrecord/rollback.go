package helmrecord

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kinds/helm"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// Difference is what a rollback from one revision to another would do.
type Difference struct {
	// Same says that the two have one manifest.
	Same bool
	// AddedData names the objects that hold data, and that the earlier revision lacks.
	AddedData []string
	// Members are the objects of the earlier revision.
	Members []workload.Member
}

// Compare takes two Secrets or ConfigMaps of Helm's.
func Compare(storage kube.Resource, latest, earlier *kube.Object) (Difference, error) {
	from, fromMembers, err := readManifest(storage, latest)
	if err != nil {
		return Difference{}, err
	}
	to, toMembers, err := readManifest(storage, earlier)
	if err != nil {
		return Difference{}, err
	}
	added := helm.Added(dataHolders(fromMembers, latest.Namespace), dataHolders(toMembers, latest.Namespace))
	return Difference{Same: from == to, AddedData: added, Members: toMembers}, nil
}

func readManifest(storage kube.Resource, record *kube.Object) (string, []workload.Member, error) {
	stored, err := unpack(storage, record)
	if err != nil {
		return "", nil, fmt.Errorf("the record %s cannot be read: %w", record.Name, err)
	}
	members, err := target.ReadMembers(strings.NewReader(stored.Manifest))
	if err != nil {
		return "", nil, fmt.Errorf("the manifest in the record %s cannot be read", record.Name)
	}
	return stored.Manifest, members, nil
}

func holdsData(member workload.Member) bool {
	return member.Group == "" && slices.Contains([]string{"PersistentVolumeClaim", "PersistentVolume", "Namespace"}, member.Kind) ||
		member.Group == "apiextensions.k8s.io" && member.Kind == "CustomResourceDefinition"
}

// dataHolders names the members whose deletion loses data, given the release's own namespace.
func dataHolders(members []workload.Member, namespace string) []string {
	var names []string
	for _, member := range members {
		if holdsData(member) && !member.Hook {
			names = append(names, helm.HolderName(member, namespace))
		}
	}
	return names
}

// wayBack returns the record that a rollback of the newest one would restore, or nil.
func wayBack(newestFirst []*kube.Object) *kube.Object {
	return workload.Find(newestFirst[1:], func(record *kube.Object) bool {
		return record.Labels["status"] == helm.StatusDeployed || record.Labels["status"] == helm.StatusSuperseded
	})
}
