package cli

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/report"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// process takes variables without their prefix.
func process(args string, variables ...string) Process {
	p := Process{Args: strings.Fields(args), Stdin: strings.NewReader("")}
	for _, variable := range variables {
		p.Environ = append(p.Environ, variablePrefix+variable)
	}
	return p
}

func readInput(p Process) (*invocation, error) {
	in, err := route(p)
	if in == nil || err != nil {
		return in, err
	}
	return in, in.read()
}

// waitOptions returns what wait would hand to the gate, less the wiring.
func waitOptions(t *testing.T, p Process) gate.Options {
	t.Helper()
	var g *gateFlags
	in := newInvocation(command{takesTargets: true, judge: func(flags *pflag.FlagSet) judgeFunc {
		g = bindWaitFlags(flags)
		return nil
	}}, p)
	require.NoError(t, in.read())
	var err error
	in.outputs, err = report.Open(report.Destinations{})
	require.NoError(t, err)
	defer in.outputs.Finish(result.Result{})
	options := g.options(in)
	options.Logger = nil
	options.OnUpdate = nil
	options.OnRollback = nil
	options.Targets.Stdin = nil
	if len(options.Targets.Args) == 0 {
		options.Targets.Args = nil
	}
	return options
}

// withoutSources drops what says where the limits came from, which TestTheOrderOfPrecedence covers.
func withoutSources(options gate.Options) gate.Options {
	options.Policy.DeadlineSource = ""
	options.Policy.Enforced = nil
	return options
}

func TestEveryFlagReachesTheGateFromEverySource(t *testing.T) {
	settings := []string{
		"selector=app=shop", "filename=a.yaml", "recursive=true", "all-namespaces=true", "exclude=job/x", "allow-empty=true", "rules=r.yaml",
		"progress-deadline=1", "timeout=2s", "on-pause=fail", "pause-timeout=3", "queue-timeout=0", "fail-fast=false", "fault-grace=1m30s",
		"appear-timeout=4", "outage-timeout=5", "keep-going=true", "expect-image=a,b:1", "revision=7", "after-revision=6",
		"on-superseded=follow", "min-available=80%", "stable-for=0", "wait-old-pods=true", "log-lines=0", "poll=true", "poll-interval=0.5",
		"analysis=t.yaml", "arg=query=a, b=c", "analysis-mode=cluster", "on-no-data=fail", "analysis-duration=6", "analysis-during=true",
		"expect-manifest=false", "logs=true", "on-failure=rollback",
	}
	want := gate.Options{
		Targets: gate.Targets{
			Selector: "app=shop", Filenames: []string{"a.yaml"}, Recursive: true, AllNamespaces: true, Exclude: []string{"job/x"}, AllowEmpty: true,
		},
		RuleFiles: []string{"r.yaml"},
		Policy: gate.Policy{
			ProgressDeadline: time.Second, OnPause: gate.PauseFail, PauseTimeout: 3 * time.Second, FaultGrace: 90 * time.Second,
			AppearTimeout: 4 * time.Second, ExpectImages: []string{"a,b:1"}, Revision: "7", AfterRevision: "6",
			OnSuperseded: gate.SupersededFollow, MinAvailable: "80%", StableFor: new(time.Duration(0)), WaitOldPods: true,
			IgnoreManifestImages: true,
		},
		Analysis: gate.Analysis{
			Templates: []string{"t.yaml"}, Args: []string{"query=a, b=c"}, Mode: "cluster", OnNoData: "fail", Duration: 6 * time.Second, During: true,
		},
		Timeout: 2 * time.Second, OutageTimeout: 5 * time.Second, KeepGoing: true, Poll: true, PollInterval: 500 * time.Millisecond,
		StreamLogs: true, OnFailure: gate.FailureRollback,
	}
	var typed, own Process
	var joined, spaced string
	for _, pair := range settings {
		flag, value, _ := strings.Cut(pair, "=")
		typed.Args = append(typed.Args, "--"+pair)
		own.Environ = append(own.Environ, variableFor(flag)+"="+value+"\n")
		joined += "--" + pair + "\n\n"
		spaced += "  --" + flag + " \t" + value + "\r\n"
	}
	for _, p := range []Process{typed, own, process("", "EXTRA_ARGS="+joined), process("", "EXTRA_ARGS="+spaced)} {
		require.Equal(t, want, withoutSources(waitOptions(t, p)))
	}
}

