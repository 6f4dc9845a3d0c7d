package builtin

import (
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

var argoRollouts = kube.Resource{Group: "argoproj.io", Version: "v1alpha1", Plural: "rollouts"}

// parkingRollout is an Argo Rollout that runs a Deployment's template itself, and keeps the Deployment at zero.
type parkingRollout struct {
	Spec struct {
		WorkloadRef struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"workloadRef"`
	} `json:"spec"`
}

// followParkingRollout is for a Deployment that wants no replicas. That may only mean that its pods run elsewhere.
func followParkingRollout(view workload.View, object *kube.Object, r *workload.Reading) error {
	rollout, err := findParkingRollout(view, object, r)
	if rollout == nil {
		return err
	}
	r.Scalable = false
	r.Counts = nil
	r.Pods = nil
	r.PodAccess = progress.PodsNone
	r.Rollback = nil
	r.Enter(progress.Complete, "", "rollout/"+rollout.Name+" runs its pods")
	r.Children = []workload.Target{{Resource: argoRollouts, Kind: "Rollout", Namespace: object.Namespace, Name: rollout.Name}}
	return nil
}

func findParkingRollout(view workload.View, parked *kube.Object, r *workload.Reading) (*kube.Object, error) {
	// With no version the query goes through discovery, which tells a missing CRD from a missing permission.
	query := kube.Query{Resource: kube.Resource{Group: argoRollouts.Group, Plural: argoRollouts.Plural}, Namespace: parked.Namespace}
	candidates, known := view.LookUp(query)
	if !known {
		r.AcceptedIfEmptyAllowed = r.Require(view, query, "whether a controller keeps it at zero replicas; --allow-empty accepts it as it is")
	}
	for _, candidate := range candidates {
		rollout, err := kube.Decode[parkingRollout](candidate)
		if err != nil {
			return nil, err
		}
		if ref := rollout.Spec.WorkloadRef; ref.Kind == "Deployment" && ref.Name == parked.Name {
			return candidate, nil
		}
	}
	return nil, nil
}
