package kube

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// APIResource is a resource that the cluster serves, with the names that kubectl accepts for it.
type APIResource struct {
	Resource
	Kind       string   `json:"kind"`
	Singular   string   `json:"singular,omitempty"`
	ShortNames []string `json:"shortNames,omitempty"`
	Namespaced bool     `json:"namespaced,omitempty"`
}

// Group is an API group with its versions, the preferred one first.
type Group struct {
	Name     string
	Versions []string
}

type discoveryCache struct {
	groups    []Group
	resources map[string][]APIResource
}

// Groups returns the API groups that the cluster serves, the core group first. It asks once.
func (c *Client) Groups(ctx context.Context) ([]Group, error) {
	c.mu.Lock()
	groups := c.discovery.groups
	c.mu.Unlock()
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
	c.mu.Lock()
	defer c.mu.Unlock()
	c.discovery.groups = groups
	return groups, nil
}

// Resources returns what a group serves, its preferred version first, or nothing if the cluster lacks the
// group. A resource is listed once for each of its versions. It asks once for each version.
func (c *Client) Resources(ctx context.Context, group string) ([]APIResource, error) {
	groups, err := c.Groups(ctx)
	if err != nil {
		return nil, err
	}
	var all []APIResource
	for _, served := range groups {
		if served.Name != group {
			continue
		}
		for _, version := range served.Versions {
			resources, err := c.versionResources(ctx, Resource{Group: group, Version: version})
			if err != nil {
				return nil, err
			}
			all = append(all, resources...)
		}
	}
	return all, nil
}

func (c *Client) versionResources(ctx context.Context, version Resource) ([]APIResource, error) {
	c.mu.Lock()
	resources, known := c.discovery.resources[version.root()]
	c.mu.Unlock()
	if known {
		return resources, nil
	}
	var list metav1.APIResourceList
	if err := c.call(ctx, request{verb: "get", path: version.root()}, &list); err != nil && ClassOf(err) != NotFound {
		return nil, err
	}
	for _, served := range list.APIResources {
		if !strings.Contains(served.Name, "/") {
			resources = append(resources, APIResource{
				Resource: Resource{version.Group, version.Version, served.Name},
				Kind:     served.Kind, Singular: served.SingularName, ShortNames: served.ShortNames, Namespaced: served.Namespaced,
			})
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.discovery.resources == nil {
		c.discovery.resources = map[string][]APIResource{}
	}
	c.discovery.resources[version.root()] = resources
	return resources, nil
}

// WithVersion fills in the version that the cluster prefers, where r has none.
func (c *Client) WithVersion(ctx context.Context, r Resource) (Resource, error) {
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
	return r, &Error{Class: NotFound, message: "the cluster does not serve " + r.String() + ": its CRD is not installed"}
}
