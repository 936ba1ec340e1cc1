package harness_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/sink"
)

// told emits, and returns what a gjson path finds in each event's body.
func (r *rig) told(emit control.Emit, path string) (found []string) {
	r.tb.Helper()
	refs, err := r.client.Emit(r.tb.Context(), emit)
	r.ok(err)
	for _, ref := range refs {
		found = append(found, gjson.Get(must(r.client.Event(r.tb.Context(), ref.ID)).Body, path).String())
	}
	return found
}

func (r *rig) payment(id string) control.Payment { return must(r.client.Payment(r.tb.Context(), id)) }

func (r *rig) refused(emit control.Emit, why string) {
	r.tb.Helper()
	r.Expect(r.client.Emit(r.tb.Context(), emit)).Error().To(MatchError(ContainSubstring(why)))
}

func story(payment control.Payment) (facts []string) {
	for _, fact := range payment.Facts {
		facts = append(facts, fmt.Sprint(fact.Outcome, " ", fact.Moved.Minor))
	}
	return facts
}

func TestWhichEventsAFactSends(t *testing.T) {
	const intent, charge, session = "payment_intent.succeeded", "charge.succeeded", "checkout.session.completed"
	r := start(t, "stripe", harness.Config{})
	r.Expect(r.told(settledEvent, "type")).To(Equal([]string{intent}))
	r.Expect(r.told(control.Emit{Event: "settled", AllEvents: true}, "type")).To(Equal([]string{intent, charge}))
	r.Expect(r.told(control.Emit{Event: "settled", Checkout: true}, "type")).To(Equal([]string{intent, charge, session}))
	r.Expect(r.told(control.Emit{Event: charge, Checkout: true}, "type")).To(Equal([]string{charge}))
	r.Expect(r.told(control.Emit{Event: "pending", PaymentID: "pi_1", Checkout: true}, "type")).To(Equal([]string{"payment_intent.processing", session}))
	r.Expect(r.told(control.Emit{Event: "settled", PaymentID: "pi_1"}, "type")).To(Equal([]string{intent, charge, "checkout.session.async_payment_succeeded"}))
	r.Expect(r.client.Events(t.Context(), control.Query{Type: "settled"})).To(HaveField("Events", HaveEach(HaveField("Type", intent))))
	r.Expect(start(t, "mercadopago", harness.Config{}).told(settledEvent, "action")).To(Equal([]string{"payment.updated"}))

	r = start(t, "stripe", harness.Config{Events: []string{"checkout.session.*"}})
	r.Expect(r.told(control.Emit{Event: "settled", PaymentID: "pi_2", Checkout: true}, "type")).To(Equal([]string{session}))
	r.Expect(r.answer(200, "GET /v1/payment_intents/pi_2", "").Get("[status,amount_received]").Raw).To(Equal(`["succeeded",125000]`))
	r.Expect(r.told(control.Emit{Event: "reversed", PaymentID: "pi_2", Refund: "25000"}, "type")).To(BeEmpty())
	r.Expect(r.payment("pi_2").Moved.Text).To(Equal("1000.00 MXN"))
	r.refused(control.Emit{Event: "settled", Edits: []string{"livemode=true"}}, "which is not sent")
	r.refused(control.Emit{Event: charge}, "not subscribed to charge.succeeded")
	r.Expect(harness.New(harness.Config{Provider: named(t, "stripe"), Events: []string{"invoice.*"}})).Error().To(MatchError(ContainSubstring("matches no event")))
}

func TestRefundsRunToATotalAndTheSinkFilesThemUnderThePayment(t *testing.T) {
	r := start(t, "stripe", harness.Config{}).to(harness.SinkPath)
	r.emit(control.Emit{Event: "settled", PaymentID: "pi_ABC", Amount: "10000", Currency: "usd", Metadata: map[string]string{"order": "17"}})
	refund := func(sum string) control.Emit {
		return control.Emit{Event: "reversed", PaymentID: "pi_ABC", Refund: sum, AllEvents: true}
	}
	const sums = "data.object.[amount,amount_refunded,refunded,currency,metadata.order]"
	r.Expect(r.told(refund("3000"), sums)).To(Equal([]string{`[10000,3000,false,"usd","17"]`, `[3000,"usd"]`}))
	r.Expect(r.told(refund("20.00 usd"), sums)).To(Equal([]string{`[10000,5000,false,"usd","17"]`, `[2000,"usd"]`}))
	r.Expect(r.told(control.Emit{Event: "refund.created", PaymentID: "pi_ABC"}, sums)).To(Equal([]string{`[2000,"usd"]`}), "the same refund, told again")
	r.refused(refund("5001"), "not within the 50.00 USD that is left")
	for _, sum := range []string{"30.00", "0", "-5", "1,000", "5 MXN", "0.001 USD"} {
		r.refused(refund(sum), `10000 or "100.00 USD"`)
	}
	r.refused(control.Emit{Event: "settled", Refund: "5"}, "goes with reversed")
	r.refused(control.Emit{Event: "settled", PaymentID: "pi_ABC", Currency: "jpy"}, "is in USD")
	r.Expect(r.told(refund(""), sums)).To(Equal([]string{`[10000,10000,true,"usd","17"]`, `[5000,"usd"]`}))
	r.refused(refund("1"), "nothing is left to refund of 100.00 USD")
	r.Expect(story(r.payment("pi_ABC"))).To(Equal([]string{"settled 10000", "reversed 7000", "reversed 5000", "reversed 0"}))
	r.advance(0)
	r.Expect(r.sandbox.Sink().List(sink.Query{}).Requests).To(And(HaveLen(8), HaveEach(HaveField("PaymentID", "pi_ABC"))))

	start(t, "bolivar", harness.Config{}).refused(control.Emit{Event: "reversed", Refund: "5"}, "refunds only the whole")
}

