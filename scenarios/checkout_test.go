package scenarios_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/stripe/stripe-go/v85"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

const raceID = "money/outcome-before-answer"

func TestAShopsOwnCheckoutIsThePrepareStep(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	report := (&stripeShop{}).judged(t, nil, "money", "confirm", "signature/wrong-key")
	g.Expect(report.Error).To(BeEmpty())
	g.Expect(with(report, reports.Fail, reports.Unobserved)).To(BeEmpty(), "%q", unpassed(report))
	g.Expect(with(report, reports.Pass)).To(ContainElements("money/settlement", "money/amount-cents", "money/pending-then-settled", "confirm/lookup-fails-once"))
	g.Expect(result(report, raceID).ID).To(BeEmpty(), "opening a session moves no money")
	g.Expect(report.Learned).To(ContainElement(ContainSubstring("1250.00 USD")))
	g.Expect(report.Notes).NotTo(ContainElement(ContainSubstring("could not answer")))
}

func TestLosingAnOutcomeThatBeatsTheCreateCallFails(t *testing.T) {
	t.Parallel()
	for drops, want := range map[bool]reports.Status{false: reports.Pass, true: reports.Fail} {
		report := (&stripeShop{confirms: true, dropsUnknown: drops}).judged(t, nil, raceID, "accept/checkout.session.completed")
		NewWithT(t).Expect(result(report, raceID).Status).To(Equal(want), "%q", unpassed(report))
		NewWithT(t).Expect(result(report, "accept/checkout.session.completed").ID).To(BeEmpty())
	}
}

func TestAShopThatBooksACardFromTheCallsAnswerLosesNothing(t *testing.T) {
	t.Parallel()
	report := (&stripeShop{confirms: true, dropsUnknown: true, booksAnswer: true}).judged(t, nil, raceID)
	NewWithT(t).Expect(result(report, raceID).Status).To(Equal(reports.Pass), "%q", unpassed(report))
}

func TestChokingOnlyOnTheTestModesThirdSignatureWarns(t *testing.T) {
	t.Parallel()
	const id = "signature/several-last"
	for most, want := range map[int]reports.Status{1: reports.Fail, 2: reports.Warn, 3: reports.Pass} {
		report := against(t, "stripe", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			header := r.Header.Get("Stripe-Signature")
			if strings.Count(header, "v1=") > most || strings.Count(header, ",v") > max(most, 2) {
				w.WriteHeader(http.StatusBadRequest)
			}
		}), func(config *judge.Config) { config.Only = []string{id} })
		NewWithT(t).Expect(result(report, id).Status).To(Equal(want), "%q", unpassed(report))
	}
}

// readsInvoice calls a route that paydrill lacks on events of a type, and fails with it unless it shrugs.
func readsInvoice(on stripe.EventType, shrugs bool) *stripeShop {
	return &stripeShop{also: func(api *stripe.Client, event stripe.Event) error {
		if event.Type != on {
			return nil
		}
		if _, err := api.V1Invoices.Retrieve(context.Background(), "in_"+event.ID, nil); !shrugs {
			return err
		}
		return nil
	}}
}

