package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func runProcess(ctx context.Context, p Process) (code int, stdout string) {
	var out, errs bytes.Buffer
	p.Stdout, p.Stderr = &out, &errs
	return Run(ctx, p), out.String()
}

func readResult(t *testing.T, path string) result.Result {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var r result.Result
	require.NoError(t, json.Unmarshal(text, &r))
	return r
}

func TestTheResultIsWrittenWhateverPrecedesItsFlag(t *testing.T) {
	for _, p := range []Process{
		process("wait --nope --result-file r.json"),
		process("wait --nope=1 -zo ---x --result-file=r.json -- --result-file=other.json"),
		process("wait --timeout --result-file r.json"),
		process("wait -o yaml --result-file r.json --summary-file"),
		process("wait -nprod --timeout x --result-file r.json", "RESULT_FILE=other.json"),
		process("--result-file r.json wiat"),
		process("", "RESULT_FILE=r.json"),
		process("wait --nope", "EXTRA_ARGS=--result-file r.json"),
		process("step", "EXTRA_ARGS=--nope\n--result-file\nr.json", "RESULT_FILE=other.json"),
		process("step", "COMMAND=nope", "RESULT_FILE=r.json"),
		process("replay --result-file r.json"),
		process("analyze deploy/web --result-file r.json"),
		process("wait deploy/web --watch=false --analysis a.yaml --result-file r.json"),
		process("wait deploy/web --summary-file . --result-file r.json"),
	} {
		t.Chdir(t.TempDir())
		code, _ := runProcess(t.Context(), p)
		require.Equal(t, 2, code, p.Args)
		require.Equal(t, result.Invalid, readResult(t, "r.json").Outcome, p.Args)
		require.NoFileExists(t, "other.json")
	}
}

func TestBadInputIsStillJSONOnRequest(t *testing.T) {
	_, stdout := runProcess(t.Context(), process("wait --nope -o json"))
	require.True(t, json.Valid([]byte(stdout)), stdout)
}

// runJudge runs a command made for the test, and returns its result file.
func runJudge(ctx context.Context, t *testing.T, judge judgeFunc) result.Result {
	t.Helper()
	path := filepath.Join(t.TempDir(), "r.json")
	in := newInvocation(command{judge: func(*pflag.FlagSet) judgeFunc { return judge }}, process("", "RESULT_FILE="+path))
	in.Stderr = io.Discard
	code := in.runToVerdict(ctx, in.read())
	written := readResult(t, path)
	require.Equal(t, code, written.ExitCode)
	return written
}

func TestAPanicIsAnError(t *testing.T) {
	written := runJudge(t.Context(), t, func(context.Context, *invocation) result.Result { panic("out of range") })
	require.Equal(t, result.Error, written.Outcome)
	require.Contains(t, written.Message, "out of range")
}

func TestARunThatIgnoresTheSignalIsLeftBehindInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		release, started := make(chan struct{}), time.Now()
		defer close(release)
		written := runJudge(ctx, t, func(context.Context, *invocation) result.Result {
			cancel(gate.SignalError{Signal: syscall.SIGTERM})
			<-release
			return result.Result{}
		})
		require.Equal(t, result.Verdict{Outcome: result.Cancelled, Reason: "Cancelled", Message: "stopped by SIGTERM"}, written.Verdict)
		require.Equal(t, 143, written.ExitCode)
		require.Less(t, time.Since(started), 2*time.Second)
	})
}

func TestAVerdictThatWasAlreadyReachedOutlivesASignal(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	written := runJudge(ctx, t, func(context.Context, *invocation) result.Result {
		cancel(gate.SignalError{Signal: syscall.SIGINT})
		return conclude(result.Failed, "CrashLoop", "it crashed", time.Now())
	})
	require.Equal(t, 1, written.ExitCode)
}

func TestAReplayedCancellationKeepsItsExitCode(t *testing.T) {
	written := runJudge(t.Context(), t, func(context.Context, *invocation) result.Result {
		replayed := conclude(result.Cancelled, result.ReasonCancelled, "stopped by SIGTERM", time.Now())
		replayed.ExitCode = 143
		return replayed
	})
	require.Equal(t, 143, written.ExitCode)
}

func TestBuiltInCommands(t *testing.T) {
	for args, want := range map[string]string{
		"--help":                          "Exit codes:",
		"wait deploy/web -h":              "Examples:",
		"fleet --plan p next -h":          "ask again",
		"help status":                     "exit code 10",
		"step --help":                     "ROLLOUT_GATE_COMMAND",
		"version":                         "rollout-gate (devel) (go",
		"--version":                       "rollout-gate (devel) (go",
		"completion bash":                 "__start_rollout-gate",
		"__complete wait --on-pause s":    "succeed",
		"__complete wait --progress":      "--progress-deadline",
		"__complete status -n shop deplo": "deployment/",
	} {
		t.Chdir(t.TempDir())
		code, stdout := runProcess(t.Context(), process(args, "TIMEOUT=bad", "RESULT_FILE=r.json"))
		require.Zero(t, code, args)
		require.Contains(t, stdout, want)
		require.NoFileExists(t, "r.json")
	}
	for _, args := range []string{"completion", "completion csh", "help nope", "version --nope"} {
		code, _ := runProcess(t.Context(), process(args))
		require.Equal(t, 2, code, args)
	}
}

func TestTheExamplesInTheHelpParse(t *testing.T) {
	inFolderWith(t, map[string]string{"org.yaml": "{}", "team.yaml": "{}"})
	for _, c := range append(commands(), command{example: rootExample}) {
		for line := range strings.Lines(strings.ReplaceAll(c.example, "\\\n", " ")) {
			if _, args, found := strings.Cut(line, program+" "); found {
				args, _, _ = strings.Cut(args, "|")
				_, err := readInput(process(args))
				require.NoError(t, err, line)
			}
		}
	}
}
