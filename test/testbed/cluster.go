package testbed

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rollout-gate/rollout-gate/test/testbed/api"
	"github.com/rollout-gate/rollout-gate/test/toolbox"
)

// Cluster is a cluster with an administrator's access.
type Cluster struct {
	Client *api.Client
	Config *rest.Config
	// Kubeconfig is the path of a file with the same access.
	Kubeconfig string

	folder string
	plane  *controlPlane // nil for a cluster that the testbed did not start
}

const testsPerCore = 8

var shared struct {
	once    sync.Once
	cluster *Cluster
	err     error
}

// Main runs a package's tests and then stops the [Shared] cluster. Call it from TestMain.
func Main(m *testing.M) int {
	// These tests mostly wait, so more of them run at once than there are cores, unless -parallel is given.
	if err := flag.Set("test.parallel", strconv.Itoa(testsPerCore*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	code := m.Run()
	if shared.cluster != nil {
		if err := shared.cluster.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
	}
	return code
}

// Shared returns the cluster that a package's tests have in common, starting it on first use.
// A test that stops any part of a cluster needs a [New] one.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	shared.once.Do(func() { shared.cluster, shared.err = Start(context.Background()) })
	require.NoError(t, shared.err)
	return shared.cluster
}

// New starts a cluster that lasts as long as the test.
func New(t testing.TB) *Cluster {
	t.Helper()
	cluster, err := Start(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Stop()) })
	return cluster
}

// Connect returns the cluster that a kubeconfig file's current context names. It has its own nodes and kubelets.
func Connect(t testing.TB, kubeconfig string) *Cluster {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	require.NoError(t, rest.LoadTLSFiles(config))
	cluster := &Cluster{folder: t.TempDir()}
	require.NoError(t, cluster.connect(config))
	return cluster
}

func (c *Cluster) connect(config *rest.Config) (err error) {
	c.Config, c.Kubeconfig = config, filepath.Join(c.folder, "kubeconfig")
	if c.Client, err = api.NewClient(config); err != nil {
		return err
	}
	return writeKubeconfig(c.Kubeconfig, Context{Name: "testbed", Config: config})
}

// InstallCRDs applies the CustomResourceDefinitions in YAML files, ignoring other objects, and waits until they are served.
// Conversion webhooks are left out, since nothing here serves them.
func (c *Cluster) InstallCRDs(t testing.TB, files ...string) {
	t.Helper()
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		c.InstallCRDText(t, string(text))
	}
}

// InstallCRDText is [Cluster.InstallCRDs] for YAML text.
func (c *Cluster) InstallCRDText(t testing.TB, text string) {
	t.Helper()
	objects, err := api.Decode(text)
	require.NoError(t, err)
	for _, object := range objects {
		if object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		unstructured.RemoveNestedField(object.Object, "spec", "conversion")
		require.NoError(t, c.Client.Apply(t.Context(), object))
		require.NoError(t, Eventually(t.Context(), func(ctx context.Context) error { return c.checkServed(ctx, object) }))
	}
}

func (c *Cluster) checkServed(ctx context.Context, definition *unstructured.Unstructured) error {
	var parsed struct {
		Spec struct {
			Group    string
			Names    struct{ Kind string }
			Versions []struct {
				Name   string
				Served bool
			}
		}
	}
	if err := convert(definition, &parsed); err != nil {
		return err
	}
	for _, version := range parsed.Spec.Versions {
		if !version.Served {
			continue
		}
		if _, err := api.List(ctx, c.Client, api.Ref(parsed.Spec.Group+"/"+version.Name, parsed.Spec.Names.Kind, "", ""), ""); err != nil {
			return err
		}
	}
	return nil
}

// StartController runs a program until the test ends, with KUBECONFIG naming this cluster and with cloud SDKs kept
// from looking for a metadata service. Its environment is otherwise command.Env alone. Its log is shown if the test fails.
func (c *Cluster) StartController(t testing.TB, command *exec.Cmd) *Daemon {
	t.Helper()
	command.Env = append([]string{
		"KUBECONFIG=" + c.Kubeconfig, "AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=none", "AWS_SECRET_ACCESS_KEY=none",
	}, command.Env...)
	daemon, err := StartDaemon(command, filepath.Join(t.TempDir(), "controller.log"))
	require.NoError(t, err)
	t.Cleanup(func() {
		daemon.Stop()
		if t.Failed() {
			t.Logf("%s printed:\n%s", filepath.Base(command.Path), daemon.Log())
		}
	})
	return daemon
}

// Tool returns the path of a pinned program, such as kubectl or prometheus, installing it on first use.
func Tool(t testing.TB, program string) string {
	t.Helper()
	path, err := toolbox.Path(t.Context(), program)
	require.NoError(t, err)
	return path
}

// convert copies between two shapes of the same JSON.
func convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}
