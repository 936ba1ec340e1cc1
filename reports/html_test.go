package reports_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/testenv/browser"
	"github.com/paydrill/paydrill/reports"
)

func TestThePageInChromium(t *testing.T) {
	chromium := browser.Start(t)
	open := func(t *testing.T, page string) (*browser.Tab, *WithT) {
		g, path, tab := NewWithT(t), filepath.Join(t.TempDir(), "report.html"), chromium.Tab(t)
		g.Expect(os.WriteFile(path, []byte(page), 0o644)).To(Succeed())
		tab.Do(chromedp.Navigate((&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()))
		return tab, g
	}
	const overflows = "document.documentElement.scrollWidth > document.documentElement.clientWidth"

	t.Run("tells the run, findings first", func(t *testing.T) {
		report := sample(t)
		tab, g := open(t, written(t, report.WriteHTML))
		tab.Shows("#verdict", "FAIL")
		tab.Shows("header", "752769")
		tab.Shows("header .command", report.Rerun)
		tab.Shows("#findings article.fail", "credited again")
		tab.Shows("#findings article.waived", "The clock check ships next week.")
		g.Expect(browser.Eval[string](tab, `[...document.querySelectorAll("section[id]")].map(e => e.id).join()`)).To(Equal("areas,findings,checks"))
		g.Expect(browser.Eval[int](tab, `document.querySelectorAll("#checks details").length`)).To(Equal(len(report.Checks)))

		g.Expect(browser.Eval[bool](tab, `document.querySelector("#checks .exchange").checkVisibility()`)).To(BeFalse())
		browser.Eval[any](tab, `document.querySelector("#checks summary").click() ?? true`)
		tab.Shows("#checks .exchange", "x-signature: sha256=")

		g.Expect(browser.Eval[int](tab, `performance.getEntriesByType("resource").length + document.scripts.length`)).To(BeZero())
		g.Expect(tab.Complaints()).To(BeEmpty())
		tab.Look(390, 800, "light")
		g.Expect(browser.Eval[bool](tab, overflows)).To(BeFalse())
	})

	t.Run("shows outside text as text", func(t *testing.T) {
		const shape = `[...document.querySelectorAll("*")].map(e => e.localName + ":" + e.getAttributeNames()).join()`
		plain, _ := open(t, written(t, holding(t, "plain").WriteHTML))
		tab, g := open(t, written(t, holding(t, strings.Join(awkward(), " ")).WriteHTML))
		tab.Shows("#findings .exchange", awkward()[0])
		g.Expect(browser.Eval[string](tab, shape)).To(Equal(browser.Eval[string](plain, shape)))
		g.Expect(browser.Eval[string](tab, "document.body.textContent")).NotTo(MatchRegexp(`[\x00-\x08\x1b\x{202e}]`))
		g.Expect(tab.Complaints()).To(BeEmpty())
	})

	t.Run("cuts a long answer and says so, in Spanish", func(t *testing.T) {
		report := sample(t)
		report.Lang = "es"
		checkOf(report, "signature/short").Exchanges[0].Response.Body = []byte(strings.Repeat("x", 64<<10))
		tab, g := open(t, written(t, report.WriteHTML))
		tab.Shows("html[lang=es] h1", "Reporte de conformidad")
		tab.Shows("article."+string(reports.Warn), "[recortado después de 4096 bytes]")
		g.Expect(browser.Eval[bool](tab, overflows)).To(BeFalse())
	})
}
