package inspector

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/shared/testenv/browser"
)

const secret = "whsec_example_0123456789abcdef"

// rig is a sandbox with the inspector beside it, on a real socket. Its clock moves only when it is advanced.
type rig struct {
	*WithT
	t       testing.TB
	sandbox *harness.Sandbox
	server  *httptest.Server
	// away makes the server drop every connection.
	away atomic.Bool
}

func newRig(t testing.TB, name string, config harness.Config) *rig {
	r := &rig{WithT: NewWithT(t), t: t}
	var err error
	config.Provider, err = providers.Named(name)
	r.Expect(err).NotTo(HaveOccurred())
	config.Secret, config.Options.TimeScale, config.Routes = secret, new(0.0), SandboxRoutes(config.Provider)
	r.sandbox, err = harness.New(config)
	r.Expect(err).NotTo(HaveOccurred())
	handler := Beside(r.sandbox.Handler())
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.away.Load() {
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, request)
	}))
	t.Cleanup(func() {
		r.Expect(r.sandbox.Close()).To(Succeed())
		r.server.CloseClientConnections()
		r.server.Close()
	})
	return r
}

// to sends events to a path of the sandbox itself.
func (r *rig) to(path string) *rig {
	r.Expect(r.sandbox.SetDestination(r.t.Context(), control.Destination{URL: r.server.URL + path})).To(Succeed())
	return r
}

// emit returns the first event's id, once every attempt that is due has been made.
func (r *rig) emit(emit control.Emit) string {
	events, err := r.sandbox.Emit(r.t.Context(), emit)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(r.sandbox.WaitIdle(r.t.Context())).To(Succeed())
	return events[0].ID
}

// page is a tab that is used as a person would: by the words that it shows.
type page struct {
	*browser.Tab
	base string
}

func open(t testing.TB, chromium *browser.Browser, base, address string) page {
	p := page{chromium.Tab(t), base}
	p.Do(chromedp.Navigate(base + address))
	return p
}

func (p page) visit(hash string) { browser.Eval[string](p.Tab, "location.hash = "+browser.Quote(hash)) }

// press clicks the first button or link that starts with a label, as soon as there is one.
func (p page) press(label string) {
	p.Until(fmt.Sprintf(`(e => e && (e.click(), true))([...document.querySelectorAll("button, a, label.check")]
		.find(e => e.checkVisibility() && !e.ariaBusy && e.innerText.startsWith(%s)))`, browser.Quote(label)))
}

// enter gives a field a value, as soon as there is one.
func (p page) enter(selector, value string) {
	p.Until(fmt.Sprintf(`(e => e && (e.value = %s, ["input", "change"].every(kind => e.dispatchEvent(new Event(kind, {bubbles: true})))))(document.querySelector(%s))`,
		browser.Quote(value), browser.Quote(selector)))
}

func (p page) submit(field string) {
	browser.Eval[bool](p.Tab, fmt.Sprintf(`document.querySelector(%s).form.requestSubmit() ?? true`, browser.Quote(field)))
}

func (p page) counts(selector string, count int) {
	p.Until(fmt.Sprintf("document.querySelectorAll(%s).length === %d", browser.Quote(selector), count))
}

func (p page) html() string { return browser.Eval[string](p.Tab, "document.documentElement.outerHTML") }
