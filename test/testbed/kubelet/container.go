package kubelet

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	startErrorMessage = `failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: ` +
		`unable to start container process: exec: "/app/server": stat /app/server: no such file or directory: unknown`
	// quietLivenessRestarts is how many restarts by a liveness probe show no back-off.
	quietLivenessRestarts = 5
)

var wellFormedImage = regexp.MustCompile(`^([\w.-]+:\d+/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?$`)

// A container is one container's runs. Only its own goroutine changes it while the pod runs, under the pod's mutex.
type container struct {
	pod    *pod
	spec   corev1.Container
	isInit bool
	status corev1.ContainerStatus
	// ended is set once it has exited and will not be started again.
	ended bool
	// imageChanged holds a signal while an edit of the image has yet to be acted on.
	imageChanged chan struct{}
}

// An exit is how a run ends.
type exit struct {
	after  time.Duration
	code   int32
	reason string
}

func newContainer(p *pod, spec corev1.Container, isInit bool) *container {
	reason := "ContainerCreating"
	if len(p.object.Load().Spec.InitContainers) > 0 {
		reason = "PodInitializing"
	}
	return &container{pod: p, spec: spec, isInit: isInit, imageChanged: make(chan struct{}, 1), status: corev1.ContainerStatus{
		Name: spec.Name, Image: spec.Image, Started: new(false),
		State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}},
	}}
}

func (c *container) isSidecar() bool {
	return c.isInit && c.spec.RestartPolicy != nil && *c.spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// isTask reports whether the container is meant to exit.
func (c *container) isTask() bool {
	return !c.isSidecar() && (c.isInit || c.pod.object.Load().Spec.RestartPolicy != corev1.RestartPolicyAlways)
}

// current is a copy of the status. The pod changes a running sidecar's when it finishes.
func (c *container) current() corev1.ContainerStatus {
	c.pod.mutex.Lock()
	defer c.pod.mutex.Unlock()
	return c.status
}

// run acts out a behaviour, and reports whether the container has completed.
func (c *container) run(ctx context.Context, does behaviour) bool {
	if c.ended {
		return c.current().State.Terminated.ExitCode == 0
	}
	if !c.pull(ctx, does) || !c.configure(ctx, does) {
		return false
	}
	for does.has("nocommand") && ctx.Err() == nil {
		c.failToStart(ctx)
	}
	for ctx.Err() == nil {
		end, ends := c.start(ctx, does)
		if !ends {
			c.serve(ctx, does)
			return false
		}
		if !sleep(ctx, end.after) {
			return false
		}
		if c.finish(ctx, does, end); c.ended {
			return end.code == 0
		}
	}
	return false
}

func (c *container) pull(ctx context.Context, does behaviour) bool {
	image := c.spec.Image
	if !wellFormedImage.MatchString(image) {
		message := fmt.Sprintf("Failed to apply default image tag %[1]q: couldn't parse image name %[1]q: invalid reference format", image)
		c.warn(ctx, "InspectFailed", message)
		c.wait(ctx, "InvalidImageName", message)
		return false
	}
	for does.has("missing") && ctx.Err() == nil {
		message := fmt.Sprintf("rpc error: code = NotFound desc = failed to pull and unpack image %[1]q: failed to resolve reference %[1]q: %[1]s: not found", image)
		c.warn(ctx, "Failed", fmt.Sprintf("Failed to pull image %q: %s", image, message))
		c.wait(ctx, "ErrImagePull", message)
		c.wait(ctx, "ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", image, message))
	}
	return sleep(ctx, does.duration("pull", 2*time.Second))
}

func (c *container) configure(ctx context.Context, does behaviour) bool {
	for ctx.Err() == nil {
		problem := c.pod.firstAbsent(ctx, environmentSources(&c.spec))
		if does.has("root") && c.mustNotBeRoot() {
			problem = fmt.Sprintf("container has runAsNonRoot and image will run as root (pod: %q, container: %s)", c.pod.key.Name+"_"+c.pod.key.Namespace, c.spec.Name)
		}
		if problem == "" {
			return true
		}
		c.warn(ctx, "Failed", "Error: "+problem)
		c.wait(ctx, "CreateContainerConfigError", problem)
	}
	return false
}

func (c *container) mustNotBeRoot() bool {
	own := cmp.Or(c.spec.SecurityContext, &corev1.SecurityContext{})
	shared := cmp.Or(c.pod.object.Load().Spec.SecurityContext, &corev1.PodSecurityContext{})
	return *cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot, new(false))
}

