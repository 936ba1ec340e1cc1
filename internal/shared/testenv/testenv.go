// Package testenv gives tests the programs that they need from the machine.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Lacks ends a test that cannot run on this machine: it skips, but in CI it fails,
// because .ci/run installs everything.
func Lacks(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("PAYDRILL_CI") != "" {
		t.Fatalf("may not skip in CI: %s", reason)
	}
	t.Skip(reason)
}

// Slow leaves a test out of go test -short. It is for one that takes seconds. The functions that start
// a browser, a container, a database server or the compiler call it themselves.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is slow")
	}
}

// Program returns the path of the first of the named programs that is installed.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Lacks(t, names[0]+" is not installed")
	return ""
}

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	for folder := packageFolder; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	t.Fatal("cannot locate the checkout")
	return ""
}

// packageFolder is where go test starts a test, before any test changes folder.
// The source's own path would not do, because -trimpath removes it.
var packageFolder, _ = os.Getwd()

// Binary builds paydrill, stripped as in a release, and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	Slow(t)
	path := filepath.Join(t.TempDir(), "paydrill")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", path, "./cmd/paydrill")
	build.Dir = Root(t)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building paydrill: %v\n%s", err, output)
	}
	return path
}
