package diagnose

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// longAgo is the age beyond which a restart or a warning no longer explains anything.
const longAgo = 15 * time.Minute

// signalName is empty unless the exit code is that of a process that was killed.
func signalName(exitCode int32) string {
	return map[int32]string{134: "SIGABRT", 137: "SIGKILL", 139: "SIGSEGV", 143: "SIGTERM"}[exitCode]
}

type container struct {
	pod    *kube.Pod
	status *kube.ContainerStatus
	init   bool
}

func (c container) String() string {
	if c.init {
		return "init container " + c.status.Name
	}
	return "container " + c.status.Name
}

func (c container) spec() kube.Container {
	specs := c.pod.Spec.Containers
	if c.init {
		specs = c.pod.Spec.InitContainers
	}
	return workload.Find(specs, func(spec kube.Container) bool { return spec.Name == c.status.Name })
}

func (c container) examine(now time.Time) *finding {
	state, last := c.status.State, c.status.LastTerminationState.Terminated
	if fault := workload.WaitingFault(c.status); fault != nil {
		f := &finding{rank: rankImageOrConfig, Cause: result.Cause{Reason: fault.Reason, Message: fault.Message}}
		if fault.Kind == progress.FaultImage {
			f.Message = pullError(f.Message)
			f.refine = addPullError
		}
		return f
	}
	mayEnd := c.init || c.pod.Spec.RestartPolicy == corev1.RestartPolicyNever || c.pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
	switch {
	case state.Terminated != nil && (state.Terminated.ExitCode == 0 && mayEnd || c.dismissed()):
		return nil
	case state.Terminated != nil:
		return c.crash(state.Terminated)
	case state.Running == nil && (c.status.RestartCount > 0 || last != nil), c.justRestarted(now):
		return c.crash(last)
	case c.status.Ready && c.status.RestartCount > 0 && state.Running != nil && now.Sub(state.Running.StartedAt.Time) < longAgo:
		f := c.crash(last)
		f.rank = rankRecovered
		if f.Reason == result.ReasonCrashLoopBackOff {
			f.Reason = "Restarted"
		}
		return f
	case state.Waiting != nil && strings.HasSuffix(state.Waiting.Reason, "Error"):
		return &finding{rank: rankCrash, Cause: result.Cause{Reason: state.Waiting.Reason, Message: fmt.Sprintf("%s: %s", c, state.Waiting.Message)}}
	case state.Running == nil || c.status.Ready:
		return nil
	case c.init && c.spec().RestartPolicy == nil:
		cause := result.Cause{Reason: "InitContainerRunning", Message: c.String() + " has not finished"}
		return &finding{rank: rankWaiting, normalFor: normalStartTime, logs: []bool{false}, Cause: cause}
	}
	return &finding{
		rank:      rankProbe,
		normalFor: normalStartTime,
		logs:      []bool{false},
		refine:    c.blameProbe("Startup", "Readiness"),
		Cause:     result.Cause{Reason: "NotReady", Message: c.String() + " runs but is not ready"},
	}
}

// dismissed reports whether this is a sidecar that the kubelet stopped because the pod's work was over.
func (c container) dismissed() bool {
	sidecar := c.init && c.spec().RestartPolicy != nil
	return sidecar && c.pod.Status.Phase == corev1.PodFailed && c.status.RestartCount == 0 && c.status.State.Terminated.Reason != "OOMKilled"
}

// justRestarted reports whether a running container has yet to show that its crashes are over.
func (c container) justRestarted(now time.Time) bool {
	running := c.status.State.Running
	if running == nil || c.status.RestartCount == 0 {
		return false
	}
	proof := time.Minute
	if last := c.status.LastTerminationState.Terminated; last != nil && last.StartedAt.Unix() > 0 {
		proof = last.FinishedAt.Sub(last.StartedAt.Time) + 10*time.Second
	}
	return now.Sub(running.StartedAt.Time) < min(proof, longAgo)
}

