// Package cluster tests the binary where pods really run, in the cluster that KUBECONFIG names, such as kind.
// BUSYBOX_IMAGE is an image with /bin/busybox and /bin/sh that runs as root, and REGISTRY a registry that the nodes reach.
package cluster

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// patience allows for the kubelet's back-offs on a slow node.
const patience = 12 * time.Minute

func TestMain(m *testing.M) { os.Exit(testbed.Main(m)) }

func setting(t *testing.T, name string) string {
	t.Helper()
	require.NotEmpty(t, os.Getenv(name), "this suite needs %s to be set", name)
	return os.Getenv(name)
}

// release applies a workload in a namespace of its own, and gates it.
func release(t *testing.T, workload api.Object, args ...string) testbed.Run {
	t.Helper()
	ns := testbed.Connect(t, setting(t, "KUBECONFIG")).Namespace(t)
	testbed.Await(ns, api.Ref("v1", "ServiceAccount", "", "default"), func(*unstructured.Unstructured) bool { return true })
	ns.Apply(workload)
	run := testbed.Command{Args: append([]string{"wait"}, args...), Kubeconfig: ns.Kubeconfig, Patience: patience}.Run(t)
	t.Log(run.Headline())
	return run
}

// shell is a pod with no probe that runs a script.
func shell(t *testing.T, script string) corev1.PodSpec {
	t.Helper()
	return corev1.PodSpec{
		TerminationGracePeriodSeconds: new(int64(1)),
		Containers:                    []corev1.Container{{Name: testbed.Container, Image: setting(t, "BUSYBOX_IMAGE"), Command: []string{"/bin/sh", "-c", script}}},
	}
}

func deployment(pod corev1.PodSpec) *appsv1.Deployment {
	web := testbed.Deployment("web", 1, "")
	web.Spec.Template.Spec = pod
	return web
}

func refusedProbe() *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(9)}}, PeriodSeconds: 2, FailureThreshold: 1,
	}
}

const serve = "echo serving; exec busybox sleep 86400"

func TestSummaryNamesTheTrueCause(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		edit   func(*corev1.PodSpec)
		// stalls is for a fault that only the deadline ends.
		stalls        bool
		headline, log string
	}{
		"exits soon with no probe": {script: "echo no database; busybox sleep 2; exit 3", headline: "exited with code 3", log: "no database"},
		"exits with code 0":        {script: "echo nothing to do", headline: "exited with code 0", log: "nothing to do"},
		"liveness probe fails": {
			script: "echo serving; trap 'exit 143' TERM; busybox sleep 86400 & wait", headline: "Liveness probe failed", log: "serving",
			edit: func(pod *corev1.PodSpec) {
				// The first restart comes well after the 10 seconds that a container with no probe at all must run.
				pod.Containers[0].LivenessProbe = refusedProbe()
				pod.Containers[0].LivenessProbe.InitialDelaySeconds = 15
				pod.TerminationGracePeriodSeconds = nil
			},
		},
		"readiness probe fails": {script: serve, stalls: true, headline: "Readiness probe failed", log: "serving", edit: func(pod *corev1.PodSpec) {
			pod.Containers[0].ReadinessProbe = refusedProbe()
		}},
		"out of memory": {
			script: "echo loading; exec busybox dd if=/dev/zero of=/dev/null bs=200M", headline: "out of memory", log: "loading",
			edit: func(pod *corev1.PodSpec) {
				pod.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("32Mi")}
			},
		},
		"command not found": {headline: "/app/server: no such file", edit: func(pod *corev1.PodSpec) {
			pod.Containers[0].Command = []string{"/app/server"}
		}},
		"init container crashes": {script: serve, headline: "init container migrate", log: "bad schema", edit: func(pod *corev1.PodSpec) {
			pod.InitContainers = shell(t, "echo bad schema; exit 1").Containers
			pod.InitContainers[0].Name = "migrate"
		}},
		"image missing": {headline: "never-pushed", edit: func(pod *corev1.PodSpec) {
			pod.Containers[0].Image = os.Getenv("REGISTRY") + "/never-pushed:1"
		}},
		"malformed image name": {headline: "InvalidImageName", edit: func(pod *corev1.PodSpec) { pod.Containers[0].Image = "Web::v2" }},
		"secret missing": {script: serve, headline: `secret "db-login" not found`, edit: func(pod *corev1.PodSpec) {
			pod.Containers[0].EnvFrom = []corev1.EnvFromSource{{
				SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "db-login"}},
			}}
		}},
		"root image": {script: serve, headline: "runAsNonRoot", edit: func(pod *corev1.PodSpec) {
			pod.SecurityContext = &corev1.PodSecurityContext{RunAsNonRoot: new(true)}
		}},
		"volume missing": {script: serve, stalls: true, headline: `configmap "settings" not found`, edit: func(pod *corev1.PodSpec) {
			pod.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
				ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}},
			}}}
			pod.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "config", MountPath: "/config"}}
		}},
		"unschedulable": {script: serve, stalls: true, headline: "Insufficient cpu", edit: func(pod *corev1.PodSpec) {
			pod.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10000")}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			setting(t, "REGISTRY")
			pod := shell(t, c.script)
			if c.edit != nil {
				c.edit(&pod)
			}
			outcome, limit := result.Failed, "--fault-grace=30s"
			if c.stalls {
				outcome, limit = result.DeadlineExceeded, "--progress-deadline=2m"
			}
			run := release(t, deployment(pod), "deploy/web", limit).Require(outcome)

			assert.Contains(t, run.Headline(), c.headline)
			assert.NotContains(t, run.Summary, "unable to retrieve container logs")
			require.NotEmpty(t, run.Target("web").Causes)
			assert.Contains(t, run.Target("web").Causes[0].LogTail, c.log)
			assert.Contains(t, run.Summary, c.log)
			if beforeVerdict, _, _ := strings.Cut(run.Stderr, "deployment/web: "+string(outcome)); run.Result.Reason != "InvalidImageName" {
				assert.Contains(t, beforeVerdict, c.headline, "the cause must be shown before the verdict")
			}
		})
	}
}

