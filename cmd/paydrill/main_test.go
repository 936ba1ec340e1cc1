package main

import (
	"net/http/httptest"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// BenchmarkProcess times the built binary from start to exit. The baseline is a program that does nothing.
func BenchmarkProcess(b *testing.B) {
	const secret = "whsec_benchmark"
	paydrill := testenv.Binary(b)
	receiver, err := reference.New(reference.Config{Provider: "bolivar", Secret: secret})
	NewWithT(b).Expect(err).NotTo(HaveOccurred())
	defer receiver.Close()
	server := httptest.NewServer(receiver)
	defer server.Close()

	for _, c := range []struct {
		name string
		args []string
	}{
		{"baseline", []string{testenv.Program(b, "true")}},
		{"start-up", []string{paydrill, "--version"}},
		{"check", []string{paydrill, "check", server.URL + "/webhook", "--provider", "bolivar", "--secret", secret}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if output, err := exec.Command(c.args[0], c.args[1:]...).CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, output)
				}
			}
			b.ReportMetric(testenv.PeakMiB(b, exec.Command(c.args[0], c.args[1:]...)), "peak-MiB")
		})
	}
}
