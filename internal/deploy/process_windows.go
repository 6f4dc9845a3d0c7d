package deploy

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/rollout-gate/rollout-gate/internal/shutdown"
)

func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// askGroupToStop ends the whole tree at once, since it can be found only while its root is alive.
func askGroupToStop(leader *os.Process) error {
	ctx, cancel := context.WithTimeout(context.Background(), shutdown.StopCommand)
	defer cancel()
	if exec.CommandContext(ctx, "taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run() != nil {
		return leader.Kill()
	}
	return nil
}

func killGroup(*os.Process) {}
