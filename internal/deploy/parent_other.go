//go:build unix && !linux

package deploy

import "syscall"

// endWithParent does nothing here: only Linux can signal a process when its parent dies.
func endWithParent(*syscall.SysProcAttr) {}
