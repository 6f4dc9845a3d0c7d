package words

import (
	"fmt"
	"strings"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// maxPodNames is how many of a cause's pods are named.
const maxPodNames = 3

// Cluster names a cluster by its context and its server.
func Cluster(cluster *result.Connection) string {
	switch {
	case cluster == nil:
		return ""
	case cluster.Context == "" || cluster.Server == "":
		return cluster.Context + cluster.Server
	default:
		return cluster.Context + " at " + cluster.Server
	}
}

// Change describes one change to a pod template. One whose values may be secret is only named.
func Change(change result.Change) string {
	switch {
	case change.From == "" && change.To == "":
		return change.Field
	case change.From == "":
		return fmt.Sprintf("%s: now %s", change.Field, change.To)
	case change.To == "":
		return fmt.Sprintf("%s: removed, was %s", change.Field, change.From)
	default:
		return fmt.Sprintf("%s: %s → %s", change.Field, change.From, change.To)
	}
}

// PodPhase names a phase in plain words.
func PodPhase(name result.PodPhaseName) string {
	switch name {
	case result.PodBecomingReady:
		return "becoming ready"
	case result.PodStoppingOldPods:
		return "stopping old pods"
	default:
		return strings.ToLower(string(name))
	}
}

// Scope says where a cause was seen, such as "container app, exit code 1, in 2 pods: web-1, web-2".
func Scope(cause *result.Cause) string {
	var parts []string
	if cause.Container != "" {
		parts = append(parts, "container "+cause.Container)
	}
	if cause.ExitCode != nil {
		parts = append(parts, fmt.Sprintf("exit code %d", *cause.ExitCode))
	}
	count := max(cause.Count, len(cause.Pods))
	named := cause.Pods[:min(len(cause.Pods), maxPodNames)]
	switch {
	case len(named) == 0:
	case count == 1:
		parts = append(parts, "in pod "+named[0])
	case count == len(named):
		parts = append(parts, fmt.Sprintf("in %d pods: %s", count, strings.Join(named, ", ")))
	default:
		parts = append(parts, fmt.Sprintf("in %d pods, such as %s", count, strings.Join(named, ", ")))
	}
	return strings.Join(parts, ", ")
}

// Serves reports whether it means anything to say that a target is or is not serving. It does not for a Job, or
// for a target that was never seen or wants no replica.
func Serves(target *result.Target) bool {
	return target.Kind != "Job" && (target.Serving || target.Replicas.Desired > 0)
}
