package faults

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/faults/proxy"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "input.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// keepsSecrets runs a command to the wanted outcome, and looks for the secrets in all that it left.
func keepsSecrets(t *testing.T, command testbed.Command, want result.Outcome, secrets ...string) {
	t.Helper()
	out := outputs(t.TempDir())
	command.Env = out.env()
	run := command.Run(t)
	r := out.requireWhole(t, run.ExitCode)
	assert.Equal(t, want, r.Outcome, r.Message)
	out.assertNoSecret(t, run, secrets...)
}

func TestNoCredentialAppearsInAnyOutput(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	secret := rand.Text()
	web := testbed.Deployment("web", 1, "web:v2-crash")
	web.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "PASSWORD", Value: secret}}
	web.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"env": "` + secret + `"}`}
	ns.Apply(web)
	certificate, key, err := cert.GenerateSelfSignedCertKey("gate", nil, nil)
	require.NoError(t, err)
	keyLine, encodedKey := strings.Split(string(key), "\n")[2], base64.StdEncoding.EncodeToString(key)[100:160]

	for name, c := range map[string]struct {
		change func(*rest.Config, *proxy.Proxy)
		flags  []string
		want   result.Outcome
	}{
		"a failed rollout": {want: result.Failed},
		"a refused token":  {flags: []string{"--token", secret}, want: result.Error},
		"a mistyped flag":  {flags: []string{"--tokn=" + secret}, want: result.Invalid},
		"a server that echoes the token": {want: result.Unreachable, change: func(_ *rest.Config, p *proxy.Proxy) {
			p.Interfere(proxy.Interference{Status: http.StatusInternalServerError})
		}},
		"a password in the address": {want: result.Unreachable, change: func(config *rest.Config, p *proxy.Proxy) {
			config.Host = strings.Replace(config.Host, "//", "//gate:"+secret+"@", 1)
			p.GoDown()
		}},
		"a damaged key": {want: result.Invalid, change: func(config *rest.Config, _ *proxy.Proxy) { config.KeyData = key[:len(key)/2] }},
		"a plugin that prints a bare token": {want: result.Error, change: func(config *rest.Config, _ *proxy.Proxy) {
			config.BearerToken, config.CertData, config.KeyData = "", nil, nil
			config.ExecProvider = &clientcmdapi.ExecConfig{
				APIVersion: "client.authentication.k8s.io/v1", Command: "echo", Args: []string{"token:", secret}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			between := startProxy(t, ns, true)
			config := between.Config()
			config.CertData, config.KeyData = certificate, key
			if c.change != nil {
				c.change(config, between)
			}
			keepsSecrets(t, testbed.Command{
				Args:       append([]string{"wait", "deploy/web", "--fault-grace=1s", "--outage-timeout=5s"}, c.flags...),
				Kubeconfig: testbed.WriteKubeconfig(t, testbed.Context{Name: "test", Config: config, Namespace: ns.Name}),
			}, c.want, secret, between.Token(), keyLine, encodedKey)
		})
	}
}

func TestABrokenKubeconfigIsNotQuoted(t *testing.T) {
	t.Parallel()
	secret := rand.Text()
	for _, content := range []string{
		"users:\n- name: a\n  user:\n    token: %s\n   bad: indent\n",
		"users:\n- name: a\n  user:\n    token: *%s\n",
		"users:\n- name: a\n  user: {token: %[1]s}\n- name: a\n  user: {token: %[1]s}\n",
		"%s",
	} {
		keepsSecrets(t, testbed.Command{Args: []string{"wait", "deploy/web"}, Kubeconfig: writeFile(t, fmt.Sprintf(content, secret))}, result.Invalid, secret)
	}
}

func TestNoSecretArgumentAppearsInAnyOutput(t *testing.T) {
	t.Parallel()
	ns, secret := testbed.Shared(t).Namespace(t), rand.Text()
	ns.Kubectl("create", "secret", "generic", "metrics", "--from-literal=key="+secret)
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/broken" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprintf(w, `{"value": %q}`, request.URL.RawQuery+" "+request.Header.Get("X-Key"))
	}))
	t.Cleanup(echo.Close)
	for path, want := range map[string]result.Outcome{"/working": result.AnalysisFailed, "/broken": result.Error} {
		template := writeFile(t, `apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: echo}
spec:
  args: [{name: key, valueFrom: {secretKeyRef: {name: metrics, key: key}}}]
  metrics:
  - name: echo
    consecutiveErrorLimit: 0
    successCondition: result == "{{args.key}}"
    provider:
      web: {url: "`+echo.URL+path+`?key={{args.key}}", headers: [{key: X-Key, value: "{{args.key}}"}], jsonPath: "{$.value}"}
`)
		keepsSecrets(t, testbed.Command{Args: []string{"analyze", "--analysis", template}, Kubeconfig: ns.Kubeconfig}, want, secret)
	}
}
