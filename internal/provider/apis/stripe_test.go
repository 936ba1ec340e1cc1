package apis_test

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/stripe/stripe-go/v85"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func (r *rig) stripe() *stripe.Client {
	backends := stripe.NewBackendsWithConfig(&stripe.BackendConfig{URL: stripe.String(r.url), LeveledLogger: &stripe.LeveledLogger{Level: stripe.LevelNull}})
	return stripe.NewClient("sk_test_1", stripe.WithBackends(backends))
}

func cart(successURL string) *stripe.CheckoutSessionCreateParams {
	return &stripe.CheckoutSessionCreateParams{
		Mode: new("payment"), SuccessURL: &successURL, ClientReferenceID: new("order <17>"), CustomerEmail: new("ana@example.com"),
		Metadata:          map[string]string{"0": "cart"},
		PaymentIntentData: &stripe.CheckoutSessionCreatePaymentIntentDataParams{Metadata: map[string]string{"order": "17"}},
		LineItems: []*stripe.CheckoutSessionCreateLineItemParams{{
			Quantity: new(int64(3)),
			PriceData: &stripe.CheckoutSessionCreateLineItemPriceDataParams{
				Currency: new("usd"), UnitAmount: new(int64(1999)), ProductData: &stripe.CheckoutSessionCreateLineItemPriceDataProductDataParams{Name: new("Café")},
			},
		}},
	}
}

func stripeError(_ any, err error) *stripe.Error {
	refusal, _ := errors.AsType[*stripe.Error](err)
	return refusal
}

func TestStripesLibraryGoesThroughACheckoutAndItsRefunds(t *testing.T) {
	r := start(t, "stripe")
	ctx, api := t.Context(), r.stripe()
	session := must(api.V1CheckoutSessions.Create(ctx, cart("http://shop.test/done?s={CHECKOUT_SESSION_ID}")))
	r.Expect(session).To(And(HaveField("AmountTotal", int64(5997)), HaveField("Status", stripe.CheckoutSessionStatusOpen), HaveField("PaymentIntent", BeNil())))
	r.Expect(r.choose(session.URL, "settled")).To(Equal("http://shop.test/done?s=" + session.ID))

	whole := &stripe.CheckoutSessionRetrieveParams{Expand: stripe.StringSlice([]string{"payment_intent.latest_charge.balance_transaction", "payment_intent.payment_method", "line_items.data.price.product"})}
	session = must(api.V1CheckoutSessions.Retrieve(ctx, session.ID, whole))
	intent, charge := session.PaymentIntent, session.PaymentIntent.LatestCharge
	r.Expect(session).To(And(HaveField("PaymentStatus", stripe.CheckoutSessionPaymentStatusPaid), HaveField("URL", ""), HaveField("CustomerDetails.Email", "ana@example.com")))
	r.Expect([]map[string]string{session.Metadata, intent.Metadata, charge.Metadata}).To(Equal([]map[string]string{{"0": "cart"}, {"order": "17"}, {"order": "17"}}))
	r.Expect(session.LineItems.Data[0].Price.Product.Name).To(Equal("Café"))
	r.Expect(intent.PaymentMethod.Card.Last4).To(Equal("4242"))
	r.Expect(charge.BalanceTransaction).To(And(HaveField("Fee", int64(215)), HaveField("Net", int64(5782))))
	r.Expect(stripeError(api.V1CheckoutSessions.Expire(ctx, session.ID, nil))).To(HaveField("Msg", ContainSubstring("complete")))

	first := must(api.V1Refunds.Create(ctx, &stripe.RefundCreateParams{Charge: &charge.ID, Amount: new(int64(1000)), Metadata: map[string]string{"why": "late"}}))
	r.Expect(stripeError(api.V1Refunds.Create(ctx, &stripe.RefundCreateParams{PaymentIntent: &intent.ID, Amount: new(int64(4998))}))).To(HaveField("Param", "amount"))
	rest := must(api.V1Refunds.Create(ctx, &stripe.RefundCreateParams{PaymentIntent: &intent.ID}))
	r.Expect(rest).To(And(HaveField("Amount", int64(4997)), HaveField("Metadata", BeEmpty())))
	r.Expect(stripeError(api.V1Refunds.Create(ctx, &stripe.RefundCreateParams{PaymentIntent: &intent.ID}))).To(HaveField("Code", stripe.ErrorCodeChargeAlreadyRefunded))
	r.Expect(must(api.V1Refunds.Retrieve(ctx, first.ID, nil))).To(And(HaveField("Amount", int64(1000)), HaveField("Metadata", HaveKey("why"))))
	r.Expect(must(api.V1BalanceTransactions.Retrieve(ctx, first.BalanceTransaction.ID, nil)).Net).To(BeEquivalentTo(-1000))

	var listed []string
	for refund, err := range api.V1Refunds.List(ctx, &stripe.RefundListParams{Charge: &charge.ID, ListParams: stripe.ListParams{Limit: new(int64(1))}}).All(ctx) {
		r.Expect(err).NotTo(HaveOccurred())
		listed = append(listed, refund.ID)
	}
	r.Expect(listed).To(Equal([]string{rest.ID, first.ID}))
	for _, id := range []string{session.ID, intent.ID, charge.ID} {
		r.Expect(r.told(id)).To(ConsistOf("payment_intent.succeeded", "charge.succeeded", "checkout.session.completed", "charge.refunded", "refund.created", "charge.refunded", "refund.created"))
	}
	event := r.answer(200, "GET /v1/events?type=checkout.*", "").Get("data.0.id").Str
	r.Expect(must(api.V1Events.Retrieve(ctx, event, nil)).Data.Object).To(HaveKeyWithValue("client_reference_id", "order <17>"))
}

