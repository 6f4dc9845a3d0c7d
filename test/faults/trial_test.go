package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/faults/proxy"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

const (
	account = "gate"
	// stallDeadline is for rollouts that are meant to reach it.
	stallDeadline = 10 * time.Second
)

// trial is one rollout, followed by the binary through a proxy of its own.
type trial struct {
	*testing.T
	plan
	ns         *testbed.Namespace
	proxy      *proxy.Proxy
	credential string
	kubeconfig string
	outputs    outputs
	gate       *testbed.Process
	// withdrawn keeps a later fault from giving back a permission that an earlier one took.
	withdrawn bool
}

func readRules(verbs string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		testbed.Rule(verbs, "apps", "deployments,replicasets,statefulsets,daemonsets,controllerrevisions"),
		testbed.Rule(verbs, "batch", "jobs"), testbed.Rule(verbs, "", "pods,pods/log,events"),
	}
}

func prepare(t *testing.T, cluster *testbed.Cluster, p plan) *trial {
	t.Log(p)
	tr := &trial{T: t, plan: p, ns: cluster.Namespace(t), credential: filepath.Join(t.TempDir(), "credential"), outputs: keptOnFailure(t)}
	tr.proxy = startProxy(t, tr.ns.WithRole(account, readRules("watch,get,list")...), p.http2)
	tr.issue(tr.proxy.Token())
	access := tr.proxy.Config()
	access.BearerToken, access.ExecProvider = "", &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "cat", Args: []string{tr.credential}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}
	tr.kubeconfig = tr.ns.Through(access).Kubeconfig
	if p.before != nil {
		tr.ns.Roll(p.before)
	}
	return tr
}

func startProxy(t *testing.T, ns *testbed.Namespace, http2 bool) *proxy.Proxy {
	started, err := proxy.Start(ns.Config, http2)
	require.NoError(t, err)
	t.Cleanup(started.Close)
	return started
}

func keptOnFailure(t *testing.T) outputs {
	folder, err := os.MkdirTemp("", "rollout-gate-faults-") //nolint:usetesting // It must outlive a test that fails.
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the recording and the other outputs are kept in %s", folder)
			return
		}
		require.NoError(t, os.RemoveAll(folder))
	})
	return outputs(folder)
}

// issue sets what the credential plugin prints.
func (t *trial) issue(token string) {
	credential := fmt.Sprintf(`{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}`, token)
	require.NoError(t, os.WriteFile(t.credential+".new", []byte(credential), 0o600))
	require.NoError(t, os.Rename(t.credential+".new", t.credential))
}

// restrict leaves the gate these permissions, and ends the watches that began under the old ones.
func (t *trial) restrict(rules ...rbacv1.PolicyRule) {
	if t.withdrawn && len(rules) > 0 {
		return
	}
	t.withdrawn = true
	t.ns.Apply(&rbacv1.Role{
		TypeMeta: metav1.TypeMeta{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role"}, ObjectMeta: metav1.ObjectMeta{Name: account},
		Rules: append(rules, testbed.Rule("get", "", "namespaces")),
	})
	client, err := api.NewClient(t.ns.As(account).Config)
	require.NoError(t, err)
	t.ns.Eventually(func(ctx context.Context) error {
		watch, err := client.REST.Get().AbsPath("/api/v1/namespaces", t.ns.Name, "pods").Param("watch", "true").Stream(ctx)
		if err != nil {
			return nil //nolint:nilerr // The refusal is what is awaited.
		}
		return errors.Join(errors.New("the authorizer still allows watches"), watch.Close())
	})
	t.proxy.EndWatches()
}

// start changes the workload and returns once the gate has seen it.
func (t *trial) start(deadline time.Duration) {
	if t.stalls {
		deadline = stallDeadline
	}
	t.ns.Apply(t.after)
	if t.opening != nil {
		time.AfterFunc(openingSpan, t.opening.strike(t))
	}
	args := []string{"wait", strings.ToLower(t.after.GetObjectKind().GroupVersionKind().Kind) + "/web", "--progress-deadline=" + deadline.String()}
	if t.poll {
		args = append(args, "--poll", "--poll-interval=1s")
	}
	t.gate = testbed.Command{Args: append(args, t.flags...), Kubeconfig: t.kubeconfig, Env: t.outputs.env(), Patience: 6 * time.Minute}.Start(t)
	t.gate.AwaitOutput(`/web: (Rolling|Running|Paused|Settling|Succeeded|Failed)`)
}

// disturb carries out the plan, and returns the faults that struck while the gate was still running.
func (t *trial) disturb() (struck []string) {
	for i, blow := range t.blows {
		time.Sleep(blow.after)
		if t.gate.Running() {
			struck = append(struck, blow.name)
			if lift := blow.strike(t); lift != nil {
				time.AfterFunc(blow.span, lift)
			}
		}
		// Behind the first fault, where the gate is the least likely to see it.
		if i == 0 && t.meanwhile != nil {
			t.meanwhile(t)
		}
	}
	return struck
}

// judge holds the verdict against the one known beforehand, against the cluster and against a replay.
func (t *trial) judge() {
	run := t.gate.Wait()
	pods := t.ns.Pods("")
	r := t.outputs.requireWhole(t.T, run.ExitCode)
	require.Equal(t, t.want, r.Outcome, "wrong verdict for %s: %s", t.plan, r.Message)
	t.outputs.assertNoSecret(t.T, run, t.proxy.Tokens()...)
	switch {
	case t.want == result.Succeeded:
		t.assertFinished(pods, r.FinishedAt)
	case t.stalls:
		assert.GreaterOrEqual(t, r.DurationSeconds, stallDeadline.Seconds(), "the deadline was cut short")
		assert.True(t, r.Targets[0].Serving, "an old replica is still up")
	}
	replayed := testbed.Command{Args: []string{"replay", t.outputs.path("run.jsonl")}}.Run(t)
	assert.Equal(t, r.Outcome, replayed.Result.Outcome, "the replay's verdict: %s", replayed.Result.Message)
}

// assertFinished catches a pass that came too early, however late the test gets to look.
func (t *trial) assertFinished(pods []*corev1.Pod, passedAt time.Time) {
	assert.NoError(t, t.ns.Cluster.CheckRolledOut(t.Context(), testbed.Get(t.ns, t.after)))
	for _, pod := range pods {
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodReady && pod.DeletionTimestamp == nil {
				assert.False(t, condition.LastTransitionTime.After(passedAt), "%s changed its readiness after the gate passed", pod.Name)
			}
		}
	}
}
