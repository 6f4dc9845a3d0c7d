package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// check runs the command of that name, which writes no result.
func (s scene) check(args ...string) (output string, code int) {
	s.t.Helper()
	args = append([]string{"check", "--kubeconfig", s.Kubeconfig, "-n", s.Name}, args...)
	command := exec.CommandContext(s.t.Context(), testbed.Binary(s.t), args...)
	printed, _ := command.CombinedOutput() // The exit code tells.
	s.t.Logf("%s\n%s", args, printed)
	return string(printed), command.ProcessState.ExitCode()
}

func (s scene) withPrintedRole(args ...string) scene {
	s.t.Helper()
	printed, code := s.check(append(args, "--print-role")...)
	require.Zero(s.t, code)
	require.NotContains(s.t, printed, "---")
	var role rbacv1.Role
	require.NoError(s.t, yaml.UnmarshalStrict([]byte(printed), &role))
	return s.withPermissions("printed", role.Rules...)
}

func TestThePrintedRoleIsAllThatAFailingRunNeeds(t *testing.T) {
	s := newScene(t)
	s.Roll(webDeployment(1))
	s = s.withPrintedRole("deploy/web")

	printed, code := s.check("deploy/web")
	assert.Zero(t, code)
	assert.Contains(t, printed, "deployment/web in "+s.Name+" has a progress deadline of")

	s.update(webDeployment(1), "web:v2-crash")
	run := s.wait("deploy/web", shortGrace).ends(result.Failed)
	assert.Empty(t, run.Warnings())
	assert.NotEmpty(t, run.Target("web").Causes[0].LogTail)
}

func TestCheckNamesWhatIsAmissAndWritesNothing(t *testing.T) {
	s := newScene(t).getOnly()
	earlier := filepath.Join(t.TempDir(), "result.json")
	require.NoError(t, os.WriteFile(earlier, []byte("earlier"), 0o600))

	printed, code := s.check("deploy/web", "--result-file", earlier, "--junit-file", t.TempDir(),
		"--compare", "--prometheus", "http://prometheus."+s.Name+":9090", "--via-cluster")

	assert.Equal(t, 9, code)
	for _, line := range []string{
		"ok +connection", "note +target +deployment/web: not found", "ok +permission +get deployments.apps",
		"problem +permission +not allowed to list, watch pods in namespace " + s.Name,
		"problem +permission +not allowed to get services/proxy http:prometheus:9090",
		"problem +provider", "ok +output +--result-file", "problem +output +--junit-file",
	} {
		assert.Regexp(t, line, printed)
	}
	kept, err := os.ReadFile(earlier)
	require.NoError(t, err)
	assert.Equal(t, "earlier", string(kept))
}

func TestThePrintedRoleCoversAReleasesObjects(t *testing.T) {
	h := newHelmScene(t, "helm").installed()
	restricted := h.withPrintedRole("helm/shop")
	_, code := restricted.check("helm/shop")
	assert.Zero(t, code)

	h.helm(upgrade("--set=image=web:v2-crash")...)
	run := restricted.wait("helm/shop", shortGrace).ends(result.Failed)
	assert.Empty(t, run.Warnings())
	assert.NotEmpty(t, run.Target("web").Causes[0].LogTail)
}

func TestThePrintedRoleCoversARollback(t *testing.T) {
	s := newScene(t)
	s.Roll(webDeployment(1))
	s = s.withPrintedRole("deploy/web", "--on-failure=rollback")
	s.update(webDeployment(1), "web:v2-crash")

	args := []string{"wait", "deploy/web", "-n", s.Name, shortGrace, "--on-failure=rollback"}
	run := testbed.Command{Args: args, Kubeconfig: s.Kubeconfig}.Run(t).Require(result.Failed)

	require.Len(t, run.Result.Actions, 1)
	assert.Equal(t, result.ActionDone, run.Result.Actions[0].Outcome, run.Result.Actions[0].Message)
}

func TestThePrintedRoleCoversAnAnalysis(t *testing.T) {
	s := newScene(t)
	s.Roll(webDeployment(1))
	s.ApplyYAML("{apiVersion: v1, kind: Secret, metadata: {name: probe-keys}, stringData: {key: a-long-key}}")
	template := filepath.Join(t.TempDir(), "smoke.yaml")
	require.NoError(t, os.WriteFile(template, []byte(`
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: smoke}
spec:
  args: [{name: key, valueFrom: {secretKeyRef: {name: probe-keys, key: key}}}]
  metrics:
    - name: post
      provider: {web: {url: "http://probe.`+s.Name+`:8080/run", method: POST, body: "{{args.key}}"}}
    - name: job
      provider: {job: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: test, image: "smoke:v1"}]}}}}}
`), 0o600))

	printed, code := s.check("deploy/web", "--analysis", template, "--via-cluster", "--print-role")

	require.Zero(t, code)
	for _, rule := range []string{
		"resources: [secrets] resourceNames: [probe-keys] verbs: [get]",
		`resources: [services/proxy] resourceNames: ["http:probe:8080"] verbs: [create, get]`,
		"resources: [jobs] verbs: [create, delete, get, list, watch]",
	} {
		assert.Contains(t, strings.Join(strings.Fields(printed), " "), rule)
	}
}
