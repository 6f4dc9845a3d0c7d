package load

import (
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Request is one request that a client made.
type Request struct {
	// Verb is get, list or watch. A list's later pages count as requests of their own.
	Verb string
	// Resource is a plural name, or "pods/log".
	Resource string
	URL      string
}

// Traffic is what one client has asked for and been sent.
type Traffic struct {
	Requests []Request
	// Bytes counts the bodies of the replies.
	Bytes int
	// Objects counts every object sent, and WatchEvents those that were sent by a watch.
	Objects     int
	WatchEvents int
	// UnrelatedPods counts the pods sent that belong to no target.
	UnrelatedPods int
}

// Count returns the number of requests for any of the resources.
func (t Traffic) Count(resources ...string) int {
	count := 0
	for _, request := range t.Requests {
		if slices.Contains(resources, request.Resource) {
			count++
		}
	}
	return count
}

// Watched reports whether the client has opened a watch of the resource.
func (t Traffic) Watched(resource string) bool {
	return slices.ContainsFunc(t.Requests, func(r Request) bool { return r.Verb == "watch" && r.Resource == resource })
}

// Traffic returns the traffic so far of the client that has this name in [Cluster.Config].
func (c *Cluster) Traffic(client string) Traffic {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.traffic[client]
}

func (c *Cluster) count(r *http.Request, update func(*Traffic)) {
	client := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "+tokenPrefix)
	c.mu.Lock()
	defer c.mu.Unlock()
	traffic := c.traffic[client]
	update(&traffic)
	c.traffic[client] = traffic
}

func (t *Traffic) addObjects(objects ...metav1.Object) {
	t.Objects += len(objects)
	for _, object := range objects {
		if strings.HasPrefix(object.GetName(), unrelatedPrefix) {
			t.UnrelatedPods++
		}
	}
}
