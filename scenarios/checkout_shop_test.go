package scenarios_test

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/reports"
	"github.com/paydrill/paydrill/scenarios"
)

// stripeShop has no code for paydrill: a checkout, a webhook and an order's page, on Stripe's own library.
type stripeShop struct {
	// confirms has it charge a card in place of opening a session. dropsUnknown acknowledges an event for a payment that it has not stored.
	confirms, dropsUnknown bool
	// booksAnswer has it pay the order if the card's charge is answered as succeeded.
	booksAnswer bool
	// also is called with each event that is about an order, and may fail it.
	also func(api *stripe.Client, event stripe.Event) error
	// bySession, if set, books from the sessions' events alone. Orders are then known by their client_reference_id.
	bySession func(*shopOrder, stripe.EventType, stripe.CheckoutSession)

	api    atomic.Pointer[stripe.Client]
	mutex  sync.Mutex
	orders map[string]*shopOrder // by the id that Stripe answered
}

type shopOrder struct {
	paid, refunded int64
	failed         bool
}

func (s *stripeShop) checkout(w http.ResponseWriter, r *http.Request) {
	var cents int64
	if _, err := fmt.Sscan(r.PostFormValue("cents"), &cents); err != nil {
		http.Error(w, "no cart", http.StatusBadRequest)
		return
	}
	order := &shopOrder{}
	id, page, err := s.charge(r, order, cents)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.orders[id] = order
	http.Redirect(w, r, page, http.StatusSeeOther)
}

func (s *stripeShop) charge(r *http.Request, order *shopOrder, cents int64) (id, page string, err error) {
	if s.confirms {
		intent, err := s.api.Load().V1PaymentIntents.Create(r.Context(), &stripe.PaymentIntentCreateParams{
			Amount: &cents, Currency: new("usd"), Confirm: new(true), PaymentMethod: new("pm_card_visa"),
		})
		if s.booksAnswer && intent.Status == stripe.PaymentIntentStatusSucceeded {
			order.paid = intent.AmountReceived
		}
		return intent.ID, "/thanks", err
	}
	var reference *string
	if s.bySession != nil {
		reference = new(rand.Text())
	}
	session, err := s.api.Load().V1CheckoutSessions.Create(r.Context(), &stripe.CheckoutSessionCreateParams{
		ClientReferenceID: reference, Mode: new("payment"), SuccessURL: new("http://shop.test/thanks"),
		LineItems: []*stripe.CheckoutSessionCreateLineItemParams{{Quantity: new(int64(1)), PriceData: &stripe.CheckoutSessionCreateLineItemPriceDataParams{
			Currency: new("usd"), UnitAmount: &cents, ProductData: &stripe.CheckoutSessionCreateLineItemPriceDataProductDataParams{Name: new("Café")},
		}}},
	})
	if err == nil { // as a checkout may, which is no part of handling an event
		_, err = s.api.Load().V1CheckoutSessions.Retrieve(r.Context(), session.ID, nil)
	}
	return cmp.Or(session.ClientReferenceID, session.ID), session.URL, err
}

