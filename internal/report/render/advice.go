package render

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ReasonUnwritable is the reason of a run that passed but could not write an output.
const ReasonUnwritable = "OutputNotWritten"

// Advice is Markdown in the gate's own words, and reads as plain text too.
var reasonAdvice = []struct {
	reasons []string
	advice  string
}{
	{[]string{"ImagePullBackOff", "ErrImagePull", "ErrImageNeverPull"}, "Check that the image was pushed under this name and tag, and that the pod's pull secret can read it."},
	{[]string{"InvalidImageName"}, "Correct the image name in the pod template. A variable that was not filled in is a common cause."},
	{[]string{"CrashLoopBackOff", "ContainerFailed"}, "Find out from the exit code and the log why the container stops, then deploy a fix."},
	{[]string{"OOMKilled"}, "Raise the container's memory limit, or make the new version use less."},
	{[]string{"StartError", "RunContainerError"}, "Check that the container's command exists in the image and can be run."},
	{[]string{"CreateContainerConfigError", "CreateContainerError"}, "Create the Secret or ConfigMap that the container needs, or correct its settings."},
	{[]string{"FailedMount", "FailedAttachVolume"}, "Check that each volume's Secret, ConfigMap or claim exists in this namespace."},
	{[]string{"Unschedulable", "FailedScheduling"}, "Add capacity, or relax the pod's requests, node selector, affinity or tolerations. If the message names a volume, check its claim and storage class."},
	{[]string{"SchedulingGated"}, "Check the controller that should remove the pod's scheduling gates, such as a quota or queue manager."},
	{[]string{"OldPodNotReady"}, "Find out why the old pod is not ready. If the new template mends that, delete the pod and run the gate again."},
	{[]string{"OldPodsTerminating", "PodStuckTerminating"}, "Check the terminating pod's finalizers, its grace period and whether its node is up."},
	{[]string{"NodeNotReady"}, "Mend or remove the node, or raise `maxUnavailable`, then run the gate again."},
	{[]string{"SidecarStillRunning"}, "Make the sidecar an init container with `restartPolicy: Always`, so that it stops with the Job. " +
		"If it does the Job's work, name it in the template's `kubectl.kubernetes.io/default-container` annotation."},
	{[]string{"JobSuspended"}, "Set the Job's `spec.suspend` to false and its `spec.parallelism` above 0, then run the gate again."},
	{[]string{"Evicted"}, "Raise the pod's requests to what it uses, or relieve the node of the pressure that the message names."},
	{[]string{"InitContainerRunning"}, "Find out from its log what the init container waits for."},
	{[]string{"ReadinessGate"}, "Check the controller that sets this readiness gate, such as the load balancer's."},
	{[]string{"FailedCreate", "ReplicaFailure", "ReplicaSetCreateError"}, "The cluster refuses to create the pods. Free up or raise the quota, or meet the policy that the message names."},
	{[]string{"ReadinessProbeFailed", "LivenessProbeFailed", "StartupProbeFailed", "Unhealthy"}, "Check the probe's path, port and timing against what the new version serves."},
	{notArrived, "Check that the deploy or the GitOps sync ran, and against this cluster and namespace. If the sync is only slow, raise `--progress-deadline`."},
	{[]string{"NotObserved"}, "Check that the workload's controller is running and manages this namespace."},
	{[]string{"OnDelete"}, "Delete the old pods, or change the update strategy to RollingUpdate, then run the gate again."},
	{[]string{"PartitionHolds"}, "Lower the partition, then run the gate again."},
	{[]string{"Deleted"}, "Find out what deleted the target, such as a GitOps prune or another pipeline."},
	{[]string{"Forbidden"}, "Grant the gate's identity the verb and resource that the message names."},
	{[]string{"Unauthorized"}, "Renew the credentials in the kubeconfig."},
	{[]string{"NotFound"}, "Check the name, namespace and context. If a target is created later, set `--appear-timeout`."},
	{[]string{"NoMatch"}, "Check the selector or the manifests, the namespace and the context."},
	{[]string{"CommandFailed"}, "Find out from its output why the deploy command failed, then run the fleet again."},
	{[]string{"NoData"}, "Run the query by hand: check its labels, and that the new version gets traffic."},
	{[]string{"MetricError"}, "Check the metric's query, and that its server can be reached from where the gate runs. This says nothing about the release."},
	{[]string{ReasonUnwritable}, "Make room on the disk or correct the output path, then run the gate again."},
}

