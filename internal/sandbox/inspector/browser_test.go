package inspector

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/sandbox/sinkapi"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/internal/shared/testenv/browser"
	"github.com/paydrill/paydrill/sink"
)

// The cases take turns, because a tab that is hidden asks the server nothing.
func TestInChromium(t *testing.T) {
	chromium := browser.Start(t)
	for name, test := range map[string]func(*testing.T, *browser.Browser){
		"an event is emitted, fails to dead and is redelivered": deadAndRedelivered,
		"markup stays text":                      markupStaysText,
		"a list is filtered, searched and paged": listIsFiltered,
		"settings change the sandbox":            settingsChange,
		"a paste is explained":                   pasteIsExplained,
		"a sink shows odd bodies safely":         sinkShowsOddBodies,
		"it asks for a token, and reconnects":    tokenAndReconnection,
		"a link is followed while it loads":      linkWhileLoading,
		"every page fits a phone":                everyPageFits,
	} {
		t.Run(name, func(t *testing.T) { test(t, chromium) })
	}
}

func deadAndRedelivered(t *testing.T, chromium *browser.Browser) {
	r := newRig(t, "bolivar", harness.Config{})
	p := open(t, chromium, r.server.URL, "/")
	p.Shows("h2", "No events yet")
	p.press("Use the failing receiver")
	p.Shows(".toast", "The destination is set.")
	p.press("Emit an event")
	p.enter("[name=paymentId]", "order-17")
	p.submit("[name=paymentId]")
	p.Shows("h1", "Pending")
	p.Shows(".pane h3", "500")
	p.counts(".timeline .planned", 11)
	p.Shows(".signed .separator", "0x")

	p.press("Skip to the end")
	p.Shows("h1", "Dead")
	p.counts(".timeline .stop.bad", 12)

	r.to(harness.SinkPath)
	p.press("Redeliver")
	p.Shows("h2", "Accepted on attempt 13.")
	p.Shows(".timeline .redelivery", "200")
	p.press("order-17")
	p.Shows(".history", "attempts: 13")
	r.Expect(p.Complaints()).To(BeEmpty())
}

func markupStaysText(t *testing.T, chromium *browser.Browser) {
	const markup = `<img src=x onerror=alert(1)><b>bold</b>`
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Note", markup)
		http.Error(w, markup+"\u202e", http.StatusBadRequest)
	}))
	defer receiver.Close()
	r := newRig(t, "bolivar", harness.Config{URL: receiver.URL})
	id := r.emit(control.Emit{Event: "settled", PaymentID: markup, Set: map[string]any{"payload.note": markup}})
	r.to(harness.SinkPath).emit(control.Emit{Event: "failed", PaymentID: markup})

	p := open(t, chromium, r.server.URL, "/")
	shown := func(selector string) {
		p.Shows(selector, markup)
		p.counts("main img, main b:not(.stop b)", 0)
	}
	shown("td.payment")
	p.press(markup)
	shown("h1")
	p.visit("#/events/" + id)
	shown(".pane:first-child .body")
	shown(".pane:last-child .headers")
	p.Shows(".pane:last-child .body", "⟨U+202E⟩")
	p.visit("#/sink/1")
	p.Shows("h1", "Request 1")
	shown(".facts")
	r.Expect(p.Complaints()).To(BeEmpty())
}

func listIsFiltered(t *testing.T, chromium *browser.Browser) {
	r := newRig(t, "bolivar", harness.Config{Schedule: []time.Duration{}})
	r.to(harness.FailingReceiverPath).emit(control.Emit{Event: "failed", PaymentID: "oldest"})
	r.to(harness.SinkPath).emit(control.Emit{Event: "settled", Count: 52})
	p := open(t, chromium, r.server.URL, "/")
	p.counts("tbody tr", 50)
	p.press("Older")
	p.counts("tbody tr", 3)
	p.press("Newest")
	p.counts("tbody tr", 50)

	// chromedp would type the slash too, which a browser does not once its keydown is prevented.
	browser.Eval[bool](p.Tab, `dispatchEvent(new KeyboardEvent("keydown", {key: "/"}))`)
	p.Do(chromedp.KeyEvent("OLDES"))
	p.counts("tbody tr", 1)
	r.Expect(browser.Eval[string](p.Tab, "location.hash")).To(Equal("#/events?search=OLDES"))

	p.visit("#/events?status=dead")
	p.Shows("[aria-pressed=true]", "Dead")
	p.Shows("tbody", "oldest")
	p.press("Retry all dead")
	p.Shows("main", "No event matches.")

	p.press("All")
	r.emit(control.Emit{Event: "reversed", PaymentID: "newest"})
	p.Shows("tbody tr:first-child", "newest")
	p.Do(chromedp.KeyEvent("j"), chromedp.KeyEvent("\r"))
	p.Shows("h1", "payment.reversed")
	r.Expect(p.Complaints()).To(BeEmpty())
}

