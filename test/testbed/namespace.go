package testbed

import (
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/test/testbed/api"
	"github.com/rollout-gate/rollout-gate/test/testbed/kubelet"
)

// Namespace is one test's part of a cluster. Its methods fail the test on any error, and put objects that
// name no namespace in this one.
type Namespace struct {
	Name    string
	Cluster *Cluster
	// Config is the access that the gate and kubectl are given.
	Config *rest.Config
	// Kubeconfig is the path of a file with that access and this namespace as its default.
	Kubeconfig string

	t testing.TB
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Namespace creates a namespace that is named after the test.
func (c *Cluster) Namespace(t testing.TB) *Namespace {
	t.Helper()
	stem := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "-")
	return c.NamedNamespace(t, fmt.Sprintf("t%.24s-%.5s", stem, strings.ToLower(rand.Text())))
}

// NamedNamespace creates a namespace with a given name, for a test that needs the same one in several clusters.
func (c *Cluster) NamedNamespace(t testing.TB, name string) *Namespace {
	t.Helper()
	object := api.Ref("v1", "Namespace", "", name)
	require.NoError(t, c.Client.Apply(t.Context(), object))
	t.Cleanup(func() {
		if c.plane != nil {
			c.plane.kubelet.Abandon(name)
			return
		}
		require.NoError(t, c.Client.Delete(context.Background(), object, metav1.DeleteOptions{}))
	})
	return (&Namespace{Name: name, Cluster: c, t: t}).Through(c.Config)
}

// here returns a copy of an object that names a namespace.
func here[T api.Object](n *Namespace, object T) T {
	placed, _ := object.DeepCopyObject().(T)
	if placed.GetNamespace() == "" {
		placed.SetNamespace(n.Name)
	}
	return placed
}

// Apply creates or updates objects.
func (n *Namespace) Apply(objects ...api.Object) {
	n.t.Helper()
	for _, object := range objects {
		require.NoError(n.t, n.Cluster.Client.Apply(n.t.Context(), here(n, object)))
	}
}

// ApplyYAML applies every document of a manifest, and returns the objects.
func (n *Namespace) ApplyYAML(text string) []*unstructured.Unstructured {
	n.t.Helper()
	objects, err := api.Decode(text)
	require.NoError(n.t, err)
	for _, object := range objects {
		n.Apply(object)
	}
	return objects
}

// Roll applies built-in workloads and waits until they are rolled out.
func (n *Namespace) Roll(workloads ...api.Object) {
	n.t.Helper()
	n.Apply(workloads...)
	for _, workload := range workloads {
		n.AwaitRolledOut(workload)
	}
}

// AwaitRolledOut waits until a built-in workload has finished by its controller's account.
func (n *Namespace) AwaitRolledOut(workload api.Object) {
	n.t.Helper()
	n.Eventually(func(ctx context.Context) error { return n.Cluster.CheckRolledOut(ctx, here(n, workload)) })
}

// AwaitObserved waits until a built-in workload's controller has seen its latest edit. A gate with a short deadline
// that started sooner might report only that the controller never answered.
func (n *Namespace) AwaitObserved(workload api.Object) {
	n.t.Helper()
	n.Eventually(func(ctx context.Context) error { return n.Cluster.CheckObserved(ctx, here(n, workload)) })
}

// Patch sends a JSON merge patch.
func (n *Namespace) Patch(object api.Object, patch string) {
	n.t.Helper()
	n.patch(object, types.MergePatchType, patch)
}

// PatchStatus sends a JSON merge patch, which starts at the top of the object, to its status subresource.
func (n *Namespace) PatchStatus(object api.Object, patch string) {
	n.t.Helper()
	n.patch(object, types.MergePatchType, patch, "status")
}

// SetImage changes the image of the first container in spec.template.
func (n *Namespace) SetImage(workload api.Object, image string) {
	n.t.Helper()
	n.patch(workload, types.JSONPatchType, fmt.Sprintf(`[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": %q}]`, image))
}

