package target

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// openAPIDocument describes the kinds of one group and version.
type openAPIDocument struct {
	Components struct {
		Schemas map[string]kindSchema `json:"schemas"`
	} `json:"components"`
}

type kindSchema struct {
	Kinds                 []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
	PreserveUnknownFields bool                      `json:"x-kubernetes-preserve-unknown-fields"`
	Properties            struct {
		// Metadata is in every schema that lists its fields.
		Metadata *struct{}     `json:"metadata"`
		Status   *statusSchema `json:"status"`
	} `json:"properties"`
}

type statusSchema struct {
	PreserveUnknownFields bool                `json:"x-kubernetes-preserve-unknown-fields"`
	Properties            map[string]struct{} `json:"properties"`
}

// mayReportConditions is false only if the kind's schema rules out status.conditions, which the API server then
// prunes. Discovery cannot tell, since a kind with no status subresource can still have a status.
// Every authenticated user may read the schemas, so such a kind needs no permission of its own.
func (r *resolver) mayReportConditions(ctx context.Context, api kube.APIResource) bool {
	document, asked := r.schemas[api.APIVersion()]
	if !asked {
		if err := r.client.OpenAPI(ctx, api.Resource, &document); err != nil {
			document = openAPIDocument{}
		}
		r.schemas[api.APIVersion()] = document
	}
	kind := metav1.GroupVersionKind{Group: api.Group, Version: api.Version, Kind: api.Kind}
	for _, schema := range document.Components.Schemas {
		if slices.Contains(schema.Kinds, kind) {
			return schema.allowsConditions()
		}
	}
	return true
}

func (s kindSchema) allowsConditions() bool {
	status := s.Properties.Status
	if status == nil {
		return s.PreserveUnknownFields || s.Properties.Metadata == nil
	}
	_, hasConditions := status.Properties["conditions"]
	// A status that lists no fields may refer to another schema.
	return hasConditions || status.PreserveUnknownFields || len(status.Properties) == 0
}
