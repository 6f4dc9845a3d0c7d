package target

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// findUnlistedOwners looks among the selected pods for workloads of the kinds that a bare selector may not list.
// Each one is a candidate that ends the run unless it is excluded.
func (r *resolver) findUnlistedOwners(ctx context.Context, q *Request, refused []listing) ([]candidate, error) {
	if len(refused) == 0 {
		return nil, nil
	}
	names := make([]string, len(refused))
	for i, kind := range refused {
		if known, _ := r.catalogEntry(groupKindOf(kind.api)); isFromRule(known) {
			return nil, ruleKindRefused(kind.api, kind.err)
		}
		names[i] = kind.api.String()
	}
	podKind := kube.APIResource{Resource: kube.Pods, Namespaced: true}
	pods := r.list(ctx, q, podKind, apiserver.ListOptions{Form: kube.PodFields})
	if kube.ClassOf(pods.err) == kube.Forbidden {
		return nil, forbidden("the selector may match workloads that the gate cannot see: it is not allowed to list %s, "+
			"nor pods, which would show whether there are any. Grant list on pods, or name the types to follow, "+
			"as in deploy,sts -l app=shop: %v", strings.Join(names, ", "), refused[0].err)
	}
	if pods.err != nil {
		return nil, pods.err
	}
	r.warn("not allowed to list %s, so the selector was not tried on them", strings.Join(names, ", "))

	var owners []candidate
	for _, pod := range pods.objects {
		kind, name := workloadOf(&pod.Meta)
		i := r.refusalFor(kind, refused)
		if i < 0 || pod.DeletionTimestamp != nil {
			continue
		}
		owner := candidate{api: refused[i].api, identity: identity{namespace: pod.Namespace, name: name}}
		if groupKindOf(owner.api) != kind {
			owner.api = kube.APIResource{Resource: kube.Resource{Group: kind.Group}, Kind: kind.Kind}
		}
		written := workload.Target{Kind: kind.Kind, Name: name}
		owner.err = forbidden("the selector matches pod %s, whose owner %s cannot be judged. "+
			"Grant list on %s, or leave it out with --exclude %[2]s: %[4]v", pod.Name, written, refused[i].api, refused[i].err)
		owners = append(owners, owner)
	}
	return owners, nil
}

// refusalFor returns the index of the refused kind that pods with such an owner may belong to, or -1.
func (r *resolver) refusalFor(owner schema.GroupKind, refused []listing) int {
	if _, hasReader := r.catalogEntry(owner); hasReader || isKubernetesGroup(owner.Group) {
		return slices.IndexFunc(refused, func(kind listing) bool { return groupKindOf(kind.api) == owner })
	}
	// The owner may stand between the pod and a workload, as a RoleSet does for a StormService.
	return slices.IndexFunc(refused, func(kind listing) bool {
		if kind.api.Kind == "RayClusterFleet" {
			return owner.Group == "ray.io"
		}
		return kind.api.Group == owner.Group
	})
}

// workloadOf returns a pod's controller, or the Deployment or Rollout behind its ReplicaSet. Both label their pods
// with the template's hash and end the ReplicaSet's name with it, so no permission on ReplicaSets is needed.
func workloadOf(pod *kube.Meta) (kind schema.GroupKind, name string) {
	owner := pod.Controller()
	kind = schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
	if kind != (schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}) {
		return kind, owner.Name
	}
	if hash, found := pod.Labels["rollouts-pod-template-hash"]; found {
		return schema.GroupKind{Group: "argoproj.io", Kind: "Rollout"}, strings.TrimSuffix(owner.Name, "-"+hash)
	}
	if hash, found := pod.Labels["pod-template-hash"]; found {
		return schema.GroupKind{Group: "apps", Kind: "Deployment"}, strings.TrimSuffix(owner.Name, "-"+hash)
	}
	return kind, owner.Name
}
