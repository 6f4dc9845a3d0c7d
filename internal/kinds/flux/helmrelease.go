package flux

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// HelmGroup is the API group of a HelmRelease.
const HelmGroup = "helm.toolkit.fluxcd.io"

// https://github.com/fluxcd/helm-controller/blob/main/docs/spec/v2/helmreleases.md#helmrelease-status
type helmRelease struct {
	Spec struct {
		releaseSpec
		ChartRef        sourceReference `json:"chartRef"`
		TargetNamespace string          `json:"targetNamespace"`
		Timeout         metav1.Duration `json:"timeout"`
		Install         helmAction      `json:"install"`
		Upgrade         helmAction      `json:"upgrade"`
	} `json:"spec"`
	Status struct {
		releaseStatus
		// HelmChart is NAMESPACE/NAME.
		HelmChart                   string         `json:"helmChart"`
		LastAttemptedGeneration     int64          `json:"lastAttemptedGeneration"`
		LastAttemptedRevisionDigest string         `json:"lastAttemptedRevisionDigest"`
		LastAttemptedConfigDigest   string         `json:"lastAttemptedConfigDigest"`
		LastAttemptedReleaseAction  string         `json:"lastAttemptedReleaseAction"`
		History                     []helmSnapshot `json:"history"`
	} `json:"status"`
}

type helmAction struct {
	DisableWait bool            `json:"disableWait"`
	Timeout     metav1.Duration `json:"timeout"`
}

type helmSnapshot struct {
	Namespace    string    `json:"namespace"`
	Version      int       `json:"version"`
	Status       string    `json:"status"`
	ChartVersion string    `json:"chartVersion"`
	ConfigDigest string    `json:"configDigest"`
	OCIDigest    string    `json:"ociDigest"`
	LastDeployed time.Time `json:"lastDeployed"`
}

var errorsBeforeRelease = []string{
	"ArtifactFailed", "SourceNotReady", "AccessDenied", "ValuesError", "ChartMutateError", "RESTClientError", "InvalidCELExpression",
}

// ReadHelmRelease reads a HelmRelease. Its revision is the version of its chart.
func ReadHelmRelease(view workload.View, object *kube.Object) (*workload.Reading, error) {
	h, err := kube.Decode[helmRelease](object)
	if err != nil {
		return nil, err
	}
	status := &h.Status
	r := newReading(object, &status.releaseStatus)
	if strings.HasSuffix(object.APIVersion, "/v2beta1") {
		r.Fresh = true
		r.Enter(progress.Unknown, result.ReasonCannotJudge, "the gate reads the HelmRelease of Flux 2.2 and later; give this one a rule with --rules")
		return r, nil
	}
	src, usable, err := readSource(view, object, h.chartSource(), r)
	if !usable {
		return r, err
	}
	awaited := view.Awaited().Revision
	r.Obstacle = src.obstacle()
	r.FirstRevision = status.LastAttemptedReleaseAction != "upgrade"
	for _, snapshot := range status.History {
		r.EarlierRevisions = append(r.EarlierRevisions, chartNamesOf(snapshot.ChartVersion, awaited)...)
		r.EarlierRevisions = append(r.EarlierRevisions, namesOf(snapshot.OCIDigest)...)
	}

	attempted := append(chartNamesOf(status.LastAttemptedRevision, awaited), namesOf(status.LastAttemptedRevisionDigest)...)
	if h.hasAttempted(src) {
		attempted = append(attempted, namesOf(src.origin)...)
		if src.ref.Kind == "OCIRepository" {
			attempted = append(attempted, namesOf(src.revision)...)
		}
	}
	hasNewer := src.outdated || src.revision != "" && !h.hasAttempted(src)
	if status.LastAttemptedGeneration < max(object.Generation, 1) || hasNewer && !isAmong(awaited, attempted) {
		status.readBehind(object, src, r, errorsBeforeRelease)
	} else {
		r.Revision = status.LastAttemptedRevision
		r.RevisionAliases = attempted
		h.readAttempt(object, r)
	}
	applied := r.Phase == progress.Complete
	requireFetchingSource(view.Awaited(), r)
	h.Spec.applySuspension(r)
	// A hook may use all of Helm's timeout, and shows no progress that the gate can see.
	r.Budget = max(h.Spec.Timeout.Duration, h.Spec.Install.Timeout.Duration, h.Spec.Upgrade.Timeout.Duration)
	r.Release.WaitsFor = h.Spec.awaitedDependencies(object, HelmGroup, "HelmRelease", r)
	r.Release.Heads = []workload.Head{src.head}
	r.Release.Elsewhere = h.Spec.elsewhere(object, HelmGroup, h.waits())
	if status.Inventory == nil {
		h.findWorkloads(view, object, r)
		return r, nil
	}
	r.Release.Members, err = status.Inventory.members(applied && r.Phase != progress.Complete)
	return r, err
}