func settingsChange(t *testing.T, chromium *browser.Browser) {
	r := newRig(t, "rivopay", harness.Config{})
	p := open(t, chromium, r.server.URL, "/#/settings")
	p.Shows("h2", "Signing key")
	r.Expect(p.html()).NotTo(ContainSubstring(secret))
	p.press("Show")
	p.Shows("main", secret)
	p.press("Register or rotate")
	p.Shows(".toast", "The key is changed.")
	r.Expect(r.sandbox.Keys()).To(HaveField("Keys", HaveEach(HaveField("Secret", Not(BeElementOf("", secret))))))

	p.press("Lose an attempt")
	p.press("Apply")
	p.Shows(".toast", "The faults are set.")
	r.Expect(r.sandbox.State(t.Context())).To(HaveField("Faults.Drop", 1.0))

	before := r.sandbox.Clock().Now
	p.enter("[name=by]", "6m")
	p.submit("[name=by]")
	p.Shows(".toast", "The clock is changed.")
	r.Expect(r.sandbox.Clock().Now.Sub(before)).To(Equal(6 * time.Minute))

	p.enter("[name=url]", "ftp://localhost")
	p.submit("[name=url]")
	p.Shows(".refusal", "http")

	const edited = `{"txId": "mine", "n": 1.10}`
	r.Expect(r.sandbox.SetFaults(t.Context(), control.Faults{})).To(Succeed())
	r.to(harness.SinkPath)
	p.visit("#/emit")
	p.Until(`document.querySelector("[name=body]")?.value`)
	p.enter("[name=body]", edited)
	p.submit("[name=body]")
	p.Shows("h1", "Published")
	request, _ := r.sandbox.Sink().Get(1)
	r.Expect(string(request.Body)).To(Equal(strings.ReplaceAll(edited, " ", "")))
}

func pasteIsExplained(t *testing.T, chromium *browser.Browser) {
	r := newRig(t, "bolivar", harness.Config{})
	p := open(t, chromium, r.server.URL, "/?lang=es#/explain")
	p.enter("[name=capture]", "hola")
	p.submit("[name=capture]")
	p.Until(`document.querySelector(".refusal").innerText`)
	p.enter("[name=capture]", testenv.Page(t, "docs/ticket/ticket.txt"))
	p.enter("[name=secret]", strings.TrimSpace(testenv.Page(t, "docs/ticket/secret.txt")))
	p.submit("[name=capture]")
	p.Shows("html[lang=es] .badge.good", "Válida")
	p.Shows(".reply", "Hola")
	p.press("Guardar como escenario")
	p.Shows(".toast", "paydrill run ticket.yaml")

	p.enter("[name=capture]", "")
	p.enter("[name=secret]", "")
	browser.Eval[int](p.Tab, fmt.Sprintf(`{
		const chosen = new DataTransfer();
		chosen.items.add(new File([%s], "app.log"));
		chosen.items.add(new File([%s], "events.json"));
		(document.querySelector("[type=file]").files = chosen.files).length }`,
		browser.Quote(testenv.Page(t, "docs/ticket/app.log")), browser.Quote(testenv.Page(t, "docs/ticket/events.json"))))
	p.submit("[name=capture]")
	p.Shows(".card h2", "pudo haberse abonado dos veces")
	p.Shows(".story", "app.log, línea 3")
	p.Shows("main", "Firmas sin verificar, por falta de su clave: 3.")
	p.Shows(".command", "/v1/events/70403/retry")
	r.Expect(browser.Eval[bool](p.Tab, `{
		const [first, retry] = [...document.querySelectorAll(".story .track i")].map((bar) => bar.getBoundingClientRect());
		first.left < retry.left && retry.right < first.right }`)).To(BeTrue(), "the retry is drawn within the attempt that it overlapped")
	if folder := os.Getenv("PAYDRILL_SCREENSHOTS"); folder != "" {
		p.Look(1280, 800, "light")
		r.Expect(os.WriteFile(filepath.Join(folder, "ticket.png"), browser.Run(p.Tab, chromedp.FullScreenshot(100)), 0o644)).To(Succeed())
	}
}

