package wrappers

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/image"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const maxCompressedBytes = 20_000_000

type imageConfig struct {
	User       string
	Entrypoint []string
	Labels     map[string]string
}

// A builtImage is an image in a test's store.
type builtImage struct {
	store *image.Store
	name  string
}

func (b builtImage) config(t *testing.T) imageConfig {
	t.Helper()
	var inspected struct{ OCIv1 struct{ Config imageConfig } }
	require.NoError(t, json.Unmarshal([]byte(b.store.For(t).Run("inspect", "--type", "image", b.name)), &inspected))
	return inspected.OCIv1.Config
}

// run starts the image's entrypoint with arguments, and returns its exit code.
func (b builtImage) run(t *testing.T, flags []string, args ...string) int {
	t.Helper()
	command := b.store.Command(slices.Concat([]string{"run"}, flags, []string{b.store.For(t).Run("from", b.name), "--"}, b.config(t).Entrypoint, args)...)
	command.Stdout = t.Output()
	command.Stderr = t.Output()
	_ = command.Run() // Callers check the exit code.
	return command.ProcessState.ExitCode()
}

// verdict runs the gate and returns its result file, with which the exit code must agree.
func (b builtImage) verdict(t *testing.T, flags []string, args ...string) result.Result {
	t.Helper()
	out := writableFolder(t)
	code := b.run(t, append(flags, "--volume="+out+":/out", "--env=ROLLOUT_GATE_RESULT_FILE=/out/result.json"), args...)
	// The file belongs to the image's user, and anyone may read it.
	ended := parse[result.Result](t, read(t, out+"/result.json"))
	assert.Equal(t, ended.ExitCode, code)
	return ended
}

// writableFolder returns an empty folder in which the image's user may write.
func writableFolder(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	require.NoError(t, os.Chmod(folder, 0o777))
	return folder
}

// mount returns the flag that shows these files, which anyone may read, at a folder in the container.
func mount(t *testing.T, destination string, files map[string]string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "files")
	for name, content := range files {
		write(t, filepath.Join(folder, name), content)
	}
	return "--volume=" + folder + ":" + destination
}

func TestImage(t *testing.T) {
	t.Parallel()
	store := image.NewStore(t)
	gate := builtImage{store, store.BuildGate()}

	t.Run("is labelled and is not root", func(t *testing.T) {
		config := gate.config(t)
		assert.Equal(t, "65532:65532", config.User)
		assert.Equal(t, image.Version, config.Labels["org.opencontainers.image.version"])
	})
	t.Run("is small and holds only the stamped binary and certificates", func(t *testing.T) { checkContents(t, gate) })
	t.Run("passes a good rollout with a kubeconfig", func(t *testing.T) {
		ns := testbed.Shared(t).Namespace(t)
		ns.Apply(testbed.Deployment("web", 2, "shop/web:v1"))
		flags := []string{mount(t, "/kube", map[string]string{"config": read(t, ns.Kubeconfig)})}
		ended := gate.verdict(t, flags, "wait", "deploy/web", "--kubeconfig=/kube/config")
		assert.Equal(t, result.Succeeded, ended.Outcome)
		assert.Zero(t, ended.ExitCode)
	})
	for _, platform := range []string{"tekton", "argo-workflows"} {
		t.Run("explains a stall with the pod's credentials and the RBAC for "+platform, func(t *testing.T) {
			checkInCluster(t, gate, platform+"/rbac.yaml")
		})
		t.Run("rolls back only with the example's account for "+platform, func(t *testing.T) { checkRollbackInCluster(t, gate, platform) })
	}
	t.Run("names the tools image when asked to run Helm", func(t *testing.T) {
		flags := []string{mount(t, "/kube", map[string]string{"config": read(t, testbed.Shared(t).Kubeconfig)})}
		ended := gate.verdict(t, flags, "run", "helm/shop", "--kubeconfig=/kube/config", "--", "helm", "upgrade")
		assert.Contains(t, ended.Message, `"helm" is not on the PATH; the default image only gates`)
	})
	t.Run("as the container action", func(t *testing.T) { checkContainerAction(t, gate) })
}

