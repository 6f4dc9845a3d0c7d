package load

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// maxURL is nginx's default limit on a request line.
const maxURL = 8 << 10

var resources = []metav1.APIResource{
	{Name: "pods", Kind: "Pod", Namespaced: true},
	{Name: "events", Kind: "Event", Namespaced: true},
	{Name: "persistentvolumeclaims", Kind: "PersistentVolumeClaim", Namespaced: true},
	{Name: "nodes", Kind: "Node"},
	{Name: "deployments", Kind: "Deployment", Group: "apps", Namespaced: true, ShortNames: []string{"deploy"}},
	{Name: "replicasets", Kind: "ReplicaSet", Group: "apps", Namespaced: true},
	{Name: "daemonsets", Kind: "DaemonSet", Group: "apps", Namespaced: true, ShortNames: []string{"ds"}},
	{Name: "controllerrevisions", Kind: "ControllerRevision", Group: "apps", Namespaced: true},
}

// listPage is a list reply, or what is left of one for its later pages.
type listPage struct {
	metav1.TypeMeta
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []metav1.Object `json:"items"`
}

func (c *Cluster) routes() http.Handler {
	mux := http.NewServeMux()
	for _, resource := range resources {
		listType := metav1.TypeMeta{APIVersion: "v1", Kind: resource.Kind + "List"}
		path := "GET /api/v1/"
		if resource.Group != "" {
			listType.APIVersion = resource.Group + "/v1"
			path = "GET /apis/" + listType.APIVersion + "/"
		}
		if resource.Namespaced {
			path += "namespaces/" + Namespace + "/"
		}
		mux.HandleFunc(path+resource.Name, func(w http.ResponseWriter, r *http.Request) {
			c.serveCollection(w, r, resource.Name, listType)
		})
		mux.HandleFunc(path+resource.Name+"/{name}", func(w http.ResponseWriter, r *http.Request) {
			c.serveObject(w, r, resource.Name)
		})
	}
	mux.HandleFunc("GET /api/v1/namespaces/"+Namespace+"/pods/{name}/log", c.serveLog)
	mux.HandleFunc("/", c.serveDiscovery)
	return mux
}

func (c *Cluster) countRequest(r *http.Request, verb, resource string) {
	c.count(r, func(t *Traffic) {
		t.Requests = append(t.Requests, Request{Verb: verb, Resource: resource, URL: r.URL.String()})
	})
}

// send writes one line of JSON. A client that has gone needs no reply, so errors are ignored.
func (c *Cluster) send(w http.ResponseWriter, r *http.Request, value any) {
	encoded, _ := json.Marshal(value)
	w.Header().Set("Content-Type", "application/json")
	written, _ := w.Write(append(encoded, '\n'))
	c.count(r, func(t *Traffic) { t.Bytes += written })
}

func (c *Cluster) refuse(w http.ResponseWriter, r *http.Request, code int32) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(code))
	c.send(w, r, metav1.Status{TypeMeta: typeOf("v1", "Status"), Status: metav1.StatusFailure, Code: code})
}

// serveDiscovery says as much as kubectl needs.
func (c *Cluster) serveDiscovery(w http.ResponseWriter, r *http.Request) {
	c.countRequest(r, "get", r.URL.Path)
	inGroup := func(group string) []metav1.APIResource {
		return slices.DeleteFunc(slices.Clone(resources), func(r metav1.APIResource) bool { return r.Group != group })
	}
	apps := metav1.GroupVersionForDiscovery{GroupVersion: "apps/v1", Version: "v1"}
	switch r.URL.Path {
	case "/api":
		c.send(w, r, metav1.APIVersions{Versions: []string{"v1"}})
	case "/apis":
		group := metav1.APIGroup{Name: "apps", Versions: []metav1.GroupVersionForDiscovery{apps}, PreferredVersion: apps}
		c.send(w, r, metav1.APIGroupList{Groups: []metav1.APIGroup{group}})
	case "/api/v1":
		c.send(w, r, metav1.APIResourceList{GroupVersion: "v1", APIResources: inGroup("")})
	case "/apis/apps/v1":
		c.send(w, r, metav1.APIResourceList{GroupVersion: "apps/v1", APIResources: inGroup("apps")})
	default:
		c.refuse(w, r, http.StatusNotFound)
	}
}

