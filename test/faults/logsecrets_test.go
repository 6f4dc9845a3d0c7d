package faults

import (
	"crypto/rand"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// logWord is in the application's log and nowhere else.
const logWord = "orders_v2"

// leak is an application that holds credentials in many places, and logs some of them.
type leak struct {
	inURL, bearer, variable, oldVariable, argument, annotation, probe string
}

func newLeak() leak {
	return leak{rand.Text(), rand.Text(), rand.Text(), rand.Text(), rand.Text(), rand.Text(), rand.Text()}
}

func (l leak) all() []string {
	return []string{l.inURL, l.bearer, l.variable, l.oldVariable, l.argument, l.annotation, l.probe}
}

func (l leak) log() string {
	return fmt.Sprintf("dial postgres://app:%s@db/shop\nAuthorization: Bearer %s\nno access to %s with %s\n", l.inURL, l.bearer, logWord, l.variable)
}

func (l leak) plant(template *corev1.PodTemplateSpec) {
	template.Annotations = map[string]string{"shop.example/login": l.annotation}
	container := &template.Spec.Containers[0]
	container.Env = []corev1.EnvVar{{Name: "DB_PASSWORD", Value: l.variable}}
	container.Args = []string{"--login", l.argument}
	container.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	if container.ReadinessProbe != nil {
		container.ReadinessProbe.ProbeHandler = corev1.ProbeHandler{
			HTTPGet: &corev1.HTTPGetAction{Path: "/ready?token=" + l.probe, Port: intstr.FromInt32(8080)},
		}
	}
}

// deployment replaces a release that worked, so that there are changes to report.
func (l leak) deployment(ns *testbed.Namespace, image string) api.Object {
	old := testbed.Deployment("web", 1, "web:v1")
	old.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "DB_PASSWORD", Value: l.oldVariable}}
	ns.Roll(old)
	web := testbed.Deployment("web", 1, image)
	l.plant(&web.Spec.Template)
	return web
}

func (l leak) job(_ *testbed.Namespace, image string) api.Object {
	job := testbed.Job("web", image)
	l.plant(&job.Spec.Template)
	return job
}

func TestAnApplicationsCredentialsAppearInNoOutput(t *testing.T) {
	t.Parallel()
	for target, workload := range map[string]func(leak, *testbed.Namespace, string) api.Object{"deploy/web": leak.deployment, "job/web": leak.job} {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			const image = "web:v2-crash"
			ns := testbed.Shared(t).Namespace(t)
			l := newLeak()
			ns.SetLog(l.log())
			ns.Apply(workload(l, ns, image))
			pod := ns.AwaitPods(1, testbed.WithImage(image))[0]
			ns.Apply(&corev1.Event{
				TypeMeta:       metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
				ObjectMeta:     metav1.ObjectMeta{Name: "hook"},
				InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: ns.Name, Name: pod.Name, UID: pod.UID},
				Type:           corev1.EventTypeWarning,
				Reason:         "FailedPostStartHook",
				Message:        "psql " + l.variable + " exited with 2",
				LastTimestamp:  metav1.Now(),
			})
			gate := func(flag string) (result.Result, map[string]string) {
				out := outputs(t.TempDir())
				run := testbed.Command{Args: []string{"wait", target, "--fault-grace=1s", flag}, Kubeconfig: ns.Kubeconfig, Env: out.env()}.Run(t)
				r := out.requireWhole(t, run.ExitCode)
				require.Equal(t, result.Failed, r.Outcome, r.Message)
				out.assertNoSecret(t, run, l.all()...)
				return r, out.everything(t, run)
			}

			r, written := gate("--logs")
			for _, name := range []string{"stdout", "result.json", "summary.md", "junit.xml", "report.html", "run.jsonl"} {
				assert.Contains(t, written[name], "postgres://app:*****@db/shop", "the rest of the line stays readable in %s", name)
			}
			assert.NotContains(t, r.Message+r.Targets[0].Message+written["step-output"]+written["results/message"], logWord)

			_, written = gate("--log-lines=0")
			for name, content := range written {
				assert.NotContains(t, content, logWord, name)
			}
		})
	}
}
