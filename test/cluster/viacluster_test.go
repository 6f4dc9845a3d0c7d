package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// echoAuthorization serves a script that answers with the Authorization header that it got. Busybox's httpd passes
// that header on to scripts, unless its scheme is Basic.
const echoAuthorization = `busybox mkdir -p /www/cgi-bin && cd /www &&
busybox cat >cgi-bin/echo <<'END'
#!/bin/sh
echo "Content-Type: application/json"
echo
echo "{\"seen\": \"header:$HTTP_AUTHORIZATION\"}"
END
busybox chmod +x cgi-bin/echo && exec busybox httpd -f -p 8080 -h /www`

func TestViaClusterReachesAServerInARealPod(t *testing.T) {
	t.Parallel()
	ns := testbed.Connect(t, setting(t, "KUBECONFIG")).Namespace(t)
	testbed.Await(ns, api.Ref("v1", "ServiceAccount", "", "default"), func(*unstructured.Unstructured) bool { return true })
	pod := shell(t, echoAuthorization)
	pod.Containers[0].ReadinessProbe = &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(8080)}}, PeriodSeconds: 2,
	}
	ns.Apply(deployment(pod))
	ns.ApplyYAML("{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}")
	testbed.Command{Args: []string{"wait", "deploy/web"}, Kubeconfig: ns.Kubeconfig, Patience: patience}.Run(t).Require(result.Succeeded)

	template := filepath.Join(t.TempDir(), "echo.yaml")
	require.NoError(t, os.WriteFile(template, []byte(`{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: echo},
  spec: {metrics: [{name: echo, successCondition: 'result == "header:"', consecutiveErrorLimit: 12,
    provider: {web: {url: "http://web.`+ns.Name+`.svc/cgi-bin/echo", jsonPath: "{$.seen}"}}}]}}`), 0o600))

	// A service account's credentials are a bearer token, so they are what the pod would see if they leaked.
	// The metric's retries cover the time until the Service has its endpoint.
	run := ns.WithRole("proxying", testbed.Rule("get", "", "services/proxy")).Gate("analyze", "--via-cluster", "--analysis="+template)
	assert.Equal(t, "metric echo passed", run.Require(result.Succeeded).Result.Message)
}
