package scenarios_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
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

const asyncFailureID = "accept/checkout.session.async_payment_failed"

// sessionShop pays an order on some of a session's events, and closes it on others, even once it is paid.
func sessionShop(pays, closes []stripe.EventType) *stripeShop {
	return &stripeShop{bySession: func(order *shopOrder, event stripe.EventType, session stripe.CheckoutSession) {
		switch event = event[len("checkout.session."):]; {
		case slices.Contains(closes, event):
			order.paid, order.failed = 0, true
		case slices.Contains(pays, event) && (event != "completed" || session.PaymentStatus == "paid"):
			order.paid = session.AmountTotal
		}
	}}
}

func sessionsOnly(config *judge.Config) {
	config.Provider, _ = config.Provider.Subscribed([]string{"checkout.session.*"})
}

func TestAPendingPaymentsFailureIsJudged(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for want, shop := range map[reports.Status]*stripeShop{
		reports.Pass: sessionShop([]stripe.EventType{"completed"}, []stripe.EventType{"expired", "async_payment_failed"}),
		reports.Warn: sessionShop([]stripe.EventType{"completed"}, []stripe.EventType{"expired"}),
		reports.Fail: sessionShop([]stripe.EventType{"completed", "async_payment_failed"}, nil),
	} {
		report := shop.judged(t, sessionsOnly, asyncFailureID)
		NewWithT(t).Expect(result(report, asyncFailureID).Status).To(Equal(want), "%q", unpassed(report))
		NewWithT(t).Expect(report.Notes).To(ContainElement(HaveSuffix("was not judged: reversed, disputed, dispute-won, dispute-lost.")))
	}
}

func TestAShopOfSessionsIsToldTheRightCause(t *testing.T) {
	t.Parallel()
	const older, pending, refund = "money/older-attempt-expires", "money/pending-then-settled", "accept/charge.refunded"
	g := NewWithT(t)
	report := sessionShop([]stripe.EventType{"completed"}, []stripe.EventType{"expired"}).judged(t, nil, older, pending, refund)
	g.Expect(result(report, older)).To(And(HaveField("Status", reports.Warn), HaveField("Finding", ContainSubstring("if your checkout can make two"))))
	g.Expect(result(report, pending)).To(And(HaveField("Status", reports.Fail),
		HaveField("Fix", MatchRegexp(`has no checkout.session.completed, .*checkout.session.async_payment_succeeded`))))
	g.Expect(result(report, refund)).To(And(HaveField("Status", reports.Fail), HaveField("Fix", ContainSubstring("--events"))))
}

func TestARefundThatIsDroppedBeforeItsPaymentIsNamed(t *testing.T) {
	t.Parallel()
	const id = "order/late-settlement"
	var states sync.Map
	report := against(t, "stripe", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch event := gjson.ParseBytes(body); event.Get("type").Str {
		case "payment_intent.succeeded":
			states.LoadOrStore(event.Get("data.object.id").Str, "paid")
		case "charge.refunded":
			states.CompareAndSwap(event.Get("data.object.payment_intent").Str, "paid", "refunded")
		}
	}), func(config *judge.Config) {
		config.Only, config.Probe = []string{id}, func(_ context.Context, payment probe.Payment) (probe.Reading, error) {
			state, _ := states.Load(payment.ID)
			return probe.Reading{State: fmt.Sprint(state)}, nil
		}
	})
	NewWithT(t).Expect(result(report, id)).To(And(HaveField("Status", reports.Fail), HaveField("Fix", ContainSubstring("acknowledged and dropped"))))
}

func TestARepeatedRefundOrDisputeMustChangeNothing(t *testing.T) {
	t.Parallel()
	var mutex sync.Mutex
	paid, taken := map[string]int64{}, map[string]int64{}
	report := against(t, "stripe", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		object := gjson.GetBytes(body, "data.object")
		intent, amount := object.Get("payment_intent").Str, object.Get("amount").Int()
		mutex.Lock()
		defer mutex.Unlock()
		switch kind := gjson.GetBytes(body, "type").Str; {
		case kind == "charge.succeeded":
			paid[intent] = amount
		case kind == "refund.created", kind == "charge.dispute.created":
			taken[intent] += amount
		case kind == "charge.dispute.closed" && object.Get("status").Str == "won":
			taken[intent] -= amount
		}
	}), func(config *judge.Config) {
		config.Only, config.Probe = []string{"money/refund-part", "money/dispute-won"}, func(_ context.Context, payment probe.Payment) (probe.Reading, error) {
			mutex.Lock()
			defer mutex.Unlock()
			return probe.Parse(fmt.Sprintf(`{"balance":%d}`, paid[payment.ID]-taken[payment.ID]), probe.DefaultPaths())
		}
	})
	for id, want := range map[string]reports.Status{"money/refund-part": reports.Fail, "money/dispute-won": reports.Warn} {
		NewWithT(t).Expect(result(report, id)).To(And(HaveField("Status", want), HaveField("Fix", ContainSubstring("come twice"))), report.Error)
	}
}

func TestACheckoutThatMadeNoPaymentIsNamed(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	report := sessionShop([]stripe.EventType{"completed"}, nil).judged(t, func(config *judge.Config) {
		sessionsOnly(config)
		config.Prepare = func(_ context.Context, proposed probe.Payment) (probe.Payment, error) {
			return probe.Prepared(proposed, `{"error":"the cart is empty"}`)
		}
	}, asyncFailureID)
	NewWithT(t).Expect(report.Error).To(And(HavePrefix("the probe never moved"), ContainSubstring("made no payment through the API")))
}