func TestNothingIsJudgedThroughAHole(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const route, refund = "GET /v1/invoices/{id}", "accept/charge.refunded"
	counted := ContainElement(MatchRegexp(`could not answer GET /v1/invoices/\{id\} \(calls: \d+\)`))
	noProbe := func(config *judge.Config) { config.Probe = nil }
	g := NewWithT(t)
	for _, adjust := range []func(*judge.Config){nil, noProbe} {
		report := readsInvoice("payment_intent.succeeded", adjust != nil).judged(t, adjust, refund)
		g.Expect(report.Error).To(And(HavePrefix("there is no verdict"), ContainSubstring(route)))
		g.Expect(with(report, reports.Pass, reports.Fail)).To(BeEmpty())
		g.Expect(report.Notes).To(counted)
	}

	report := readsInvoice("payment_intent.succeeded", true).judged(t, nil, refund)
	g.Expect(result(report, refund).Status).To(Equal(reports.Pass), "the first settlement showed that hole to be harmless")
	g.Expect(report.Notes).To(counted)

	report = readsInvoice("charge.refunded", false).judged(t, nil, refund, "money/refund*", "money/failed", "order")
	g.Expect(with(report, reports.Fail, reports.Warn)).To(BeEmpty(), "%q", unpassed(report))
	g.Expect(result(report, refund)).To(And(HaveField("Status", reports.Skip), HaveField("Finding", ContainSubstring(route))))
	g.Expect(result(report, "money/failed").Status).To(Equal(reports.Pass))
	g.Expect(report.Caveats).To(ContainElement(ContainSubstring("could not answer")))
}

func TestARefundThroughTheAPIOfARunSendsItsEvents(t *testing.T) {
	t.Parallel()
	var once sync.Once
	refunded := make(chan error, 8)
	shop := &stripeShop{also: func(api *stripe.Client, event stripe.Event) (err error) {
		if event.Type == "charge.refunded" {
			_, err := api.V1Events.Retrieve(context.Background(), event.ID, nil)
			refunded <- err
		}
		once.Do(func() {
			_, err = api.V1Refunds.Create(context.Background(), &stripe.RefundCreateParams{PaymentIntent: new(event.GetObjectValue("id")), Amount: new(int64(100))})
		})
		return err
	}}
	shop.judged(t, nil, "signature/unsigned")
	NewWithT(t).Eventually(refunded).Should(Receive(BeNil()), "the event came, and could be read back")
}

// Each of these apps stores the id that the provider answered, and acknowledges an event for any other.
func TestEveryCreateRouteGivesTheRunItsPayment(t *testing.T) {
	t.Parallel()
	for name, app := range map[string]struct{ route, body, idPath, inEvent string }{
		"bolivar":     {"/v1/payouts", `{"amount":"7700","reference":"%s"}`, "id", "payload.paymentId"},
		"alibanca":    {"/v2/payments", `{"amountMinor":"7700","note":"%s"}`, "payload.id", "payload.id"},
		"mercadopago": {"/v1/payments", `{"transaction_amount":77,"token":"t","external_reference":"%s"}`, "id", "data.id"},
		"wompi": {
			"/v1/transactions", `{"amount_in_cents":7700000,"currency":"COP","customer_email":"a@example.com","payment_source_id":1,"reference":"%s"}`,
			"data.id", "data.transaction.id",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var orders sync.Map
			var api string
			receiver := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				orders.CompareAndSwap(gjson.GetBytes(body, app.inEvent).String(), "open", "paid")
			})
			report := against(t, name, receiver, func(config *judge.Config) {
				config.Only, config.OnAPI = []string{raceID}, func(url string) error { api = url; return nil }
				config.Prepare = func(_ context.Context, proposed probe.Payment) (probe.Payment, error) {
					response, err := http.Post(api+app.route, "application/json", strings.NewReader(fmt.Sprintf(app.body, proposed.Reference)))
					if err != nil {
						return proposed, err
					}
					defer response.Body.Close()
					var made json.RawMessage
					err = json.NewDecoder(response.Body).Decode(&made)
					orders.Store(gjson.GetBytes(made, app.idPath).String(), "open")
					return proposed, err
				}
				config.Probe = func(_ context.Context, payment probe.Payment) (probe.Reading, error) {
					state, _ := orders.Load(payment.ID)
					if !strings.HasPrefix(payment.Amount, "77") {
						return probe.Reading{}, fmt.Errorf("the amount is %s", payment.Amount)
					}
					return probe.Reading{State: fmt.Sprint(state)}, nil
				}
			})
			NewWithT(t).Expect(with(report, reports.Fail)).To(Equal([]string{raceID}), "%q", unpassed(report))
		})
	}
}