func TestUnboundClaimIsNamedWithItsEvent(t *testing.T) {
	t.Parallel()
	ns := testbed.Connect(t, setting(t, "KUBECONFIG")).Namespace(t)
	ns.ApplyYAML(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: uploads},
  spec: {storageClassName: gp33, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	pod := shell(t, serve)
	pod.Volumes = []corev1.Volume{{Name: "uploads", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "uploads"},
	}}}
	ns.Apply(deployment(pod))
	args := []string{"wait", "deploy/web", "--progress-deadline=1m"}
	run := testbed.Command{Args: args, Kubeconfig: ns.Kubeconfig, Patience: patience}.Run(t).Require(result.DeadlineExceeded)
	assert.Regexp(t, `claim uploads is not bound: .*"gp33" not found`, run.Result.Message)
	assert.NotContains(t, run.Summary, "Add capacity")
}

func TestPodThatStaysUpPassesDespiteWarningEvents(t *testing.T) {
	t.Parallel()
	run := release(t, deployment(shell(t, serve)), "deploy/web").Require(result.Succeeded)
	assert.Contains(t, run.Warnings(), "probe")
	assert.Empty(t, run.Target("web").Causes)
}

func TestPodThatRecoversPasses(t *testing.T) {
	t.Parallel()
	pod := shell(t, "[ -e /state/second ] && { "+serve+"; }; [ -e /state/first ] && : >/state/second; : >/state/first; exit 1")
	pod.Volumes = []corev1.Volume{{Name: "state", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	pod.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "state", MountPath: "/state"}}
	release(t, deployment(pod), "deploy/web").Require(result.Succeeded)
}

func job(pod corev1.PodSpec) *batchv1.Job {
	migrate := testbed.Job("migrate", "")
	pod.RestartPolicy = corev1.RestartPolicyNever
	migrate.Spec.Template.Spec = pod
	return migrate
}

func TestJobThatCompletes(t *testing.T) {
	t.Parallel()
	release(t, job(shell(t, "echo migrated")), "job/migrate").Require(result.Succeeded)
}

func TestJobThatFailsShowsItsLog(t *testing.T) {
	t.Parallel()
	run := release(t, job(shell(t, "echo bad schema; exit 3")), "job/migrate").Require(result.Failed)
	assert.Contains(t, run.Headline(), "exited with code 3")
	assert.Contains(t, run.Summary, "bad schema")
}

// The controller deletes such a pod when it gives up, just as the next run starts.
func TestJobThatRestartsInPlaceShowsTheLogOfItsCrash(t *testing.T) {
	t.Parallel()
	migrate := job(shell(t, "echo connecting; sleep 3; echo bad schema; exit 3"))
	migrate.Spec.BackoffLimit, migrate.Spec.Template.Spec.RestartPolicy = new(int32(2)), corev1.RestartPolicyOnFailure
	run := release(t, migrate, "job/migrate").Require(result.Failed)
	assert.Contains(t, run.Headline(), "exited with code 3")
	assert.Contains(t, run.Summary, "bad schema")
}
