package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// A page's titled blocks are saved, its commands run as one script, and their output must hold its text blocks.
// Port 3000 has a correct receiver, and port 3001 one that credits twice.
func TestThePagesRun(t *testing.T) {
	testenv.Slow(t)
	testenv.Program(t, "curl")
	for _, page := range []string{"checks.md", "send.md", "load.md", "settings.md", "reports.md", "upgrading.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			g, dir := NewWithT(t), t.TempDir()
			correct, err := referenceServer(t.Cleanup, "bolivar")
			g.Expect(err).NotTo(HaveOccurred())
			doubling, err := referenceServer(t.Cleanup, "bolivar", reference.NoDedupe)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(os.WriteFile(filepath.Join(dir, "secret.txt"), []byte(checkSecret), 0o600)).To(Succeed())

			var script, shown string
			text := strings.NewReplacer("http://localhost:3000", correct, "http://localhost:3001", doubling).Replace(testenv.Page(t, "docs/"+page))
			for _, block := range testenv.Blocks(t, text) {
				switch {
				case block.Title != "":
					g.Expect(os.WriteFile(filepath.Join(dir, block.Title), []byte(block.Text), 0o600)).To(Succeed())
				case block.Language == "sh":
					script += block.Text
				case block.Language == "text":
					shown += block.Text
				}
			}
			shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
			shell.Dir, shell.Env = dir, append(os.Environ(), "APP="+correct, "URL="+correct+"/webhook", "SECRET="+checkSecret)
			output, err := shell.CombinedOutput()
			g.Expect(err).NotTo(HaveOccurred(), string(output))
			for line := range strings.Lines(shown) {
				g.Expect(string(output)).To(ContainSubstring(strings.TrimSpace(line)))
			}
		})
	}
}