func (c *Cluster) serveLog(w http.ResponseWriter, r *http.Request) {
	c.countRequest(r, "get", "pods/log")
	fmt.Fprintln(w, CrashLog)
}

func (c *Cluster) serveObject(w http.ResponseWriter, r *http.Request, resource string) {
	c.countRequest(r, "get", resource)
	object := c.store.get(resource, r.PathValue("name"))
	if object == nil {
		c.refuse(w, r, http.StatusNotFound)
		return
	}
	c.count(r, func(t *Traffic) { t.addObjects(object) })
	c.send(w, r, object)
}

func (c *Cluster) serveCollection(w http.ResponseWriter, r *http.Request, resource string, listType metav1.TypeMeta) {
	verb := "list"
	if r.FormValue("watch") != "" {
		verb = "watch"
	}
	c.countRequest(r, verb, resource)
	matches, err := parseSelectors(r)
	switch {
	case len(r.RequestURI) > maxURL:
		c.refuse(w, r, http.StatusRequestURITooLong)
	case err != nil:
		c.refuse(w, r, http.StatusBadRequest)
	case verb == "watch":
		c.serveWatch(w, r, resource, matches)
	default:
		page := c.nextPage(r, resource, matches)
		page.TypeMeta = listType
		c.count(r, func(t *Traffic) { t.addObjects(page.Items...) })
		c.send(w, r, page)
	}
}

func parseSelectors(r *http.Request) (func(metav1.Object) bool, error) {
	byLabel, err := labels.Parse(r.FormValue("labelSelector"))
	if err != nil {
		return nil, err
	}
	byField, err := fields.ParseSelector(r.FormValue("fieldSelector"))
	if err != nil {
		return nil, err
	}
	return func(object metav1.Object) bool {
		return byLabel.Matches(labels.Set(object.GetLabels())) && (byField.Empty() || byField.Matches(fieldsOf(object)))
	}, nil
}

func fieldsOf(object metav1.Object) fields.Set {
	set := fields.Set{"metadata.name": object.GetName()}
	if event, ok := object.(*corev1.Event); ok {
		set["type"] = event.Type
		set["reason"] = event.Reason
		set["involvedObject.kind"] = event.InvolvedObject.Kind
		set["involvedObject.name"] = event.InvolvedObject.Name
		set["involvedObject.uid"] = string(event.InvolvedObject.UID)
	}
	return set
}

// nextPage keeps the rest of a list under its continue token, so that all pages show one moment.
func (c *Cluster) nextPage(r *http.Request, resource string, matches func(metav1.Object) bool) listPage {
	c.mu.Lock()
	defer c.mu.Unlock()
	page, continued := c.pages[r.FormValue("continue")]
	if !continued {
		objects, version := c.store.list(resource, matches)
		page = listPage{Metadata: metav1.ListMeta{ResourceVersion: strconv.Itoa(version)}, Items: objects}
	}
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	if limit > 0 && len(page.Items) > limit {
		token := strconv.Itoa(len(c.pages))
		c.pages[token] = listPage{Metadata: page.Metadata, Items: page.Items[limit:]}
		page.Items = page.Items[:limit]
		page.Metadata.Continue = token
	}
	return page
}

// serveWatch lasts for timeoutSeconds. Without that parameter it lasts until the rollout has been played.
func (c *Cluster) serveWatch(w http.ResponseWriter, r *http.Request, resource string, matches func(metav1.Object) bool) {
	version, _ := strconv.Atoi(r.FormValue("resourceVersion"))
	played := c.played
	var timeout <-chan time.Time
	if seconds, err := strconv.Atoi(r.FormValue("timeoutSeconds")); err == nil {
		played = nil
		timeout = time.After(time.Duration(seconds) * time.Second)
	}
	w.Header().Set("Content-Type", "application/json")
	for last := false; ; {
		changes, changed := c.store.since(resource, version)
		for _, event := range changes {
			version = event.version
			if matches(event.Object) {
				c.count(r, func(t *Traffic) {
					t.addObjects(event.Object)
					t.WatchEvents++
				})
				c.send(w, r, event)
			}
		}
		if http.NewResponseController(w).Flush() != nil || last {
			return
		}
		select {
		case <-changed:
		case <-played:
			last = true
		case <-timeout:
			return
		case <-r.Context().Done():
			return
		}
	}
}
