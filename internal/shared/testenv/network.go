package testenv

import (
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gofrs/flock"
)

// FreePort is for programs that must be told their port. It picks below the range that the kernel
// hands out, so that no outgoing connection can take the port between two runs.
func FreePort(t testing.TB) string {
	t.Helper()
	for range 100 {
		port := strconv.Itoa(10000 + rand.IntN(20000))
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			listener.Close()
			return port
		}
	}
	t.Fatal("found no free port")
	return ""
}

// ChangeInterfaces and KeepInterfaces make containers and browsers take turns, in every package:
// Chromium drops its requests whenever the machine gains or loses a network interface.
func ChangeInterfaces(t testing.TB) { holdInterfaces(t, (*flock.Flock).RLock) }

// KeepInterfaces keeps other tests from starting a container until this one ends.
func KeepInterfaces(t testing.TB) { holdInterfaces(t, (*flock.Flock).Lock) }

func holdInterfaces(t testing.TB, take func(*flock.Flock) error) {
	t.Helper()
	lock := flock.New(filepath.Join(os.TempDir(), "paydrill-test-interfaces-"+strconv.Itoa(os.Getuid())))
	if err := take(lock); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { lock.Close() })
}
