package access

import (
	"context"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// Allowed asks the cluster whether the client has the permission, as `kubectl auth can-i` does.
func Allowed(ctx context.Context, client *apiserver.Client, p Permission) (bool, error) {
	reviews := kube.Resource{Group: "authorization.k8s.io", Version: "v1", Plural: "selfsubjectaccessreviews"}
	plural, subresource, _ := strings.Cut(p.Resource, "/")
	attributes := map[string]string{
		"verb": p.Verb, "group": p.Group, "resource": plural, "subresource": subresource, "name": p.Name, "namespace": p.Namespace,
	}
	answer, err := client.Create(ctx, kube.Query{Resource: reviews}, map[string]any{
		"apiVersion": reviews.APIVersion(),
		"kind":       "SelfSubjectAccessReview",
		"spec":       map[string]any{"resourceAttributes": attributes},
	})
	if err != nil {
		return false, err
	}
	review, err := kube.Decode[struct{ Status struct{ Allowed bool } }](answer)
	if err != nil {
		return false, err
	}
	return review.Status.Allowed, nil
}