func sinkShowsOddBodies(t *testing.T, chromium *browser.Browser) {
	g := NewWithT(t)
	recorder, err := sink.New(sink.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	defer recorder.Close()
	controls := controlapi.New(controlapi.Options{Title: "paydrill sink"}, append(sinkapi.Routes(recorder), SinkRoutes(recorder, sink.Options{})...)...)
	server := httptest.NewServer(Beside(controlapi.Beside(controls, recorder)))
	defer server.Close()
	defer server.CloseClientConnections()
	p := open(t, chromium, server.URL, "/")
	p.Shows("h2", "No requests yet")

	for _, body := range []string{"\x1f\x8b\x00", strings.Repeat("ñ", 100_000)} {
		request, _ := http.NewRequest(http.MethodPost, server.URL+"/", strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer private-token")
		response, err := http.DefaultClient.Do(request)
		g.Expect(err).NotTo(HaveOccurred())
		response.Body.Close()
	}
	p.counts("tbody tr", 2)
	p.visit("#/sink/1")
	p.Shows(".hex", "1f 8b 00")
	g.Expect(p.html()).NotTo(ContainSubstring("private-token"))
	p.press("Show credentials")
	p.Shows(".headers", "private-token")
	p.visit("#/sink/2")
	p.Shows(".notice", "Only the first 64 KiB of 195.3 KiB are shown.")
	g.Expect(p.Complaints()).To(BeEmpty())
}

func tokenAndReconnection(t *testing.T, chromium *browser.Browser) {
	r := newRig(t, "bolivar", harness.Config{ControlToken: "contraseña"})
	p := open(t, chromium, r.server.URL, "/")
	p.enter("[name=token]", "another")
	p.submit("[name=token]")
	p.Shows(".refusal", "That is not the token")
	p.enter("[name=token]", "contraseña")
	p.submit("[name=token]")
	p.Shows("h2", "No events yet")

	r.away.Store(true)
	r.server.CloseClientConnections()
	p.Shows("[role=alert]", "The page reconnects by itself.")
	r.emit(control.Emit{Event: "settled", PaymentID: "meanwhile"})
	r.away.Store(false)
	p.Shows("tbody", "meanwhile")
	p.Shows(".light", "Live")
}

func linkWhileLoading(t *testing.T, chromium *browser.Browser) {
	r := newRig(t, "bolivar", harness.Config{})
	held, release := context.WithCancel(t.Context())
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/_control/events" {
			<-held.Done()
		}
		r.server.Config.Handler.ServeHTTP(w, request)
	}))
	t.Cleanup(slow.Close)
	p := open(t, chromium, slow.URL, "/")
	p.Shows("nav", "Settings")
	browser.Eval[string](p.Tab, `addEventListener("hashchange", () => window.moved = true), ""`)
	p.visit("#/explain")
	p.Until("window.moved")
	release()
	p.Until(`document.querySelector("[name=capture]")`)
}

// With PAYDRILL_SCREENSHOTS naming a folder, it also saves a picture of each page there.
func everyPageFits(t *testing.T, chromium *browser.Browser) {
	r := newRig(t, "bolivar", harness.Config{Deadline: 200 * time.Millisecond})
	r.Expect(r.sandbox.FailingReceiver().SetScript("500,503,timeout,500")).To(Succeed())
	r.to(harness.SinkPath).emit(control.Emit{Event: "settled", Count: 3})
	r.emit(control.Emit{Event: "failed", Unsigned: true})
	id := r.to(harness.FailingReceiverPath).emit(control.Emit{Event: "settled", PaymentID: "order-17"})
	r.Expect(r.sandbox.Advance(t.Context(), 15*time.Minute)).To(Succeed())

	for _, look := range []struct {
		width        int64
		scheme, lang string
	}{{1280, "light", "en"}, {390, "dark", "es"}} {
		p := open(t, chromium, r.server.URL, "/?lang="+look.lang)
		p.Look(look.width, 800, look.scheme)
		for _, view := range []struct{ name, hash, last string }{
			{"events", "events", "tbody"}, {"event", "events/" + id, ".signed"}, {"payment", "payments/order-17", ".history"},
			{"emit", "emit", "[name=body]"}, {"sink", "sink", "td.size"}, {"request", "sink/4", ".panes"},
			{"explain", "explain", "[name=capture]"}, {"settings", "settings", ".fault"},
		} {
			p.visit("#/" + view.hash)
			p.Until("document.querySelector(" + browser.Quote(view.last) + ")")
			r.Expect(browser.Eval[int64](p.Tab, "document.documentElement.scrollWidth")).To(BeNumerically("<=", look.width), view.name)
			if folder := os.Getenv("PAYDRILL_SCREENSHOTS"); folder != "" {
				picture := browser.Run(p.Tab, chromedp.FullScreenshot(100))
				r.Expect(os.WriteFile(filepath.Join(folder, view.name+"-"+look.lang+".png"), picture, 0o644)).To(Succeed())
			}
		}
		r.Expect(p.Complaints()).To(BeEmpty())
	}
}