func TestWhatChangesNothingLeavesTheDefaults(t *testing.T) {
	for _, p := range []Process{
		{},
		process("--timeout=0 --revision=0 --expect-manifest -v=6 --cache-dir /tmp --match-server-version --warnings-as-errors"),
		process("", "TIMEOUT=", "PROGRESS_DEADLINE= \n", "EXPECT_IMAGE=\n", "TARGETS=", "EXTRA_ARGS=\n", "PORT=tcp://10.0.0.1:80", "V=x", "HELP=true"),
		process("", "ARG=service=web", "ANALYSIS_DURATION=5m"),
	} {
		require.Equal(t, gate.DefaultOptions(), waitOptions(t, p), p)
	}
}

func TestPrecedence(t *testing.T) {
	variables := []string{
		"TARGETS=deploy/a\n deploy/b", "TIMEOUT=1", "FAULT_GRACE=1", "PAUSE_TIMEOUT=never read", "EXPECT_IMAGE=a:1\n\nb:1\n", "EXCLUDE=job/a",
		"EXTRA_ARGS=--timeout\n2\n--fault-grace=2\n--expect-image=c:1\n--exclude=job/b\n-l app in (a, b)\ndeploy/c",
	}
	options := waitOptions(t, process("--timeout 3 --pause-timeout 3 --exclude job/c", variables...))
	require.Equal(t, 3*time.Second, options.Timeout)
	require.Equal(t, 2*time.Second, options.Policy.FaultGrace)
	require.Equal(t, []string{"a:1", "b:1", "c:1"}, options.Policy.ExpectImages)
	require.Equal(t, []string{"job/c"}, options.Targets.Exclude)
	require.Equal(t, "app in (a, b)", options.Targets.Selector)
	require.Equal(t, []string{"deploy/a", "deploy/b", "deploy/c"}, options.Targets.Args)
	require.Equal(t, []string{"sts/x", "sts/y"}, waitOptions(t, process("sts/x --pause-timeout 3 -- sts/y", variables...)).Targets.Args)
}

func TestFlagsMayComeBeforeTheCommand(t *testing.T) {
	in, err := readInput(process("-An wait --context=x --poll status deploy"))
	require.NoError(t, err)
	require.Equal(t, "status", in.name)
	require.Equal(t, []string{"deploy"}, in.args)
	require.Equal(t, "wait", in.flags.Lookup("namespace").Value.String())
}

func TestVariablesOfOtherCommandsArePassedOver(t *testing.T) {
	shared := []string{"TARGETS=deploy/web", "RECORD=run.jsonl", "WATCH=x", "ANALYSIS_DURING=x", "EXTRA_ARGS=--analysis-during\n-w\n--timeout 5"}
	for _, args := range []string{"status", "analyze", "replay run.jsonl"} {
		in, err := readInput(process(args, shared...))
		require.NoError(t, err, args)
		require.True(t, hasSetting(in.settings, "timeout"))
		require.Equal(t, in.name == "status", len(in.args) > 0 && in.args[0] == "deploy/web")
		require.Equal(t, in.name == "replay", in.output.files.RecordFile == "", "a replay must not write over its recording")
	}
}

