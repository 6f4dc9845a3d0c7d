//go:build unix

// Command measure runs a program and prints what it used, as JSON. The program's own output goes to stderr.
//
// Linux counts the memory of a parent in its child's peak, so the parent has to be this small.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

func main() {
	// SIGTERM kills the program, whose use is then reported as usual.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	command := exec.CommandContext(ctx, os.Args[1], os.Args[2:]...)
	command.Stdout = os.Stderr
	command.Stderr = os.Stderr
	started := time.Now()
	err := command.Run()
	ended := time.Now()
	stop()
	if command.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
	peak := usage.Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	state := command.ProcessState
	fmt.Printf(`{"Elapsed": %d, "CPU": %d, "Ended": %q, "PeakBytes": %d, "ExitCode": %d}`+"\n",
		ended.Sub(started), state.UserTime()+state.SystemTime(), ended.Format(time.RFC3339Nano), peak, state.ExitCode())
}
