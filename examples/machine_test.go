//go:build unix

package examples_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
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
