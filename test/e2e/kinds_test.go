package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// kindDeadline is short enough to outlast in a test, and long enough for a controller on a loaded machine.
const (
	kindDeadline     = 20 * time.Second
	kindDeadlineFlag = "--progress-deadline=20s"
)

// runKindCases runs each case at once, in a namespace of its own.
func runKindCases(t *testing.T, cluster *testbed.Cluster, cases map[string]func(*testing.T, *testbed.Namespace)) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, cluster.Namespace(t))
		})
	}
}

// kindPodTemplate is JSON, and so YAML too.
func kindPodTemplate(image string) string {
	return fmt.Sprintf(`{"metadata": {"labels": {"app": "web"}},
		"spec": {"containers": [{"name": "app", "image": %q, "readinessProbe": {"httpGet": {"port": 8080}}}]}}`, image)
}

// kindStatus returns one field of an object's current status.
func kindStatus(ns *testbed.Namespace, object *unstructured.Unstructured, field string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(testbed.Get(ns, object).Object, "status", field)
	return value
}

// kindQuota limits a resource, and returns once the limit is enforced.
func kindQuota(ns *testbed.Namespace, resource string, limit int) {
	quota := ns.ApplyYAML(fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: limit}, spec: {hard: {%s: "%d"}}}`, resource, limit))[0]
	testbed.Await(ns, quota, func(current *unstructured.Unstructured) bool {
		_, counted, _ := unstructured.NestedString(current.Object, "status", "used", resource)
		return counted
	})
}

// kindStatusSays is a condition for testbed.Await.
func kindStatusSays(text string) func(*unstructured.Unstructured) bool {
	return func(object *unstructured.Unstructured) bool {
		return strings.Contains(fmt.Sprint(object.Object["status"]), text)
	}
}
