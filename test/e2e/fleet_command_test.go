package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func fleetFailedCommandGivesItsOutput(s *fleetScene) {
	s.plan("ProgressivePerGroup", "", "canary: eu-1", "prod: us-1")
	run := s.command("deploy/web", "--", "sh", "-c", "echo ::error::chart; echo no such chart for ${0#*=} >&2; exit 4", "--token=s3cret-word").Run(s).Require(result.Failed)
	require.Equal(s, "eu-1=Failed us-1=ToApply", fleetStatuses(run))
	require.Equal(s, "CommandFailed", run.Result.Reason)
	require.Contains(s, run.Headline(), "sh exited with code 4")
	require.NotContains(s, run.Result.Message+fleetCluster(run, "eu-1").Message, "no such chart")
	require.Contains(s, run.Summary, "no such chart")
	require.Equal(s, "::error::chart\nno such chart for *****", fleetCluster(run, "eu-1").Causes[0].LogTail)
	require.Contains(s, run.Stderr, "[eu-1] no such chart for *****\n")
	require.NotContains(s, run.Stderr+run.Stdout+run.Summary, "s3cret-word")
}

// fleetHungCommand has a child that ignores SIGTERM, and that adds to the file "alive" for as long as it lives.
const fleetHungCommand = `(trap '' TERM; while echo yes >>alive; do sleep 0.1; done) & echo "$KUBECONFIG" >kubeconfig-path; echo hanging; wait`

func (s *fleetScene) requireCommandIsGone() {
	s.Helper()
	before := s.read("alive")
	time.Sleep(time.Second)
	require.Equal(s, before, s.read("alive"), "the command's child still runs")
	require.NoFileExists(s, s.read("kubeconfig-path")[0])
}

func fleetDeadlineStopsAHungCommand(s *fleetScene) {
	s.plan("All", "progressDeadline: "+roomyLimit.String(), "prod: eu-1")
	run := s.command("deploy/web", "--", "sh", "-c", fleetHungCommand).Run(s).Require(result.DeadlineExceeded)
	require.Equal(s, "eu-1=TimeOut", fleetStatuses(run))
	require.Equal(s, "hanging", fleetCluster(run, "eu-1").Causes[0].LogTail)
	s.requireCommandIsGone()
}

// This runs beside no other test, since the command uses up most of the time that the gate has after a signal.
func TestFleetSignalStopsCommandsAndWritesFiles(t *testing.T) {
	s := newFleetScene(t, []*testbed.Cluster{testbed.Shared(t)}, "eu-1", "us-1")
	s.plan("Progressive", "maxConcurrency: 1, maxFailures: 2", "prod: eu-1, us-1")
	gate := s.command("deploy/web", "--state=state.json", "--", "sh", "-c", fleetHungCommand).Start(s)
	gate.AwaitOutput("hanging")
	s.awaitWord("alive", "yes")
	gate.Signal(syscall.SIGTERM)
	run := gate.Wait().RequireExit(result.Cancelled, 143)
	require.Equal(s, "eu-1=Progressing us-1=ToApply", fleetStatuses(run))
	require.Subset(s, s.read("state.json"), []string{`"Progressing",`, `"ToApply"`})
	s.requireCommandIsGone()
}

func fleetCommandGetsOnlyItsContext(s *fleetScene) {
	// The certificate and the credential plugin are named relative to the kubeconfig, which is not in the working folder.
	config, err := clientcmd.LoadFromFile(s.kubeconfig)
	require.NoError(s, err)
	ns, home := s.clusters["us-1"], filepath.Dir(s.kubeconfig)
	credential := `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "` + ns.Config.BearerToken + `"}}`
	require.NoError(s, os.WriteFile(filepath.Join(home, "login"), []byte("#!/bin/sh\necho '"+credential+"'\n"), 0o700))
	require.NoError(s, os.WriteFile(filepath.Join(home, "ca.crt"), ns.Config.CAData, 0o600))
	config.Clusters["us-1"] = &clientcmdapi.Cluster{Server: ns.Config.Host, CertificateAuthority: "ca.crt"}
	config.AuthInfos["us-1"] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "./login", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}}
	config.Contexts["us-1"].Namespace = "elsewhere"
	require.NoError(s, clientcmd.WriteToFile(*config, s.kubeconfig))

	s.plan("All", "", "prod: us-1")
	script := `cp "$KUBECONFIG" seen; kubectl set image deploy/web '*=shop/web:v2' && rollout-gate wait deploy/web`
	command := s.command("deploy/web", "--", "sh", "-c", script)
	command.Env = append(command.Env, "ROLLOUT_GATE_NAMESPACE="+ns.Name, "ROLLOUT_GATE_KUBECONFIG="+s.kubeconfig)
	require.Equal(s, "us-1=Succeeded", fleetStatuses(command.Run(s).Require(result.Succeeded)))
	require.Equal(s, "v2", s.tag("us-1"))
	seen, err := clientcmd.LoadFromFile(filepath.Join(s.folder, "seen"))
	require.NoError(s, err)
	require.Equal(s, []int{1, 1, 1}, []int{len(seen.Contexts), len(seen.Clusters), len(seen.AuthInfos)})
}

