package remedy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestCommandsAimAtTheClusterThatWasJudged(t *testing.T) {
	deployment := workload.Target{Resource: kube.Deployments, Kind: "Deployment", Namespace: "shop", Name: "web"}
	custom := func(group, plural string) workload.Target {
		return workload.Target{Resource: kube.Resource{Group: group, Plural: plural}, Name: "web"}
	}
	for want, c := range map[string]remedy.Case{
		"kubectl rollout undo deployment/web --to-revision=3 -n shop --kubeconfig 'my clusters/it'\\''s.yaml' --context staging": {
			Target: deployment, Connection: &result.Connection{Kubeconfig: "my clusters/it's.yaml", Context: "staging", Server: "https://a.invalid"},
		},
		"kubectl rollout undo deployment/web --to-revision=3 -n shop --server https://a.invalid": {
			Target: deployment, Connection: &result.Connection{Server: "https://a.invalid", ServerOverridden: true},
		},
		"kubectl argo rollouts undo web --to-revision=3":                           {Target: custom("argoproj.io", "rollouts")},
		"kubectl kruise rollout undo clonesets.apps.kruise.io/web --to-revision=3": {Target: custom("apps.kruise.io", "clonesets")},
		"kn service update web --traffic 3=100":                                    {Target: custom("serving.knative.dev", "services")},
	} {
		c.Reading = &workload.Reading{}
		c.Rollback = &workload.Rollback{Revision: workload.Revision{Name: "web-abc", Number: "3"}}
		var target result.Target
		remedy.Offer(&target, c)
		assert.Equal(t, want, target.RollbackCommand)
		assert.Equal(t, "web-abc", target.PreviousRevision)
	}
}

func TestKnativeAndFlaggerAreRefused(t *testing.T) {
	knative := workload.Target{Resource: kube.Resource{Group: "serving.knative.dev", Plural: "services"}, Kind: "Service", Name: "web"}
	canary := workload.Target{Resource: kube.Resource{Group: "flagger.app", Plural: "canaries"}, Kind: "Canary", Name: "web"}
	for want, target := range map[string]workload.Target{"pinning its traffic": knative, "Flagger manages it": canary} {
		undo := remedy.Decide(remedy.Case{
			Target:   target,
			Reading:  &workload.Reading{},
			Rollback: &workload.Rollback{Revision: workload.Revision{Name: "web-abc", Number: "3"}, Served: true},
			Owner:    remedy.OwnerOfKind(target.Resource.Group, target.Kind),
		})
		assert.Equal(t, result.UndoRefuse, undo.Method)
		assert.Contains(t, undo.Message, want)
	}
}
