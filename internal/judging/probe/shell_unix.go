//go:build unix

package probe

import (
	"context"
	"os/exec"
	"syscall"
)

// shell gives the command a process group of its own, so that its children can be killed with it.
func shell(ctx context.Context, command string) *exec.Cmd {
	process := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return process
}

func killTree(process *exec.Cmd) error {
	if process.Process == nil {
		return nil
	}
	return syscall.Kill(-process.Process.Pid, syscall.SIGKILL)
}
