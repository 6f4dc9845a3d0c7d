package apiserver

import (
	"context"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
)

// Group is an API group with its versions, the preferred one first.
type Group struct {
	Name     string
	Versions []string
}

type discoveryCache struct {
	mu        sync.Mutex
	groups    []Group
	resources map[string][]kube.APIResource
}

// Groups returns the API groups that the cluster serves, the core group first. It asks once.
func (c *Client) Groups(ctx context.Context) ([]Group, error) {
	c.discovery.mu.Lock()
	groups := c.discovery.groups
	c.discovery.mu.Unlock()
	if groups != nil {
		return groups, nil
	}
	var list metav1.APIGroupList
	if err := c.call(ctx, request{verb: "get", path: "/apis"}, &list); err != nil {
		return nil, err
	}
	groups = []Group{{Name: "", Versions: []string{"v1"}}}
	for _, served := range list.Groups {
		group := Group{Name: served.Name, Versions: []string{served.PreferredVersion.Version}}
		for _, version := range served.Versions {
			if !slices.Contains(group.Versions, version.Version) {
				group.Versions = append(group.Versions, version.Version)
			}
		}
		groups = append(groups, group)
	}
	c.discovery.mu.Lock()
	defer c.discovery.mu.Unlock()
	c.discovery.groups = groups
	return groups, nil
}

// Resources returns what a group serves, its preferred version first, or nothing if the cluster lacks the
// group. A resource is listed once for each of its versions. It asks once for each version.
func (c *Client) Resources(ctx context.Context, group string) ([]kube.APIResource, error) {
	groups, err := c.Groups(ctx)
	if err != nil {
		return nil, err
	}
	var all []kube.APIResource
	for _, served := range groups {
		if served.Name != group {
			continue
		}
		for _, version := range served.Versions {
			resources, err := c.versionResources(ctx, kube.Resource{Group: group, Version: version})
			if err != nil {
				return nil, err
			}
			all = append(all, resources...)
		}
	}
	return all, nil
}

func (c *Client) versionResources(ctx context.Context, version kube.Resource) ([]kube.APIResource, error) {
	c.discovery.mu.Lock()
	resources, known := c.discovery.resources[rootPath(version)]
	c.discovery.mu.Unlock()
	if known {
		return resources, nil
	}
	var list metav1.APIResourceList
	err := c.call(ctx, request{verb: "get", path: rootPath(version)}, &list)
	if err != nil && kube.ClassOf(err) != kube.NotFound {
		return nil, err
	}
	for _, served := range list.APIResources {
		if !strings.Contains(served.Name, "/") {
			resources = append(resources, kube.APIResource{
				Resource:   kube.Resource{Group: version.Group, Version: version.Version, Plural: served.Name},
				Kind:       served.Kind,
				Singular:   served.SingularName,
				ShortNames: served.ShortNames,
				Namespaced: served.Namespaced,
			})
		}
	}
	c.discovery.mu.Lock()
	defer c.discovery.mu.Unlock()
	if c.discovery.resources == nil {
		c.discovery.resources = map[string][]kube.APIResource{}
	}
	c.discovery.resources[rootPath(version)] = resources
	return resources, nil
}

// OpenAPI decodes the OpenAPI v3 document of a resource's group and version into reply.
func (c *Client) OpenAPI(ctx context.Context, r kube.Resource, reply any) error {
	return c.call(ctx, request{verb: "get", path: "/openapi/v3" + rootPath(r)}, reply)
}

// WithVersion fills in the version that the cluster prefers, where r has none.
func (c *Client) WithVersion(ctx context.Context, r kube.Resource) (kube.Resource, error) {
	if r.Version != "" {
		return r, nil
	}
	resources, err := c.Resources(ctx, r.Group)
	if err != nil {
		return r, err
	}
	for _, served := range resources {
		if served.Plural == r.Plural {
			return served.Resource, nil
		}
	}
	return r, c.notServed(r)
}

// ListIfServed is ListWith for a resource whose CRD may be missing. The server checks permissions first, so it
// answers Forbidden even then. Asking for its groups in the same round trip tells the two apart.
func (c *Client) ListIfServed(ctx context.Context, q kube.Query, options ListOptions) (Listing, error) {
	lacksGroup := false
	var discovery sync.WaitGroup
	discovery.Go(func() {
		defer recovery.Catch(ctx)
		groups, err := c.Groups(ctx)
		lacksGroup = err == nil && !slices.ContainsFunc(groups, func(group Group) bool { return group.Name == q.Resource.Group })
	})
	listing, err := c.ListWith(ctx, q, options)
	discovery.Wait()
	if lacksGroup && kube.ClassOf(err) == kube.Forbidden {
		return Listing{}, c.notServed(q.Resource)
	}
	return listing, err
}

func (c *Client) notServed(r kube.Resource) error {
	return c.failure(kube.NotFound, "the cluster does not serve "+r.String()+": its CRD is not installed")
}

// ForgetDiscovery has the cluster asked again, since a deploy may have installed new kinds.
func (c *Client) ForgetDiscovery() {
	c.discovery.mu.Lock()
	defer c.discovery.mu.Unlock()
	c.discovery.groups = nil
	c.discovery.resources = nil
}
