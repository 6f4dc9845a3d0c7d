package apiserver

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// FieldManager is the name under which the gate patches objects.
const FieldManager = "rollout-gate"

// Operation is one step of a JSON patch.
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// Patch changes one version of an object. There is no way to leave that precondition out.
type Patch struct {
	ResourceVersion string
	// Subresource is empty for the object itself.
	Subresource string
	Operations  []Operation
}

// GetWhole decodes the object that q names as the server sent it, with its managed fields and every annotation.
func (c *Client) GetWhole(ctx context.Context, q kube.Query, object any) error {
	return c.call(ctx, request{verb: "get", query: q, path: objectPath(q)}, object)
}

// Patch sends a JSON patch. It fails with a conflict if the object has changed since the patch's version.
func (c *Client) Patch(ctx context.Context, q kube.Query, patch Patch) error {
	if patch.ResourceVersion == "" {
		return errors.New("a patch needs the version of the object that it is for")
	}
	precondition := Operation{Op: "replace", Path: "/metadata/resourceVersion", Value: patch.ResourceVersion}
	r := request{
		verb:        "patch",
		query:       q,
		method:      http.MethodPatch,
		path:        objectPath(q),
		params:      url.Values{"fieldManager": {FieldManager}},
		body:        append([]Operation{precondition}, patch.Operations...),
		contentType: string(types.JSONPatchType),
	}
	if patch.Subresource != "" {
		r.path += "/" + patch.Subresource
		r.query.Resource.Plural += "/" + patch.Subresource
	}
	return c.call(ctx, r, new(struct{}))
}

// DeleteUnchanged deletes an object with its usual grace period. It fails with a conflict if the object has changed.
func (c *Client) DeleteUnchanged(ctx context.Context, q kube.Query, seen *kube.Meta) error {
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &seen.UID, ResourceVersion: &seen.ResourceVersion}}
	return c.call(ctx, request{verb: "delete", query: q, method: http.MethodDelete, path: objectPath(q), body: options}, new(struct{}))
}

// Allowed asks the API server whether the caller may do something. Nothing is stored.
func (c *Client) Allowed(ctx context.Context, verb string, q kube.Query, subresource string) (bool, error) {
	reviews := kube.Query{Resource: kube.Resource{Group: "authorization.k8s.io", Version: "v1", Plural: "selfsubjectaccessreviews"}}
	attributes := map[string]string{
		"verb": verb, "group": q.Resource.Group, "resource": q.Resource.Plural, "subresource": subresource, "namespace": q.Namespace, "name": q.Name,
	}
	var reply struct {
		Status struct {
			Allowed bool `json:"allowed"`
		} `json:"status"`
	}
	err := c.call(ctx, createRequest(reviews, map[string]any{"spec": map[string]any{"resourceAttributes": attributes}}), &reply)
	return reply.Status.Allowed, err
}