func (h *helmRelease) chartSource() sourceReference {
	if namespace, name, found := strings.Cut(h.Status.HelmChart, "/"); found && h.Spec.ChartRef.Name == "" {
		return sourceReference{Kind: "HelmChart", Namespace: namespace, Name: name}
	}
	return h.Spec.ChartRef
}

// hasAttempted compares a HelmChart by its version, and any other source by its digest.
func (h *helmRelease) hasAttempted(src source) bool {
	if src.ref.Kind == "HelmChart" || !strings.Contains(src.revision, ":") {
		return src.revision == h.Status.LastAttemptedRevision
	}
	return hashOf(src.revision) == hashOf(h.Status.LastAttemptedRevisionDigest)
}

func (h *helmRelease) waits() bool {
	if h.Status.LastAttemptedReleaseAction == "install" {
		return !h.Spec.Install.DisableWait
	}
	return !h.Spec.Upgrade.DisableWait
}

func (h *helmRelease) latest() helmSnapshot {
	var latest helmSnapshot
	for _, snapshot := range h.Status.History {
		if snapshot.Version > latest.Version {
			latest = snapshot
		}
	}
	return latest
}

func (h *helmRelease) readAttempt(object *kube.Object, r *workload.Reading) {
	status := &h.Status
	ready := status.Conditions.Get("Ready")
	remediated := status.Conditions.Get("Remediated")
	latest := h.latest()
	isOfAttempt := latest.ChartVersion == status.LastAttemptedRevision && latest.ConfigDigest == status.LastAttemptedConfigDigest
	switch {
	case status.isReady(object) && isOfAttempt && latest.Status == "deployed":
		r.Enter(progress.Complete, "", fmt.Sprintf("Flux has released it, as Helm revision %d", latest.Version))
	case ready.IsFalse() && remediated.Exists() && ready.Reason == remediated.Reason:
		// The workloads are healthy again, the latest revision is deployed, and lastAttemptedRevision still names the one that failed.
		failure := workload.Find(status.Conditions, func(c workload.Condition) bool {
			return c.IsFalse() && (c.Type == "Released" || c.Type == "TestSuccess")
		})
		r.Enter(progress.Failed, "RolledBack", ready.Text())
		if failure.Exists() {
			r.AddCause(failure.Reason, failure.Text())
		}
	default:
		status.readUnfinished(object, r)
	}
	switch {
	case ready.Reason == "Progressing":
		r.Release.Since, _ = time.Parse(time.RFC3339, ready.LastTransitionTime) // Zero stands for unknown.
	case isOfAttempt, r.Phase == progress.Failed:
		r.Release.Since = latest.LastDeployed
	}
}

// findWorkloads is for a helm-controller before 1.5, which writes no inventory, and for an install, which has none
// until Helm returns.
func (h *helmRelease) findWorkloads(view workload.View, object *kube.Object, r *workload.Reading) {
	namespace := h.latest().Namespace
	isInstalling := strings.HasPrefix(h.Status.Conditions.Get("Reconciling").Message, "Running 'install' action")
	if isInstalling {
		namespace = cmp.Or(h.Spec.TargetNamespace, object.Namespace)
	}
	isElsewhere := r.Release.Elsewhere != nil
	if namespace == "" || isElsewhere && !view.Awaited().ReadsElsewhere {
		return
	}
	kinds := []struct {
		name     string
		resource kube.Resource
	}{{"Deployment", kube.Deployments}, {"StatefulSet", kube.StatefulSets}, {"DaemonSet", kube.DaemonSets}, {"Job", kube.Jobs}}
	selector := fmt.Sprintf("%[1]s/name=%s,%[1]s/namespace=%[3]s", HelmGroup, object.Name, object.Namespace)
	for _, kind := range kinds {
		query := kube.Query{Resource: kind.resource, Namespace: namespace, Labels: selector, Destination: isElsewhere}
		found, known := view.LookUp(query)
		if !known && !isInstalling {
			r.Require(view, query, "which workloads it has")
		}
		for _, member := range found {
			if _, isHook := member.Annotations["helm.sh/hook"]; !isHook && member.Controller().Name == "" {
				r.Release.Members = append(r.Release.Members, workload.Member{
					Group: kind.resource.Group, Version: kind.resource.Version, Kind: kind.name, Namespace: namespace, Name: member.Name,
				})
			}
		}
	}
	switch {
	case r.Phase != progress.Complete:
	case isElsewhere && len(r.Release.Members) == 0 && !h.waits():
		r.Enter(progress.Unknown, result.ReasonCannotJudge, "it has no inventory, Flux does not check its health, and --destination-context has no workload "+
			"with its labels; check that the context leads to "+r.Release.Elsewhere.Name)
	default:
		r.Warnings = append(r.Warnings, "it has no inventory, as before helm-controller 1.5, so only its workloads of built-in kinds in namespace "+namespace+" are judged")
	}
}
