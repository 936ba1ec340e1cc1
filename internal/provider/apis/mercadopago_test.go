package apis_test

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"testing"

	"github.com/mercadopago/sdk-go/pkg/config"
	"github.com/mercadopago/sdk-go/pkg/merchantorder"
	"github.com/mercadopago/sdk-go/pkg/mperror"
	"github.com/mercadopago/sdk-go/pkg/payment"
	"github.com/mercadopago/sdk-go/pkg/preference"
	"github.com/mercadopago/sdk-go/pkg/refund"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
)

// toSandbox is the requester that the provider's page shows.
type toSandbox string

func (host toSandbox) Do(request *http.Request) (*http.Response, error) {
	request.URL.Scheme, request.URL.Host, request.Host = "http", string(host), string(host)
	return http.DefaultClient.Do(request)
}

func (r *rig) mercadoPago() *config.Config {
	return must(config.New("TEST-1", config.WithHTTPClient(toSandbox(must(url.Parse(r.url)).Host))))
}

func causeOf(_ any, err error) string {
	if refusal, refused := errors.AsType[*mperror.ResponseError](err); refused {
		return gjson.Get(refusal.Message, "[status,cause.0.code]").Raw
	}
	return ""
}

func TestMercadoPagosLibraryGoesThroughAPreferenceThatIsPaidAtTheSecondTry(t *testing.T) {
	r := start(t, "mercadopago")
	ctx, api := t.Context(), r.mercadoPago()
	price := 0.1
	made := must(preference.NewClient(api).Create(ctx, preference.Request{
		ExternalReference: "ORD-1", Metadata: map[string]any{"order": 17}, Payer: &preference.PayerRequest{Email: "ana@example.com"},
		BackURLs: &preference.BackURLsRequest{Success: "http://shop.test/done?a=1", Failure: "http://shop.test/sorry"},
		Items:    []preference.ItemRequest{{Title: "Café", Quantity: 3, UnitPrice: 19.99, CurrencyID: "BRL"}, {Title: "Bolsa", Quantity: 1, UnitPrice: price + 0.2}},
	}))
	r.Expect(must(preference.NewClient(api).Get(ctx, made.ID))).To(Equal(made))
	payments, ofOrder := payment.NewClient(api), payment.SearchRequest{Filters: map[string]string{"external_reference": "ORD-1"}}
	r.Expect(must(payments.Search(ctx, ofOrder)).Results).To(BeEmpty())

	r.Expect(r.choose(made.InitPoint, "failed")).To(And(HavePrefix("http://shop.test/sorry?"), ContainSubstring("&status=rejected")))
	back := must(url.Parse(r.choose(made.SandboxInitPoint, "settled"))).Query()
	r.Expect([]string{back.Get("a"), back.Get("status"), back.Get("external_reference"), back.Get("preference_id")}).To(Equal([]string{"1", "approved", "ORD-1", made.ID}))
	response, _ := r.call("POST "+made.InitPoint, "outcome=settled")
	r.Expect(response.StatusCode).To(Equal(http.StatusConflict))

	id := must(strconv.Atoi(back.Get("payment_id")))
	paid := must(payments.Get(ctx, id))
	r.Expect(paid).To(And(HaveField("Status", "approved"), HaveField("TransactionAmount", 60.27), HaveField("CurrencyID", "BRL"), HaveField("DateApproved.IsZero()", false),
		HaveField("Payer.Email", "ana@example.com"), HaveField("PaymentMethod.ID", "visa"), HaveField("TransactionDetails.NetReceivedAmount", 57.8),
		HaveField("Metadata", map[string]any{"order": 17.0}), HaveField("Order.ID", back.Get("merchant_order_id"))))
	r.Expect(must(payments.Search(ctx, ofOrder)).Results).To(HaveExactElements(HaveField("Status", "rejected"), Equal(*paid)))

	refunds := refund.NewClient(api)
	part := must(refunds.CreatePartialRefund(ctx, id, 10.5))
	r.Expect(part).To(And(HaveField("Amount", 10.5), HaveField("PaymentID", id)))
	r.Expect(causeOf(refunds.CreatePartialRefund(ctx, id, 49.78))).To(Equal("[400,2017]"))
	order := must(merchantorder.NewClient(api).Get(ctx, must(strconv.Atoi(paid.Order.ID))))
	r.Expect(order).To(And(HaveField("PreferenceID", made.ID), HaveField("OrderStatus", "partially_reverted"), HaveField("PaidAmount", 60.27), HaveField("Payments", HaveLen(2))))
	r.Expect(must(merchantorder.NewClient(api).Search(ctx, merchantorder.SearchRequest{Filters: ofOrder.Filters})).Elements).To(HaveExactElements(*order))
	r.Expect(must(refunds.Create(ctx, id)).Amount).To(Equal(49.77))
	r.Expect(must(refunds.Get(ctx, id, part.ID))).To(Equal(part))
	r.Expect(must(payments.Get(ctx, id))).To(And(HaveField("Status", "refunded"), HaveField("Refunds", HaveLen(2))))
	r.Expect(r.told(back.Get("payment_id"))).To(ConsistOf("created", "approved", "refunded", "refunded"))
}

func TestMercadoPagosLibraryMakesDirectPayments(t *testing.T) {
	r := start(t, "mercadopago")
	ctx, payments := t.Context(), payment.NewClient(r.mercadoPago())
	for token, status := range map[string]string{"card-token": "approved", "OTHE": "rejected", "CONT": "in_process"} {
		r.Expect(must(payments.Create(ctx, payment.Request{TransactionAmount: 150.5, Token: token, PaymentMethodID: "master"}))).
			To(And(HaveField("Status", status), HaveField("PaymentMethodID", "master"), HaveField("ExternalReference", "")))
	}
	pix := must(payments.Create(ctx, payment.Request{TransactionAmount: 20, PaymentMethodID: "pix"}))
	r.Expect(pix).To(And(HaveField("Status", "pending"), HaveField("CurrencyID", "BRL"), HaveField("PointOfInteraction.TransactionData.TicketURL", HavePrefix(r.url))))
	r.Expect(causeOf(refund.NewClient(r.mercadoPago()).Create(ctx, pix.ID))).To(Equal("[400,2063]"))
	r.Expect(must(payments.Cancel(ctx, pix.ID)).Status).To(Equal("cancelled"))
	r.Expect(causeOf(payments.Get(ctx, 1))).To(Equal("[404,2000]"))
	r.Expect(causeOf(payments.Create(ctx, payment.Request{TransactionAmount: 1.005, Token: "t"}))).To(Equal("[400,4037]"))

	const body = `{"transaction_amount":10,"token":"t"}`
	r.Expect(r.answer(201, "POST /v1/payments", body, "X-Idempotency-Key", "k")).To(Equal(r.answer(201, "POST /v1/payments", body, "X-Idempotency-Key", "k")))
	r.Expect(r.answer(400, "POST /checkout/preferences", `{"items":[{"quantity":1,"unit_price":"10"}]}`).Get("message").Str).To(ContainSubstring("must be a number"))
}
