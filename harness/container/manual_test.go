package container_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestTheComposeExampleDelivers(t *testing.T) {
	needImages(t)
	compose := "docker compose"
	if exec.Command("docker", "compose", "version").Run() != nil {
		compose = testenv.Program(t, "docker-compose")
	}
	run := func(script string) ([]byte, error) {
		shell := exec.Command("sh", "-ec", strings.ReplaceAll(script, "docker compose", compose))
		shell.Dir = testenv.Root(t)
		shell.Env = append(os.Environ(), "COMPOSE_PROJECT_NAME=paydrill"+suffix, "PAYDRILL_IMAGE="+paydrillImage, "RECEIVER_IMAGE="+receiverImage, "SANDBOX_PORT=0")
		return shell.CombinedOutput()
	}
	t.Cleanup(func() { _, _ = run("cd examples/compose; docker compose down --volumes") }) // the script may have stopped before its own
	output, err := run(testenv.Code(t, "docs/install.md", "Compose", "sh")[1])
	NewWithT(t).Expect(string(output), err).To(MatchRegexp(`payment.settled.*published|published.*payment.settled`))
}

func TestLocalhostInTheImageIsExplained(t *testing.T) {
	needImages(t)
	output, _ := exec.Command("docker", "run", "--rm", "--network", "none", paydrillImage,
		"check", "http://localhost:3000/webhook", "--provider", "bolivar", "--secret", secret).CombinedOutput()
	NewWithT(t).Expect(string(output)).To(ContainSubstring("localhost is the container itself"))
}

func TestTheManualsGoIsCutFromTheseTests(t *testing.T) {
	source := testenv.Page(t, "harness/container/container_test.go") + testenv.Page(t, "harness/container/check_test.go")
	for _, block := range testenv.Blocks(t, testenv.Page(t, "docs/install.md"), "go") {
		NewWithT(t).Expect(strings.ReplaceAll(source, "\n\t", "\n")).To(ContainSubstring(block.Text))
	}
}
