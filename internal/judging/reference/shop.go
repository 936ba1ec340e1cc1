package reference

import (
	"cmp"
	"crypto/rand"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// What Style.OwnDetails starts its references with, and keeps them under in the metadata.
const (
	orderPrefix = "order-"
	orderKey    = "order"
)

// Read is the probe without HTTP. It takes a payment's id or an order's reference.
func (r *Receiver) Read(key string) (reading Reading, found bool) {
	reading = r.store.read(key)
	return reading, reading.State != ""
}

func (r *Receiver) probe(w http.ResponseWriter, req *http.Request) {
	reading, found := r.Read(req.PathValue("id"))
	if !found {
		http.NotFound(w, req)
		return
	}
	answer := map[string]any{"state": reading.State, "effects": reading.Effects, "balance": reading.Balance}
	if r.cfg.Style.MajorUnits {
		answer["balance"] = inMajorUnits(reading.Balance, reading.Currency)
	}
	writeJSON(w, answer)
}

func (r *Receiver) prepare(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxBody))
	if err != nil || len(body) > 0 && !gjson.ValidBytes(body) {
		http.Error(w, "the order is not JSON", http.StatusBadRequest)
		return
	}
	id, asked, style := req.PathValue("id"), gjson.ParseBytes(body), r.cfg.Style
	reference, currency := cmp.Or(asked.Get("reference").Str, id), currencyIn(asked.Get("currency"))
	wanted := terms{
		amount:   cmp.Or(style.FixedPrice, shifted(asked.Get("amountMinor"), 0), shifted(asked.Get("amount"), r.provider.shift(currency))),
		currency: cmp.Or(style.Currency, currency),
		payout:   r.provider.payouts || asked.Get("kind").Str == "payout",
	}

	answer := map[string]any{"id": id}
	if style.FixedPrice != 0 && !style.HidesPrice {
		answer["amountMinor"] = wanted.amount
	}
	if style.Currency != "" {
		answer["amountMinor"], answer["currency"] = wanted.amount, wanted.currency
	}
	if style.OwnDetails {
		reference = orderPrefix + strings.TrimPrefix(reference, orderPrefix)
		answer["reference"], answer["customer"], answer["metadata"] = reference, "cus_"+id, map[string]string{orderKey: reference}
	}
	if style.OwnDetails || style.Live || r.cfg.has(PaysOtherMode) { // the other mode is tried only on a shop that names its own
		answer["live"] = style.Live
	}
	r.store.prepare(id, reference, wanted)
	writeJSON(w, answer)
}

// welcomeBack is the return page. Its lookup takes a turn among the payment's events.
func (r *Receiver) welcomeBack(w http.ResponseWriter, req *http.Request) {
	visit := rand.Text()
	ev := event{kind: returnPage, outcome: notified, id: visit, key: visit, paymentID: r.store.paymentFor(req.PathValue("id"))}
	place, err := r.store.admit(ev)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	r.spawn(func() { r.work(req.Context(), ev, place) })
	select {
	case <-place.done:
	case <-time.After(apiTimeout):
	case <-req.Context().Done():
	}
	writeJSON(w, map[string]string{"state": cmp.Or(r.store.read(ev.paymentID).State, pending)})
}
