// Package kube is a small JSON client for the Kubernetes API. It stands in for the typed clientset and
// discovery, which would double the binary's size and start-up time.
package kube

import (
	"net/url"
	"path"
)

// Resource names a collection of the API.
type Resource struct {
	Group string `json:"group,omitempty"`
	// Version may be empty in a query that is observed, which means the version that the cluster prefers.
	Version string `json:"version,omitempty"`
	Plural  string `json:"plural"`
}

// The built-in resources that the gate reads.
var (
	Pods                = Resource{"", "v1", "pods"}
	Events              = Resource{"", "v1", "events"}
	Nodes               = Resource{"", "v1", "nodes"}
	Secrets             = Resource{"", "v1", "secrets"}
	Deployments         = Resource{"apps", "v1", "deployments"}
	ReplicaSets         = Resource{"apps", "v1", "replicasets"}
	StatefulSets        = Resource{"apps", "v1", "statefulsets"}
	DaemonSets          = Resource{"apps", "v1", "daemonsets"}
	ControllerRevisions = Resource{"apps", "v1", "controllerrevisions"}
	Jobs                = Resource{"batch", "v1", "jobs"}
)

// APIVersion is the group and version as a manifest writes them.
func (r Resource) APIVersion() string { return path.Join(r.Group, r.Version) }

// String is the resource as RBAC messages and kubectl write it, such as "deployments.apps".
func (r Resource) String() string {
	if r.Group == "" {
		return r.Plural
	}
	return r.Plural + "." + r.Group
}

func (r Resource) root() string {
	if r.Group == "" {
		return "/api/" + r.Version
	}
	return "/apis/" + r.APIVersion()
}

// Query picks objects: one by name, or all that match the selectors. Equal queries share their requests.
type Query struct {
	Resource Resource `json:"resource"`
	// Namespace is empty for a cluster-scoped resource, or for all namespaces.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Labels    string `json:"labels,omitempty"`
	Fields    string `json:"fields,omitempty"`
	// Log, if it names a container, asks for the named pod's log instead of the pod.
	Log LogTail `json:"log,omitzero"`
}

// IsLog reports whether the query asks for a log.
func (q Query) IsLog() bool { return q.Log.Container != "" }

func (q Query) collectionPath() string {
	if q.Namespace == "" {
		return q.Resource.root() + "/" + q.Resource.Plural
	}
	return q.Resource.root() + "/namespaces/" + url.PathEscape(q.Namespace) + "/" + q.Resource.Plural
}

func (q Query) objectPath() string { return q.collectionPath() + "/" + url.PathEscape(q.Name) }

func (q Query) selectors() url.Values {
	values := url.Values{}
	if q.Labels != "" {
		values.Set("labelSelector", q.Labels)
	}
	switch {
	case q.Name != "":
		values.Set("fieldSelector", "metadata.name="+q.Name)
	case q.Fields != "":
		values.Set("fieldSelector", q.Fields)
	}
	return values
}
