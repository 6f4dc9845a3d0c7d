package trim

import (
	"maps"
	"regexp"
	"sync"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/redact"
)

// A field or annotation that a reader starts to use must be added to this file or to gitops.go, or a replay will not see it.

// usedAnnotations are recorded with their values. One that ends in a slash stands for all with that prefix.
var usedAnnotations = []string{
	"rollout-gate/",
	"argocd.argoproj.io/refresh",
	"argocd.argoproj.io/tracking-id",
	"autoscaling.knative.dev/",
	"autoscaling.x-k8s.io/consume-provisioning-request",
	"batch.kubernetes.io/",
	"cluster-autoscaler.kubernetes.io/consume-provisioning-request",
	"daemonset.kruise.io/progressive-create-pod",
	"deployment.kubernetes.io/",
	"deprecated.daemonset.template.generation",
	"helm.sh/hook",
	"helm.sh/resource-policy",
	"kubectl.kubernetes.io/default-container",
	"kubectl.kubernetes.io/restartedAt",
	"kueue.x-k8s.io/",
	"meta.helm.sh/",
	"rollout.argoproj.io/",
	"serving.knative.dev/progress-deadline",
	"volume.kubernetes.io/selected-node",
}

// kruiseUpdateAnnotation says when a pod was updated in place. It can also hold the values of other annotations.
const kruiseUpdateAnnotation = "apps.kruise.io/inplace-update-state"

func kruiseUpdateState() filter {
	return only(fields{"updateTimestamp": keep, "containerBatchesRecord": only(fields{"containers": keep})})
}

// HoldsUserData reports whether the resource is Secrets or ConfigMaps. It goes by the resource because the
// items of a list carry no kind.
func HoldsUserData(resource kube.Resource) bool {
	return resource.Group == "" && (resource.Plural == "secrets" || resource.Plural == "configmaps")
}

func allowlistFor(resource kube.Resource) filter {
	lists := allowlists()
	if own, listed := lists[resource.String()]; listed {
		return own
	}
	return lists[anyWorkload]
}

const anyWorkload = ""

// allowlists has a filter for each resource, by its name in RBAC messages.
var allowlists = sync.OnceValue(func() map[string]filter {
	object := fields{"metadata": metadata(drop)}.plus(keep, "apiVersion kind")
	withStatus := object.plus(status(), "status")
	pod := withStatus.plus(metadata(digest), "metadata")
	address := only(fields{"ingress": only(fields{}.plus(keep, "ip hostname"))})
	addressed := only(object.plus(only(fields{"type": keep}), "spec").plus(only(fields{"loadBalancer": address}), "status"))
	lists := map[string]filter{
		anyWorkload:                     only(withStatus.plus(workloadSpec(), "spec")),
		"secrets":                       only(object.plus(helmSummary(), "helmSummary").plus(keep, "helmDataHolders")),
		"configmaps":                    only(object.plus(helmSummary(), "helmSummary").plus(keep, "helmDataHolders")),
		"pods":                          only(pod.plus(podSpec(), "spec")),
		"revisions.serving.knative.dev": only(withStatus.plus(podSpec(), "spec")),
		"controllerrevisions.apps":      only(object.plus(keep, "revision").plus(template(), "data")),
		"services":                      addressed,
		"ingresses.networking.k8s.io":   addressed,
		"persistentvolumeclaims":        only(withStatus.plus(only(fields{}.plus(keep, "storageClassName volumeName")), "spec")),
		"storageclasses.storage.k8s.io": only(object.plus(keep, "volumeBindingMode")),
		"customresourcedefinitions.apiextensions.k8s.io": only(withStatus),
		"events": only(object.
			plus(text, "reason message").
			plus(keep, "type count firstTimestamp lastTimestamp eventTime").
			plus(outline(fields{}), "series").
			plus(only(fields{}.plus(keep, "apiVersion kind namespace name uid fieldPath")), "involvedObject")),
		"nodes": only(object.
			plus(only(fields{"unschedulable": keep, "taints": keepAll}), "spec").
			plus(only(fields{"conditions": status()}), "status")),
	}
	maps.Copy(lists, gitOpsAllowlists(object))
	return lists
})

