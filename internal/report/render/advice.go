package render

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// advice says what to do next: about the top causes if they are known ones, and about the outcome otherwise.
// It is Markdown in the gate's own words, and reads as plain text too.
func (s summary) advice() []string {
	if s.Passed() && s.Outcome == result.Paused {
		return []string{"The rollout is not complete until someone lets it go on."}
	}
	var reasons, advice []string
	for _, reason := range s.leadingReasons() {
		if text := reasonAdvice(reason); text != "" && !slices.Contains(advice, text) {
			reasons = append(reasons, reason)
			advice = append(advice, text)
		}
	}
	if len(advice) > 1 {
		for i, reason := range reasons {
			advice[i] = reason + ": " + advice[i]
		}
	}
	// When a limit ran out, the cause may be no more than a pod that is still starting.
	if general := outcomeAdvice(s.Outcome); general != "" && (len(advice) == 0 || s.Outcome == result.TimedOut) {
		advice = append(advice, general)
	}
	return advice
}

// leadingReasons are those of the run and of each target that failed.
func (s summary) leadingReasons() []string {
	failed := filter(s.targets, func(t namedTarget) bool { return t.tone() == words.Bad })
	var reasons []string
	fromTarget := slices.ContainsFunc(failed, func(t namedTarget) bool { return t.Reason == s.Reason })
	if !fromTarget && !s.Passed() && s.Outcome != result.Progressing {
		reasons = append(reasons, s.Reason)
	}
	for _, t := range failed {
		switch {
		case len(t.Causes) == 0 || reasonAdvice(t.Causes[0].Reason) == "":
			reasons = append(reasons, t.Reason)
		case t.Reason == result.ReasonScaledToZero:
			// The scaling and the fault before it are separate problems.
			reasons = append(reasons, t.Reason, t.Causes[0].Reason)
		default:
			// OOMKilled says more than the CrashLoopBackOff that it leads to.
			reasons = append(reasons, t.Causes[0].Reason)
		}
	}
	return reasons
}

