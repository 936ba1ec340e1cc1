package mercadopago

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// merchantOrder gathers the payments of one preference, which are given newest first.
func (c call) merchantOrder(entries []dialect.Entry) raw {
	first, payments := entries[len(entries)-1].Payment, []object{}
	var paid, refunded int64
	for _, entry := range slices.Backward(entries) {
		if !made(entry.Payment) {
			continue
		}
		payment := gjson.ParseBytes(entry.Recorded("payment"))
		brief := object{"shipping_cost": 0}
		for name, path := range map[string]string{
			"id": "id", "transaction_amount": "transaction_amount", "total_paid_amount": "transaction_details.total_paid_amount",
			"currency_id": "currency_id", "status": "status", "status_detail": "status_detail", "operation_type": "operation_type",
			"date_approved": "date_approved", "date_created": "date_created", "last_modified": "date_last_updated", "amount_refunded": "transaction_amount_refunded",
		} {
			if value := payment.Get(path); value.Exists() {
				brief[name] = raw(value.Raw)
			}
		}
		payments, refunded = append(payments, brief), refunded+entry.Refunded()
		if entry.Moved() > 0 {
			paid += entry.Amount
		}
	}
	status, standing := "opened", "payment_required"
	switch latest := entries[0]; {
	case paid > 0 && refunded > 0:
		status, standing = "closed", "partially_reverted"
	case paid > 0:
		status, standing = "closed", "paid"
	case latest.Had(books.Settled):
		status, standing = "closed", "reverted"
	case latest.Last().Outcome == books.Expired:
		status, standing = "expired", "expired"
	case made(latest.Payment) && latest.Last().Outcome.Open():
		standing = "payment_in_process"
	}
	spell := func(sum int64) json.Number { return json.Number(c.Provider.Money.Spell(sum, first.Currency)) }
	return dialect.With(c.Provider.Shown("order", first),
		"payments", payments, "paid_amount", spell(paid), "refunded_amount", spell(refunded), "status", status, "order_status", standing)
}

func (c call) showOrder() (any, error) {
	entry, err := c.find("order")
	if err != nil {
		return nil, err
	}
	entries, err := attempts(c.store, c.Provider, entry)
	return c.merchantOrder(entries), err
}

func (c call) searchOrders() (any, error) {
	entries, err := c.store.List(c.URL.Query().Get("external_reference"))
	if err != nil {
		return nil, err
	}
	var ids []string
	byOrder := map[string][]dialect.Entry{}
	for _, entry := range entries {
		if id := c.Provider.ObjectID("order", entry.Payment); entry.Checkout && made(entry.Payment) {
			if byOrder[id] = append(byOrder[id], entry); len(byOrder[id]) == 1 {
				ids = append(ids, id)
			}
		}
	}
	var orders []raw
	for _, id := range ids {
		orders = append(orders, c.merchantOrder(byOrder[id]))
	}
	elements, paging, err := c.found(orders, "external_reference", "preference_id", "status")
	return object{"elements": elements, "next_offset": paging["offset"] + len(elements), "total": paging["total"]}, err
}