func TestStripesLibraryConfirmsDeclinesAndCancelsIntents(t *testing.T) {
	r := start(t, "stripe")
	ctx, api := t.Context(), r.stripe()
	customer := must(api.V1Customers.Create(ctx, &stripe.CustomerCreateParams{Email: new("ana@example.com"), Name: new("Ana O'Neill")}))
	r.Expect(r.answer(200, `GET /v1/customers/search?query=name:'Ana+O\'Neill'+AND+email:'ana@example.com'`, "").Get("data.#.id").Raw).To(Equal(`["` + customer.ID + `"]`))
	r.Expect(r.answer(200, `GET /v1/customers?email=other@example.com`, "").Get("data").Raw).To(Equal(`[]`))

	order := &stripe.PaymentIntentCreateParams{Amount: new(int64(5000)), Currency: new("jpy"), Customer: &customer.ID, Metadata: map[string]string{"order": "1", "old": "x"}}
	order.SetIdempotencyKey("once")
	intent := must(api.V1PaymentIntents.Create(ctx, order))
	again := must(api.V1PaymentIntents.Create(ctx, order))
	r.Expect([]string{again.ID, again.LastResponse.Header.Get("Idempotent-Replayed")}).To(Equal([]string{intent.ID, "true"}))
	order.Amount = new(int64(6000))
	r.Expect(stripeError(api.V1PaymentIntents.Create(ctx, order))).To(HaveField("Type", stripe.ErrorTypeIdempotency))

	declined := stripeError(api.V1PaymentIntents.Confirm(ctx, intent.ID, &stripe.PaymentIntentConfirmParams{PaymentMethod: new("pm_card_visa_chargeDeclined")}))
	r.Expect(declined).To(And(HaveField("HTTPStatusCode", 402), HaveField("Type", stripe.ErrorTypeCard), HaveField("PaymentIntent.LastPaymentError.Msg", "Your card was declined.")))
	must(api.V1PaymentIntents.Update(ctx, intent.ID, &stripe.PaymentIntentUpdateParams{Amount: new(int64(7000)), Metadata: map[string]string{"old": ""}}))
	intent = must(api.V1PaymentIntents.Confirm(ctx, intent.ID, &stripe.PaymentIntentConfirmParams{PaymentMethod: new("pm_card_visa"), Expand: []*string{new("customer")}}))
	r.Expect(intent).To(And(HaveField("Status", stripe.PaymentIntentStatusSucceeded), HaveField("AmountReceived", int64(7000)),
		HaveField("Metadata", map[string]string{"order": "1"}), HaveField("Customer.Email", "ana@example.com"), HaveField("LastPaymentError", BeNil())))
	r.Expect(stripeError(api.V1PaymentIntents.Cancel(ctx, intent.ID, nil))).To(HaveField("Code", stripe.ErrorCodePaymentIntentUnexpectedState))
	r.Expect(r.told(intent.ID)).To(ConsistOf("payment_intent.payment_failed", "charge.failed", "payment_intent.succeeded", "charge.succeeded"))

	failed := declined.PaymentIntent.LatestCharge.ID
	r.Expect(r.answer(200, "GET /v1/charges?payment_intent="+intent.ID, "").Get("data.#.[id,status]").Raw).
		To(Equal(`[["`+intent.LatestCharge.ID+`","succeeded"],["`+failed+`","failed"]]`), "each try has a charge of its own")
	r.Expect(must(api.V1Charges.Retrieve(ctx, failed, nil)).Paid).To(BeFalse())
	paid := must(api.V1Charges.Retrieve(ctx, intent.LatestCharge.ID, &stripe.ChargeRetrieveParams{Expand: []*string{new("balance_transaction")}}))
	r.Expect(paid.BalanceTransaction.Amount).To(BeEquivalentTo(7000))
	r.Expect(r.told(paid.ID)).To(Equal(r.told(intent.ID)))

	open := must(api.V1PaymentIntents.Create(ctx, &stripe.PaymentIntentCreateParams{Amount: new(int64(5000)), Currency: new("mxn")}))
	r.Expect(must(api.V1PaymentIntents.Cancel(ctx, open.ID, &stripe.PaymentIntentCancelParams{CancellationReason: new("abandoned")}))).
		To(And(HaveField("Status", stripe.PaymentIntentStatusCanceled), HaveField("CancellationReason", stripe.PaymentIntentCancellationReasonAbandoned)))
	session := must(api.V1CheckoutSessions.Create(ctx, cart("http://shop.test/")))
	r.Expect(must(api.V1CheckoutSessions.Expire(ctx, session.ID, nil)).Status).To(Equal(stripe.CheckoutSessionStatusExpired))
	r.Expect(r.told(session.ID)).To(ContainElement("checkout.session.expired"))
	r.Expect(stripeError(api.V1Charges.Retrieve(ctx, open.ID, nil))).To(And(HaveField("HTTPStatusCode", 404), HaveField("Code", stripe.ErrorCodeResourceMissing)))
}

