package inspector

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/shared/testenv/browser"
)

func TestAPaymentShowsItsBooksAndCanBeRefundedInParts(t *testing.T) {
	chromium := browser.Start(t)
	r := newRig(t, "stripe", harness.Config{}).to(harness.SinkPath)
	order := control.Emit{Event: "failed", PaymentID: "pi_first", Reference: "<b>ORD-17</b>", Amount: "10000", Metadata: map[string]string{"cart": "7"}}
	r.emit(order)
	order.Event, order.PaymentID, order.Checkout = "settled", "pi_second", true
	r.emit(order)

	p := open(t, chromium, r.server.URL, "/?lang=en#/payments/ch_pi_second")
	p.Shows(".pairs", "<b>ORD-17</b>")
	p.Shows(".pairs", "pi_first")
	refund := func(sum, where, shown string) {
		p.enter("[name=sum]", sum)
		p.Until(`!document.querySelector("form[aria-busy]")`)
		p.submit("[name=sum]")
		p.Shows(where, shown)
	}
	refund("30", ".moved", "70.00 MXN")
	refund("70.01", ".refusal", "not within the 70.00 MXN that is left")
	refund("19.99", ".moved", "50.01 MXN")
	p.counts(".statement tbody tr", 3)
	r.Expect(r.sandbox.Payment(t.Context(), "pi_second")).To(HaveField("Events", HaveLen(7)))
	if folder := os.Getenv("PAYDRILL_SCREENSHOTS"); folder != "" {
		p.Look(1280, 800, "light")
		r.Expect(os.WriteFile(filepath.Join(folder, "books.png"), browser.Run(p.Tab, chromedp.FullScreenshot(100)), 0o644)).To(Succeed())
	}
	refund("", ".moved", ": 0.00 MXN")
	p.Until(`!document.querySelector("[name=sum]").checkVisibility()`)
}
