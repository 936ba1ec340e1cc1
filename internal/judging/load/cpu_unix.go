//go:build unix

package load

import (
	"syscall"
	"time"
)

// cpuTime returns how much processor time this process has used.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it would read as idle, and the other limits still apply
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