// metadata passes the annotations that no reader uses through otherAnnotations.
func metadata(otherAnnotations filter) filter {
	return only(fields{
		"labels":          keepAll,
		"annotations":     annotations(otherAnnotations),
		"ownerReferences": only(fields{}.plus(keep, "apiVersion kind name uid controller")),
		"managedFields":   only(fields{}.plus(keep, "manager subresource time")),
	}.plus(keep, `name namespace uid resourceVersion generation
		creationTimestamp deletionTimestamp deletionGracePeriodSeconds`))
}

// status serves every kind, since controllers use much the same names.
func status() filter {
	common := fields{}.
		plus(text, "message reason phase state status").
		plus(keep, "type name namespace kind group resource observedGeneration").
		plus(counter, "replicas readyReplicas availableReplicas updatedReplicas currentReplicas").
		plus(counter, "updatedReadyReplicas updatedAvailableReplicas actualReplicas desiredReplicas").
		plus(counter, "desiredNumberScheduled currentNumberScheduled updatedNumberScheduled").
		plus(counter, "numberReady numberAvailable numberMisscheduled").
		plus(keep, "image imageID").
		plus(keep, "currentRevision updateRevision daemonSetHash").
		plus(keep, "currentPodHash stableRS activeSelector currentExperiment workloadObservedGeneration operation").
		plus(keep, "latestCreatedRevisionName latestReadyRevisionName revisionName")
	terminated := outline(common.plus(logText, "message"))
	containerState := outline(common.plus(terminated, "terminated"))
	container := only(fields{}.
		plus(containerState, "state lastState").
		plus(keep, "name image imageID ready started restartCount"))
	return outline(common.
		plus(only(common.plus(keep, "lastTransitionTime lastUpdateTime")), "conditions").
		plus(container, "containerStatuses initContainerStatuses").
		plus(outline(common.plus(text, "value")), "measurements").
		plus(outline(fields{"string": successWord}), "fieldValue").
		plus(drop, "ephemeralContainerStatuses"))
}

// successWord is for a ManifestWork's status feedback, which can hold any text. Only a Job's or a Pod's success is read.
func successWord(_ *Trimmer, value any) any {
	if value == "True" || value == "Succeeded" {
		return value
	}
	return nil
}

// workloadSpec serves every kind that is not in allowlists, with or without a reader.
func workloadSpec() filter {
	strategy := outline(fields{"selector": selector()}.
		plus(keep, "type name partition maxSurge maxUnavailable duration podUpdatePolicy minSuccessTime").
		plus(drop, "config args"))
	provider := only(fields{"web": only(fields{"jsonPath": text})})
	metric := only(fields{"provider": provider}.
		plus(text, "successCondition failureCondition").
		plus(keep, "name count interval initialDelay").
		plus(keep, "failureLimit inconclusiveLimit consecutiveErrorLimit consecutiveSuccessLimit"))
	return only(fields{
		"selector":             selector(),
		"template":             template(),
		"podSets":              only(fields{"name": keep, "count": keep, "template": template()}),
		"workloadRef":          only(fields{}.plus(keep, "apiVersion kind name scaleDown")),
		"traffic":              only(fields{}.plus(keep, "revisionName percent")),
		"metrics":              metric,
		"args":                 analysisArguments,
		"manifestWorkTemplate": manifestWorkSpec().otherwise(digest),
	}.
		plus(keep, "replicas paused suspend minReadySeconds progressDeadlineSeconds podManagementPolicy").
		plus(keep, "completions parallelism completionMode backoffLimit backoffLimitPerIndex").
		plus(keep, "activeDeadlineSeconds ttlSecondsAfterFinished managedBy podReplacementPolicy").
		plus(keep, "reserveOrdinals restartAt terminate active queueName storageClassName").
		plus(strategy, "strategy updateStrategy scaleStrategy ordinals placementRefs").
		with(manifestWorkSpec()))
}

