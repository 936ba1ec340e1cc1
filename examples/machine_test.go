//go:build unix

package examples_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// nodePath has Debian's packages, and what testdata/unpack-node-pg.sh adds.
const nodePath = "/usr/share/nodejs:/usr/local/share/nodejs"

// background runs the command and its children until the test ends, and waits for it to listen.
func background(t *testing.T, cmd *exec.Cmd, port string) {
	t.Helper()
	g := NewWithT(t)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	g.Expect(err).NotTo(HaveOccurred())
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	g.Expect(cmd.Start()).To(Succeed())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it ends by our signal
		close(exited)
	}()
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) // fails if it has already gone
		<-exited
		if output, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s ended with:\n%s", cmd, output[max(0, len(output)-2000):])
		}
	})
	g.Eventually(func() error {
		select {
		case <-exited:
			return StopTrying("it exited before it listened")
		default:
		}
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err == nil {
			conn.Close()
		}
		return err
	}, 5*time.Minute, 20*time.Millisecond).Should(Succeed()) // `go run` may have to compile SQLite
}

// startPostgres returns the URL of a new, empty server.
func startPostgres(t *testing.T) string {
	t.Helper()
	g := NewWithT(t)
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	bin := filepath.Dir(testenv.Program(t, append(debian, "initdb")...))
	data, err := os.MkdirTemp("", "paydrill-postgres") // another user cannot enter t.TempDir
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { os.RemoveAll(data) })

	var owner *syscall.Credential
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		nobody, err := user.Lookup("nobody")
		g.Expect(err).NotTo(HaveOccurred())
		owner = &syscall.Credential{}
		_, err = fmt.Sscan(nobody.Uid+" "+nobody.Gid, &owner.Uid, &owner.Gid)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.Chown(data, int(owner.Uid), int(owner.Gid))).To(Succeed())
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Dir, cmd.SysProcAttr = data, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	output, err := command("initdb", "-D", data, "-U", "receiver", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))
	port := testenv.FreePort(t)
	background(t, command("postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"), port)
	g.Eventually(func() error {
		return command("pg_isready", "-h", "127.0.0.1", "-p", port, "-U", "receiver", "-d", "postgres").Run()
	}, time.Minute).Should(Succeed())
	return "postgres://receiver@127.0.0.1:" + port + "/postgres"
}

// interpreter returns the first of the programs that can run the snippet, which loads libraries.
func interpreter(t *testing.T, flag, snippet string, programs ...string) string {
	t.Helper()
	for _, program := range programs {
		cmd := exec.Command(program, flag, snippet)
		cmd.Env = append(os.Environ(), "NODE_PATH="+nodePath)
		if cmd.Run() == nil {
			return cmd.Path
		}
	}
	testenv.Lacks(t, fmt.Sprintf("%s cannot run %q", strings.Join(programs, " or "), snippet))
	return ""
}
