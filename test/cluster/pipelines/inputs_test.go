package pipelines

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const hostileLine = `it's "quoted"; $(id) ` + "`id`"

// hostileInputs give a setting that the gate refuses by quoting it.
var hostileInputs = map[string]string{"targets": "deploy/web", "extra-args": "--log-lines=5\n--on-pause=" + hostileLine}

func requireHostileInputStayedText(t *testing.T, outputs map[string]string) {
	t.Helper()
	require.Equal(t, "Invalid", outputs["outcome"], outputs["message"])
	assert.Regexp(t, `it's .*quoted.*; \$ ?\(id\) .id`, outputs["message"])
	// A later task's environment would expand this.
	assert.NotContains(t, outputs["message"], "$(")
}

// endlessWait returns inputs that await an image which nobody deploys.
func (s *scene) endlessWait() map[string]string {
	return map[string]string{"targets": "deploy/web", "expect-image": s.newApp, "progress-deadline": "50m"}
}

// prepareFleet creates the ConfigMap "files" and the Secret "clusters", and returns the inputs of a fleet of this
// one cluster, with a command and an analysis.
func (s *scene) prepareFleet() map[string]string {
	s.t.Helper()
	service := testbed.Get(s.Namespace, &corev1.Service{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}, ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "kubernetes"},
	})
	fromPods := rest.CopyConfig(s.Config)
	fromPods.Host = "https://" + service.Spec.ClusterIP
	kubeconfig := testbed.WriteKubeconfig(s.t, testbed.Context{Name: "here", Config: fromPods, Namespace: s.Name})
	s.Kubectl("create", "secret", "generic", "clusters", "--from-file=kubeconfig="+kubeconfig)
	s.Kubectl("create", "configmap", "files", "--from-file=testdata/fleet.yaml", "--from-file=testdata/check.yaml")
	return map[string]string{
		"image": s.tools, "targets": "deploy/web", "plan": "fleet.yaml", "analysis": "check.yaml", "analysis-args": "server=" + fromPods.Host,
		"deploy-command": "kubectl\nannotate\ndeploy/web\nnote=" + hostileLine + "\n",
	}
}

func (s *scene) requireFleetRan(outputs map[string]string) {
	s.t.Helper()
	require.Equal(s.t, "Succeeded", outputs["outcome"], outputs["message"])
	assert.Equal(s.t, hostileLine, testbed.Get(s.Namespace, s.web).Annotations["note"])
}

// namedValues is how both engines list a run's outputs.
type namedValues []struct{ Name, Value string }

func (values namedValues) byName() map[string]string {
	byName := map[string]string{}
	for _, value := range values {
		byName[value.Name] = value.Value
	}
	return byName
}

func requireGood(t *testing.T, s *scene, outputs map[string]string) {
	t.Helper()
	require.Subset(t, outputs, map[string]string{"outcome": "Succeeded", "exit-code": "0", "revision": "2"})
	assert.Empty(t, outputs["rollback-revision"])
	assert.Empty(t, outputs["rollback"])
	assert.Equal(t, s.newApp, s.webImage())
}

// badDeployDeadline is also the deadline of the rollback, so it allows for a slow node.
const badDeployDeadline = "90s"

func requireRolledBack(t *testing.T, s *scene, outputs map[string]string) {
	t.Helper()
	// Which comes first, the deadline or the end of the grace for a failed pull, depends on the speed of the node.
	require.Contains(t, []string{"Failed 1", "DeadlineExceeded 3"}, outputs["outcome"]+" "+outputs["exit-code"], outputs["message"])
	assert.Subset(t, outputs, map[string]string{"revision": "3", "rollback": "done", "rollback-revision": "1"})
	assert.Equal(t, s.oldApp, s.webImage())
}

// prepareBadVariable creates the Secret "variables", with a setting that the gate refuses by name.
func (s *scene) prepareBadVariable() (name string) {
	s.t.Helper()
	name = "ROLLOUT_GATE_STABLE_FOR"
	s.Kubectl("create", "secret", "generic", "variables", "--from-literal="+name+"=nonsense")
	return name
}

// assignedUser is from the range that OpenShift gives to a namespace. Such a user is in group 0, and in no passwd file.
const assignedUser = 1000680000

// requireOnlyTheAssignedUser checks what OpenShift's restricted-v2 would: that no container asks for another.
func (s *scene) requireOnlyTheAssignedUser() {
	s.t.Helper()
	pod := s.Pods("!app")[0].Spec
	require.Equal(s.t, new(int64(assignedUser)), pod.SecurityContext.RunAsUser)
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		assert.Nil(s.t, container.SecurityContext.RunAsUser, container.Name)
	}
}
