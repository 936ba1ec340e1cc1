package probe

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"
)

// shell passes the line as it is, because cmd.exe does not read Go's quoting.
func shell(ctx context.Context, command string) *exec.Cmd {
	process := exec.CommandContext(ctx, "cmd.exe")
	process.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /D /S /C "` + command + `"`}
	return process
}

// killTree can reach the children only while their parent runs.
func killTree(process *exec.Cmd) error {
	if process.Process == nil || process.ProcessState != nil {
		return nil
	}
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(process.Process.Pid)).Run()
}
