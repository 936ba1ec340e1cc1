//go:build unix

package cli

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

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
