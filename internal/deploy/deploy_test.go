//go:build unix

package deploy_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/internal/deploy"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var cluster = deploy.Cluster{Name: "eu-1", Group: "canary", Kubeconfig: &clientcmdapi.Config{
	AuthInfos: map[string]*clientcmdapi.AuthInfo{"deployer": {Token: "s3cret-t0ken"}},
}}

func shell(script string, environ ...string) deploy.Command {
	return deploy.Command{Words: []string{"sh", "-c", script}, Environ: append(os.Environ(), environ...), TailLines: 2}
}

func run(t *testing.T, command deploy.Command) (string, *result.Cause) {
	t.Helper()
	var out strings.Builder
	failure := command.Run(t.Context(), cluster, &out)
	return out.String(), failure
}

func TestTheCommandGetsItsClusterAndNoneOfTheGatesSettings(t *testing.T) {
	out, failure := run(t, shell(`env | grep -E '^(ROLLOUT_GATE|OWN)_' | sort`, "ROLLOUT_GATE_RESULT_FILE=result.json", "OWN_TAG=2"))
	require.Nil(t, failure)
	require.Equal(t, "OWN_TAG=2\nROLLOUT_GATE_FLEET_CLUSTER=eu-1\nROLLOUT_GATE_FLEET_GROUP=canary\n", out)
}

func TestTheKubeconfigIsPrivateAndRemoved(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	out, failure := run(t, shell(`ls -l "$KUBECONFIG"; grep token: "$KUBECONFIG"; exit 1`, "KUBECONFIG=everything"))
	require.True(t, strings.HasPrefix(out, "-rw-------"), out)
	require.Contains(t, out, folder)
	require.Contains(t, out, "token: *****")
	require.NotContains(t, failure.LogTail, "s3cret")
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestEverySecretOfTheContextIsMasked(t *testing.T) {
	config := &clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"c": {Server: "https://me:s3cret-server@eu.invalid", ProxyURL: "http://me:s3cret%2Fproxy@proxy.invalid"}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"u": {
			Password: "s3cret-password", ClientKeyData: []byte("a key that is private"),
			AuthProvider: &clientcmdapi.AuthProviderConfig{Config: map[string]string{"access-token": "s3cret-access"}},
			Exec: &clientcmdapi.ExecConfig{Env: []clientcmdapi.ExecEnvVar{
				{Name: "AWS_SECRET_ACCESS_KEY", Value: "s3cret-cloud"}, {Name: "AWS_PROFILE", Value: "production"},
			}},
		}},
	}
	var out strings.Builder
	require.Nil(t, shell(`cat "$KUBECONFIG"`).Run(t.Context(), deploy.Cluster{Kubeconfig: config}, &out))
	require.NotContains(t, out.String(), "s3cret")
	require.Contains(t, out.String(), "client-key-data: *****")
	require.Contains(t, out.String(), "value: production")
}

func TestSecretsInVariablesArgumentsAndOutputAreMasked(t *testing.T) {
	command := shell(`echo "$DB_PASSWORD $2 ${4#*=} ${5##*=}"; echo cannot reach postgres://app:s3cret-url@db/shop; exit 1`,
		"DB_PASSWORD=s3cret-variable")
	command.Words = append(command.Words, "sh", "--token", "s3cret-flag", "--set", "db.password=s3cret-set", "--set=a=1,apiKey=s3cret-list")
	out, failure := run(t, command)
	require.Equal(t, "***** ***** ***** *****\ncannot reach postgres://app:*****@db/shop\n", out)
	require.Equal(t, out, failure.LogTail+"\n")
}

func TestACommandMayReadItsInputOrNot(t *testing.T) {
	for script, want := range map[string]string{"head -n 1": "kind: List\n", "true": ""} {
		command := shell(script)
		command.Stdin = []byte(strings.Repeat("kind: List\n", 100_000))
		out, failure := run(t, command)
		require.Nil(t, failure)
		require.Equal(t, want, out)
	}
}

func TestAScriptThatCannotStartSaysWhy(t *testing.T) {
	for _, text := range []string{"#!/bin/sh\r\ntrue\r\n", "true\n"} {
		path := filepath.Join(t.TempDir(), "deploy.sh")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o700))
		_, failure := run(t, deploy.Command{Words: []string{path}})
		require.Contains(t, failure.Message, "a script needs Unix line endings, and a #! line")
	}
}

func TestAFailureHasTheExitCodeAndTheEndOfTheOutput(t *testing.T) {
	out, failure := run(t, shell(`printf 'one\r'; echo two >&2; echo; printf 'three\377'; exit 7`))
	require.Equal(t, "one\ntwo\nthree\xff\n", out)
	require.Equal(t, "sh exited with code 7", failure.Message)
	require.Equal(t, 7, *failure.ExitCode)
	require.Equal(t, "two\nthree\uFFFD", failure.LogTail)

	_, failure = run(t, shell(`head -c 300000 /dev/zero | tr '\0' x; kill -9 $$`))
	require.Equal(t, "sh was ended by a signal: killed", failure.Message)
	require.Less(t, len(failure.LogTail), 2100)
}

func TestStoppingEndsChildrenThatIgnoreTheSignal(t *testing.T) {
	// The pipe reaches its end only when the child that holds it is gone.
	pipe := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan *result.Cause)
	go func() {
		ended <- shell(`(trap '' TERM; echo ready; sleep 60; echo survived) >"$PIPE" & wait`, "PIPE="+pipe).Run(ctx, cluster, io.Discard)
	}()
	file, err := os.Open(pipe)
	require.NoError(t, err)
	defer file.Close()
	lines := bufio.NewScanner(file)
	require.True(t, lines.Scan())
	cancel()
	require.NotNil(t, <-ended)
	require.False(t, lines.Scan(), lines.Text())
}

func TestABackgroundChildDoesNotHoldUpACommandThatSucceeded(t *testing.T) {
	out, failure := run(t, shell(`(while echo; do sleep 1; done) & echo done`))
	require.Nil(t, failure)
	require.Contains(t, out, "done")
}

func TestCheck(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("plain.sh", nil, 0o600))
	require.NoError(t, shell("").Check())
	for program, want := range map[string]string{
		"no-such-program":        `"no-such-program" is not on the PATH`,
		"./missing.sh":           `"./missing.sh" does not exist`,
		"./plain.sh":             `"./plain.sh" cannot be run: permission denied`,
		"kubectl --token s3cret": "give each word on its own",
	} {
		err := deploy.Command{Words: []string{program}}.Check()
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "s3cret")
	}
}