// crash describes a container's last run. The kubelet does not always say how that ended.
func (c container) crash(ended *corev1.ContainerStateTerminated) *finding {
	f := &finding{rank: rankCrash, ended: ended, refine: c.blameProbe("Liveness", "Startup")}
	f.stopped = c.status.State.Terminated != nil
	f.restarts = c.status.RestartCount
	// The previous run comes first even for a container that is shown as stopped, since it may have restarted by now.
	f.logs = []bool{true, false}
	f.Reason = result.ReasonCrashLoopBackOff
	f.Message = c.String() + " keeps stopping"
	if c.pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		f.Reason = result.ReasonContainerFailed
		f.logs = []bool{false}
	}
	if ended != nil {
		f.ExitCode = new(int(ended.ExitCode))
		f.group = strconv.Itoa(*f.ExitCode)
		switch ended.Reason {
		case result.ReasonOOMKilled:
			f.rank = rankOutOfMemory
			f.Reason = ended.Reason
			f.refine = nil
			f.Message = fmt.Sprintf("%s ran out of memory (%s) and was killed with exit code %d", c, c.memoryLimit(), ended.ExitCode)
		case "StartError", "ContainerCannotRun":
			f.Reason = "StartError"
			f.logs = nil
			f.refine = nil
			f.Message = fmt.Sprintf("%s could not start, exit code %d: %s", c, ended.ExitCode, startError(ended.Message))
		default:
			f.Message = fmt.Sprintf("%s %s", c, describeExit(ended))
		}
	}
	f.Message += restarts(c.status.RestartCount)
	return f
}

func (c container) memoryLimit() string {
	if limit, set := c.spec().Resources.Value().Limits[corev1.ResourceMemory]; set {
		return "limit " + limit.String()
	}
	return "no limit set"
}

// startError drops the runtime's layers of wrapping, which push the cause out of a headline.
func startError(message string) string {
	_, cause, _ := strings.Cut(message, "unable to start container process: ")
	return strings.TrimSuffix(cmp.Or(cause, message), ": unknown")
}

func describeExit(ended *corev1.ContainerStateTerminated) string {
	text := fmt.Sprintf("exited with code %d", ended.ExitCode)
	if signal := signalName(ended.ExitCode); signal != "" {
		text += " (" + signal + ")"
	}
	if ended.StartedAt.Unix() > 0 && !ended.FinishedAt.IsZero() {
		text += " after " + phrase.Duration(ended.FinishedAt.Sub(ended.StartedAt.Time))
	}
	return text
}

func restarts(count int32) string {
	if count == 0 {
		return ""
	}
	return " (" + phrase.Count(int(count), "restart") + ")"
}

// blameProbe names a failing probe of one of the given types as the cause.
func (c container) blameProbe(probes ...string) func(*finding, []*corev1.Event) {
	return func(f *finding, warnings []*corev1.Event) {
		// A container that exits by itself fails its probes too; the kubelet's kill shows as a signal or a clean exit.
		exitedByItself := f.ended != nil && f.ended.ExitCode != 0 && signalName(f.ended.ExitCode) == ""
		event, probe := c.probeWarning(warnings, probes)
		if event == nil {
			return
		}
		failure := strings.TrimRight(event.Message, ": \n")
		if exitedByItself {
			f.Message += "; " + failure
			return
		}
		f.blame(probe+"ProbeFailed", fmt.Sprintf("%s%s: %s", c, restarts(c.status.RestartCount), failure))
	}
}

func (c container) probeWarning(warnings []*corev1.Event, probes []string) (*corev1.Event, string) {
	for _, event := range warnings {
		if path := event.InvolvedObject.FieldPath; path != "" && !strings.HasSuffix(path, "{"+c.status.Name+"}") {
			continue
		}
		for _, probe := range probes {
			if strings.HasPrefix(event.Message, probe+" probe ") {
				return event, probe
			}
		}
	}
	return nil, ""
}
