package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

var applications = kube.Resource{Group: "argoproj.io", Version: "v1alpha1", Plural: "applications"}

// resource is an entry of status.resources or of a sync's result.
type resource struct {
	resourceID
	Version         string `json:"version"`
	Status          string `json:"status"`
	Message         string `json:"message"`
	Hook            bool   `json:"hook"`
	RequiresPruning bool   `json:"requiresPruning"`
	HookType        string `json:"hookType"`
	HookPhase       string `json:"hookPhase"`
	SyncPhase       string `json:"syncPhase"`
}

type resourceID struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (id resourceID) String() string { return strings.ToLower(id.Kind) + "/" + id.Name }

func (res resource) isHook() bool { return res.Hook || res.HookType != "" }

func (res resource) isLeftover() bool { return res.RequiresPruning && !res.Hook }

// isRendered is false for an entry with no status, which is one to skip or another tool's copy of a tracked object.
func (res resource) isRendered() bool { return res.Status != "" && !res.Hook && !res.RequiresPruning }

func (res resource) differs() bool { return res.isRendered() && res.Status != "Synced" }

func (res resource) isRelease() bool {
	return res.Group == applications.Group && (res.Kind == "Application" || res.Kind == "ApplicationSet") && res.isRendered()
}

func (res resource) member() workload.Member {
	return workload.Member{Group: res.Group, Version: res.Version, Kind: res.Kind, Namespace: res.Namespace, Name: res.Name}
}

type destination struct {
	Server    string `json:"server"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// isMetBy leaves out the one of server and name that Argo CD may have filled in from the other.
func (d destination) isMetBy(compared destination) bool {
	return d.Namespace == compared.Namespace && (d.Server == "" || d.Server == compared.Server) && (d.Name == "" || d.Name == compared.Name)
}

func (d destination) isLocal() bool {
	if d.Server == "" {
		return d.Name == "in-cluster"
	}
	return strings.TrimSuffix(d.Server, "/") == "https://kubernetes.default.svc"
}

func (app *application) release(object *kube.Object, isOwnSync bool) *workload.Release {
	release := &workload.Release{}
	applied := map[resourceID]bool{}
	if state := &app.Status.OperationState; isOwnSync {
		release.Since = state.StartedAt
		for _, res := range state.SyncResult.Resources {
			applied[res.resourceID] = res.Status == "Synced"
			if res.HookType != "" && res.HookPhase != "" {
				hook := res.member()
				hook.Hook = true
				release.Members = append(release.Members, hook)
			}
		}
	}
	for _, res := range app.Status.Resources {
		if res.isRendered() {
			member := res.member()
			member.Applied = applied[res.resourceID]
			release.Members = append(release.Members, member)
		}
	}
	if to := app.Spec.Destination; !to.isLocal() {
		release.Elsewhere = &workload.Elsewhere{
			Name: cmp.Or(to.Name, to.Server),
			// Argo CD has no health check for an Application, so a parent is healthy over broken children.
			ChecksHealth: !slices.ContainsFunc(app.Status.Resources, resource.isRelease),
			Owns:         func(member *kube.Object) bool { return isTrackedBy(member, object) },
		}
	}
	return release
}

// isTrackedBy looks for the mark that Argo CD puts on what it applies. It puts none on a CRD, so objects outside
// a namespace are not asked for one: https://github.com/argoproj/argo-cd/blob/master/util/argo/resource_tracking.go
func isTrackedBy(member, app *kube.Object) bool {
	marks := []string{member.Labels["app.kubernetes.io/instance"], member.Labels["argocd.argoproj.io/instance"]}
	if owner, _, tracked := strings.Cut(member.Annotations["argocd.argoproj.io/tracking-id"], ":"); tracked {
		marks = []string{owner}
	}
	return member.Namespace == "" || slices.Contains(marks, app.Name) || slices.Contains(marks, app.Namespace+"_"+app.Name)
}
