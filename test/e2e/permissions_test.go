package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
	"github.com/rollout-gate/rollout-gate/test/testbed/kubelet"
)

func (s scene) withPermissions(name string, rules ...rbacv1.PolicyRule) scene {
	s.t.Helper()
	return scene{s.WithRole(name, rules...), s.t}
}

func (s scene) getOnly() scene {
	s.t.Helper()
	return s.withPermissions("get-only", testbed.Rule("get", "apps", "deployments,statefulsets,daemonsets"), testbed.Rule("get", "batch", "jobs"))
}

// withDocumentedRole returns the scene as seen by the service account that the manifests in docs/rbac.md set up.
func (s scene) withDocumentedRole() scene {
	s.t.Helper()
	page, err := os.ReadFile(filepath.Join(testbed.Root(s.t), "docs", "rbac.md"))
	require.NoError(s.t, err)
	own := strings.NewReplacer("namespace: shop", "namespace: "+s.Name, "rollout-gate-nodes", s.Name)
	for _, manifest := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		s.ApplyYAML(own.Replace(manifest[1]))
	}
	s.AwaitAllowed("rollout-gate", testbed.Rule("list", "", "pods"))
	s.AwaitAllowed("rollout-gate", testbed.Rule("get", "", "nodes"))
	return scene{s.As("rollout-gate"), s.t}
}

func TestRoleWithGetOnlySucceedsWithAWarning(t *testing.T) {
	for target, workload := range map[string]api.Object{
		"deploy/web": webDeployment(2), "sts/web": testbed.StatefulSet("web", 2, "web:v1"), "ds/web": testbed.DaemonSet("web", "web:v1"),
	} {
		t.Run(target, func(t *testing.T) {
			s := newScene(t).getOnly()
			s.update(workload, "web:v2-unready")
			gate := s.wait(target).after(seenRolling)
			s.heal(2, "web:v2-unready")
			assert.Regexp(t, "list.*pods", gate.ends(result.Succeeded).Warnings())
		})
	}
}

func TestRoleWithGetOnlyStillJudges(t *testing.T) {
	t.Run("a stall", func(t *testing.T) {
		s := newScene(t).getOnly()
		s.update(webDeployment(1), "web:v2-unready")
		assert.True(t, s.wait("deploy/web", shortDeadline).ends(result.DeadlineExceeded).Target("web").Serving)
	})
	t.Run("a failed Job", func(t *testing.T) {
		s := newScene(t).getOnly()
		s.Apply(testbed.Job("migrate", "migrate:v1-crash"))
		s.wait("job/migrate").ends(result.Failed)
	})
	t.Run("a container with no probe, after the proof time", func(t *testing.T) {
		s := newScene(t).getOnly()
		s.Roll(withoutProbe(webDeployment(1)))
		assert.GreaterOrEqual(t, s.wait("deploy/web").ends(result.Succeeded).Elapsed, proofTime)
	})
}

func TestFlagThatNeedsPodsIsRefusedWithoutThem(t *testing.T) {
	s := newScene(t).getOnly()
	s.Roll(webDeployment(1))
	assert.Contains(t, s.wait("deploy/web", "--wait-old-pods").ends(result.Error).Result.Message, "--wait-old-pods")
}

func TestRoleLimitedToOneName(t *testing.T) {
	rule := testbed.Rule("get", "apps", "deployments")
	rule.ResourceNames = []string{"web"}
	s := newScene(t).withPermissions("one-name", rule)
	s.Apply(testbed.Deployment("web", 1, "web:v1-slow.2s"))
	s.wait("deploy/web").ends(result.Succeeded)

	refused := s.wait("deploy/api").ends(result.Error)
	assert.Equal(t, "Forbidden", refused.Result.Reason)
	assert.Contains(t, refused.Result.Message, "deployments")
}

func TestRoleThatSufficesForKubectl(t *testing.T) {
	s := newScene(t).withPermissions("kubectl", testbed.Rule("get,list,watch", "apps", "deployments"))
	s.update(webDeployment(2), "web:v2-slow.2s")
	s.wait("deploy/web").ends(result.Succeeded)
}

func TestRoleWithoutWatchPollsAndKeepsTheDetail(t *testing.T) {
	s := newScene(t).withPermissions("no-watch",
		testbed.Rule("get,list", "apps", "deployments,replicasets"), testbed.Rule("get,list", "", "pods,pods/log,events"))
	s.update(webDeployment(1), "web:v2-crash")
	assert.Contains(t, leadingCause(t, s.wait("deploy/web", shortGrace).ends(result.Failed)).LogTail, kubelet.CrashLine)
}

func TestRoleWithoutLogsOrEventsLosesOnlyThose(t *testing.T) {
	s := newScene(t).withPermissions("no-logs",
		testbed.Rule("get,list,watch", "apps", "deployments,replicasets"), testbed.Rule("list,watch", "", "pods"))
	s.update(webDeployment(1), "web:v2-exit.3")
	run := s.wait("deploy/web", shortGrace).ends(result.Failed)
	assert.Equal(t, new(3), leadingCause(t, run).ExitCode)
	assert.Empty(t, leadingCause(t, run).LogTail)
	assert.Regexp(t, "get.*pods/log", run.Warnings())
	assert.Regexp(t, "list.*events", run.Warnings())
}

func TestDocumentedRoleLacksNothing(t *testing.T) {
	for target, workload := range map[string]api.Object{
		"deploy/web": webDeployment(2), "sts/web": testbed.StatefulSet("web", 2, "web:v1"), "ds/web": testbed.DaemonSet("web", "web:v1"),
	} {
		t.Run(target, func(t *testing.T) {
			s := newScene(t).withDocumentedRole()
			s.update(workload, "web:v2-crash")
			run := s.wait(target, shortGrace).ends(result.Failed)
			assert.Contains(t, leadingCause(t, run).LogTail, kubelet.CrashLine)
			assert.NotEmpty(t, run.Target("web").PreviousRevision)
			assert.Empty(t, run.Warnings())
		})
	}
	t.Run("selector", func(t *testing.T) {
		s := newScene(t).withDocumentedRole()
		s.Apply(webDeployment(1), testbed.Job("migrate", "migrate:v1-work.2s"))
		run := s.wait("deploy,job", "-l", "app").ends(result.Succeeded)
		assert.Len(t, run.Result.Targets, 2)
		assert.Empty(t, run.Warnings())
	})
}
