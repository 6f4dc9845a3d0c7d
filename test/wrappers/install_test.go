package wrappers

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const installedImage = "registry.example.org:5000/team/gate:v1"

// openCRD defines a kind that takes any content. It is given the plural, the group, the kind and the version.
const openCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  names: {plural: %[1]s, kind: %[3]s}
  scope: Namespaced
  versions:
    - {name: %[4]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// install runs make with an engine that only prints its arguments. `make e2e-cluster` has a registry to push to.
func install(t *testing.T, ns *testbed.Namespace, args ...string) (string, error) {
	t.Helper()
	kubectl := "KUBECTL=" + testbed.Tool(t, "kubectl") + " --kubeconfig=" + ns.Kubeconfig
	output, err := exec.CommandContext(t.Context(), "make", append(args, "--silent", "-C", testbed.Root(t), "ENGINE=echo engine", kubectl)...).CombinedOutput()
	return string(output), err
}

func TestInstallAppliesTheWrapperWithItsImageAndLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	for _, engine := range []struct{ target, path, plural, group, kind, version string }{
		{"install-tekton", taskPath, "tasks", "tekton.dev", "Task", "v1"},
		{"install-argo", argoPath, "workflowtemplates", "argoproj.io", "WorkflowTemplate", "v1alpha1"},
	} {
		t.Run(engine.target, func(t *testing.T) {
			current, wanted := testbed.Shared(t).Namespace(t), testbed.Shared(t).Namespace(t)
			resource := engine.plural + "." + engine.group
			current.Kubectl("apply", "--filename", write(t, t.TempDir()+"/crd.yaml", fmt.Sprintf(openCRD, engine.plural, engine.group, engine.kind, engine.version)))
			current.Kubectl("wait", "--for=condition=Established", "crd/"+resource)
			before := read(t, inRepository(t, engine.path))

			output, err := install(t, current, engine.target, "IMAGE="+installedImage, "NAMESPACE="+wanted.Name, "IMAGE_TARGET=tools", "PUSH_FLAGS=--quiet")

			require.NoError(t, err, output)
			assert.Regexp(t, "engine build --tag "+installedImage+" .*--target tools.*\nengine push --quiet "+installedImage+"\n", output)
			assert.Contains(t, wanted.Kubectl("get", resource, "rollout-gate", "--output=json"), installedImage)
			wanted.AwaitAllowed("rollout-gate", testbed.Rule("get", "apps", "deployments"))
			assert.Equal(t, before, read(t, inRepository(t, engine.path)))
		})
	}
}

func TestInstallBuildsNothingThatItCouldNotInstall(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	for args, complaint := range map[string]string{
		"NAMESPACE=" + ns.Name:                          "Set IMAGE",
		"NAMESPACE=absent IMAGE=" + installedImage:      `"absent" not found`,
		"MANIFESTS=absent.yaml IMAGE=" + installedImage: "absent.yaml",
	} {
		output, err := install(t, ns, append(strings.Fields(args), "install-tekton")...)

		require.Error(t, err, args)
		assert.Contains(t, output, complaint)
		assert.NotContains(t, output, "engine build")
	}
}
