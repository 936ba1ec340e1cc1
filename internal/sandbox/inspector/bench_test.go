package inspector

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/shared/testenv/browser"
)

func deliveringRig(b *testing.B) *rig {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	b.Cleanup(receiver.Close)
	return newRig(b, "bolivar", harness.Config{URL: receiver.URL, DataDir: b.TempDir()})
}

// BenchmarkListOpens is the time from the navigation to the drawn list, by the page's own clock.
// The baseline is a page that holds only the table.
func BenchmarkListOpens(b *testing.B) {
	chromium := browser.Start(b)
	measure := func(b *testing.B, url string) {
		p, total := page{Tab: chromium.Tab(b)}, 0.0
		for b.Loop() {
			p.Do(chromedp.Navigate("about:blank"))
			time.Sleep(300 * time.Millisecond) // the last page's process is still being ended
			p.Do(chromedp.Navigate(url))
			p.counts("tbody tr", 50)
			total += browser.Eval[float64](p.Tab, `performance.getEntriesByName("presented")[0].startTime`)
		}
		b.ReportMetric(total/float64(b.N), "ms-to-list")
	}
	b.Run("baseline", func(b *testing.B) {
		static := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "<!doctype html><table>%s</table><script>performance.mark('presented')</script>", strings.Repeat("<tr><td>event", 50))
		}))
		defer static.Close()
		measure(b, static.URL)
	})
	for _, events := range []int{100, 100_000} {
		b.Run(fmt.Sprint(events, " events"), func(b *testing.B) {
			r := deliveringRig(b)
			for left := events; left > 0; left -= 5000 {
				r.emit(control.Emit{Event: "settled", Count: min(left, 5000)})
			}
			measure(b, r.server.URL)
		})
	}
}

// BenchmarkDeliveriesBesideTabs compares the rate of deliveries with no tab, with 50 that ask and
// never read, and with a live one, whose browser shares the machine's cores.
func BenchmarkDeliveriesBesideTabs(b *testing.B) {
	for _, c := range []struct {
		name string
		open func(*testing.B, *rig)
	}{
		{"no tab", func(*testing.B, *rig) {}},
		{"stalled tabs", func(b *testing.B, r *rig) {
			for i := range 50 {
				conn, err := net.Dial("tcp", r.server.Listener.Addr().String())
				r.Expect(err).NotTo(HaveOccurred())
				b.Cleanup(func() { conn.Close() })
				fmt.Fprintf(conn, "GET /_control/%s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", []string{"events?limit=100", "changes?since=0&wait=30s"}[i%2])
			}
		}},
		{"live tab", func(b *testing.B, r *rig) { open(b, browser.Start(b), r.server.URL, "/").counts("tbody tr", 50) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			const events = 10_000
			r := deliveringRig(b)
			r.emit(control.Emit{Event: "settled", Count: 100})
			c.open(b, r)
			for b.Loop() {
				r.emit(control.Emit{Event: "settled", Count: events})
			}
			b.ReportMetric(float64(b.N*events)/b.Elapsed().Seconds(), "events/s")
		})
	}
}
