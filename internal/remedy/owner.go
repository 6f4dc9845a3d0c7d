package remedy

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// Owner is what deploys an object. The zero value is a person or a pipeline, with kubectl or its like.
type Owner struct {
	// Refusal says why the object must not be changed directly, and what to do instead.
	Refusal string
	// HelmRelease and HelmNamespace name the release that the object goes back with.
	HelmRelease   string
	HelmNamespace string
}

const (
	argoCDRefusal  = "Argo CD deploys it, and would bring the failed revision back at its next sync; revert the change in Git"
	fluxRefusal    = "Flux deploys it, and would bring the failed revision back; revert the change in Git"
	flaggerRefusal = "Flagger manages it, and returns to the primary by itself when its analysis fails; deploy the earlier version again"
)

// OwnerOf reads the marks that deployers leave. The label app.kubernetes.io/managed-by is not one, since
// `helm template | kubectl apply` sets it with no release.
func OwnerOf(meta *kube.Meta) Owner {
	controller := meta.Controller()
	switch {
	case meta.WrittenByArgoCD, meta.Annotations["argocd.argoproj.io/tracking-id"] != "", meta.Labels["argocd.argoproj.io/instance"] != "":
		return Owner{Refusal: argoCDRefusal}
	case meta.Labels["helm.toolkit.fluxcd.io/name"] != "", meta.Labels["kustomize.toolkit.fluxcd.io/name"] != "":
		return Owner{Refusal: fluxRefusal}
	case strings.HasPrefix(controller.APIVersion, "flagger.app/"):
		return Owner{Refusal: flaggerRefusal}
	case controller.Name != "":
		return Owner{Refusal: fmt.Sprintf("%s/%s controls it, and would write it again; roll that back instead", strings.ToLower(controller.Kind), controller.Name)}
	case meta.Annotations["meta.helm.sh/release-name"] != "":
		return Owner{
			HelmRelease:   meta.Annotations["meta.helm.sh/release-name"],
			HelmNamespace: cmp.Or(meta.Annotations["meta.helm.sh/release-namespace"], meta.Namespace),
		}
	}
	return Owner{}
}

// OwnerOfKind is for the kinds that are a deployer's own. It is the zero value for any other.
func OwnerOfKind(group, kind string) Owner {
	switch {
	case group == argoGroup && kind == "Application":
		return Owner{Refusal: argoCDRefusal}
	case strings.HasSuffix(group, ".toolkit.fluxcd.io"):
		return Owner{Refusal: fluxRefusal}
	case group == "flagger.app":
		return Owner{Refusal: flaggerRefusal}
	}
	return Owner{}
}
