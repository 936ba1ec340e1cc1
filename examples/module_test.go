//go:build unix

package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestTheGoGuideQuotesTheExampleAsItIs(t *testing.T) {
	quoted := 0
	for _, block := range testenv.Blocks(t, testenv.Page(t, "docs/go.md"), "go") {
		if strings.Contains(block.Title, "/") {
			quoted++
			NewWithT(t).Expect(strings.Join(strings.Fields(testenv.Page(t, block.Title)), " ")).To(ContainSubstring(strings.Join(strings.Fields(block.Text), " ")))
		}
	}
	NewWithT(t).Expect(quoted).To(BeNumerically(">", 0))
}

// The Go guide's whole files are tested in a module of their own, beside testdata/shop.go.
func TestTheGoGuideWorksFromAnotherModule(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	files := map[string]string{"go.mod": "module shop\n\ngo 1.26.0\n", "go.sum": testenv.Page(t, "go.sum"), "shop.go": testenv.Page(t, "examples/testdata/shop.go"),
		"ledger.go": testenv.Page(t, "examples/testdata/ledger.go")}
	setUp := testenv.Code(t, "docs/go.md", "In your own module", "sh")[0]
	for _, block := range testenv.Blocks(t, testenv.Page(t, "docs/go.md"), "go") {
		if !strings.Contains(block.Title, "/") {
			files[block.Title] = block.Text
		}
	}
	for name, text := range files {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)).To(Succeed())
	}
	run := func(script string) (string, error) {
		shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
		shell.Dir, shell.Env = dir, append(os.Environ(), "CLONE="+testenv.Root(t))
		output, err := shell.CombinedOutput()
		return string(output), err
	}

	output, err := run(setUp + "go test -c -vet off -o shop.test; ./shop.test -test.v")
	g.Expect(err).NotTo(HaveOccurred(), output)
	g.Expect(output).To(And(ContainSubstring("--- PASS: TestWebhook/signature/unsigned"), ContainSubstring("--- PASS: TestShop"), ContainSubstring("--- PASS: TestRetries"), ContainSubstring("--- PASS: TestRefund")))

	output, err = run("SHOP_VERIFIES_NOTHING=1 ./shop.test")
	g.Expect(err).To(HaveOccurred())
	g.Expect(output).To(And(ContainSubstring("--- FAIL: TestWebhook/signature/unsigned"), ContainSubstring("--- FAIL: TestShop"), ContainSubstring("The receiver accepted it.")))

	g.Expect(run(`go list -deps -test .; go list -C "$CLONE" -deps ./cmd/paydrill`)).NotTo(MatchRegexp("docker|moby|testcontainers"))
	g.Expect(run("go list -deps -test .")).NotTo(MatchRegexp("pgx|go-sql-driver"))
	g.Expect(run(`go list -deps github.com/paydrill/paydrill/scenarios/...`)).NotTo(MatchRegexp("pgx|mysql|sqlite"), "the checks register no driver")
}
