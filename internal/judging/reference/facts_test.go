package reference

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// fact is what happens at the provider. By default it is about payment p, of 100.00 for order o.
type fact struct {
	what          outcome
	id, reference string
	amount, total int64
	currency      string
	live          bool
	stripeType    string
}

func (f fact) orDefault() fact {
	f.id, f.reference = cmp.Or(f.id, "p"), cmp.Or(f.reference, "o")
	f.amount, f.currency = cmp.Or(f.amount, 10000), cmp.Or(f.currency, "MXN")
	if f.what == reversed {
		f.total = f.amount
	}
	return f
}

// order prepares the fact's payment, and returns the answer.
func (r *rig) order(f fact, kind string) string {
	f, w := f.orDefault(), httptest.NewRecorder()
	body := fmt.Sprintf(`{"id":%q,"reference":%q,"amountMinor":%d,"currency":%q,"kind":%q}`, f.id, f.reference, f.amount, strings.ToLower(f.currency), kind)
	r.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/prepare/"+f.id, strings.NewReader(body)))
	return w.Body.String()
}

// held is an order's state and balance. The sign is dropped where every payment is a payout.
func (r *rig) held(key string) string {
	r.drain()
	answer := gjson.Parse(r.call(http.MethodGet, "/probe/"+key).Body.String())
	if r.provider.payouts {
		return fmt.Sprint(answer.Get("state").Str, " ", -answer.Get("balance").Int())
	}
	return answer.Get("state").Str + " " + answer.Get("balance").Raw
}

// happen sets the lookup, and returns the fact's signed event.
func (r *rig) happen(f fact) delivery {
	f = f.orDefault()
	d := r.event(f.id, f.what)
	now, eventID := fmt.Sprint(time.Now().Unix()), d.header["x-event-id"]
	signed := func(key, text string) []byte {
		h := hmac.New(sha256.New, []byte(key))
		fmt.Fprint(h, text)
		return h.Sum(nil)
	}
	switch r.cfg.Provider {
	case bolivar:
		r.records.Store(f.id, fmt.Sprintf(`{"status":%q,"amount":"%d"}`, f.what, f.amount))
		return d.with("payload.amount", fmt.Sprintf(`"%d"`, f.amount))
	case rivopay:
		return d.with("amount", fmt.Sprint(f.amount/100)).with("feeCharged", "3")
	case alibanca:
		d = d.with("payload.amountMinor", fmt.Sprintf(`"%d"`, f.amount))
		r.records.Store(f.id, d.body)
		return d
	case stripe:
		d.body = f.atStripe(eventID)
		r.records.Store(f.id, gjson.Get(d.body, "data.object").Raw)
		d.header["Stripe-Signature"] = fmt.Sprintf("t=%s,v1=00,v1=%x", now, signed(d.key, now+"."+d.body))
	case mercadopago:
		r.records.Store(f.id, f.atMercadoPago())
		d.body, d.query = `{"action":"payment.updated","id":`+eventID+`}`, "type=payment&data.id="+f.id
		d.header["x-request-id"] = "r"
		d.header["x-signature"] = fmt.Sprintf("ts=%s,v1=%x", now, signed(d.key, "id:"+f.id+";request-id:r;ts:"+now+";"))
	case wompi:
		status := map[outcome]string{open: "PENDING", settled: "APPROVED", failed: "DECLINED", reversed: "VOIDED"}[f.what]
		transaction := fmt.Sprintf(`{"id":%q,"status":%q,"amount_in_cents":%d,"reference":%q,"currency":%q}`, f.id, status, f.amount, f.reference, f.currency)
		r.records.Store(f.id, `{"data":`+transaction+`}`)
		checksum := sha256.Sum256(fmt.Appendf(nil, "%s%s%d%s%s", f.id, status, f.amount, now, d.key))
		d.body = fmt.Sprintf(`{"event":"transaction.updated","data":{"transaction":%s},"environment":%q,"timestamp":%s,"signature":{"checksum":%q,
			"properties":["transaction.id","transaction.status","transaction.amount_in_cents"]}}`,
			transaction, map[bool]string{true: "prod", false: "test"}[f.live], now, hex.EncodeToString(checksum[:]))
	case standardWebhooks:
		kind := map[outcome]string{settled: "succeeded", failed: "failed", reversed: "refunded", expired: "expired"}[f.what]
		d.body = fmt.Sprintf(`{"type":"payment.%s","data":{"id":%q,"amount":%d,"currency":%q,"reference":%q}}`, kind, f.id, f.amount, f.currency, f.reference)
		d.header["webhook-id"], d.header["webhook-timestamp"] = eventID, now
		d.header["webhook-signature"] = "v1,AA== v1," + base64.StdEncoding.EncodeToString(signed("secret", eventID+"."+now+"."+d.body))
	}
	d.unsigned, d.timestamp = true, "" // by the rig, that is
	return d
}

func (f fact) atStripe(eventID string) string {
	kind := cmp.Or(f.stripeType, map[outcome]string{
		open: "payment_intent.processing", settled: "payment_intent.succeeded", failed: "payment_intent.payment_failed",
		expired: "payment_intent.canceled", reversed: "charge.refunded", partRefunded: "charge.refunded",
		disputed: "charge.dispute.created", disputeWon: "charge.dispute.closed", disputeLost: "charge.dispute.closed",
	}[f.what])
	status := map[outcome]string{settled: "succeeded", disputeWon: "won", disputeLost: "lost"}[f.what]
	own := fmt.Sprintf(`"id":"ch","payment_intent":%q,"amount":%d,"amount_refunded":%d`, f.id, f.amount, f.total)
	switch {
	case strings.HasPrefix(kind, "payment_intent."):
		own = fmt.Sprintf(`"id":%q,"amount":%d,"metadata":{"order":%q}`, f.id, f.amount, f.reference)
	case strings.HasPrefix(kind, "checkout."):
		own = fmt.Sprintf(`"id":"cs","payment_intent":%q,"amount_total":%d,"client_reference_id":%q,"payment_status":"paid"`, f.id, f.amount, f.reference)
	}
	return fmt.Sprintf(`{"id":"evt_%s","type":%q,"data":{"object":{%s,"status":%q,"currency":%q,"livemode":%t}}}`,
		eventID, kind, own, status, strings.ToLower(f.currency), f.live)
}

func (f fact) atMercadoPago() string {
	status := cmp.Or(map[outcome]string{
		open: "pending", failed: "rejected", expired: "cancelled", reversed: "refunded", disputed: "in_mediation", disputeLost: "charged_back",
	}[f.what], "approved")
	decimal := func(minor int64) string {
		if f.currency == "CLP" {
			return fmt.Sprint(minor)
		}
		return fmt.Sprintf("%d.%02d", minor/100, minor%100)
	}
	return fmt.Sprintf(`{"status":%q,"transaction_amount":%s,"transaction_amount_refunded":%s,"currency_id":%q,"external_reference":%q,"live_mode":%t}`,
		status, decimal(f.amount), decimal(f.total), f.currency, f.reference, f.live)
}