// Behave makes a pod act on other words than its image's from now on. "ready" heals it.
func (n *Namespace) Behave(pod *corev1.Pod, words string) {
	n.t.Helper()
	n.Patch(pod, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, kubelet.BehaviourAnnotation, words))
}

// SetLog makes text the log of every container that has run.
func (n *Namespace) SetLog(text string) { n.Cluster.plane.kubelet.SetLog(n.Name, text) }

func (n *Namespace) patch(object api.Object, kind types.PatchType, patch any, subresource ...string) {
	n.t.Helper()
	require.NoError(n.t, n.Cluster.Client.Patch(n.t.Context(), here(n, object), kind, patch, subresource...))
}

// Delete deletes an object, and in the background what it owns.
func (n *Namespace) Delete(object api.Object) {
	n.t.Helper()
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	require.NoError(n.t, n.Cluster.Client.Delete(n.t.Context(), here(n, object), options))
}

// Get returns the server's copy of an object.
func Get[T api.Object](n *Namespace, object T) T {
	n.t.Helper()
	current, err := api.Get(n.t.Context(), n.Cluster.Client, here(n, object))
	require.NoError(n.t, err)
	return current
}

// List returns the objects of the same kind as like that match a label selector.
func List[T api.Object](n *Namespace, like T, selector string) []T {
	n.t.Helper()
	objects, err := api.List(n.t.Context(), n.Cluster.Client, here(n, like), selector)
	require.NoError(n.t, err)
	return objects
}

// Await returns the server's copy of an object once it exists and satisfies a condition.
func Await[T api.Object](n *Namespace, object T, condition func(T) bool) (current T) {
	n.t.Helper()
	n.Eventually(func(ctx context.Context) (err error) {
		if current, err = api.Get(ctx, n.Cluster.Client, here(n, object)); err == nil && !condition(current) {
			return fmt.Errorf("the condition does not hold for %v", current)
		}
		return err
	})
	return current
}

// Pods returns the pods that match a label selector.
func (n *Namespace) Pods(selector string) []*corev1.Pod {
	n.t.Helper()
	return List(n, &corev1.Pod{TypeMeta: kind(corev1.SchemeGroupVersion, "Pod")}, selector)
}

// AwaitPods returns the pods that satisfy a condition and are not terminating, once there are at least count.
func (n *Namespace) AwaitPods(count int, condition func(*corev1.Pod) bool) (pods []*corev1.Pod) {
	n.t.Helper()
	n.Eventually(func(context.Context) error {
		pods = slices.DeleteFunc(n.Pods(""), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil || !condition(pod) })
		if len(pods) < count {
			return fmt.Errorf("only %d of %d pods satisfy the condition", len(pods), count)
		}
		return nil
	})
	return pods
}

// WithImage is a condition for [Namespace.AwaitPods]: the kubelet has taken up a pod whose first container has this image.
func WithImage(image string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return pod.Spec.Containers[0].Image == image && pod.Status.StartTime != nil
	}
}

// Eventually waits until check returns no error.
func (n *Namespace) Eventually(check func(context.Context) error) {
	n.t.Helper()
	require.NoError(n.t, Eventually(n.t.Context(), check))
}

// Kubectl runs kubectl, which must succeed, and returns all that it printed.
func (n *Namespace) Kubectl(args ...string) string {
	n.t.Helper()
	args = append([]string{"--kubeconfig", n.Kubeconfig, "--cache-dir", filepath.Join(n.Cluster.folder, "kubectl")}, args...)
	output, err := exec.CommandContext(n.t.Context(), Tool(n.t, "kubectl"), args...).CombinedOutput()
	require.NoError(n.t, err, "%s", output)
	return string(output)
}

// Gate runs the binary in this namespace to its end.
func (n *Namespace) Gate(args ...string) Run {
	n.t.Helper()
	return n.StartGate(args...).Wait()
}

// StartGate starts the binary in this namespace.
func (n *Namespace) StartGate(args ...string) *Process {
	n.t.Helper()
	return Command{Args: args, Kubeconfig: n.Kubeconfig}.Start(n.t)
}
