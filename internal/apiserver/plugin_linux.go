package apiserver

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const canKillMarked = true

// killMarked kills the processes that have the marker in their environment. Like Ctrl-C, it reaches only this
// process group, so an agent that the plugin has detached lives on.
func killMarked(marker string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if group, err := syscall.Getpgid(pid); err != nil || group != syscall.Getpgrp() {
			continue
		}
		environment, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if slices.Contains(strings.Split(string(environment), "\x00"), marker) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have just ended.
		}
	}
}
