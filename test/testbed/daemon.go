package testbed

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"
)

// Patience bounds every wait of the testbed. It is long because a loaded machine must not fail a test.
const Patience = 3 * time.Minute

const pollInterval = 100 * time.Millisecond

// Daemon is a program that runs in the background with its output in a file.
type Daemon struct {
	command *exec.Cmd
	logFile string
	exited  chan struct{}
}

// StartDaemon starts a command with its output appended to a file. On Linux it dies with this process.
func StartDaemon(command *exec.Cmd, logFile string) (*Daemon, error) {
	output, err := os.OpenFile(logFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	command.Stdout, command.Stderr, command.SysProcAttr = output, output, childAttributes()
	if err := command.Start(); err != nil {
		return nil, err
	}
	daemon := &Daemon{command: command, logFile: logFile, exited: make(chan struct{})}
	go func() {
		_ = command.Wait() // Await reports an early exit.
		close(daemon.exited)
	}()
	return daemon, nil
}

// Stop kills the program and waits until it is gone. It does nothing to a nil or stopped daemon.
func (d *Daemon) Stop() {
	if d != nil {
		_ = d.command.Process.Kill() // It may have exited already.
		<-d.exited
	}
}

// Log returns the end of what the program has printed.
func (d *Daemon) Log() string {
	const tailBytes = 6000
	text, err := os.ReadFile(d.logFile)
	if err != nil {
		return err.Error()
	}
	return string(text[max(len(text)-tailBytes, 0):])
}

// Await calls check until it returns no error. It gives up at once if the program exits.
func (d *Daemon) Await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-d.exited:
			cancel()
		case <-ctx.Done():
		}
	}()
	if err := Eventually(ctx, check); err != nil {
		return fmt.Errorf("%s did not become ready: %w\n%s", filepath.Base(d.command.Path), err, d.Log())
	}
	return nil
}

// Eventually calls check until it returns no error, and returns its last error once [Patience] has run out.
func Eventually(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pollInterval):
		}
	}
}

var triedPorts sync.Map

// FreePort returns a loopback port that nothing listens on. It lies below the range that the kernel hands to
// outgoing connections, and is returned only once, so it stays free while a server starts or restarts.
func FreePort() (string, error) {
	const first, count, tries = 12000, 20000, 100
	for range tries {
		port := strconv.Itoa(first + rand.IntN(count))
		if _, tried := triedPorts.LoadOrStore(port, true); tried {
			continue
		}
		if listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", errors.New("found no free port on loopback")
}
