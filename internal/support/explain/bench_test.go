package explain_test

import (
	"encoding/json"
	"fmt"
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
