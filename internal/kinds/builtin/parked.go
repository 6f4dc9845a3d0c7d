package builtin

import (
	"fmt"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var (
	argoRollouts    = kube.Resource{Group: "argoproj.io", Version: "v1alpha1", Plural: "rollouts"}
	flaggerCanaries = kube.Resource{Group: "flagger.app", Version: "v1beta1", Plural: "canaries"}
)

// parkingController is an object that runs a Deployment's template itself, and keeps the Deployment at zero.
type parkingController struct {
	Spec struct {
		WorkloadRef workloadReference `json:"workloadRef"`
		TargetRef   workloadReference `json:"targetRef"`
	} `json:"spec"`
}

type workloadReference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// followParkingController is for a Deployment that wants no replicas. That may only mean that its pods run elsewhere.
func followParkingController(view workload.View, object *kube.Object, r *workload.Reading) error {
	rollout, err := findParkingController(view, object, r, argoRollouts)
	if err != nil {
		return err
	}
	canary, err := findParkingController(view, object, r, flaggerCanaries)
	switch {
	case rollout != nil:
		r.Scalable = false
		r.AcceptedIfEmptyAllowed = false
		r.Counts = nil
		r.Pods = nil
		r.PodAccess = progress.PodsNone
		r.Rollback = nil
		r.Enter(progress.Complete, "", "rollout/"+rollout.Name+" runs its pods")
		r.Children = []workload.Target{{Resource: argoRollouts, Kind: "Rollout", Namespace: object.Namespace, Name: rollout.Name}}
	case canary != nil:
		r.AcceptedIfEmptyAllowed = false
		r.Enter(progress.Unknown, result.ReasonCannotJudge, fmt.Sprintf("Flagger's Canary %s keeps it at zero replicas, which proves nothing; "+
			"gate deployment/%s-primary with --expect-image instead", canary.Name, object.Name))
	}
	return err
}

func findParkingController(view workload.View, parked *kube.Object, r *workload.Reading, resource kube.Resource) (*kube.Object, error) {
	// With no version the query goes through discovery, which tells a missing CRD from a missing permission.
	resource.Version = ""
	query := kube.Query{Resource: resource, Namespace: parked.Namespace}
	candidates, known := view.LookUp(query)
	if !known && r.Require(view, query, "whether a controller keeps it at zero replicas; --allow-empty accepts it as it is") {
		r.AcceptedIfEmptyAllowed = true
	}
	wanted := workloadReference{Kind: "Deployment", Name: parked.Name}
	for _, candidate := range candidates {
		controller, err := kube.Decode[parkingController](candidate)
		if err != nil {
			return nil, err
		}
		if controller.Spec.WorkloadRef == wanted || controller.Spec.TargetRef == wanted {
			return candidate, nil
		}
	}
	return nil, nil
}
