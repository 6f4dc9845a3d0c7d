package testbed

import "syscall"

// childAttributes ties a child's life to this process, so that a test that panics or times out leaves nothing running.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
