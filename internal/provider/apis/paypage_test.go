package apis_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/gomega"
	"github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/webhook"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/internal/shared/testenv/browser"
)

func TestABrowserGoesFromAShopThroughThePayPageAndBack(t *testing.T) {
	const secret = "whsec_page"
	paid, routes := make(chan string, 1), http.NewServeMux()
	shop := httptest.NewServer(routes)
	defer shop.Close()
	r := startWith(t, harness.Config{Provider: must(providers.Named("stripe")), URL: shop.URL + "/webhook", Secret: secret})
	routes.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method=post action=/checkout><button id=buy>Buy</button></form><p>%s`, request.URL.Path)
	})
	routes.HandleFunc("POST /checkout", func(w http.ResponseWriter, request *http.Request) {
		http.Redirect(w, request, must(r.stripe().V1CheckoutSessions.Create(request.Context(), cart(shop.URL+"/thanks"))).URL, http.StatusSeeOther)
	})
	routes.HandleFunc("POST /webhook", func(_ http.ResponseWriter, request *http.Request) {
		event := must(webhook.ConstructEvent(must(io.ReadAll(request.Body)), request.Header.Get("Stripe-Signature"), secret))
		var session stripe.CheckoutSession
		if event.Type == stripe.EventTypeCheckoutSessionCompleted && json.Unmarshal(event.Data.Raw, &session) == nil {
			paid <- session.ClientReferenceID
		}
	})

	tab := browser.Start(t).Tab(t)
	press := func(selector string) {
		tab.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			_, err := chromedp.RunResponse(ctx, chromedp.Click(chromedp.CSS(selector)))
			return err
		}))
	}
	tab.Do(chromedp.Navigate(shop.URL))
	press("#buy")
	tab.Shows("header", "No money moves")
	tab.Shows("main", "59.97 USD")
	tab.Shows("code", "order <17>")
	press("[value=failed]")
	tab.Shows("[role=status]", "declined")
	press("[value=settled]")
	tab.Shows("p", "/thanks")
	r.Eventually(paid, "30s").Should(Receive(Equal("order <17>")))
	r.Expect(tab.Complaints()).To(BeEmpty())
}

func TestTheManualsSessionIsPaidWithNoBrowser(t *testing.T) {
	testenv.Program(t, "curl")
	r := start(t, "stripe")
	command := strings.ReplaceAll(testenv.Code(t, "docs/apis.md", "The pay page", "sh")[0], "http://127.0.0.1:4780", r.url)
	session := must(exec.CommandContext(t.Context(), "sh", "-ec", command).Output())
	r.Expect(r.choose(gjson.GetBytes(session, "url").Str, "settled")).To(Equal("http://localhost:3000/thanks"))
}

func TestThePayPageSpeaksSpanishAndRefusesOtherSites(t *testing.T) {
	r := start(t, "stripe")
	session := must(r.stripe().V1CheckoutSessions.Create(t.Context(), cart("http://shop.test/")))
	_, page := r.call("GET "+session.URL, "", "Accept-Language", "es-MX,es;q=0.9")
	r.Expect(page).To(ContainSubstring("Dejar pendiente"))
	r.answer(http.StatusForbidden, "POST "+session.URL, "outcome=settled", "Origin", "http://other.test")
	r.Expect(r.choose(session.URL, "pending")).To(Equal("http://shop.test/"))
	r.Expect(r.told(session.ID)).To(ConsistOf("payment_intent.processing", "checkout.session.completed-unpaid"))
	response, page := r.call("GET /_pay/cs_none", "")
	r.Expect(response.StatusCode).To(Equal(http.StatusNotFound))
	r.Expect(page).To(ContainSubstring("no such payment"))
}
