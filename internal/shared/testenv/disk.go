package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// SmallDisk gives a test a folder on a disk of its own, with a size such as "4m". It runs the
// test again in a process with private mounts, and only there is here true.
func SmallDisk(t *testing.T, size string) (dir string, here bool) {
	t.Helper()
	const variable = "PAYDRILL_TEST_SMALL_DISK"
	if dir := os.Getenv(variable); dir != "" {
		return dir, true
	}
	dir = t.TempDir()
	mounted := func(command ...string) *exec.Cmd {
		const script = `mount -t tmpfs -o size="$1" tmpfs "$2" && shift 2 && exec "$@"`
		return exec.CommandContext(t.Context(), "unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", script, "sh", size, dir}, command...)...)
	}
	if out, err := mounted("true").CombinedOutput(); err != nil {
		t.Skipf("this machine gives no private mounts, which nothing can install: %v %s", err, out)
	}
	test := mounted(os.Args[0], "-test.run=^"+t.Name()+"$")
	test.Env = append(os.Environ(), variable+"="+dir)
	if out, err := test.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return "", false
}
