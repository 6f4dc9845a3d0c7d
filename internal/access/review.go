package access

import (
	"context"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// Allowed asks the cluster whether the client has the permission, as `kubectl auth can-i` does.
func Allowed(ctx context.Context, client *apiserver.Client, p Permission) (bool, error) {
	plural, subresource, _ := strings.Cut(p.Resource, "/")
	query := kube.Query{Resource: kube.Resource{Group: p.Group, Plural: plural}, Namespace: p.Namespace, Name: p.Name}
	return client.Allowed(ctx, p.Verb, query, subresource)
}
