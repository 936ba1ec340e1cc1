package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// Unshared returns a way to run a command with private mounts, which a shell script makes before
// it executes its arguments.
func Unshared(t *testing.T, script string) func(command ...string) *exec.Cmd {
	t.Helper()
	unshared := func(command ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", script, "sh"}, command...)...)
	}
	if out, err := unshared("true").CombinedOutput(); err != nil {
		t.Skipf("this machine gives no private mounts, which nothing can install: %v %s", err, out)
	}
	return unshared
}

// SmallDisk gives a test a folder on a disk of its own, with a size such as "4m". It runs the
// test again in a process with private mounts, and only there is here true.
func SmallDisk(t *testing.T, size string) (dir string, here bool) {
	t.Helper()
	const variable = "PAYDRILL_TEST_SMALL_DISK"
	if dir := os.Getenv(variable); dir != "" {
		return dir, true
	}
	dir = t.TempDir()
	mounted := Unshared(t, fmt.Sprintf(`mount -t tmpfs -o size=%s tmpfs %q && exec "$@"`, size, dir))
	test := mounted(os.Args[0], "-test.run=^"+t.Name()+"$")
	test.Env = append(os.Environ(), variable+"="+dir)
	if out, err := test.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return "", false
}