func TestTwoRefundsCannotTakeTheSameMoney(t *testing.T) {
	r := start(t, "stripe", harness.Config{})
	r.emit(control.Emit{Event: "settled", PaymentID: "pi_1", Amount: "10000"})
	var taken atomic.Int32
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			if _, err := r.sandbox.Emit(t.Context(), control.Emit{Event: "reversed", PaymentID: []string{"pi_1", "ch_pi_1"}[i%2], Refund: "3000"}); err == nil {
				taken.Add(1)
			}
		})
	}
	group.Wait()
	r.Expect([]int64{int64(taken.Load()), r.payment("pi_1").Moved.Minor}).To(Equal([]int64{3, 1000}))
}

func TestAnyOfAPaymentsIDsNamesIt(t *testing.T) {
	r := start(t, "stripe", harness.Config{})
	id := must(r.client.Emit(t.Context(), control.Emit{Event: "settled", PaymentID: "cs_mine", Checkout: true}))[0].PaymentID
	r.emit(control.Emit{Event: "reversed", PaymentID: "cs_mine", Refund: "1000"})
	ids := r.payment(id).IDs
	r.Expect(ids).To(And(HaveKeyWithValue("session", "cs_mine"), HaveKeyWithValue("intent", HavePrefix("pi_")), HaveKey("charge"), HaveKey("refund")))
	for _, other := range ids {
		r.Expect(r.payment(other).ID).To(Equal(id))
		r.Expect(r.client.Events(t.Context(), control.Query{PaymentID: other})).To(HaveField("Events", HaveLen(5)))
	}
	r.answer(404, "GET /_control/payments/ch_pi_none", "")
	r.ok(r.client.Reset(t.Context()))
	r.answer(404, "GET /_control/payments/cs_mine", "")
}

func TestASecondPaymentForOneReferenceAndFactsInScheduleTime(t *testing.T) {
	r := start(t, "mercadopago", harness.Config{})
	lookup := func(id string) string {
		return r.answer(200, "GET /v1/payments/"+id, "").Get("[status,transaction_amount,transaction_amount_refunded,currency_id,external_reference]").Raw
	}
	order := control.Emit{Event: "failed", PaymentID: "1", Reference: "ORD-1", Amount: "19.99", Currency: "brl"}
	r.emit(order)
	order.Event, order.PaymentID = "pending", "2"
	r.emit(order)
	r.emit(control.Emit{Event: "settled", PaymentID: "2", After: control.Duration(time.Hour)})
	r.Expect([]string{lookup("1"), lookup("2")}).To(Equal([]string{`["rejected",19.99,0,"BRL","ORD-1"]`, `["pending",19.99,0,"BRL","ORD-1"]`}))
	r.Expect(r.payment("1").Order.Payments).To(Equal([]string{"1", "2"}))
	r.refused(control.Emit{Event: "reversed", PaymentID: "2", Refund: "5"}, "is set to become settled")

	r.advance(time.Hour)
	r.emit(control.Emit{Event: "disputed", PaymentID: "2"})
	r.refused(control.Emit{Event: "reversed", PaymentID: "2", Refund: "5"}, "disputed cannot become reversed")
	r.emit(control.Emit{Event: "dispute-won", PaymentID: "2"})
	r.emit(control.Emit{Event: "reversed", PaymentID: "2", Refund: "4.50"})
	r.Expect(lookup("2")).To(Equal(`["approved",19.99,4.50,"BRL","ORD-1"]`))
	r.Expect(story(r.payment("2"))).To(Equal([]string{"pending 0", "settled 1999", "disputed 1999", "dispute-won 1999", "reversed 1549"}))
}

func TestAValueThatWasSetIsSentAsWrittenAndTheBooksFollowIt(t *testing.T) {
	r := start(t, "stripe", harness.Config{})
	edited := control.Emit{Event: "settled", AllEvents: true, Set: map[string]any{"data.object.amount": 1, "data.object.id": "pi_mine"}}
	r.Expect(r.told(edited, "data.object.[amount,id]")).To(Equal([]string{`[1,"pi_mine"]`, `[1,"ch_pi_mine"]`}))
	r.emit(control.Emit{Event: "reversed", Edits: []string{"data.object.payment_intent=pi_mine"}})
	r.Expect(story(r.payment("pi_mine"))).To(Equal([]string{"settled 1", "reversed 0"}))
}

