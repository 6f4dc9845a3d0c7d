package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func TestCLIFollowsKubeconfigContexts(t *testing.T) {
	t.Parallel()
	staging, prod := testbed.Shared(t).Namespace(t), testbed.Shared(t).Namespace(t)
	web := testbed.Deployment("web", 1, "web:v1")
	staging.Roll(web)
	prod.Roll(web)
	prod.SetImage(web, "web:v2-unready")
	prod.AwaitObserved(web)
	prod.AwaitPods(1, testbed.WithImage("web:v2-unready"))
	first := testbed.WriteKubeconfig(t, testbed.Context{Name: "staging", Config: staging.Config, Namespace: staging.Name})
	second := testbed.WriteKubeconfig(t, testbed.Context{Name: "prod", Config: prod.Config, Namespace: prod.Name})
	both := first + string(os.PathListSeparator) + second

	cliRun(t, both, "status deploy/web").Require(result.Succeeded)
	cliRun(t, both, "--context prod status deploy/web").Require(result.Progressing)
	cliRun(t, both, "status deploy/web -n "+staging.Name, "CONTEXT=prod").Require(result.Succeeded)
	cliRun(t, first, "status deploy/web --kubeconfig "+second).Require(result.Progressing)

	run := cliRun(t, both, "wait deploy/web --context prod --progress-deadline 2").Require(result.DeadlineExceeded)
	require.Regexp(t, "--context[ =]prod", run.Target("web").RollbackCommand)
}

func TestCLISaysWhyThereIsNoCluster(t *testing.T) {
	t.Parallel()
	for kubeconfig, cause := range map[string]string{
		"":                                 "no cluster is configured",
		filepath.Join(t.TempDir(), "gone"): "gone is missing",
		cliFile(t, "config", "{apiVersion: v1, kind: Config, contexts: [{name: a, context: {cluster: a}}]}"): "choose one with --context",
		cliFile(t, "config", "users: [{user: {token: hunter2}"):                                              "config",
		"apiVersion: v1\nusers:\n- user:\n    token: hunter2\n":                                              "not its content",
	} {
		run := cliRun(t, kubeconfig, "wait deploy/web").Require(result.Invalid)
		require.Contains(t, run.Result.Message, cause)
		require.NotContains(t, run.Stdout+run.Stderr, "hunter2")
	}
}

func TestCLIConnectsByFlagsAlone(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.Roll(testbed.Deployment("web", 1, "web:v1"))
	token := ns.WithRole("reader", testbed.Rule("get", "apps", "deployments")).Config.BearerToken
	args := "wait deploy/web --request-timeout 20 -n " + ns.Name + " -s " + ns.Config.Host
	trusted := args + " --certificate-authority " + cliFile(t, "ca.crt", string(ns.Config.CAData))

	cliRun(t, "", trusted+" --token "+token).Require(result.Succeeded)
	cliRun(t, "", args+" --insecure-skip-tls-verify", "TOKEN="+token+"\n").Require(result.Succeeded)
	require.Equal(t, "Untrusted", cliRun(t, "", args+" --outage-timeout 1 --token "+token).Require(result.Error).Result.Reason)
	refused := cliRun(t, "", trusted+" --outage-timeout 1 --token not-the-right-token").Require(result.Error)
	require.Equal(t, "Unauthorized", refused.Result.Reason)
	require.NotContains(t, refused.Stdout+refused.Stderr+refused.Summary, "not-the-right-token")

	ns.Gate("wait", "deploy/web", "--as", "system:serviceaccount:"+ns.Name+":reader").Require(result.Succeeded)
	require.Equal(t, "Forbidden", ns.Gate("wait", "deploy/web", "--as", "nobody").Require(result.Error).Result.Reason)
}

func TestCLIUsesCredentialPlugins(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.Roll(testbed.Deployment("web", 1, "web:v1"))
	token := ns.WithRole("reader", testbed.Rule("get", "apps", "deployments")).Config.BearerToken
	through := func(command string, args ...string) testbed.Run {
		config := rest.AnonymousClientConfig(ns.Config)
		config.ExecProvider = &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", Command: command, Args: args,
			InstallHint: "Install it with the cloud's SDK.", InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		}
		run := ns.Through(config).Gate("wait", "deploy/web", "--outage-timeout=2s")
		require.NotContains(t, run.Stdout+run.Stderr+run.Summary, token)
		require.NotRegexp(t, `(?m)^[IWE]\d{4} `, run.Stderr, "a library's log line")
		return run
	}

	through("echo", `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "`+token+`"}}`).
		Require(result.Succeeded)
	missing := through("no-such-auth-plugin").Require(result.Error)
	require.Regexp(t, `"no-such-auth-plugin".*Install it with`, missing.Result.Message)
	failing := through("sh", "-c", "echo 'the SSO session has expired' >&2; exit 3").Require(result.Error)
	require.Contains(t, failing.Result.Message, "exit code 3")
	require.Contains(t, failing.Stderr, "the SSO session has expired")
	require.Contains(t, through("echo", token).Require(result.Error).Result.Message, "did not print an ExecCredential")
}

func TestCLIPrintsAnUndoForTheSameCluster(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	web := testbed.Deployment("web", 1, "web:v1")
	ns.Roll(web)
	ns.SetImage(web, "web:v2-unready")
	ns.AwaitObserved(web)
	ns.AwaitPods(1, testbed.WithImage("web:v2-unready"))
	staging := testbed.WriteKubeconfig(t, testbed.Context{Name: "staging", Config: ns.Config, Namespace: ns.Name})

	run := cliRun(t, "", "wait deploy/web --progress-deadline 2 --kubeconfig "+staging).Require(result.DeadlineExceeded)
	require.Equal(t, &result.Connection{Context: "staging", Server: ns.Config.Host, Kubeconfig: staging}, run.Result.Cluster)
	undo := run.Target("web").RollbackCommand
	require.Regexp(t, "--context[ =]staging", undo)
	require.Contains(t, undo, staging)
}
