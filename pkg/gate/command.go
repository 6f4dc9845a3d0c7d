package gate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/deploy"
	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kubeconfig"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Command is the deploy that [Run] carries out.
type Command struct {
	// Words are the program and its arguments. No shell reads them.
	Words []string
	// Environ holds its variables. Nil means this process's. KUBECONFIG is always the gate's own connection.
	Environ []string
	// Stdin is its standard input, unless the targets are read from there, in which case it gets a copy of those.
	Stdin *os.File
	// Output receives what it prints, masked, one line in each call. Nil discards it.
	Output io.Writer
}

// Run reads the targets, which need not exist yet, runs the command, and follows the rollout meanwhile as [Wait]
// does. Nothing passes before the command has ended. If the verdict is a failure while the command still runs,
// it gets one SIGTERM and is awaited for up to the progress deadline.
func Run(ctx context.Context, options Options, command Command) result.Result {
	r := newRun(options, waiting)
	r.command = &deploy.Command{Words: command.Words, Environ: command.Environ, StdinFile: command.Stdin, TailLines: options.LogLines}
	if command.Environ == nil {
		r.command.Environ = os.Environ()
	}
	r.commandOutput = cmp.Or(command.Output, io.Discard)
	r.command.Redactor = r.redactor
	r.command.AddSecrets(r.redactor)
	return r.execute(ctx)
}

// checkCommand comes before the targets are parsed, since both may read standard input.
func (r *run) checkCommand() error {
	if len(r.command.Words) == 0 {
		return errors.New("there is no command to run: give it after --, as in `run helm/shop -- helm upgrade shop ./chart`")
	}
	if slices.Contains(r.Targets.Filenames, "-") && r.Targets.Stdin != nil {
		manifests, err := io.ReadAll(io.LimitReader(r.Targets.Stdin, yamldoc.MaxBytes+1))
		if err != nil {
			return yamldoc.FileError("standard input", err)
		}
		r.Targets.Stdin = bytes.NewReader(manifests)
		r.command.Stdin = manifests
		r.command.StdinFile = nil
	}
	return r.command.Check()
}

// runningCommand is a command that has been started.
type runningCommand struct {
	interrupt chan struct{}
	kill      context.CancelFunc
	// ended is closed once failure is set.
	ended   chan struct{}
	failure *result.Cause
}

func (l *live) startCommand(ctx context.Context) {
	// A Secret may also hold a name that a rollback needs, such as that of the cluster.
	l.redactor.AddPublic(l.Namespace, l.Connection.Context, l.Connection.Server, l.Connection.Kubeconfig)
	l.request.AddSecrets(l.redactor)
	config, err := kubeconfig.Cluster{Config: l.Config, Namespace: l.Namespace, Connection: l.Connection}.Export()
	// The caller's context ends it, and the end of the watches does not.
	commandCtx, kill := context.WithCancel(l.caller)
	running := &runningCommand{interrupt: make(chan struct{}), kill: kill, ended: make(chan struct{})}
	l.running = running
	command := *l.command
	command.Interrupt = running.interrupt
	go func() {
		defer func() { l.send(engine.Input{CommandEnded: &engine.CommandEnd{Failure: running.failure}}) }()
		defer close(running.ended)
		defer recovery.Catch(ctx)
		if err != nil {
			running.failure = command.NotStarted(err)
			return
		}
		running.failure = command.Run(commandCtx, deploy.Cluster{Kubeconfig: config}, l.commandOutput)
	}()
}

// stopCommand gives a command that is still running time to end in good order, since a killed Helm blocks the next upgrade.
func (l *live) stopCommand() {
	running := l.running
	if running == nil {
		return
	}
	defer running.kill()
	select {
	case <-running.ended:
		return
	default:
	}
	limit := cmp.Or(l.Policy.ProgressDeadline, l.Policy.DefaultProgressDeadline, progress.DefaultDeadline)
	program := l.command.Program()
	if l.OnUpdate != nil && l.caller.Err() == nil {
		note := fmt.Sprintf("asking %s to stop, and waiting up to %s for it", program, phrase.Duration(limit))
		l.OnUpdate(result.Update{Elapsed: time.Since(l.started), Stage: l.engine.Stage(), Note: note})
	}
	close(running.interrupt)
	select {
	case <-running.ended:
		l.warnings = append(l.warnings, program+" was still running at the verdict, and was sent SIGTERM")
	case <-time.After(limit):
		running.kill()
		<-running.ended
		l.warnings = append(l.warnings, fmt.Sprintf("%s did not end within %s of SIGTERM, and was killed", program, phrase.Duration(limit)))
	}
}