var outcomeAdvice = map[result.Outcome]string{
	result.Failed:           "Fix the cause above and deploy again.",
	result.Invalid:          "Correct the input and run again; nothing was awaited. `rollout-gate --help` lists the commands and flags.",
	result.DeadlineExceeded: "Find out what holds the rollout up. If it only needs longer between steps, raise `--progress-deadline`.",
	result.TimedOut:         "Run the gate again, or raise the limit that ran out. A rollout that was under way goes on in the cluster.",
	result.Paused:           "Resume or promote the rollout, then run the gate again.",
	result.Superseded:       "See who deployed the newer revision. If a controller edits the template as a rule, set `--on-superseded=follow`.",
	result.AnalysisFailed:   "Compare the measurements with the condition, and decide whether the new version may stay.",
	result.Inconclusive:     "Look at the measurements and decide, or run the analysis again.",
	result.Error:            "Clear the error above and run the gate again.",
	result.Progressing:      "Run `rollout-gate wait` to follow it to the end.",
	result.Unreachable:      "Check the connection to the API server and retry. This says nothing about the rollout itself.",
	result.Cancelled:        "Run the gate again for a verdict. A rollout that was under way goes on in the cluster.",
}

// advice is what to do next: about the top causes if they are known ones, and about the outcome otherwise.
func (s story) advice() []string {
	if s.pauseAccepted() {
		return []string{"The rollout is not complete until someone lets it go on."}
	}
	var reasons, advice []string
	for _, reason := range s.leadingReasons() {
		if text := adviceOn(reason); text != "" && !slices.Contains(advice, text) {
			reasons, advice = append(reasons, reason), append(advice, text)
		}
	}
	if len(advice) > 1 {
		for i, reason := range reasons {
			advice[i] = reason + ": " + advice[i]
		}
	}
	// When a limit ran out, the cause may be no more than a pod that is still starting.
	if general, known := outcomeAdvice[s.Outcome]; known && (len(advice) == 0 || s.Outcome == result.TimedOut) {
		advice = append(advice, general)
	}
	return advice
}

// leadingReasons has one reason for each subject at fault. That is its top cause's where there is advice on it,
// since OOMKilled says more than the CrashLoopBackOff that it leads to.
func (s story) leadingReasons() []string {
	var reasons []string
	runHasItsOwn := true
	for _, t := range s.subjects {
		if t.tone() != words.Bad {
			continue
		}
		runHasItsOwn = runHasItsOwn && t.Reason != s.Reason
		if len(t.Causes) > 0 && adviceOn(t.Causes[0].Reason) != "" {
			reasons = append(reasons, t.Causes[0].Reason)
		} else {
			reasons = append(reasons, t.Reason)
		}
	}
	if runHasItsOwn && s.Outcome != result.Progressing {
		return slices.Insert(reasons, 0, s.Reason)
	}
	return reasons
}

func adviceOn(reason string) string {
	for _, entry := range reasonAdvice {
		if slices.Contains(entry.reasons, reason) {
			return entry.advice
		}
	}
	return ""
}

const rollbackLead = "Nothing was rolled back. To restore the previous revision:"

// noRollback holds the outcomes after which a rollback would undo someone else's rollout, or one that was never judged.
var noRollback = []result.Outcome{result.Superseded, result.Unreachable, result.Error}

func canRollBack(target *result.Target) bool {
	// Half a command is worse than none, so one that is too long is left to the result file.
	whole := target.BeforeRollbackCommand + target.RollbackCommand + target.AfterRollbackCommand
	return target.RollbackCommand != "" && len(whole) <= maxLogLine && !slices.Contains(noRollback, target.Outcome)
}

// rollback is the lines of a script that restores one target.
func rollback(target *result.Target) []string {
	lines := []string{safe.Visible(target.RollbackCommand)}
	if before := target.BeforeRollbackCommand; before != "" {
		lines = slices.Insert(lines, 0, "# A paused rollout cannot be undone until it is resumed:", safe.Visible(before))
	}
	if after := target.AfterRollbackCommand; after != "" {
		lines = append(lines, "# That replaces nothing until the stuck pod is deleted:", safe.Visible(after))
	}
	return lines
}

// rollbacks lists the commands for the targets at fault.
func (s story) rollbacks(limit int) []string {
	var commands []string
	for _, t := range s.subjects {
		if (t.analysisFailed || t.tone() == words.Bad) && canRollBack(t.Target) {
			if limit--; limit < 0 {
				return append(commands, "# The rest are in the result, as rollbackCommand.")
			}
			commands = append(commands, rollback(t.Target)...)
		}
	}
	return commands
}
