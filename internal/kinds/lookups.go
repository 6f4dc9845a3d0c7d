package kinds

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// LookUp is a resource that may be read while a target is followed.
type LookUp struct {
	Resource kube.Resource
	// ByName says that single objects are read, and Log that their logs are.
	ByName bool
	Log    bool
	// ClusterWide says that it is read outside the target's namespace.
	ClusterWide bool
	// Optional says that only some setups need it.
	Optional bool
}

// Query stands for the look-ups that a target makes of the resource.
func (l LookUp) Query(target workload.Target) kube.Query {
	q := kube.Query{Resource: l.Resource, Namespace: target.Namespace, Destination: target.Destination}
	if l.ClusterWide {
		q.Namespace = ""
	}
	if l.ByName {
		q.Name = target.Name
	}
	if l.Log {
		q.Log.Container = target.Name
	}
	return q
}

// LookUps lists what a kind's reader and the search for causes may read in any state of a rollout. It leaves out
// what a field of the object refers to, such as a Flux source or a workloadRef, which shows in every state.
func LookUps(group, kind string) []LookUp {
	listed := func(group, plural string) LookUp {
		return LookUp{Resource: kube.Resource{Group: group, Plural: plural}}
	}
	named := func(group, plural string) LookUp {
		return LookUp{Resource: kube.Resource{Group: group, Plural: plural}, ByName: true}
	}
	events := listed("", "events")
	history := listed("apps", "controllerrevisions")
	replicaSets := listed("apps", "replicasets")
	nodes := LookUp{Resource: kube.Nodes, ByName: true, ClusterWide: true}
	canaries := named("flagger.app", "canaries")
	admission := named("kueue.x-k8s.io", "workloads")
	admission.Optional = true
	withPods := func(own ...LookUp) []LookUp {
		return slices.Concat(own, []LookUp{listed("", "pods"), {Resource: kube.Pods, Log: true}, events, admission})
	}

	switch (kube.Resource{Group: group, Plural: kind}).String() {
	case "Deployment.apps":
		return withPods(replicaSets, canaries)
	case "DaemonSet.apps":
		return withPods(history, nodes, canaries)
	case "StatefulSet.apps", "CloneSet.apps.kruise.io", "StatefulSet.apps.kruise.io":
		return withPods(history)
	case "DaemonSet.apps.kruise.io":
		return withPods(history, nodes)
	case "Job.batch", "Pod", "Revision.serving.knative.dev":
		return withPods()
	case "PersistentVolumeClaim":
		return []LookUp{events, listed("", "pods")}
	case "Rollout.argoproj.io":
		return withPods(replicaSets, listed(group, "analysisruns"))
	case "StormService.orchestration.aibrix.ai":
		return withPods(history, listed(group, "rolesets"))
	case "RayClusterFleet.orchestration.aibrix.ai":
		return withPods(listed(group, "rayclusterreplicasets"), listed("ray.io", "rayclusters"))
	case "Service.serving.knative.dev", "Configuration.serving.knative.dev":
		return withPods(named(group, "revisions"))
	case "Workload.kueue.x-k8s.io":
		return withPods(named("batch", "jobs"), named("apps", "statefulsets"), history)
	case "ProvisioningRequest.autoscaling.x-k8s.io":
		return []LookUp{events, listed("", "pods"), named("kueue.x-k8s.io", "workloads")}
	case "ManifestWorkReplicaSet.work.open-cluster-management.io":
		return []LookUp{events, {Resource: kube.Resource{Group: group, Plural: "manifestworks"}, ClusterWide: true}}
	case "Canary.flagger.app":
		return withPods(named("apps", "deployments"), replicaSets)
	case "Helm.helm.sh":
		// A hook that is a Job may be gone by the time of a check.
		return withPods(listed("", "secrets"), LookUp{Resource: kube.ConfigMaps, Optional: true}, named("batch", "jobs"))
	default:
		return []LookUp{events, admission}
	}
}