func TestRefundsAtOnceNeverGiveBackMoreThanWasPaid(t *testing.T) {
	r := start(t, "stripe")
	id := r.answer(200, "POST /v1/payment_intents", "amount=5000&currency=usd&confirm=true&payment_method=pm_card_visa").Get("id").Str
	statuses := make([]int, 8)
	var group sync.WaitGroup
	for i := range statuses {
		group.Go(func() {
			response, _ := r.call("POST /v1/refunds", "amount=2000&payment_intent="+id)
			statuses[i] = response.StatusCode
		})
	}
	group.Wait()
	r.Expect(slices.Sorted(slices.Values(statuses))).To(Equal([]int{200, 200, 400, 400, 400, 400, 400, 400}))
}

func TestAPlanDecidesWhatBecomesOfAConfirmedIntent(t *testing.T) {
	r := start(t, "stripe")
	r.Expect(r.sandbox.SetPaymentPlan(t.Context(), control.PaymentPlan{Steps: []control.Step{{Event: "failed", After: 1e9}}})).To(Succeed())
	intent := r.answer(200, "POST /v1/payment_intents", "amount=5000&currency=usd&confirm=True&payment_method=pm_card_visa")
	r.Expect(intent.Get("status").Str).To(Equal("processing"))
	r.Expect(r.sandbox.Advance(t.Context(), 1e9)).To(Succeed())
	r.Expect(r.answer(200, "GET /v1/payment_intents/"+intent.Get("id").Str, "").Get("status").Str).To(Equal("requires_payment_method"))
}

func TestWhatTheAPIMadeOutlastsARestart(t *testing.T) {
	config := harness.Config{Provider: must(providers.Named("stripe")), DataDir: t.TempDir()}
	r := startWith(t, config)
	customer := r.answer(200, "POST /v1/customers", "name=Ana").Get("id").Str
	session := r.answer(200, "POST /v1/checkout/sessions", "mode=payment&line_items[0][price]=price_1&line_items[0][quantity]=2&customer="+customer).Get("id").Str
	r.Expect(r.sandbox.Close()).To(Succeed())
	kept := startWith(t, config).answer(200, "GET /v1/checkout/sessions/"+session+"?expand[]=customer&expand[]=line_items", "")
	r.Expect(kept.Get("[customer.name,amount_total,line_items.data.0.price.id]").Raw).To(Equal(`["Ana",250000,"price_1"]`))
}

