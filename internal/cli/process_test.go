//go:build unix

package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestAHangUpStillMendsTheDatabaseAndWritesTheReports(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	receiver, err := reference.New(reference.Config{Provider: "bolivar", Secret: "whsec_hangup"})
	g.Expect(err).NotTo(HaveOccurred())
	defer receiver.Close()
	server := httptest.NewServer(receiver)
	defer server.Close()

	check := exec.CommandContext(t.Context(), "paydrill", "check", server.URL+"/webhook", "--provider", "bolivar", "--secret", "whsec_hangup",
		"--probe-url", server.URL+"/probe/{id}", "--only", "confirm/failed-write", "--json", "run.json",
		"--fault-cmd", "kill -HUP $PPID; sleep 30", "--recover-cmd", "touch mended")
	check.Dir = dir
	output, _ := check.CombinedOutput()
	g.Expect(check.ProcessState.ExitCode()).To(Equal(exitCannotTest), string(output))
	g.Expect(filepath.Join(dir, "mended")).To(BeARegularFile())
	g.Expect(os.ReadFile(filepath.Join(dir, "run.json"))).To(ContainSubstring(`"error": "interrupted"`))
}

func TestWithNoShellACommandIsRefusedBeforeTheRun(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	withoutShell := testenv.Unshared(t, `mount --bind /dev/null /bin/sh && exec "$@"`)
	output, _ := withoutShell("paydrill", "check", "http://127.0.0.1:1/", "--provider", "bolivar", "--secret", "whsec_x", "--dry-run", "--recover-cmd", "true").CombinedOutput()
	g.Expect(string(output)).To(ContainSubstring("--recover-cmd: there is no /bin/sh here"))
}

func TestAPauseOfPaydrillItselfIsNotTheReceiversTime(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const deadline = 2 * time.Second
	g := NewWithT(t)
	receiver, err := reference.New(reference.Config{Provider: "bolivar", Secret: checkSecret})
	g.Expect(err).NotTo(HaveOccurred())
	defer receiver.Close()
	var events atomic.Int64
	process := make(chan *os.Process, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n := events.Add(1); n == 2 || n == 3 { // the second playing meets a pause too
			paused := <-process
			g.Expect(paused.Signal(syscall.SIGSTOP)).To(Succeed())
			time.AfterFunc(deadline*5/4, func() { _ = paused.Signal(syscall.SIGCONT); process <- paused })
			time.Sleep(50 * time.Millisecond) // for the signal to arrive before the answer
		}
		receiver.ServeHTTP(w, r)
	}))
	defer server.Close()

	check := exec.CommandContext(t.Context(), "paydrill", "check", server.URL+"/webhook", "-p", "bolivar", "--secret", checkSecret, "--deadline", deadline.String(), "--only", "timing", "--strict")
	var output strings.Builder
	check.Stdout, check.Stderr = &output, &output
	g.Expect(check.Start()).To(Succeed())
	process <- check.Process
	g.Expect(check.Wait()).To(Succeed(), output.String)
}

func TestAWantOfFileHandlesIsNotTheReceiversFault(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	base, err := referenceServer(t.Cleanup, "bolivar")
	g.Expect(err).NotTo(HaveOccurred())
	output, err := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -n 16 && exec "$@"`, "sh", "paydrill", "check", base+"/webhook", "-p", "bolivar", "--secret", checkSecret,
		"--probe-url", base+"/probe/{id}", "--only", "timing/burst,timing/deadline,duplicate", "--strict").CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
}

func TestATerminalShowsTheProgressOfACheck(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	base, err := referenceServer(t.Cleanup, "bolivar")
	g.Expect(err).NotTo(HaveOccurred())
	line := "paydrill check " + base + "/webhook -p bolivar --secret " + checkSecret + " --probe-url '" + base + "/probe/{id}' --only duplicate"
	if runtime.GOOS != "linux" {
		t.Skip("script takes other flags here")
	}
	onTerminal := exec.CommandContext(t.Context(), testenv.Program(t, "script"), "-qec", line, os.DevNull)
	onTerminal.Env = append(os.Environ(), "TERM=xterm")
	const progress = `\d+/\d+ \d+ s \w+/`
	g.Expect(onTerminal.Output()).To(MatchRegexp(progress))
	g.Expect(exec.CommandContext(t.Context(), "sh", "-c", line).CombinedOutput()).NotTo(MatchRegexp(progress))
}