func checkContents(t *testing.T, gate builtImage) {
	t.Helper()
	exported := filepath.Join(t.TempDir(), "image")
	gate.store.For(t).Run("push", gate.name, "oci:"+exported)
	type blob struct {
		Digest string
		Size   int
	}
	path := func(b blob) string { return filepath.Join(exported, "blobs", strings.Replace(b.Digest, ":", "/", 1)) }
	manifest := parse[struct{ Manifests []blob }](t, read(t, exported+"/index.json")).Manifests[0]
	var files []string
	size := 0
	unpacked := t.TempDir()
	for _, layer := range parse[struct{ Layers []blob }](t, read(t, path(manifest))).Layers {
		size += layer.Size
		files = append(files, strings.Fields(run(t, "tar", "-C", unpacked, "-xvzf", path(layer)))...)
	}
	files = slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "/") })
	assert.ElementsMatch(t, []string{"etc/ssl/certs/ca-certificates.crt", "usr/local/bin/rollout-gate"}, files)
	assert.Contains(t, run(t, unpacked+"/usr/local/bin/rollout-gate", "version"), image.Version)
	assert.Less(t, size, maxCompressedBytes)
	t.Logf("The image is %d bytes compressed.", size)
}

func checkInCluster(t *testing.T, gate builtImage, rbac string) {
	t.Helper()
	ns := testbed.Shared(t).Namespace(t)
	ns.ApplyYAML(read(t, inRepository(t, rbac)))
	ns.AwaitAllowed("rollout-gate", testbed.Rule("get", "apps", "deployments"))
	stall(ns)
	flags := podCredentials(t, ns, "rollout-gate")

	ended := gate.verdict(t, flags, "wait", "deploy/web", "--progress-deadline=3s")

	require.Equal(t, result.DeadlineExceeded, ended.Outcome, ended.Message)
	assert.Equal(t, 3, ended.ExitCode)
	assert.NotEmpty(t, ended.Targets[0].Causes)
	assert.Empty(t, ended.Warnings, "a missing permission would be a warning")
}

func checkRollbackInCluster(t *testing.T, gate builtImage, platform string) {
	t.Helper()
	ns := testbed.Shared(t).Namespace(t)
	ns.ApplyYAML(read(t, inRepository(t, platform+"/rbac.yaml")))
	ns.ApplyYAML(read(t, inRepository(t, "examples/"+platform+"/rbac-actions.yaml")))
	ns.AwaitAllowed("rollout-gate-actions", testbed.Rule("get", "apps", "deployments"))
	web := testbed.Deployment("web", 1, "shop/web:v1")
	ns.Roll(web)
	for _, bad := range []string{firstBadImage, secondBadImage} {
		ns.SetImage(web, bad)
		ns.AwaitPods(1, testbed.WithImage(bad))
	}
	gateAs := func(account string) result.Result {
		return gate.verdict(t, podCredentials(t, ns, account), "wait", "deploy/web", "--expect-image="+secondBadImage, "--on-failure=rollback")
	}

	refused := gateAs("rollout-gate")
	require.Equal(t, result.Error, refused.Outcome, refused.Message)
	assert.Contains(t, refused.Message, "patch")
	require.Equal(t, secondBadImage, webImage(ns))

	ended := gateAs("rollout-gate-actions")
	require.Equal(t, result.Failed, ended.Outcome, ended.Message)
	assert.Equal(t, result.ActionDone, ended.RollbackOutcome(), ended.Actions)
	assert.Empty(t, ended.Warnings)
	assert.Equal(t, "shop/web:v1", webImage(ns))
}

// podCredentials returns the flags that give a container what a pod of this service account has.
func podCredentials(t *testing.T, ns *testbed.Namespace, account string) []string {
	t.Helper()
	server, err := url.Parse(ns.Config.Host)
	require.NoError(t, err)
	return []string{
		"--env=KUBERNETES_SERVICE_HOST=" + server.Hostname(), "--env=KUBERNETES_SERVICE_PORT=" + server.Port(),
		mount(t, "/var/run/secrets/kubernetes.io/serviceaccount", map[string]string{
			"token": ns.Token(account), "ca.crt": string(ns.Config.CAData), "namespace": ns.Name,
		}),
	}
}