// amount matches a count, a threshold or a duration, which is all that a verdict takes from an argument.
var amount = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(-?\d{1,4}(\.\d{1,6})?|(\d{1,4}(ms|s|m|h))+)$`)
})

func analysisArguments(t *Trimmer, value any) any {
	items, isList := value.([]any)
	if !isList {
		return nil
	}
	return eachItem(t, items, func(t *Trimmer, item any) any {
		argument, _ := item.(map[string]any)
		name, _ := argument["name"].(string)
		given, _ := argument["value"].(string)
		if amount().MatchString(given) && !redact.IsCredentialKey(name) {
			return only(fields{"name": keep, "value": keep})(t, item)
		}
		return only(fields{"name": keep, "value": digest})(t, item)
	})
}

func selector() filter {
	return only(fields{"matchLabels": keepAll, "matchExpressions": keepAll})
}

// template keeps every field of a template, so that two of them are equal in a replay if they were in the run.
// It covers the templates of AIBrix too, which hold pod templates.
func template() filter {
	var self filter
	nested := func(t *Trimmer, value any) any { return self(t, value) }
	group := fields{"name": keep, "groupName": keep, "template": nested}.otherwise(digest)
	self = fields{
		"metadata": templateMetadata(),
		"spec": podSpecFields().
			plus(nested, "template").
			plus(group, "roles headGroupSpec workerGroupSpecs").
			otherwise(digest),
	}.otherwise(digest)
	return self
}

func templateMetadata() filter {
	return fields{"labels": keepAll, "annotations": annotations(digest)}.
		plus(keep, "name namespace creationTimestamp deletionTimestamp").
		otherwise(digest)
}

func podSpec() filter { return podSpecFields().otherwise(digest) }

func podSpecFields() fields {
	reference := fields{}.plus(keep, "name key secretName claimName divisor").otherwise(digest)
	references := fields{}.
		plus(reference, "configMap secret persistentVolumeClaim").
		plus(reference, "configMapRef secretRef configMapKeyRef secretKeyRef resourceFieldRef")
	downwardAPI := fields{"items": references.otherwise(digest)}.otherwise(digest)
	claimTemplate := fields{
		"metadata": templateMetadata(),
		"spec":     fields{"resources": keepAll}.otherwise(digest),
	}.otherwise(digest)
	volume := references.with(fields{
		"name":        keep,
		"emptyDir":    keepAll,
		"downwardAPI": downwardAPI,
		"projected":   fields{"sources": references.plus(downwardAPI, "downwardAPI").otherwise(digest)}.otherwise(digest),
		"ephemeral":   fields{"volumeClaimTemplate": claimTemplate}.otherwise(digest),
	})
	container := fields{
		"env":     fields{"name": keep, "valueFrom": references.otherwise(digest)}.otherwise(digest),
		"envFrom": references.otherwise(digest),
	}.
		plus(keep, "name image imagePullPolicy restartPolicy").
		plus(keepAll, "resources ports")
	return fields{
		"volumes":          volume.otherwise(digest),
		"imagePullSecrets": reference,
	}.
		plus(container.otherwise(digest), "containers initContainers ephemeralContainers").
		plus(keep, "nodeName restartPolicy serviceAccountName").
		plus(keepAll, "nodeSelector affinity topologySpreadConstraints tolerations readinessGates schedulingGates resources overhead")
}

// manifestWorkSpec keeps every field, since a ManifestWork is compared with the template that it was made from.
func manifestWorkSpec() fields {
	manifest := fields{
		"metadata": templateMetadata(),
		"spec":     fields{"replicas": keep, "paused": keep, "template": template()}.otherwise(digestWhole),
	}.plus(keep, "apiVersion kind")
	named := fields{}.plus(keep, "type name condition").otherwise(digest)
	config := fields{"resourceIdentifier": keepAll}.plus(named, "conditionRules feedbackRules updateStrategy")
	return fields{
		"workload":        only(fields{"manifests": manifest.otherwise(digestWhole)}),
		"manifestConfigs": config.otherwise(digest),
		"deleteOption":    digest,
		"executor":        digest,
	}
}

// helmSummary is what stands in for the data of Helm's record, which never gets this far.
func helmSummary() filter {
	member := only(fields{}.plus(keep, "group version kind namespace name images hook skip"))
	return only(fields{"members": member}.
		plus(text, "description problem").
		plus(keep, "chart rollsBackTo startedAt writtenAt failedHook"))
}
