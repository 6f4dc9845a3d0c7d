// Package kube defines the types that describe a cluster: resources, queries, objects and failures.
// It does no I/O, so the packages that decide can import it.
package kube

import "path"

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

// APIResource is a resource that the cluster serves, with the names that kubectl accepts for it.
type APIResource struct {
	Resource
	Kind       string   `json:"kind"`
	Singular   string   `json:"singular,omitempty"`
	ShortNames []string `json:"shortNames,omitempty"`
	Namespaced bool     `json:"namespaced,omitempty"`
}

// Query picks objects: one by name, or all that match the selectors. Equal queries share their requests.
type Query struct {
	Resource Resource `json:"resource"`
	// Namespace is empty for a cluster-scoped resource, or for all namespaces.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Labels    string `json:"labels,omitempty"`
	Fields    string `json:"fields,omitempty"`
	// Destination asks the cluster that a release is deployed to, in place of the run's own.
	Destination bool `json:"destination,omitempty"`
	// Log, if it names a container, asks for the named pod's log instead of the pod.
	Log LogTail `json:"log,omitzero"`
}

// IsLog reports whether the query asks for a log.
func (q Query) IsLog() bool { return q.Log.Container != "" }

// Subject names what the query reads as a Role would, such as "pods/log in namespace shop".
func (q Query) Subject() string {
	subject := q.Resource.String()
	if q.IsLog() {
		subject += "/log"
	}
	if q.Namespace != "" {
		subject += " in namespace " + q.Namespace
	}
	return subject
}

// BuiltIn reports whether every cluster serves the resource.
func (r Resource) BuiltIn() bool {
	return r.Plural != "" && (r.Group == "" || r.Group == "apps" || r.Group == "batch")
}
