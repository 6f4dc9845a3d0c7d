package trim

import (
	"reflect"

	"github.com/rollout-gate/rollout-gate/internal/kinds/argocd"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// gitOpsAllowlists has the filters for Argo CD, Flux and Flagger. It takes the fields that every object has.
// Their specs hold Helm values and the addresses of repositories and webhooks, so none of that is written out.
func gitOpsAllowlists(object fields) map[string]filter {
	conditions := only(fields{}.plus(text, "message reason").plus(keep, "type status observedGeneration lastTransitionTime"))
	lists := map[string]filter{
		"applications.argoproj.io":    only(object.with(application(conditions))),
		"applicationsets.argoproj.io": only(object.with(fields{"spec": generators(), "status": only(fields{"conditions": conditions})})),
		"canaries.flagger.app":        only(object.with(canary(conditions))),
	}
	for _, release := range []string{"kustomizations.kustomize.toolkit.fluxcd.io", "helmreleases.helm.toolkit.fluxcd.io"} {
		lists[release] = only(object.with(fluxRelease(conditions)))
	}
	for _, source := range []string{"gitrepositories", "ocirepositories", "buckets", "helmcharts", "externalartifacts"} {
		lists[source+".source.toolkit.fluxcd.io"] = only(object.with(fluxSource(conditions)))
	}
	return lists
}

// generators keeps the intervals of an ApplicationSet's Git generators, which may be nested in others.
func generators() filter {
	generator := fields{"git": only(fields{"requeueAfterSeconds": keep})}
	list := only(fields{"generators": only(generator)})
	generator["matrix"] = list
	generator["merge"] = list
	return list
}

// repository leaves two spellings of one address equal.
func repository(t *Trimmer, value any) any { return digest(t, mapStrings(value, workload.Repository)) }

func application(conditions filter) fields {
	// A source matters by being equal to its copies in the status, and by sharing a branch with a nested one.
	source := fields{
		"helm":           fields{"valuesObject": helmValues}.otherwise(digest),
		"repoURL":        repository,
		"targetRevision": text,
	}.otherwise(digest)
	origin := fields{}.plus(source, "source sources")
	revision := fields{}.plus(keep, "revision revisions")
	destination := only(fields{"server": text}.plus(keep, "name namespace"))
	resources := only(fields{"message": text}.
		plus(keep, "group version kind namespace name status hook requiresPruning hookType hookPhase syncPhase"))
	operation := only(fields{
		"initiatedBy": only(fields{"automated": keep}),
		"sync":        only(revision.with(fields{"dryRun": keep, "resources": only(fields{})})),
	})
	hydratorSource := only(fields{"repoURL": repository, "targetBranch": text, "targetRevision": text, "path": digest})
	hydration := only(fields{"message": text}.plus(keep, "phase drySHA hydratedSHA finishedAt"))
	return fields{
		"operation": operation,
		"spec": only(origin.with(fields{
			"destination":    destination,
			"sourceHydrator": only(fields{}.plus(hydratorSource, "drySource syncSource hydrateTo")),
			"syncPolicy":     only(fields{"automated": only(fields{}.plus(keep, "enabled prune"))}),
		})),
		"status": only(fields{
			"conditions":     conditions,
			"health":         only(fields{"status": keep}),
			"history":        only(revision),
			"reconciledAt":   keep,
			"resources":      resources,
			"sourceHydrator": only(fields{"lastComparedDryRevision": keep}.plus(hydration, "currentOperation lastSuccessfulOperation")),
			"sync":           only(revision.with(fields{"status": keep, "comparedTo": only(origin.plus(destination, "destination"))})),
			"operationState": only(fields{
				"message":    text,
				"operation":  operation,
				"syncResult": only(origin.with(revision).plus(resources, "resources")),
			}.plus(keep, "phase startedAt finishedAt retryCount")),
		}),
	}
}

// helmValues leaves a spec's values equal to their copy in the status, and shows whether they had a null.
func helmValues(t *Trimmer, values any) any {
	copied := argocd.WithoutNulls(values)
	if reflect.DeepEqual(values, copied) {
		return map[string]any{"digest": digestWhole(t, copied)}
	}
	return map[string]any{"digest": digestWhole(t, copied), "null": nil}
}

func fluxRelease(conditions filter) fields {
	reference := only(fields{}.plus(keep, "kind namespace name"))
	history := fields{"configDigest": digest, "metadata": only(fields{}.plus(keep, "revision originRevision"))}.
		plus(keep, "namespace version status chartVersion ociDigest lastDeployed")
	return fields{
		"spec": only(fields{"kubeConfig": only(fields{}.plus(reference, "secretRef configMapRef"))}.
			plus(keep, "suspend wait targetNamespace timeout").
			plus(reference, "sourceRef chartRef healthChecks dependsOn").
			plus(only(fields{}.plus(keep, "disableWait timeout")), "install upgrade")),
		"status": only(fields{
			"conditions":                conditions,
			"history":                   only(history),
			"inventory":                 only(fields{"entries": only(fields{}.plus(keep, "id v"))}),
			"lastAttemptedConfigDigest": digest,
		}.
			plus(keep, "observedGeneration helmChart lastAppliedRevision lastAppliedOriginRevision").
			plus(keep, "lastAttemptedGeneration lastAttemptedRevision lastAttemptedRevisionDigest lastAttemptedReleaseAction")),
	}
}

func fluxSource(conditions filter) fields {
	artifact := fields{"revision": keep, "lastUpdateTime": keep, "metadata": only(fields{"org.opencontainers.image.revision": keep})}
	return fields{
		"spec": only(fields{
			"suspend":   keep,
			"sourceRef": only(fields{}.plus(keep, "kind name")),
			"url":       repository,
			"ref":       only(fields{}.plus(text, "branch tag semver semverFilter name commit digest")),
		}.plus(digest, "endpoint bucketName prefix ignore")),
		"status": only(fields{"conditions": conditions, "artifact": only(artifact)}.plus(keep, "observedGeneration observedSourceArtifactRevision")),
	}
}

func canary(conditions filter) fields {
	return fields{
		"spec": only(fields{
			"targetRef": only(fields{}.plus(keep, "kind name")),
			"analysis":  only(fields{}.plus(keep, "interval iterations threshold")),
		}.plus(keep, "suspend skipAnalysis progressDeadlineSeconds")),
		"status": only(fields{"conditions": conditions, "trackedConfigs": digest}.
			plus(keep, "phase canaryWeight iterations failedChecks lastAppliedSpec lastPromotedSpec lastTransitionTime")),
	}
}
