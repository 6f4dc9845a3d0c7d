package testbed

import (
	"context"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// PoolLabel sorts nodes into pools, so that the nodes one test adds do not change another's DaemonSets.
	PoolLabel = "testbed/pool"
	// DefaultPool holds the nodes that a cluster starts with.
	DefaultPool = "default"
	// DefaultNodes is how many those are.
	DefaultNodes = 2
)

// AddNode adds a ready node to the pool that is named after the namespace. The pool is tainted, so only
// a [DaemonSet] with that value for [PoolLabel] in its node selector uses it.
func (n *Namespace) AddNode(name string) *corev1.Node {
	n.t.Helper()
	node := n.Cluster.node(n.Name+"-"+name, n.Name)
	node.Spec.Taints = []corev1.Taint{{Key: PoolLabel, Value: n.Name, Effect: corev1.TaintEffectNoSchedule}}
	require.NoError(n.t, n.Cluster.addNode(n.t.Context(), node))
	return node
}

// LoseNode does what the node controller does when a kubelet falls silent: it marks the node and its pods as not ready.
func (n *Namespace) LoseNode(node *corev1.Node) {
	n.t.Helper()
	n.PatchStatus(node, `{"status": {"conditions": [{"type": "Ready", "status": "Unknown", "reason": "NodeStatusUnknown"}]}}`)
	node.Spec.Taints = append(node.Spec.Taints,
		corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule},
		corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute})
	n.patch(node, types.MergePatchType, map[string]any{"spec": node.Spec})
	for _, pod := range n.Pods("") {
		if pod.Spec.NodeName == node.Name {
			n.patch(pod, types.StrategicMergePatchType, `{"status": {"conditions": [{"type": "Ready", "status": "False"}]}}`, "status")
		}
	}
}

func (c *Cluster) addNode(ctx context.Context, node *corev1.Node) error {
	if err := c.Client.Apply(ctx, node); err != nil {
		return err
	}
	return c.Client.Patch(ctx, node, types.MergePatchType, map[string]any{"status": node.Status}, "status")
}

func (c *Cluster) node(name, pool string) *corev1.Node {
	return &corev1.Node{
		TypeMeta:   kind(corev1.SchemeGroupVersion, "Node"),
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{PoolLabel: pool, corev1.LabelHostname: name, corev1.LabelOSStable: "linux"}},
		Status: corev1.NodeStatus{
			Conditions:      []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: c.plane.kubelet.Port()}},
		},
	}
}
