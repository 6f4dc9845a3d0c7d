package flagger

import (
	"fmt"

	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	primarySuffix = "-primary"
	shortDigest   = 10
)

// workloadKind is a kind that a Canary can target.
type workloadKind struct {
	resource kube.Resource
	read     workload.Reader
}

func findWorkloadKind(name string) (workloadKind, bool) {
	switch name {
	case "Deployment":
		return workloadKind{kube.Deployments, builtin.ReadDeploymentAlone}, true
	case "DaemonSet":
		return workloadKind{kube.DaemonSets, builtin.ReadDaemonSet}, true
	}
	return workloadKind{}, false
}

// pair is a Canary's two workloads.
type pair struct {
	kind   workloadKind
	target *kube.Object
	// primary is nil until Flagger has created it.
	primary *kube.Object
	// primaryIsCurrent says that it has the target's template.
	primaryIsCurrent bool
	primaryAvailable int
}

// summary is what a Deployment and a DaemonSet have in common.
type summary struct {
	Spec struct {
		Template        workload.PodTemplate `json:"template"`
		MinReadySeconds int32                `json:"minReadySeconds"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64 `json:"observedGeneration"`
		AvailableReplicas  int32 `json:"availableReplicas"`
		NumberAvailable    int32 `json:"numberAvailable"`
	} `json:"status"`
}

func (s *summary) available() int { return int(s.Status.AvailableReplicas + s.Status.NumberAvailable) }

// readPair looks up a Canary's workloads, and describes the target in the reading. If it returns nil, the
// reading says why.
func readPair(view workload.View, object *kube.Object, c *canary, r *workload.Reading) (*pair, error) {
	ref := c.Spec.TargetRef
	r.Fresh = true
	r.PodAccess = progress.PodsNone
	kind, supported := findWorkloadKind(ref.Kind)
	if !supported {
		r.Enter(progress.Unknown, result.ReasonCannotJudge,
			fmt.Sprintf("its target is a %s, and the gate can judge only a Deployment or a DaemonSet; give it a rule with --rules", ref.Kind))
		return nil, nil
	}
	targetQuery := kube.Query{Resource: kind.resource, Namespace: object.Namespace, Name: ref.Name}
	primaryQuery := kube.Query{Resource: kind.resource, Namespace: object.Namespace, Name: ref.Name + primarySuffix}
	targets, targetKnown := view.LookUp(targetQuery)
	primaries, primaryKnown := view.LookUp(primaryQuery)
	switch {
	case !targetKnown:
		r.Require(view, targetQuery, "which template is awaited")
		return nil, nil
	case !primaryKnown:
		r.Require(view, primaryQuery, "whether "+primaryQuery.Name+" has the awaited template")
		return nil, nil
	case len(targets) == 0:
		r.Enter(progress.Unknown, result.ReasonNotFound, fmt.Sprintf("its target, %s %s, does not exist", ref.Kind, ref.Name))
		r.ConfirmFor = passLength
		return nil, nil
	}
	p := &pair{kind: kind, target: targets[0]}
	if len(primaries) > 0 {
		p.primary = primaries[0]
	}
	return p, p.describe(c, r)
}

func (p *pair) describe(c *canary, r *workload.Reading) error {
	target, err := kube.Decode[summary](p.target)
	if err != nil {
		return err
	}
	awaited := withoutParking(&target.Spec.Template)
	r.DescribeTemplate(awaited, target.Spec.MinReadySeconds)
	r.Fresh = target.Status.ObservedGeneration >= p.target.Generation
	r.Revision = p.target.Annotations[builtin.DeploymentRevision]
	if p.kind.resource == kube.DaemonSets {
		// Its own number rises whenever Flagger parks it.
		r.Revision = awaited.Digest()[:shortDigest]
	}
	r.FirstRevision = r.Revision == "1" || c.Status.LastPromotedSpec == "" || c.Status.Phase == "Initialized"
	r.Serving = target.available() > 0
	if p.primary == nil {
		return nil
	}
	primary, err := kube.Decode[summary](p.primary)
	if err != nil {
		return err
	}
	p.primaryAvailable = primary.available()
	r.Serving = r.Serving || p.primaryAvailable > 0
	serving := asDeployed(&primary.Spec.Template, awaited, c.Status.TrackedConfigs)
	p.primaryIsCurrent = isCopyOf(serving, awaited)
	if !p.primaryIsCurrent {
		r.PreviousTemplate = serving
	}
	return nil
}
