package explain_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// BenchmarkHAR times paydrill explain as a process. The baseline is the standard library's
// decoding of the same file.
func BenchmarkHAR(b *testing.B) {
	binary, webhook := testenv.Binary(b), gjson.Get(sampleFile("browser.har"), "log.entries.0").Raw
	page := `{"request":{"method":"GET","url":"https://shop.example/a.js","headers":[{"name":"accept","value":"*/*"}]},"response":{"status":200,"content":{"text":"` + strings.Repeat(`var a = \"b\"; `, 200) + `"}}}`
	for _, c := range []struct{ name, entries string }{{"browsing", strings.Repeat(page+",", 50) + webhook + ","}, {"webhooks", webhook + ","}} {
		for _, size := range []int{5, 50} {
			data := []byte(`{"log":{"entries":[` + strings.Repeat(c.entries, size<<20/len(c.entries)) + webhook + `]}}`)
			file := filepath.Join(b.TempDir(), "big.har")
			NewWithT(b).Expect(os.WriteFile(file, data, 0o600)).To(Succeed())
			explain := func() *exec.Cmd { return exec.Command(binary, "explain", file, "--secret", sampleSecret) }
			b.Run(fmt.Sprintf("%s/%dMB/explain", c.name, size), func(b *testing.B) {
				for b.Loop() {
					NewWithT(b).Expect(explain().Run()).To(Succeed())
				}
				b.ReportMetric(testenv.PeakMiB(b, explain()), "peak-MiB")
			})
			b.Run(fmt.Sprintf("%s/%dMB/baseline", c.name, size), func(b *testing.B) {
				for b.Loop() {
					NewWithT(b).Expect(json.Unmarshal(data, new(any))).To(Succeed())
				}
			})
		}
	}
}

// BenchmarkLog times paydrill explain on a log in which one line in fifty is a webhook or its
// answer. The baseline checks that each line is JSON, with the standard library.
func BenchmarkLog(b *testing.B) {
	g, binary := NewWithT(b), testenv.Binary(b)
	page := `{"time":"2026-07-28T20:00:00Z","req":{"method":"GET","url":"/products/7","headers":{"user-agent":"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36"}},"res":{"statusCode":200},"responseTime":12}` + "\n"
	for _, size := range []int{50, 500} {
		file, err := os.Create(filepath.Join(b.TempDir(), "big.log"))
		g.Expect(err).NotTo(HaveOccurred())
		for i, written := 0, 0; written < size*1e6; i++ {
			count, err := file.WriteString(appLog(g, delivery{id: fmt.Sprint(i + 1), payment: fmt.Sprintf("pay-%06d", i), second: i, status: 200}) + strings.Repeat(page, 98))
			g.Expect(err).NotTo(HaveOccurred())
			written += count
		}
		for name, flags := range map[string][]string{"all": nil, "one-payment": {"--payment-id", "pay-000007"}} {
			explain := func() *exec.Cmd {
				return exec.Command(binary, append([]string{"explain", file.Name(), "--secret", sampleSecret}, flags...)...)
			}
			b.Run(fmt.Sprintf("%dMB/%s", size, name), func(b *testing.B) {
				for b.Loop() {
					b.ReportMetric(testenv.PeakMiB(b, explain()), "peak-MiB")
				}
			})
		}
		b.Run(fmt.Sprintf("%dMB/baseline", size), func(b *testing.B) {
			for b.Loop() {
				for lines := bufio.NewScanner(io.NewSectionReader(file, 0, math.MaxInt64)); lines.Scan(); {
					if !json.Valid(lines.Bytes()) {
						b.Fatal(lines.Text())
					}
				}
			}
		})
		g.Expect(file.Close()).To(Succeed())
	}
}