func TestALongHistoryKeepsItsSums(t *testing.T) {
	r := start(t, "stripe", harness.Config{})
	r.emit(control.Emit{Event: "settled", PaymentID: "pi_1", Amount: "1000", Count: 150})
	r.emit(control.Emit{Event: "reversed", PaymentID: "pi_1", Refund: "1", Count: 98})
	r.refused(control.Emit{Event: "reversed", PaymentID: "pi_1", Refund: "1", Count: 2}, "the limit is 100")
	r.Expect(r.payment("pi_1").Moved.Minor).To(BeEquivalentTo(902))
}

// withFactRoutes gives a provider routes that call its Store as its real ones would.
func withFactRoutes(t *testing.T, name string) *dialect.Provider {
	provider := named(t, name)
	provider.API.Routes = append(provider.API.Routes,
		dialect.Route{Pattern: "POST /new/{id}", Books: func(store dialect.Store, call dialect.Call) (dialect.Reply, error) {
			payment := provider.NewPayment(call.PathValue("id"), provider.Kinds()[0], "")
			payment.Checkout = true
			if _, err := store.Put(payment); err != nil {
				return dialect.Reply{}, err
			}
			return dialect.JSON(http.StatusOK, payment)
		}},
		dialect.Route{Pattern: "POST /fact/{id}", Books: func(store dialect.Store, call dialect.Call) (dialect.Reply, error) {
			var fact books.Fact
			if err := call.Decode(&fact); err != nil {
				return dialect.Reply{}, err
			}
			payment, err := store.Find(call.PathValue("id"))
			if err == nil {
				payment, err = store.Happen(payment.Payment, fact)
			}
			if err != nil {
				return dialect.Reply{}, err
			}
			return dialect.JSON(http.StatusOK, payment)
		}})
	return provider
}

func TestRandomFactsAreTakenOnlyIfAllowedAndTheBooksAgreeWithTheModel(t *testing.T) {
	testenv.Slow(t)
	for _, name := range []string{"bolivar", "rivopay", "alibanca", "stripe", "mercadopago", "wompi", "standard-webhooks"} {
		provider := withFactRoutes(t, name)
		r, random := start(t, name, harness.Config{Provider: provider}), rand.New(rand.NewPCG(1, 2))
		r.answer(404, "POST /fact/none", `{"outcome":"settled"}`)
		for n := range 6 {
			id := fmt.Sprint(n + 1)
			var model books.Payment
			r.ok(json.Unmarshal([]byte(r.answer(200, "POST /new/"+id, "").Raw), &model))
			rules := provider.Possible(model.Kind)
			for range 6 {
				outcomes := slices.Concat(books.Outcomes(), slices.Repeat(rules.Next(model), 9))
				fact, status := books.Fact{Outcome: outcomes[random.IntN(len(outcomes))]}, 400
				if fact.Outcome == books.Reversed {
					fact.Sum = random.Int64N(3) * 40000
				}
				if rules.Allows(model, fact) == nil {
					model, status = model.With(fact), 200
				}
				r.answer(status, "POST /fact/"+id, string(must(json.Marshal(fact))))
				r.Expect(r.payment(id)).To(And(HaveField("Facts", HaveLen(len(model.Facts))), HaveField("Moved.Minor", model.Moved()),
					HaveField("Outcome", string(model.Last().Outcome))), "%s %+v", name, model.Facts)
			}
			r.Expect(len(r.payment(id).Events)).To(BeNumerically(">=", len(model.Facts)))
		}
	}
}

func TestTheBooksOfAVersion1FolderAreRecountedAndThenKept(t *testing.T) {
	const payout = "aee084bb-6a0c-469a-b399-1343455d5e69"
	dir := t.TempDir()
	NewWithT(t).Expect(os.CopyFS(dir, os.DirFS("testdata/data-v1"))).To(Succeed())
	r := start(t, "bolivar", harness.Config{DataDir: dir})
	r.Expect(story(r.payment("p2"))).To(Equal([]string{"failed 0"}))
	r.Expect(r.payment(payout)).To(And(HaveField("Outcome", "pending"), HaveField("Order.Reference", "Año"), HaveField("Order.Amount.Text", "7.00 BS")))
	r.advance(time.Second)
	r.Expect(r.told(control.Emit{Event: "reversed", PaymentID: payout}, "payload.reference")).To(Equal([]string{"Año"}))
	r.ok(r.sandbox.Close())

	r = start(t, "bolivar", harness.Config{DataDir: dir})
	r.Expect(story(r.payment(payout))).To(Equal([]string{"settled 700", "reversed 0"}))
}
