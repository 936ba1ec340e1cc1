//go:build unix

package examples_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestTheMoneyPage(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.startExample("Stripe Checkout")
	NewWithT(t).Expect(s.follow(blocksOf(t, "money.md", "sh", "text", "yaml"))).NotTo(MatchRegexp(`WARN|unobserved`))
}

func TestTheCheckoutPage(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.startExample("Stripe Checkout")
	s.follow(blocksOf(t, "apis.md", "sh", "text")[:2]) // the tests of the APIs run the rest
}

func TestTheDatabasePage(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.provide(testenv.Page(t, "docs/database.md"))
	output := s.follow(blocksOf(t, "database.md", "sh", "text", "yaml"), typed("cat paydrill.yaml"))
	NewWithT(t).Expect(output).NotTo(MatchRegexp(`WARN|unobserved`))
}

// What one guide leaves behind, in the environment or in the folder, must not break the next.
func TestTheThreeGuidesInOneShell(t *testing.T) {
	followTheGuides(t, "integrators.md", "support.md", "qa.md", "A paid order reads as")
}

func TestTheThreeSpanishGuidesInOneShell(t *testing.T) {
	followTheGuides(t, "es/integradores.md", "es/soporte.md", "es/qa.md", "Un pedido pagado muestra")
}

func followTheGuides(t *testing.T, integrators, support, qa, judgedMoney string) {
	t.Parallel()
	g, s, ticket := NewWithT(t), newShell(t), t.TempDir()
	s.startExample("Go")
	g.Expect(os.CopyFS(ticket, os.DirFS(filepath.Join(testenv.Root(t), "docs", "ticket")))).To(Succeed())
	customer, err := reference.New(reference.Config{Provider: "rivopay", Secret: strings.TrimSpace(testenv.Page(t, "docs/ticket/secret.txt"))})
	g.Expect(err).NotTo(HaveOccurred())
	defer customer.Close()
	server := httptest.NewServer(customer)
	defer server.Close()

	output := s.follow(
		blocksOf(t, integrators, "sh", "text"),
		typed("cd '"+ticket+"'; RECEIVER="+server.URL+"/webhook"),
		blocksOf(t, support, "sh", "text"),
		typed("cd -; WEBHOOK_SECRET=whsec_example; export PAYDRILL_ONLY=money/settlement"), // the first guide ran the rest
		blocksOf(t, qa, "sh"),
	)
	g.Expect(strings.Count(output, judgedMoney)).To(BeNumerically(">=", 3), "each check judged the money:\n%s", output)
}

func blocksOf(t *testing.T, page string, languages ...string) []testenv.Block {
	return testenv.Blocks(t, testenv.Page(t, "docs/"+page), languages...)
}

// typed is a command that the reader adds.
func typed(command string) []testenv.Block {
	return []testenv.Block{{Language: "sh", Text: command + "\n"}}
}

// follow saves the titled blocks, and runs the commands as one script, which stops at the first that does
// not exit 0. The lines of the other blocks must be in the output, which it returns.
func (s *shell) follow(pages ...[]testenv.Block) string {
	g, dir := NewWithT(s.t), s.t.TempDir()
	g.Expect(os.Symlink(filepath.Join(testenv.Root(s.t), "examples"), filepath.Join(dir, "examples"))).To(Succeed())
	s.t.Cleanup(func() {
		text, _ := os.ReadFile(filepath.Join(dir, "app.pid"))
		if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL) // fails if it has already gone
		}
	})
	var script, shown string
	for _, block := range slices.Concat(pages...) {
		switch {
		case block.Title != "":
			g.Expect(os.WriteFile(filepath.Join(dir, block.Title), []byte(s.adapt(block.Text)), 0o600)).To(Succeed())
		case block.Language == "sh":
			script += block.Text
		default:
			shown += block.Text
		}
	}
	command := s.command(script)
	command.Dir, command.Env = dir, append(command.Env, "PAYDRILL_SETTLE=5s", "XDG_CACHE_HOME="+dir)
	output, err := command.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))
	for line := range strings.Lines(shown) {
		if !strings.Contains(string(output), strings.TrimSpace(line)) {
			s.t.Fatalf("the page shows %q, which is not in:\n%s", line, output)
		}
	}
	return string(output)
}