func TestStripesObjectsHoldEveryRequiredField(t *testing.T) {
	r := start(t, "stripe")
	required := map[string][]string{}
	for line := range strings.Lines(string(must(os.ReadFile("testdata/stripe-required.txt")))) {
		if name, fields, _ := strings.Cut(line, ":"); line[0] != '#' {
			required[name] = strings.Fields(fields)
		}
	}
	seen := map[string][]string{}
	var check func(value gjson.Result)
	check = func(value gjson.Result) {
		name := value.Get("object").Str
		for _, field := range required[name] {
			path, nullable := strings.CutSuffix(field, "?")
			seen[name] = required[name]
			if at := strings.LastIndex(path, "."); at < 0 || value.Get(path[:at]).IsObject() {
				r.Expect(value.Get(path).Exists() && (nullable || value.Get(path).Type != gjson.Null)).To(BeTrue(), "%s lacks %s", name, path)
			}
		}
		value.ForEach(func(_, child gjson.Result) bool {
			if child.Type == gjson.JSON {
				check(child)
			}
			return true
		})
	}
	for _, story := range [][]string{{}, {"expired"}, {"pending", "failed"}, {"settled", "disputed", "dispute-won", "reversed"}} {
		session := must(r.stripe().V1CheckoutSessions.Create(t.Context(), cart("http://shop.test/")))
		for _, outcome := range story {
			must(r.sandbox.Emit(t.Context(), control.Emit{Event: outcome, PaymentID: session.ID}))
		}
	}
	r.answer(200, "POST /v1/customers", "")
	for _, path := range []string{
		"checkout/sessions?expand[]=data.line_items", "payment_intents?expand[]=data.payment_method", "charges?expand[]=data.refunds", "disputes",
		"balance_transactions?expand[]=data.source", "customers", "account", "events?limit=100", "prices/price_1", "products/prod_1",
	} {
		check(r.answer(200, "GET /v1/"+path, ""))
	}
	r.Expect(seen).To(HaveLen(len(required)))
}

func TestStripeRefusesInItsOwnStyleAndNamesTheCause(t *testing.T) {
	r := start(t, "stripe")
	const line = "&line_items[0][quantity]=1&line_items[0][price]=price_1"
	for _, bad := range []struct {
		route, body string
		status      int
		says        string
	}{
		{"GET /v1/subscriptions/sub_1", "", 404, "/v1/payment_intents"},
		{"DELETE /v1/refunds", "", 405, "GET"},
		{"GET /v1/charges?limit=0", "", 400, "1 to 100"},
		{"GET /v1/charges?transfer_group=1", "", 400, "does not imitate the filter transfer_group"},
		{"GET /v1/customers/cus_1", "", 404, "No such customer"},
		{"POST /v1/payment_intents", `{"amount":5000}`, 400, "x-www-form-urlencoded"},
		{"POST /v1/payment_intents", "currency=usd", 400, "param: amount"},
		{"POST /v1/payment_intents", "currency=usd&amount=19.99", 400, "Invalid integer: 19.99"},
		{"POST /v1/payment_intents", "currency=usd&amount=49", 400, "0.50 USD"},
		{"POST /v1/payment_intents", "currency=dollars&amount=500", 400, "three letters"},
		{"POST /v1/payment_intents", "currency=usd&amount=500&confirm=true", 400, "missing a payment method"},
		{"POST /v1/payment_intents", "currency=usd&amount=500&capture_method=manual", 400, "does not imitate capture_method=manual"},
		{"POST /v1/payment_intents", "currency=usd&amount=500&expand[]=invoice", 400, "does not imitate expand[]=invoice"},
		{"POST /v1/payment_intents", "currency=usd&amount=500&metadata[a][b]=c", 400, "a value is a string"},
		{"POST /v1/checkout/sessions", "mode=subscription" + line, 400, "does not imitate mode=subscription"},
		{"POST /v1/checkout/sessions", "mode=payment&success_url=/done" + line, 400, "whole URL"},
		{"POST /v1/checkout/sessions", "mode=payment", 400, "line_items"},
		{"POST /v1/refunds", "charge=ch_1", 400, "No such charge"},
	} {
		wrong := r.answer(bad.status, bad.route, bad.body).Get("error")
		r.Expect(wrong.Get("type").Str).To(Equal("invalid_request_error"))
		r.Expect(wrong.Get("message").Str).To(ContainSubstring(bad.says))
	}
	r.Expect(r.answer(http.StatusOK, "GET /v1/payment_intents", "").Get("data").Raw).To(Equal("[]"), "a refused call makes nothing")
}

func TestDebiansPythonLibraryGoesThroughACheckout(t *testing.T) {
	python := testenv.Program(t, "/usr/bin/python3")
	if exec.Command(python, "-c", "import stripe").Run() != nil {
		testenv.Lacks(t, "python3-stripe is not installed")
	}
	r := start(t, "stripe")
	script := exec.CommandContext(t.Context(), python, "testdata/checkout.py", r.url)
	script.Env = []string{} // so that no proxy is used
	output, err := script.CombinedOutput()
	r.Expect(err).NotTo(HaveOccurred(), string(output))
	r.Expect(string(output)).To(Equal("paid 3998 True\nrefunded 500\nresource_missing\ncard_declined\n"))
}