func reasonAdvice(reason string) string {
	switch reason {
	case result.ReasonImagePullBackOff, "ErrImagePull", "ErrImageNeverPull":
		return "Check that the image was pushed under this name and tag, and that the pod's pull secret can read it."
	case "InvalidImageName":
		return "Correct the image name in the pod template. A variable that was not filled in is a common cause."
	case result.ReasonCrashLoopBackOff, result.ReasonContainerFailed:
		return "Find out from the exit code and the log why the container stops, then deploy a fix."
	case result.ReasonOOMKilled:
		return "Raise the container's memory limit, or make the new version use less."
	case "StartError", "RunContainerError":
		return "Check that the container's command exists in the image and can be run."
	case "CreateContainerConfigError", "CreateContainerError":
		return "Create the Secret or ConfigMap that the container needs, or correct its settings."
	case "FailedMount":
		return "Check the volume that the message names. A Secret or ConfigMap must exist in this namespace."
	case "FailedAttachVolume":
		return "Check the volume's storage driver, and that the node is in the volume's zone and can take another disk."
	case result.ReasonMultiAttach:
		return "The volume is still attached to another node, usually for the old pod. " +
			"Use the Recreate strategy, a StatefulSet or a ReadWriteMany volume."
	case result.ReasonUnboundClaim:
		return "A PersistentVolumeClaim is not bound. " +
			"Check that the claim and its storage class exist, and that the provisioner is running."
	case result.ReasonUnschedulable, "FailedScheduling":
		return "Add capacity, or relax the pod's requests, node selector, affinity or tolerations."
	case result.ReasonNoMatchingNode:
		return "Check the DaemonSet's node selector, affinity and tolerations. " +
			"If it is meant to run on no node, pass `--allow-empty`."
	case result.ReasonScaledToZero:
		return "Find out what scaled the workload to zero, such as an autoscaler or a person. " +
			"Scale it up, then run the gate again."
	case "SchedulingGated":
		return "Check the controller that should remove the pod's scheduling gates, such as a quota or queue manager."
	case result.ReasonOldPodNotReady:
		return "Find out why the old pod is not ready. " +
			"If the new template fixes that, delete the pod and run the gate again."
	case result.ReasonOldPodsTerminating, result.ReasonPodStuckTerminating:
		return "Check the terminating pod's finalizers, its grace period and whether its node is up."
	case result.ReasonNodeNotReady:
		return "Find out why the node is not ready. If it failed after its new pod had started, suspect this release. " +
			"Otherwise fix or remove the node, then run the gate again."
	case result.ReasonSidecarStillRunning:
		return "Make the sidecar an init container with `restartPolicy: Always`, so that it stops with the Job. " +
			"If it does the Job's work, name it in the template's `kubectl.kubernetes.io/default-container` annotation."
	case "JobSuspended":
		return "Set the Job's `spec.suspend` to false and its `spec.parallelism` above 0, then run the gate again."
	case "Evicted":
		return "Raise the pod's requests to what it uses, or relieve the node of the pressure that the message names."
	case "InitContainerRunning":
		return "Find out from its log what the init container waits for."
	case "ReadinessGate":
		return "Check the controller that sets this readiness gate, such as the load balancer's."
	case result.ReasonFailedCreate, "ReplicaFailure", "ReplicaSetCreateError":
		return "The cluster refuses to create the pods. " +
			"Free up or raise the quota, or meet the policy that the message names."
	case "ReadinessProbeFailed", "LivenessProbeFailed", "StartupProbeFailed", "Unhealthy":
		return "Check the probe's path, port and timing against what the new version serves."
	case result.ReasonImageNotSeen:
		return checkTheDeploy + " If a webhook or `kubectl set image` makes the image differ from a manifest " +
			"given to `-f`, pass `--expect-image` or `--expect-manifest=false`."
	case result.ReasonRevisionNotSeen:
		return checkTheDeploy
	case result.ReasonNotObserved:
		return "Check that the workload's controller is running and manages this namespace."
	case "OnDelete":
		return "Delete the old pods, or change the update strategy to RollingUpdate, then run the gate again."
	case "PartitionHolds":
		return "Lower the partition, then run the gate again."
	case result.ReasonDeleted:
		return "Find out what deleted the target, such as a GitOps prune or another pipeline."
	case result.ReasonForbidden:
		return "Give the gate's identity permission for the verb and resource that the message names."
	case "Unauthorized":
		return "Renew the credentials in the kubeconfig."
	case result.ReasonNotFound:
		return "Check the name, namespace and context. If a target is created later, set `--appear-timeout`."
	case result.ReasonNoMatch:
		return "Check the selector or the manifests, the namespace and the context."
	case result.ReasonCommandFailed:
		return "Find out from its output why the deploy command failed, then deploy again."
	case result.ReasonNoData:
		return "Run the query by hand: check its labels, and that the new version gets traffic."
	case result.ReasonNotEnoughTraffic:
		return "Send the new pods more requests, or raise `--analysis-duration`."
	case result.ReasonTooCloseToCall:
		return "Decide from the interval whether the new version may stay, or compare for longer with `--analysis-duration`."
	case result.ReasonMetricError:
		return "Check the metric's query, and that its server can be reached from where the gate runs. " +
			"This says nothing about the release."
	case result.ReasonOutputNotWritten:
		return "Make room on the disk or correct the output path, then run the gate again."
	default:
		return ""
	}
}

const checkTheDeploy = "Check that the deploy or the GitOps sync ran, and against this cluster and namespace. " +
	"If the sync is only slow, raise `--progress-deadline`."

func outcomeAdvice(outcome result.Outcome) string {
	switch outcome {
	case result.Failed:
		return "Fix the cause and deploy again."
	case result.Invalid:
		return "Correct the input and run again; nothing was awaited. `rollout-gate --help` lists the commands and flags."
	case result.DeadlineExceeded:
		return "Find out what holds the rollout up. If it only needs longer between steps, raise `--progress-deadline`."
	case result.TimedOut:
		return "Run the gate again, or raise the limit that ran out. A rollout that was under way goes on in the cluster."
	case result.Paused:
		return "Resume or promote the rollout, then run the gate again."
	case result.Superseded:
		return "See who deployed the newer revision. " +
			"If a controller edits the template as a rule, set `--on-superseded=follow`."
	case result.AnalysisFailed:
		return "Compare the measurements with the condition, and decide whether the new version may stay."
	case result.Inconclusive:
		return "Look at the measurements and decide, or run the analysis again."
	case result.Error:
		return "Clear the error and run the gate again."
	case result.Progressing:
		return "Run `rollout-gate wait` to follow it to the end."
	case result.Unreachable:
		return "Check the connection to the API server and retry. This says nothing about the rollout itself."
	case result.Cancelled:
		return "Run the gate again for a verdict. A rollout that was under way goes on in the cluster."
	default:
		return ""
	}
}