func (s *stripeShop) webhook(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	event, err := webhook.ConstructEvent(body, r.Header.Get("Stripe-Signature"), secrets["stripe"])
	if err == nil && s.bySession != nil {
		err = s.handleSession(event)
	} else if err == nil {
		err = s.handle(r, event)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func (s *stripeShop) handleSession(event stripe.Event) error {
	var session stripe.CheckoutSession
	if json.Unmarshal(event.Data.Raw, &session) != nil || session.ClientReferenceID == "" {
		return fmt.Errorf("%s names no order", event.Type)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if order := s.orders[session.ClientReferenceID]; order != nil {
		s.bySession(order, event.Type, session)
	}
	return nil
}

// handle reads the payment back, and books what Stripe has.
func (s *stripeShop) handle(r *http.Request, event stripe.Event) error {
	var about struct {
		ID     string
		Intent string `json:"payment_intent"`
	}
	if json.Unmarshal(event.Data.Raw, &about) != nil || event.Type != "payment_intent.succeeded" && event.Type != "charge.refunded" && event.Type != "payment_intent.payment_failed" {
		return nil
	}
	if about.Intent != "" {
		about.ID = about.Intent
	}
	api := s.api.Load()
	intent, err := api.V1PaymentIntents.Retrieve(r.Context(), about.ID, &stripe.PaymentIntentRetrieveParams{Expand: []*string{new("latest_charge")}})
	if err != nil {
		return err
	}
	for session, err := range api.V1CheckoutSessions.List(r.Context(), &stripe.CheckoutSessionListParams{PaymentIntent: &intent.ID}).All(r.Context()) {
		if err != nil {
			return err
		}
		about.ID = session.ID
	}
	if s.also != nil {
		if err := s.also(api, event); err != nil {
			return err
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch order := s.orders[about.ID]; {
	case order != nil:
		order.paid, order.refunded = max(order.paid, intent.AmountReceived), max(order.refunded, intent.LatestCharge.AmountRefunded)
		order.failed = intent.LastPaymentError != nil
	case !s.dropsUnknown && time.Since(time.Unix(event.Created, 0)) < time.Hour:
		return fmt.Errorf("no order for %s yet", about.ID)
	}
	return nil
}

func (s *stripeShop) order(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch order := s.orders[r.PathValue("id")]; {
	case order == nil:
		http.NotFound(w, r)
	case order.paid > 0 && order.refunded == order.paid:
		fmt.Fprint(w, "refunded|2|0")
	case order.paid > 0:
		fmt.Fprintf(w, "paid|1|%d", order.paid-order.refunded)
	case order.failed:
		fmt.Fprint(w, "failed|0|0")
	default:
		fmt.Fprint(w, "open|0|0")
	}
}

// judged runs some checks against the shop, with its own checkout as the prepare step.
func (s *stripeShop) judged(t *testing.T, adjust func(*judge.Config), only ...string) *reports.Report {
	g, routes := NewWithT(t), http.NewServeMux()
	routes.HandleFunc("POST /checkout", s.checkout)
	routes.HandleFunc("POST /webhook", s.webhook)
	routes.HandleFunc("GET /orders/{id}", s.order)
	s.orders = map[string]*shopOrder{}
	server := httptest.NewServer(routes)
	defer server.Close()
	via, err := sender.New(sender.Options{IdleConnections: 1})
	g.Expect(err).NotTo(HaveOccurred())
	defer via.Close()

	config := judge.Config{
		URL: server.URL + "/webhook", Secret: secrets["stripe"], Listen: "127.0.0.1:0", Only: only, Settle: time.Second, Concurrency: judge.DefaultConcurrency,
		OnAPI: func(url string) error {
			backend := &stripe.BackendConfig{URL: &url, MaxNetworkRetries: new(int64(0)), LeveledLogger: &stripe.LeveledLogger{Level: stripe.LevelNull}}
			s.api.Store(stripe.NewClient("sk_test_1", stripe.WithBackends(stripe.NewBackendsWithConfig(backend))))
			return nil
		},
	}
	config.Provider, err = providers.Named("stripe")
	g.Expect(err).NotTo(HaveOccurred())
	config.Prepare, err = probe.Cart{Body: "sku=1&cents={amountMinor}"}.PrepareURL(via, server.URL+"/checkout")
	g.Expect(err).NotTo(HaveOccurred())
	page := server.URL + "/orders/{id}"
	if s.bySession != nil {
		page = server.URL + "/orders/{reference}"
	}
	config.Probe, err = probe.URL(via, page, probe.DefaultPaths())
	g.Expect(err).NotTo(HaveOccurred())
	if adjust != nil {
		adjust(&config)
	}
	plan, err := judge.Start(t.Context(), config, scenarios.Catalogue(config.Provider, false))
	g.Expect(err).NotTo(HaveOccurred())
	return plan.Run(t.Context())
}
