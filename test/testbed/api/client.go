// Package api reads and writes Kubernetes objects of any kind, without compiling the typed clientset.
package api

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

// Object is a pointer to a typed or unstructured object whose apiVersion and kind are set.
type Object interface {
	runtime.Object
	metav1.Object
}

// Client talks to one API server.
type Client struct {
	// REST sends requests that the methods do not cover.
	REST *rest.RESTClient

	resources sync.Map // schema.GroupVersionKind to metav1.APIResource
}

// NewClient returns a client with no rate limit.
func NewClient(config *rest.Config) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	return &Client{REST: client}, err
}

// Get returns the server's copy of an object.
func Get[T Object](ctx context.Context, client *Client, object T) (T, error) {
	current, _ := reflect.TypeAssert[T](reflect.New(reflect.TypeOf(object).Elem()))
	body, err := client.send(ctx, client.REST.Get(), object, object.GetName())
	if err != nil {
		return current, err
	}
	return current, json.Unmarshal(body, current)
}

// List returns the objects with the kind and namespace of like that match a label selector.
func List[T Object](ctx context.Context, client *Client, like T, selector string) ([]T, error) {
	body, err := client.send(ctx, client.REST.Get().Param("labelSelector", selector), like)
	if err != nil {
		return nil, err
	}
	var list struct{ Items []T }
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		item.GetObjectKind().SetGroupVersionKind(like.GetObjectKind().GroupVersionKind())
	}
	return list.Items, nil
}

// Apply creates or updates an object by server-side apply.
func (c *Client) Apply(ctx context.Context, object Object) error {
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	request := c.REST.Patch(types.ApplyPatchType).Param("fieldManager", "testbed").Param("force", "true").Body(body)
	_, err = c.send(ctx, request, object, object.GetName())
	return err
}

// Patch sends a patch, given as JSON text or as a value to encode, to an object or one of its subresources.
func (c *Client) Patch(ctx context.Context, object Object, kind types.PatchType, patch any, subresource ...string) error {
	body, err := encode(patch)
	if err != nil {
		return err
	}
	_, err = c.send(ctx, c.REST.Patch(kind).Body(body), object, append([]string{object.GetName()}, subresource...)...)
	return err
}

// Post sends a value to a subresource, such as a pod's binding, and returns the reply.
func (c *Client) Post(ctx context.Context, object Object, subresource string, value any) ([]byte, error) {
	body, err := encode(value)
	if err != nil {
		return nil, err
	}
	return c.send(ctx, c.REST.Post().SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body), object, object.GetName(), subresource)
}

// Delete deletes an object.
func (c *Client) Delete(ctx context.Context, object Object, options metav1.DeleteOptions) error {
	body, err := encode(options)
	if err != nil {
		return err
	}
	_, err = c.send(ctx, c.REST.Delete().SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body), object, object.GetName())
	return err
}

func encode(value any) ([]byte, error) {
	if text, isText := value.(string); isText {
		return []byte(text), nil
	}
	return json.Marshal(value)
}

func (c *Client) send(ctx context.Context, request *rest.Request, object Object, segments ...string) ([]byte, error) {
	path, err := c.collection(ctx, object)
	if err != nil {
		return nil, err
	}
	return do(ctx, request.AbsPath(append([]string{path}, segments...)...))
}

func do(ctx context.Context, request *rest.Request) ([]byte, error) {
	// The zero logger drops what client-go would print about a cancelled request.
	reply := request.Do(klog.NewContext(ctx, klog.Logger{}))
	if err := reply.Error(); err != nil {
		return nil, fmt.Errorf("%s: %w", request.URL().Path, err)
	}
	return reply.Raw()
}

func (c *Client) collection(ctx context.Context, object Object) (string, error) {
	kind := object.GetObjectKind().GroupVersionKind()
	resource, err := c.resource(ctx, kind)
	if err != nil {
		return "", err
	}
	if resource.Namespaced && object.GetNamespace() != "" {
		return prefix(kind) + "/namespaces/" + object.GetNamespace() + "/" + resource.Name, nil
	}
	return prefix(kind) + "/" + resource.Name, nil
}

func (c *Client) resource(ctx context.Context, kind schema.GroupVersionKind) (metav1.APIResource, error) {
	cached, _ := c.resources.Load(kind)
	if resource, known := cached.(metav1.APIResource); known {
		return resource, nil
	}
	body, err := do(ctx, c.REST.Get().AbsPath(prefix(kind)))
	if err != nil {
		return metav1.APIResource{}, err
	}
	var served metav1.APIResourceList
	if err := json.Unmarshal(body, &served); err != nil {
		return metav1.APIResource{}, err
	}
	for _, resource := range served.APIResources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			c.resources.Store(kind, resource)
			return resource, nil
		}
	}
	return metav1.APIResource{}, fmt.Errorf("the server does not serve %s", kind)
}

func prefix(kind schema.GroupVersionKind) string {
	if kind.Group == "" {
		return "/api/" + kind.Version
	}
	return "/apis/" + kind.GroupVersion().String()
}
