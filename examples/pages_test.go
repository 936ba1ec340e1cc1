//go:build unix

package examples_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestThePagesThatUseAnExample(t *testing.T) {
	paydrill := testenv.Binary(t)
	for page, example := range map[string]string{"integrators.md": "Go", "money.md": "Stripe Checkout", "database.md": ""} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			s, text := newShell(t, paydrill), testenv.Page(t, "docs/"+page)
			if example == "" { // the page starts its own
				s.provide(text)
			} else {
				s.startExample(example)
			}
			s.follow(text)
		})
	}
}

// follow saves a page's titled blocks, and runs its commands as one script, which stops at the first that does
// not exit 0. Its text blocks must be in the output, and its other YAML in the settings.
func (s *shell) follow(page string) {
	g, dir := NewWithT(s.t), s.t.TempDir()
	g.Expect(os.Symlink(filepath.Join(testenv.Root(s.t), "examples"), filepath.Join(dir, "examples"))).To(Succeed())
	s.t.Cleanup(func() {
		text, _ := os.ReadFile(filepath.Join(dir, "app.pid"))
		if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL) // fails if it has already gone
		}
	})
	var script, shown string
	for _, block := range testenv.Blocks(s.t, page, "sh", "text", "yaml") {
		switch {
		case block.Title != "":
			g.Expect(os.WriteFile(filepath.Join(dir, block.Title), []byte(s.adapt(block.Text)), 0o600)).To(Succeed())
		case block.Language == "sh":
			script += block.Text
		default:
			shown += block.Text
		}
	}
	command := s.command(script + "cat paydrill.yaml")
	command.Dir, command.Env = dir, append(command.Env, "PAYDRILL_SETTLE=5s")
	output, err := command.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))
	g.Expect(string(output)).NotTo(MatchRegexp(`WARN|unobserved`))
	for line := range strings.Lines(shown) {
		if !strings.Contains(string(output), strings.TrimSpace(line)) {
			s.t.Fatalf("the page shows %q, which is not in:\n%s", line, output)
		}
	}
}
