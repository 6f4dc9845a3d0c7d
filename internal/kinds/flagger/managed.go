package flagger

import (
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// canaries has a version, since discovery would take a round trip of its own.
var canaries = kube.Resource{Group: "flagger.app", Version: "v1beta1", Plural: "canaries"}

// UnlessManaged amends the reader of a kind that a Canary can manage. A target's own status says nothing of the
// analysis, and a primary's nothing of the release, so the Canary decides for both.
func UnlessManaged(kind string, read workload.Reader) workload.Reader {
	return func(view workload.View, object *kube.Object) (*workload.Reading, error) {
		query := kube.Query{Resource: canaries, Namespace: object.Namespace}
		candidates, known := view.LookUp(query)
		for _, candidate := range candidates {
			c, err := kube.Decode[canary](candidate)
			if err != nil {
				return nil, err
			}
			isTarget := c.Spec.TargetRef.Kind == kind && c.Spec.TargetRef.Name == object.Name
			if candidate.DeletionTimestamp == nil && (isTarget || object.Controller().UID == candidate.UID) {
				return deferTo(view, candidate, c, object)
			}
		}
		if !known && view.Refusal(query) == kube.Forbidden && mayBeManaged(view, kind, object) {
			r := workload.NewReading(object)
			r.Require(view, query, "whether Flagger has promoted it")
			return r, nil
		}
		return read(view, object)
	}
}

func deferTo(view workload.View, canaryObject *kube.Object, c *canary, managed *kube.Object) (*workload.Reading, error) {
	r := workload.NewReading(managed)
	workloads, err := readPair(view, canaryObject, c, r)
	if workloads == nil {
		return r, err
	}
	// The Canary's reading says what changed and whether a probe is missing.
	r.PreviousTemplate = nil
	r.NoProbe = false
	r.Enter(progress.Complete, "", "Flagger manages it through canary/"+canaryObject.Name)
	r.Children = []workload.Target{{Resource: canaries, Kind: "Canary", Namespace: managed.Namespace, Name: canaryObject.Name}}
	return r, nil
}

// mayBeManaged is for a cluster that has Flagger, where the gate may not list Canaries. It looks for a primary.
func mayBeManaged(view workload.View, kindName string, object *kube.Object) bool {
	if isPrimary(object) {
		return true
	}
	kind, _ := findWorkloadKind(kindName)
	query := kube.Query{Resource: kind.resource, Namespace: object.Namespace, Name: object.Name + primarySuffix}
	primaries, known := view.LookUp(query)
	if !known {
		return view.Refusal(query) == kube.Forbidden
	}
	return len(primaries) > 0 && isPrimary(primaries[0])
}

func isPrimary(object *kube.Object) bool {
	owner := object.Controller()
	return owner.Kind == "Canary" && strings.HasPrefix(owner.APIVersion, canaries.Group+"/")
}
