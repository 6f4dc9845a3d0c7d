package helm

import (
	"cmp"

	"github.com/rollout-gate/rollout-gate/internal/kinds/supporting"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// HolderName names a member as [Record.DataHolders] does, given the release's own namespace.
func HolderName(member workload.Member, namespace string) string {
	name := workload.Target{Kind: member.Kind, Name: member.Name}.String()
	if member.Namespace != "" && member.Namespace != namespace {
		name += " in " + member.Namespace
	}
	return name
}

// ClaimQuery finds the live object of a data holder. It reports false for one that is no claim.
func ClaimQuery(holder string, members []workload.Member, namespace string) (kube.Query, bool) {
	for _, member := range members {
		if member.Group == "" && member.Kind == "PersistentVolumeClaim" && HolderName(member, namespace) == holder {
			return kube.Query{Resource: supporting.Claims, Namespace: cmp.Or(member.Namespace, namespace), Name: member.Name}, true
		}
	}
	return kube.Query{}, false
}

// Keeps reports whether a claim outlives a rollback to a revision that lacks it. Helm reads the annotation from the
// live object, not from the manifest: https://github.com/helm/helm/blob/v4.2.0/pkg/kube/client.go
// A claim that has an owner may be deleted together with that.
func Keeps(live *kube.Meta) bool {
	return live.Annotations["helm.sh/resource-policy"] == "keep" && len(live.OwnerReferences) == 0
}

func (r *Record) keepsClaim(view workload.View, holder string) bool {
	query, isClaim := ClaimQuery(holder, r.summary().Members, r.Metadata.Namespace)
	if !isClaim {
		return false
	}
	claims, _ := view.LookUp(query)
	return len(claims) == 1 && Keeps(&claims[0].Meta)
}