func fleetTakesStdinAndVariables(s *fleetScene) {
	s.plan("ProgressivePerGroup", "", "canary: eu-1", "prod: us-1, us-2")
	command := s.command()
	command.Args, command.Stdin = []string{"step", "-f", "-"}, s.manifest("v2")
	command.Env = append(command.Env, "ROLLOUT_GATE_PLAN=fleet.yaml", "ROLLOUT_GATE_RECORD_DIR=recordings",
		"ROLLOUT_GATE_DEPLOY_COMMAND=kubectl\napply\n-f\n-\n")
	run := command.Run(s).Require(result.Succeeded)
	require.Len(s, run.Result.Clusters, 3)
	for _, cluster := range run.Result.Clusters {
		replayed := testbed.Command{Args: []string{"replay", "recordings/" + cluster.Name + ".jsonl"}, Dir: s.folder}.Run(s).Require(result.Succeeded)
		require.Equal(s, "2 2", cluster.Targets[0].Revision+" "+replayed.Target("web").Revision)
	}
}

func TestFleetRefusesBadInputBeforeAnyCommand(t *testing.T) {
	t.Parallel()
	s := newFleetScene(t, nil)
	s.release(nil)
	s.plan("All", "", "prod: down, eu-9")
	require.NoError(t, os.Rename(filepath.Join(s.folder, "fleet.yaml"), filepath.Join(s.folder, "unknown.yaml")))
	s.plan("All", "", "prod: down")
	s.write("broken.yaml", "a: b: c")
	const deploy = " deploy/web -- ./deploy.sh"
	for args, want := range map[string]string{
		"--plan=unknown.yaml" + deploy:     `cluster "eu-9" is not a context of the kubeconfig, which has down`,
		"--plan=broken.yaml" + deploy:      "broken.yaml",
		"--plan=" + deploy:                 "--plan is required",
		"--state=fleet.yaml" + deploy:      "--state would overwrite fleet.yaml",
		"--state=deploy.sh/state" + deploy: "--state deploy.sh/state cannot be written",
		"--record-dir=deploy.sh" + deploy:  "--record-dir deploy.sh cannot be written",
		"--release=" + deploy:              "--release is empty",
		"--release=1.4.2" + deploy:         "needs --state",
		"--rules=broken.yaml" + deploy:     "broken.yaml",
		"--analysis=broken.yaml" + deploy:  "broken.yaml",
		"--min-available=0" + deploy:       "--min-available",
		"--context=down" + deploy:          "--context cannot be used with fleet",
		"--token=s3cret-word" + deploy:     "--token cannot be used with fleet",
		"--after-revision=1" + deploy:      "use --expect-image",
		"--record=run.jsonl" + deploy:      "use --record-dir",
		"-f broken.yaml -- ./deploy.sh":    "broken.yaml",
		"-f /dev/null -- ./deploy.sh":      "read again for each cluster",
		"-- ./deploy.sh":                   "no target was given",
		"deploy/web kubectl apply":         "a deploy command goes after --",
		"deploy/web -- ./missing.sh":       "does not exist",
		"deploy/web --":                    "no command follows --",
	} {
		require.Contains(t, s.command(strings.Fields(args)...).Run(t).Require(result.Invalid).Result.Message, want)
	}
	require.Contains(t, s.deploy("--state=same.json", "--junit-file="+filepath.Join(s.folder, "same.json")).Run(t).Require(result.Invalid).Result.Message, "also an input")
	next := s.command("next", "--state=state.json", "--release=").Run(t)
	require.Equal(t, 2, next.ExitCode)
	require.Contains(t, next.Stderr, "--release is empty")
	s.env = append(s.env, "ROLLOUT_GATE_CONTEXT=down")
	require.Contains(t, s.deploy().Run(t).Require(result.Invalid).Result.Message, "ROLLOUT_GATE_CONTEXT cannot be used with fleet")
	require.Empty(t, s.read("deployed"))
}

func TestFleetDryRunShowsTheExamplePlansWaves(t *testing.T) {
	t.Parallel()
	s := newFleetScene(t, nil)
	config, err := clientcmd.LoadFromFile(s.kubeconfig)
	require.NoError(t, err)
	for name := range strings.FieldsSeq("eu-1 eu-2 eu-3 eu-4 us-1 us-2 us-3 ap-1 ap-2") {
		config.Contexts[name] = config.Contexts["down"]
	}
	require.NoError(t, clientcmd.WriteToFile(*config, s.kubeconfig))
	s.release(nil)
	plan := "--plan=" + filepath.Join(testbed.Root(t), "examples/fleet/canary-then-regions.yaml")
	run := s.deploy(plan, "--dry-run", "--state=state.json").Run(t).Require(result.Succeeded)
	require.Contains(t, run.Stderr, "Wave 1  canary: eu-1  (mandatory)\n  Wave 2  europe: eu-2, eu-3, eu-4  (tolerates 1 failure)\n")
	require.Regexp(t, `ap-2 +ToApply +wave 4`, run.Stdout)
	require.Equal(t, 9, strings.Count(fleetStatuses(run), "=ToApply"))
	require.Empty(t, s.read("deployed"))
	require.Empty(t, s.read("state.json"))

	next := s.command("next", plan, "--state=state.json", "-o", "json").Run(t)
	require.Zero(t, next.ExitCode)
	require.JSONEq(t, `{"version": 1, "outcome": "Progressing", "message": "1 to start, 0 running, 0 soaking",
		"start": [{"name": "eu-1", "group": "canary"}], "running": [], "soaking": [], "passed": [], "timedOut": [], "failed": [], "removed": [],
		"breached": false, "recheckAfterSeconds": null, "warnings": ["the state is missing or empty, so no cluster counts as started"]}`, next.Stdout)
}
