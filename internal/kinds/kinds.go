// Package kinds is the table of the kinds that the gate can read. Each vendor's readers are in a folder below it.
package kinds

import (
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kinds/aibrix"
	"github.com/rollout-gate/rollout-gate/internal/kinds/argo"
	"github.com/rollout-gate/rollout-gate/internal/kinds/argocd"
	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/kinds/conventions"
	"github.com/rollout-gate/rollout-gate/internal/kinds/flagger"
	"github.com/rollout-gate/rollout-gate/internal/kinds/flux"
	"github.com/rollout-gate/rollout-gate/internal/kinds/helm"
	"github.com/rollout-gate/rollout-gate/internal/kinds/knative"
	"github.com/rollout-gate/rollout-gate/internal/kinds/kruise"
	"github.com/rollout-gate/rollout-gate/internal/kinds/kueue"
	"github.com/rollout-gate/rollout-gate/internal/kinds/ocm"
	"github.com/rollout-gate/rollout-gate/internal/kinds/supporting"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// Catalog returns the gate's own kinds and the supplied ones. The built-in kinds come first, so that they win a
// short name that a fork shares.
func Catalog(supplied ...workload.Kind) workload.Catalog {
	return workload.Catalog{
		{APIResource: names(kube.DaemonSets, "DaemonSet", "ds"), Read: flagger.UnlessManaged("DaemonSet", builtin.ReadDaemonSet)},
		{APIResource: names(kube.Deployments, "Deployment", "deploy"), Read: flagger.UnlessManaged("Deployment", builtin.ReadDeployment)},
		{APIResource: names(kube.Jobs, "Job"), Read: builtin.ReadJob, ReadRemoved: builtin.ReadRemovedJob},
		{APIResource: names(kube.Pods, "Pod", "po"), Read: builtin.ReadPod, NotBySelector: true},
		{APIResource: names(kube.StatefulSets, "StatefulSet", "sts"), Read: builtin.ReadStatefulSet},

		supportingKind(names(supporting.Claims, "PersistentVolumeClaim", "pvc"), supporting.ReadClaim),
		supportingKind(names(supporting.Services, "Service", "svc"), supporting.ReadService),
		{APIResource: names(supporting.Ingresses, "Ingress", "ing"), Read: supporting.ReadIngress, Supporting: true, NotBySelector: true, NamedOnly: true},
		supportingKind(clusterScoped(names(supporting.Definitions, "CustomResourceDefinition", "crd", "crds")), supporting.ReadDefinition),
		{APIResource: names(kube.HelmReleases, "Helm"), ReadStored: helm.Read, Release: true, NotBySelector: true},

		custom("orchestration.aibrix.ai", "RayClusterFleet", aibrix.ReadRayClusterFleet),
		custom("orchestration.aibrix.ai", "StormService", aibrix.ReadStormService),
		custom("argoproj.io", "AnalysisRun", argo.ReadAnalysisRun, "ar"),
		custom("argoproj.io", "Rollout", argo.ReadRollout, "ro"),
		custom("serving.knative.dev", "Revision", knative.ReadRevision, "rev"),
		custom("serving.knative.dev", "Service", knative.ReadService, "ksvc", "kservice"),
		custom("serving.knative.dev", "Configuration", knative.ReadConfiguration, "config", "cfg"),
		custom("apps.kruise.io", "CloneSet", kruise.ReadCloneSet, "clone"),
		custom("apps.kruise.io", "DaemonSet", kruise.ReadDaemonSet, "ads", "daemon"),
		custom("apps.kruise.io", "StatefulSet", kruise.ReadStatefulSet, "asts", "sts"),
		custom("autoscaling.x-k8s.io", "ProvisioningRequest", kueue.ReadProvisioningRequest, "provreq", "provreqs"),
		custom("kueue.x-k8s.io", "Workload", kueue.ReadWorkload, "wl", "kwl", "kueueworkload", "kueueworkloads"),
		custom("work.open-cluster-management.io", "ManifestWork", ocm.ReadManifestWork),
		custom("work.open-cluster-management.io", "ManifestWorkReplicaSet", ocm.ReadManifestWorkReplicaSet, "mwrs"),

		gitOps("argoproj.io", "Application", argocd.ReadApplication, "app", "apps"),
		gitOps("argoproj.io", "ApplicationSet", argocd.ReadApplicationSet, "appset", "appsets"),
		gitOps(flux.KustomizeGroup, "Kustomization", flux.ReadKustomization, "ks"),
		gitOps(flux.HelmGroup, "HelmRelease", flux.ReadHelmRelease, "hr"),
		// A selector that takes a Canary's target brings the Canary in with it.
		{APIResource: names(kube.Resource{Group: "flagger.app", Plural: "canaries"}, "Canary"), Read: flagger.ReadCanary, NotBySelector: true},
	}.With(supplied...)
}

// Find returns how to read a kind: by its own reader, or else by the usual conventions. Kueue may hold back an
// object of any kind, so every reading is amended for that.
func Find(catalog workload.Catalog, group, name string) workload.Kind {
	kind, found := catalog.Find(group, name)
	read := conventions.Read
	if found {
		read = kind.Read
	}
	kind.Read = func(view workload.View, object *kube.Object) (*workload.Reading, error) {
		reading, err := read(view, object)
		if err != nil {
			return nil, err
		}
		return reading, kueue.ApplyAdmission(view, object, reading)
	}
	return kind
}

func names(resource kube.Resource, kind string, shortNames ...string) kube.APIResource {
	return kube.APIResource{Resource: resource, Kind: kind, Singular: strings.ToLower(kind), ShortNames: shortNames, Namespaced: true}
}

// custom has no version, since the cluster is asked which one it serves.
func custom(group, kind string, read workload.Reader, shortNames ...string) workload.Kind {
	resource := kube.Resource{Group: group, Plural: strings.ToLower(kind) + "s"}
	return workload.Kind{APIResource: names(resource, kind, shortNames...), Read: read}
}

// gitOps is a release that a push changes some time later.
func gitOps(group, kind string, read workload.Reader, shortNames ...string) workload.Kind {
	release := custom(group, kind, read, shortNames...)
	release.Release = true
	release.NeedsRevision = true
	release.NotBySelector = true
	return release
}

func supportingKind(api kube.APIResource, read workload.Reader) workload.Kind {
	return workload.Kind{APIResource: api, Read: read, Supporting: true, NotBySelector: true}
}

func clusterScoped(api kube.APIResource) kube.APIResource {
	api.Namespaced = false
	return api
}
