package cli

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

const checkSecret = "whsec_example_0123456789abcdef"

func referenceServer(cleanup func(func()), provider string, defects ...reference.Defect) (string, error) {
	receiver, err := reference.New(reference.Config{Provider: provider, Secret: checkSecret, Defects: defects})
	if err != nil {
		return "", err
	}
	server := httptest.NewServer(receiver)
	cleanup(func() { server.Close(); receiver.Close() })
	return server.URL, nil
}

func TestCommandsAgainstReceivers(t *testing.T) {
	testenv.Slow(t)
	runScripts(t, "check", func(env *testscript.Env) error {
		for name, defects := range map[string][]reference.Defect{"GOOD": nil, "NO_DEDUPE": {reference.NoDedupe}, "NEWLINE": {reference.KeyWithNewline}, "CRASHES": {reference.CrashesOnOddSignature}} {
			base, err := referenceServer(env.Defer, "bolivar", defects...)
			if err != nil {
				return err
			}
			env.Setenv(name, base)
		}
		shop, err := referenceServer(env.Defer, "stripe", reference.DividesZeroDecimal)
		if err != nil {
			return err
		}
		env.Setenv("STRIPE_SHOP", shop)
		// A port that was just closed is one where nothing listens.
		closed, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		env.Setenv("CLOSED", closed.Addr().String())
		env.Setenv("SECRET", checkSecret)
		return closed.Close()
	})
}

func TestAnInterruptStopsTheRunAndStillWritesTheReport(t *testing.T) {
	t.Parallel()
	g, arrived := NewWithT(t), make(chan struct{}, 2)
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		arrived <- struct{}{}
		<-r.Context().Done()
	}))
	defer hanging.Close()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		report := filepath.Join(t.TempDir(), "report.json")
		run := exec.CommandContext(t.Context(), "paydrill", "check", hanging.URL, "-p", "bolivar", "--secret", checkSecret, "--deadline", "1h", "--json", report)
		g.Expect(run.Start()).To(Succeed())
		g.Eventually(arrived, "1m").Should(Receive())
		g.Expect(run.Process.Signal(signal)).To(Succeed())
		g.Expect(run.Wait()).To(MatchError("exit status 2"))
		g.Expect(os.ReadFile(report)).To(MatchRegexp(`"error":\s*"interrupted"`))
	}
}