func TestAMisspelledVariableIsRefused(t *testing.T) {
	for written, meant := range map[string]string{
		"ROLLOUT_GATE_EXPECT_IMAGES":     "EXPECT_IMAGE",
		"ROLLOUT_GATE_EXPECTED_IMAGES":   "EXPECT_IMAGE",
		"ROLLOUT_GATE_EXPECT_IMAGE_WEB":  "EXPECT_IMAGE",
		"ROLLOUT_GATE_EXPECT-IMAGE":      "EXPECT_IMAGE",
		"rollout_gate_expect_image":      "EXPECT_IMAGE",
		"ROLLOUTGATE_EXPECT_IMAGE":       "EXPECT_IMAGE",
		"ROLLOUTS_GATE_EXPECT_IMAGE":     "EXPECT_IMAGE",
		"ROLLOUT_GATE_ANALYSES":          "ANALYSIS",
		"ROLLOUT_GATE_ANALYSIS_TEMPLATE": "ANALYSIS",
		"ROLLOUT_GATE_TARGET":            "TARGETS",
		"ROLLOUT_GATE_ARGS":              "ARG",
		"ROLLOUT_GATE_TIMOUT":            "TIMEOUT",
		"ROLLOUT_GATE_PLANS":             "PLAN",
	} {
		for _, name := range []string{"wait", "step"} {
			_, err := readInput(Process{Args: []string{name}, Environ: []string{written + "=web:v2"}})
			require.ErrorContains(t, err, written+" is not a setting; did you mean "+variablePrefix+meant+"?")
		}
	}
}

func TestUnrelatedVariablesAreAccepted(t *testing.T) {
	for name := range strings.FieldsSeq(`
		SERVICE_HOST SERVICE_PORT SERVICE_PORT_HTTP PORT PORT_80_TCP PORT_80_TCP_ADDR ANALYSIS_PORT ANALYSIS_SERVICE_HOST
		FLEET_CLUSTER FLEET_GROUP PLAN ANALYSIS_MODE IMAGE VERSION PATH BIN TAG URL HOME REF LOG_LEVEL RELEASE_URL`) {
		_, err := readInput(process("wait", name+"=local", "TIMOUT="))
		require.NoError(t, err, name)
	}
	_, err := readInput(Process{Args: []string{"wait"}, Environ: []string{"ROLE=a", "ROLLOUT_TIMEOUT=5", "ROLLOUT_NAMESPACE=a"}})
	require.NoError(t, err)
}

func TestAnEmptyAfterRevisionPassesOnlyAFirstRevision(t *testing.T) {
	for _, p := range []Process{
		process("--after-revision="),
		process("--after-revision null"),
		{Args: []string{"--after-revision", " \n"}},
		process("", "EXTRA_ARGS=--after-revision="),
	} {
		policy := waitOptions(t, p).Policy
		require.True(t, policy.FirstRevisionOnly, p)
		require.Empty(t, policy.AfterRevision)
	}
	require.False(t, waitOptions(t, process("", "AFTER_REVISION=")).Policy.FirstRevisionOnly, "an empty variable is unset")
}

