package pipelines

import (
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/image"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// images names what the tests pushed. The last three are one image, which holds sleep and curl.
type images struct{ gate, tools, oldApp, newApp, curl string }

// installAndPush gets the gate's two images to the registry as a user would, through one engine's make target each.
func installAndPush(t *testing.T, cluster *testbed.Cluster, registry string) images {
	t.Helper()
	// A node would not pull a tag again that it has from an earlier run.
	tag := ":" + strconv.FormatInt(time.Now().Unix(), 10)
	pushed := images{
		gate: registry + "/rollout-gate" + tag, tools: registry + "/rollout-gate" + tag + "-tools",
		oldApp: registry + "/web" + tag + "-old", newApp: registry + "/web" + tag + "-new", curl: registry + "/curl" + tag,
	}
	store := image.NewStore(t)
	container := store.Run("from", "scratch")
	for _, name := range []string{"sleep", "curl"} {
		program, err := exec.LookPath(name)
		require.NoError(t, err)
		store.AddProgram(container, program, "/bin/"+name)
	}
	local := store.Run("commit", "--quiet", "--rm", container)
	for _, name := range []string{pushed.oldApp, pushed.newApp, pushed.curl} {
		store.Run("push", "--tls-verify=false", local, "docker://"+name)
	}

	install := func(args ...string) *scene {
		s := newScene(t, cluster.Namespace(t), pushed)
		args = append(args, "NAMESPACE="+s.Name, "KUBECTL="+s.kubectl+" --kubeconfig="+s.Kubeconfig)
		output, err := store.Make(args...).CombinedOutput()
		require.NoError(t, err, "%s", output)
		s.Apply(app("web", 0, pushed.oldApp))
		return s
	}
	// These runs also bring the images to the node, so that no later deadline is spent on that.
	tekton := install("install-tekton", "IMAGE="+pushed.gate)
	task := startTask(tekton, map[string]string{"targets": "deploy/web"}, "[]")
	argo := install("install-argo", "IMAGE="+pushed.tools, "IMAGE_TARGET=tools", image.NewMirror(t).Flags)
	workflow := submitTemplate(argo, map[string]string{"targets": "deploy/web"})
	passed, _ := awaitTekton(tekton, task)
	assert.True(t, passed, "the Task that make installed")
	assert.Equal(t, "Succeeded", awaitWorkflow(argo, workflow).Phase, "the template that make installed")
	return pushed
}