func (c *container) failToStart(ctx context.Context) {
	c.warn(ctx, "Failed", "Error: "+startErrorMessage)
	c.pod.change(ctx, func() {
		c.setRunning()
		c.setTerminated(128, "StartError")
		c.status.State.Terminated.Message = startErrorMessage
		c.status.State.Terminated.StartedAt = metav1.Unix(0, 0)
		c.setWaiting("RunContainerError", startErrorMessage)
	})
	sleep(ctx, backOff)
	c.backOff(ctx)
}

// start leaves the container running, and returns how this run will end, if it will.
func (c *container) start(ctx context.Context, does behaviour) (end exit, ends bool) {
	c.pod.change(ctx, func() {
		if c.status.State.Running == nil {
			c.setRunning()
		}
		end, ends = c.plan(does)
		unprobed := c.spec.ReadinessProbe == nil && c.spec.StartupProbe == nil
		passesAtOnce := !does.has("slow") && !does.has("unready") && (!ends || does.has("liveness") || does.has("ready"))
		c.setReady((unprobed || passesAtOnce) && (!c.isInit || c.isSidecar()))
	})
	return end, ends
}

func (c *container) plan(does behaviour) (exit, bool) {
	attempts := c.status.RestartCount
	if c.pod.object.Load().Spec.RestartPolicy == corev1.RestartPolicyNever {
		attempts = c.pod.ordinal
	}
	crashes := does.has("crash") || does.has("exit")
	if does.has("recover") {
		crashes = attempts < does.number("recover", 1)
	}
	switch code := does.number("exit", 1); {
	case crashes && code == 0:
		return exit{max(does.duration("crash", moment), moment), 0, "Completed"}, true
	case crashes:
		return exit{max(does.duration("crash", moment), moment), code, "Error"}, true
	case does.has("oom"):
		return exit{does.duration("oom", moment), 137, "OOMKilled"}, true
	case does.has("liveness"):
		return exit{does.duration("liveness", time.Second), 137, "Error"}, true
	}
	return exit{does.duration("work", time.Second), 0, "Completed"}, c.isTask() && !does.has("forever")
}

// serve acts out the readiness probe of a container that stays up.
func (c *container) serve(ctx context.Context, does behaviour) {
	const probeFailure = "Readiness probe failed: HTTP probe failed with statuscode: 503"
	if does.has("unready") {
		c.warn(ctx, "Unhealthy", probeFailure)
		return
	}
	if does.has("slow") && sleep(ctx, does.duration("slow", 2*time.Second)) {
		c.pod.change(ctx, func() { c.setReady(true) })
	}
	for ready := false; does.has("flap") && sleep(ctx, does.duration("flap", 500*time.Millisecond)); ready = !ready {
		if !ready {
			c.warn(ctx, "Unhealthy", probeFailure)
		}
		c.pod.change(ctx, func() { c.status.Ready = ready })
	}
}

// finish ends a run, and waits out the back-off if there will be another.
func (c *container) finish(ctx context.Context, does behaviour, end exit) {
	restarts := c.current().RestartCount
	if does.has("liveness") {
		c.warn(ctx, "Unhealthy", "Liveness probe failed: HTTP probe failed with statuscode: 500")
		if restarts < quietLivenessRestarts {
			c.pod.change(ctx, func() { c.restartInPlace(end) })
			return
		}
	}
	c.pod.change(ctx, func() {
		c.setTerminated(end.code, end.reason)
		c.ended = c.isTask() && (end.code == 0 || c.pod.object.Load().Spec.RestartPolicy == corev1.RestartPolicyNever)
		c.status.Ready = c.isInit && c.ended && end.code == 0
	})
	if !c.ended && sleep(ctx, moment) && restarts > 0 {
		c.backOff(ctx)
	}
}

// restartInPlace restarts between two status updates, so that only the count shows it for certain.
func (c *container) restartInPlace(end exit) {
	wasReady := c.status.Ready
	c.setTerminated(end.code, end.reason)
	c.setRunning()
	c.setReady(wasReady)
	if c.status.RestartCount%2 == 1 {
		c.status.LastTerminationState = corev1.ContainerState{}
	}
}

func (c *container) backOff(ctx context.Context) {
	subject := fmt.Sprintf("%s_%s(%s)", c.pod.key.Name, c.pod.key.Namespace, c.pod.object.Load().UID)
	c.warn(ctx, "BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", c.spec.Name, subject))
	c.wait(ctx, "CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", backOff, c.spec.Name, subject))
}

// wait shows a waiting reason for the length of a back-off.
func (c *container) wait(ctx context.Context, reason, message string) {
	c.pod.change(ctx, func() { c.setWaiting(reason, message) })
	sleep(ctx, backOff)
}

func (c *container) warn(ctx context.Context, reason, message string) {
	field := "containers"
	if c.isInit {
		field = "initContainers"
	}
	c.pod.warn(ctx, fmt.Sprintf("spec.%s{%s}", field, c.spec.Name), reason, message)
}
