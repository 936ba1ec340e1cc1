package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/providers/bolivar"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestAnInterruptedLoadReportsWhatItMeasured(t *testing.T) {
	t.Parallel()
	var arrived atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Add(1) }))
	defer receiver.Close()
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "load.json")
	run := exec.CommandContext(t.Context(), "paydrill", "load", receiver.URL, "-p", "bolivar", "--secret", checkSecret,
		"--rate", "200", "--connections", "1", "--duration", "1h", "--json", path)
	g.Expect(run.Start()).To(Succeed())
	g.Eventually(arrived.Load, "1m").Should(BeNumerically(">", 10))
	g.Expect(run.Process.Signal(os.Interrupt)).To(Succeed())
	g.Expect(run.Wait()).To(MatchError("exit status 2"))
	report, err := os.ReadFile(path)
	g.Expect(gjson.GetBytes(report, "accepted").Int(), err).To(BeNumerically(">=", 9))
	g.Expect(gjson.GetBytes(report, "error").Str).To(Equal("interrupted"))
}

func bareHandler(b *testing.B) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	b.Cleanup(server.Close)
	return server.URL
}

func flatOut(binary, url string, more ...string) *exec.Cmd {
	return exec.Command(binary, append([]string{"load", url, "-p", "bolivar", "--secret", checkSecret, "--connections", "32", "--json", "-"}, more...)...)
}

// BenchmarkLoadAgainstVegeta has the two take turns on one receiver. Only paydrill signs.
func BenchmarkLoadAgainstVegeta(b *testing.B) {
	binary, url := testenv.Binary(b), bareHandler(b)
	var ours, theirs float64
	for b.Loop() {
		report, err := flatOut(binary, url, "--duration", "3s").Output()
		NewWithT(b).Expect(err).NotTo(HaveOccurred())
		ours += gjson.GetBytes(report, "perSecond").Float()
		theirs += testenv.VegetaRate(b, url, bolivar.Provider().Events[0].Variants[0].Body, 32)
	}
	b.ReportMetric(ours/float64(b.N), "load/s")
	b.ReportMetric(theirs/float64(b.N), "vegeta/s")
	b.ReportMetric(ours/theirs, "x-vegeta")
}

func BenchmarkLoadMemory(b *testing.B) {
	binary, url := testenv.Binary(b), bareHandler(b)
	for _, events := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(events, " events"), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(testenv.PeakMiB(b, flatOut(binary, url, "--count", fmt.Sprint(events))), "peak-MiB")
			}
		})
	}
}
