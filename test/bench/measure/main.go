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
	"runtime"
	"syscall"
	"time"
)

func main() {
	command := exec.CommandContext(context.Background(), os.Args[1], os.Args[2:]...)
	command.Stdout, command.Stderr = os.Stderr, os.Stderr
	started := time.Now()
	err := command.Run()
	ended := time.Now()
	if command.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
	peak := usage.Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	fmt.Printf(`{"Elapsed": %d, "Ended": %q, "PeakBytes": %d, "ExitCode": %d}`+"\n",
		ended.Sub(started), ended.Format(time.RFC3339Nano), peak, command.ProcessState.ExitCode())
}
