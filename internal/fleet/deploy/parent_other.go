//go:build unix && !linux

package deploy

import "syscall"

// endWithParent has no means to do so on this system.
func endWithParent(*syscall.SysProcAttr) {}
