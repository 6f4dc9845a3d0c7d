package target

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// kubernetesKinds lists the kinds that Kubernetes itself serves and that manifests hold. It only saves requests:
// the cluster is asked about a kind that is missing here.
var kubernetesKinds = sync.OnceValue(func() []schema.GroupKind {
	var kinds []schema.GroupKind
	add := func(group string, names ...string) {
		for _, name := range names {
			kinds = append(kinds, schema.GroupKind{Group: group, Kind: name})
		}
	}
	add("", "ConfigMap", "Endpoints", "Event", "LimitRange", "Namespace", "Node", "PersistentVolume",
		"PersistentVolumeClaim", "Pod", "PodTemplate", "ReplicationController", "ResourceQuota", "Secret", "Service",
		"ServiceAccount")
	add("admissionregistration.k8s.io", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
		"MutatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
		"ValidatingWebhookConfiguration")
	add("apiextensions.k8s.io", "CustomResourceDefinition")
	add("apiregistration.k8s.io", "APIService")
	add("apps", "ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet")
	add("autoscaling", "HorizontalPodAutoscaler")
	add("batch", "CronJob", "Job")
	add("certificates.k8s.io", "CertificateSigningRequest", "ClusterTrustBundle")
	add("coordination.k8s.io", "Lease")
	add("discovery.k8s.io", "EndpointSlice")
	add("events.k8s.io", "Event")
	add("flowcontrol.apiserver.k8s.io", "FlowSchema", "PriorityLevelConfiguration")
	add("networking.k8s.io", "IPAddress", "Ingress", "IngressClass", "NetworkPolicy", "ServiceCIDR")
	add("node.k8s.io", "RuntimeClass")
	add("policy", "PodDisruptionBudget")
	add("rbac.authorization.k8s.io", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding")
	add("resource.k8s.io", "DeviceClass", "ResourceClaim", "ResourceClaimTemplate", "ResourceSlice")
	add("scheduling.k8s.io", "PriorityClass")
	add("storage.k8s.io", "CSIDriver", "CSINode", "CSIStorageCapacity", "StorageClass", "VolumeAttachment",
		"VolumeAttributesClass")
	return kinds
})

func isKubernetesKind(kind schema.GroupKind) bool {
	return slices.ContainsFunc(kubernetesKinds(), func(known schema.GroupKind) bool { return sameKind(known, kind) })
}

func isKubernetesGroup(group string) bool {
	return slices.ContainsFunc(kubernetesKinds(), func(known schema.GroupKind) bool { return known.Group == group })
}

// sameKind ignores the case of the kinds' names.
func sameKind(a, b schema.GroupKind) bool {
	return a.Group == b.Group && strings.EqualFold(a.Kind, b.Kind)
}

func groupKindOf(api kube.APIResource) schema.GroupKind {
	return schema.GroupKind{Group: api.Group, Kind: api.Kind}
}

// refuseDataKind keeps Secrets and ConfigMaps from being targets, since reading one would fetch its data.
func refuseDataKind(api kube.APIResource) error {
	if api.Group != "" || api.Kind != "Secret" && api.Kind != "ConfigMap" {
		return nil
	}
	return invalid(result.ReasonInvalidInput,
		"a %s cannot be a target or have a rule: it has no rollout, and the gate does not read its data. "+
			"Name the workloads that use it instead", api.Kind)
}