func TestBadInputIsNamed(t *testing.T) {
	for want, p := range map[string]Process{
		"no command was given":                                             process("-n shop"),
		`there is no command "wiat"; did you mean "wait"?`:                 process("wiat --help"),
		"unknown flag --timout; did you mean --timeout?":                   process("wait --timout 5"),
		"did you mean --progress-deadline?":                                process("wait --deadline 5"),
		"-timeout needs two dashes":                                        process("wait -timeout=5"),
		`unknown flag "-z"`:                                                process("wait -Az"),
		"--analysis is not a flag of this command; it belongs to wait":     process("status --analysis a.yaml"),
		"--selector is not a flag of this command":                         process("analyze -l a=b"),
		"--timeout needs a value":                                          process("wait --timeout"),
		"--context needs a value":                                          process("wait --context --timeout=5"),
		`1h30m, or a number of seconds, got "1d"`:                          process("wait --timeout 1d"),
		`got "99999999999999999999"`:                                       process("wait --timeout 99999999999999999999"),
		`--fault-grace must not be negative, got "-5"`:                     process("wait --fault-grace -5"),
		`--progress-deadline must be more than zero, got "0s"`:             process("wait --progress-deadline 0s"),
		`--on-pause must be wait, succeed, fail or promote, got "stop"`:    process("wait --on-pause stop"),
		`--output must be text or json, got "yaml"`:                        process("wait -oyaml"),
		`--log-lines must be a whole number, got "many"`:                   process("wait --log-lines many"),
		"--revision must name a revision":                                  process("wait --revision="),
		"ROLLOUT_GATE_KUSTOMIZE is not supported":                          process("wait deploy/web", "KUSTOMIZE=overlay"),
		"--after-revision needs a value":                                   process("wait deploy --after-revision -A"),
		`--after-revision takes one value, but was given "3" and "5"`:      process("wait --after-revision 3 --after-revision 5"),
		"--selector takes one value":                                       process("wait -l app=web -l app=api"),
		"ROLLOUT_GATE_STABLE_FOR is set, but analyze":                      process("step", "COMMAND=analyze", "STABLE_FOR=1m"),
		"kubectl kustomize DIR":                                            process("wait -k ."),
		`ROLLOUT_GATE_KEEP_GOING must be true or false, got "sure"`:        process("wait", "KEEP_GOING=sure"),
		"ROLLOUT_GATE_NAMESPACE takes one value":                           process("wait", "NAMESPACE=a\nb"),
		"ROLLOUT_GATE_EXTRA_ARGS: unknown flag --nope":                     process("wait", "EXTRA_ARGS=--nope"),
		"ROLLOUT_GATE_EXTRA_ARGS: --timeout must be a duration":            process("wait", "EXTRA_ARGS=--timeout soon"),
		"--poll and --keep-going share a line":                             process("wait", "EXTRA_ARGS=--poll --keep-going"),
		"--help would let the step pass":                                   process("wait", "EXTRA_ARGS=-h"),
		"ROLLOUT_GATE_COMMAND must be wait, status, run, analyze or fleet": process("step", "COMMAND=replay"),
		"ROLLOUT_GATE_PLAN is set, but wait would ignore it":               process("step", "COMMAND=wait", "PLAN=p.yaml"),
		"ROLLOUT_GATE_DEPLOY_COMMAND is set, but status":                   process("step", "COMMAND=status", "DEPLOY_COMMAND=helm"),
		"ROLLOUT_GATE_TARGETS is set, but analyze":                         process("step", "COMMAND=analyze", "TARGETS=deploy/web"),
		"ROLLOUT_GATE_ANALYSIS is set, but status":                         process("step", "COMMAND=status", "ANALYSIS=a.yaml"),
		"ROLLOUT_GATE_EXTRA_ARGS: --analysis is not a flag":                process("step", "COMMAND=status", "EXTRA_ARGS=--analysis=a.yaml"),
		"analyze takes no targets":                                         process("step", "COMMAND=analyze", "EXTRA_ARGS=deploy/web"),
		"ROLLOUT_GATE_DEFAULT_TIMEOUT must be a duration":                  process("step", "DEFAULT_TIMEOUT=long"),
	} {
		_, err := readInput(p)
		require.ErrorContains(t, err, want)
		require.NotErrorIs(t, err, pflag.ErrHelp)
	}
}

func TestNoErrorShowsASecret(t *testing.T) {
	const secret = "hunter2hunter2"
	for _, p := range []Process{
		process("wait --tokn=" + secret), process("wait --tokn " + secret), process("--tokn " + secret + " wait"),
		process("wait -token=" + secret), process("wait -t" + secret), process("wait ---token=" + secret), process("wait --token" + secret),
		process("wait --token:" + secret), process("wait --=" + secret), process("wait --arg " + secret), process("wait --arg key " + secret),
		process("wait --timeout --token=" + secret), process("status --arg=key=" + secret), process("wait --proxy-url=ftp://me:" + secret + "@proxy"),
		{Args: []string{"wait", "--token " + secret}}, {Args: []string{"wait --token " + secret}}, {Args: []string{"wait", "--timeout=5 --token " + secret}},
		process("wait", "ARG=key=1\n"+secret), process("wait", "TOKEN="+secret+"\nmore"), process("wait", "EXTRA_ARGS=--selector a=b --token="+secret),
		process("wait", "KUBECONFIG=users:\n- token: "+secret), process("wait", "KUBECONFIG="+strings.Repeat(secret, 100)),
	} {
		_, err := readInput(p)
		require.Error(t, err, p)
		require.NotContains(t, err.Error(), secret)
	}
}

