package deploy

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/shutdown"
)

// runToEnd sends the process and its children at most one SIGTERM.
func runToEnd(ctx context.Context, process *exec.Cmd, interrupt <-chan struct{}, output io.Writer) error {
	// The pipe stays open while any child lives, which a shell that dies at once would hide.
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	askToStop := sync.OnceValue(func() error { return askGroupToStop(process.Process) })
	process.Stdout = writer
	process.Stderr = writer
	process.SysProcAttr = ownProcessGroup()
	process.Cancel = askToStop
	process.WaitDelay = shutdown.StopCommand
	// Linux sends the parent-death signal when the thread that started the command ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := errors.Join(process.Start(), writer.Close()); err != nil {
		return err
	}

	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(output, reader) // It ends with an error when the pipe is closed under it.
	}()
	returned := make(chan struct{})
	defer close(returned)
	go func() {
		select {
		case <-interrupt:
			_ = askToStop() // The group may have just ended.
		case <-returned:
		}
	}()
	err = process.Wait()
	awaitChildren(ctx, interrupt, drained)
	if ctx.Err() != nil {
		killGroup(process.Process)
	}
	_ = reader.Close()
	<-drained
	if errors.Is(err, exec.ErrWaitDelay) {
		// The command succeeded, and left something in the background that holds its input open.
		return nil
	}
	return err
}

// awaitChildren waits for those that were asked to stop. What a command leaves in the background on purpose gets a moment only.
func awaitChildren(ctx context.Context, interrupt, drained <-chan struct{}) {
	const lastLines = 100 * time.Millisecond
	moment := shutdown.StopCommand
	select {
	case <-interrupt:
		select {
		case <-drained:
		case <-ctx.Done():
		}
	default:
	}
	if ctx.Err() != nil {
		moment = lastLines
	}
	select {
	case <-drained:
	case <-time.After(moment):
	}
}
