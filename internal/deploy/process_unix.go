//go:build unix

package deploy

import (
	"os"
	"syscall"
)

// ownProcessGroup starts a session, which has no terminal: a prompt for a password fails instead of hanging.
func ownProcessGroup() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	endWithParent(attributes)
	return attributes
}

func askGroupToStop(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGTERM) }

// killGroup fails only when the group is already empty.
func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
