package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/testenv/browser"
)

// Tests of pages assert that there are no complaints, which means something only if this passes.
func TestAViolationOfThePolicyIsAComplaint(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "script-src 'none'")
		fmt.Fprint(w, "<!doctype html><p>ready</p><script>1</script>")
	}))
	t.Cleanup(server.Close)
	tab := browser.Start(t).Tab(t)
	tab.Look(390, 800, "dark")
	tab.Do(chromedp.Navigate(server.URL))
	tab.Shows("p", "ready")
	g := NewWithT(t)
	g.Expect(browser.Eval[bool](tab, `matchMedia("(prefers-color-scheme: dark) and (width: 390px)").matches`)).To(BeTrue())
	g.Eventually(func() string { return strings.Join(tab.Complaints(), "\n") }, "30s").Should(ContainSubstring("Content Security Policy"))
}