func TestStepPicksItsCommandAndDefaultTimeout(t *testing.T) {
	for _, c := range []struct {
		process          Process
		command, timeout string
	}{
		{process("step", "COMMAND=", "TIMEOUT=", "DEFAULT_TIMEOUT=55m"), "wait", "55m"},
		{process("step", "COMMAND=status\n", "TIMEOUT=0", "DEFAULT_TIMEOUT=55m"), "status", "0"},
		{process("step", "COMMAND=analyze", "EXTRA_ARGS=--timeout=1", "DEFAULT_TIMEOUT=55m"), "analyze", "1"},
	} {
		in, err := readInput(c.process)
		require.NoError(t, err)
		require.Equal(t, c.command, in.name)
		require.Len(t, in.settings, 1)
		require.Equal(t, c.timeout, in.settings[0].value)
	}
}

func TestTheWordsAfterTheDashesAreKeptApart(t *testing.T) {
	deploying := command{takesTargets: true, takesCommand: true, print: func(*pflag.FlagSet) printFunc {
		return func(context.Context, *invocation) error { return nil }
	}}
	for want, p := range map[string]Process{
		"kubectl|apply|--help": process("deploy/web -- kubectl apply --help", "DEPLOY_COMMAND=helm"),
		"sh|-c|a b":            process("deploy/web", "DEPLOY_COMMAND=sh\n-c\na b\n"),
		"helm|--set a b":       process("", "EXTRA_ARGS=deploy/web\n--\nhelm\n--set a b"),
	} {
		in := newInvocation(deploying, p)
		require.NoError(t, in.read())
		require.Equal(t, []string{"deploy/web"}, in.args)
		require.Equal(t, want, strings.Join(in.deployCommand, "|"))
	}
}

func TestReplayChangesOnlyTheSettingsThatItIsGiven(t *testing.T) {
	in, err := readInput(process("replay run.jsonl --fault-grace 5 --expect-image new:1 -o json", "FAIL_FAST=true"))
	require.NoError(t, err)
	recorded := gate.Options{Timeout: time.Hour, KeepGoing: true, Policy: gate.Policy{
		FaultGrace: time.Minute, ExpectImages: []string{"old:1"}, OnPause: gate.PauseFail, MinAvailable: "2", Revision: "3", WaitOldPods: true,
	}}
	want := recorded
	want.Policy.FaultGrace, want.Policy.ExpectImages, want.Policy.FailFast = 5*time.Second, []string{"new:1"}, true
	in.adjustPolicy(&recorded)
	want.Policy.Enforced = []string{"fault-grace"}
	require.Equal(t, want, recorded)
}

func FuzzInput(f *testing.F) {
	f.Add("wait deploy/web -n shop --timeout 1.5", "--poll\n-l a=b", "5m")
	f.Add("-é --- -- step", "--\n- -", "\n")
	f.Add("status --=x -o", "--help", "-.")
	f.Fuzz(func(t *testing.T, args, extra, timeout string) {
		p := process("", "EXTRA_ARGS="+extra, "TIMEOUT="+timeout)
		p.Args = strings.Split(args, " ")
		in, err := readInput(p)
		if err != nil && !errors.Is(err, pflag.ErrHelp) {
			require.NotEmpty(t, err.Error())
			in.salvage()
			require.Contains(t, []string{"text", "json"}, in.output.format)
		}
	})
}
