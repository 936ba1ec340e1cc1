//go:build unix

package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Postgres starts an empty server on loopback, and returns its URL. Its first user needs no password.
func Postgres(t testing.TB) string {
	t.Helper()
	Slow(t)
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	initdb, err := filepath.EvalSymlinks(Program(t, append(debian, "initdb")...))
	must(t, err)
	bin, data, port := filepath.Dir(initdb), newDataFolder(t), FreePort(t)
	data.run(initdb, "-D", data.path, "-U", "receiver", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	must(t, os.WriteFile(filepath.Join(data.path, "pg_hba.conf"), []byte("host all receiver 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"), 0o600))
	data.serve(syscall.SIGQUIT, []string{filepath.Join(bin, "postgres"), "-D", data.path, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"},
		filepath.Join(bin, "pg_isready"), "-h", "127.0.0.1", "-p", port, "-U", "receiver", "-d", "postgres")
	return "postgres://receiver@127.0.0.1:" + port + "/postgres"
}

// MariaDB starts a server on loopback, and returns the URL of an empty database. Its root needs no password.
func MariaDB(t testing.TB) string {
	t.Helper()
	Slow(t)
	server, install, client := Program(t, "mariadbd", "/usr/sbin/mariadbd"), Program(t, "mariadb-install-db"), Program(t, "mariadb")
	data, port := newDataFolder(t), FreePort(t)
	// A server that starts removes the temporary tables in its tmpdir, whoever's they are.
	options := []string{"--no-defaults", "--datadir=" + data.path, "--tmpdir=" + data.path, "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync", "--debug-no-sync", "--skip-name-resolve"}
	data.run(install, append(options, "--auth-root-authentication-method=normal", "--skip-test-db")...)
	data.serve(syscall.SIGKILL,
		append([]string{server}, append(options, "--bind-address=127.0.0.1", "--port="+port, "--socket="+filepath.Join(data.path, "socket"), "--character-set-server=utf8mb4")...),
		client, "--no-defaults", "-h", "127.0.0.1", "-P", port, "-u", "root", "-e", "CREATE DATABASE shop")
	return "mysql://root@127.0.0.1:" + port + "/shop"
}

// dataFolder belongs to the user that a server runs as, which may not be root.
type dataFolder struct {
	t     testing.TB
	path  string
	owner *syscall.Credential
}

func newDataFolder(t testing.TB) dataFolder {
	t.Helper()
	path, err := os.MkdirTemp("", "paydrill-database") // another user cannot enter t.TempDir
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(path) })
	folder := dataFolder{t: t, path: path}
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		must(t, err)
		folder.owner = &syscall.Credential{}
		_, err = fmt.Sscan(nobody.Uid+" "+nobody.Gid, &folder.owner.Uid, &folder.owner.Gid)
		must(t, err)
		must(t, os.Chown(path, int(folder.owner.Uid), int(folder.owner.Gid)))
	}
	return folder
}

func (f dataFolder) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.SysProcAttr = f.path, &syscall.SysProcAttr{Credential: f.owner}
	return cmd
}

func (f dataFolder) run(program string, args ...string) {
	f.t.Helper()
	if output, err := f.command(program, args...).CombinedOutput(); err != nil {
		f.t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// serve runs a server until the test ends, and returns once a client has succeeded.
func (f dataFolder) serve(stop syscall.Signal, server []string, client string, args ...string) {
	f.t.Helper()
	log, err := os.Create(filepath.Join(f.t.TempDir(), "log"))
	must(f.t, err)
	defer log.Close()
	cmd := f.command(server[0], server[1:]...)
	cmd.Stdout, cmd.Stderr = log, log
	must(f.t, cmd.Start())
	f.t.Cleanup(func() {
		_ = cmd.Process.Signal(stop) // fails if it has already gone
		_ = cmd.Wait()               // it ends by that signal
	})
	for deadline := time.Now().Add(2 * time.Minute); f.command(client, args...).Run() != nil; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			said, _ := os.ReadFile(log.Name())
			f.t.Fatalf("%s did not start:\n%s", server[0], said)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// SQLite returns the URL of an empty database.
func SQLite(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "shop.db")
	must(t, os.WriteFile(path, nil, 0o600))
	return "sqlite:" + path
}
