package deploy

import "syscall"

// endWithParent stops the command even if the gate is killed outright.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }
