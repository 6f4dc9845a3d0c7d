package target

import (
	"context"
	"errors"
	"io"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ReadMembers lists the objects of a release's manifest as -f would. An error may quote the manifest.
func ReadMembers(manifest io.Reader) ([]workload.Member, error) {
	reader := manifestReader{selector: labels.Everything()}
	if err := yamldoc.Visit("the manifest", manifest, reader.addDocument); err != nil {
		return nil, err
	}
	members := make([]workload.Member, len(reader.declared))
	for i, declared := range reader.declared {
		members[i] = workload.Member{
			Group:     declared.Group,
			Version:   declared.Version,
			Kind:      declared.Kind,
			Namespace: declared.namespace,
			Name:      declared.name,
			Images:    declared.images,
			Skip:      declared.skip,
		}
	}
	return members, nil
}

// Classify says what becomes of a release's members of each kind that is asked about, as it would for a manifest.
func (q *Request) Classify(ctx context.Context, client *apiserver.Client, scope Scope, asked []workload.Treatment) ([]workload.Treatment, error) {
	r := newResolver(client, scope)
	treatments := make([]workload.Treatment, len(asked))
	for i, treatment := range asked {
		kind := treatment.Kind
		first := declaration{GroupVersionKind: schema.GroupVersionKind(kind), place: "its " + kind.Kind}
		c, err := r.classify(ctx, first)
		if err == nil && c.err != nil {
			// The release may have installed the kind since the cluster was last asked.
			client.ForgetDiscovery()
			c, err = r.classify(ctx, first)
		}
		if err != nil {
			return nil, err
		}
		treatments[i] = q.treat(treatment, c)
	}
	return treatments, nil
}

func (q *Request) treat(treatment workload.Treatment, c candidate) workload.Treatment {
	treatment.Resource = c.api.Resource
	treatment.Namespaced = c.api.Namespaced || c.api.Version == ""
	treatment.Optional = c.optional
	treatment.Skip = c.skip
	if c.err != nil {
		treatment.Problem = c.err.Error()
		treatment.Reason = result.ReasonCannotJudge
	}
	if problem, known := errors.AsType[*Error](c.err); known {
		treatment.Reason = problem.Verdict.Reason
	}
	if treatment.Reason == result.ReasonCRDNotInstalled {
		treatment.Problem = notInstalled(c.api.Kind, c.api.Group).Error()
	}
	names := c.api
	names.Resource = kube.Resource{Group: c.api.Group, Version: treatment.Kind.Version, Plural: c.api.Plural}
	for _, excluded := range q.excluded {
		if excluded.kind.matches(names) {
			treatment.Excluded = append(treatment.Excluded, excluded.name)
		}
	}
	return treatment
}
