package reference

import (
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// testEventType is assumed: bolivar does not document its test event.
const testEventType = "webhook.test"

// parse reports false for what is not JSON, and for an event of a known type that lacks its ids.
func (r *Receiver) parse(in inbound) (event, bool) {
	if !json.Valid(in.body) {
		return event{}, false
	}
	p, doc := r.provider, gjson.ParseBytes(in.body)
	kind := doc.Get(p.typePath).String()
	if claimed := in.header.Get(p.typeHeader); claimed != "" && r.cfg.has(TrustsTypeHeader) {
		kind = claimed
	}
	ev := p.read(kind, doc, in)
	ev.kind, ev.key, ev.json = kind, ev.id, doc
	if r.cfg.Style.CheckoutOnly && !strings.HasPrefix(kind, "checkout.session.") && kind != "charge.refunded" {
		ev.outcome = ""
	}

	switch {
	case r.cfg.has(DedupesOnBody):
		digest := sha256.Sum256(in.body)
		ev.key = string(digest[:])
	case r.cfg.has(DedupesOnHeader):
		ev.key = in.header.Get("x-event-id")
	case r.cfg.has(DedupesOnPayment):
		ev.key = ev.paymentID
	case r.cfg.has(PaysSecondOrder) && r.store.paysAnother(ev): // it keeps its records by order
		ev.key, ev.paymentID = ev.id+ev.reference, joined(ev.paymentID, ev.reference)
	}
	return ev, ev.outcome == "" || ev.paymentID != "" && ev.id != ""
}

// stumble is the defects that trip over an authentic event's content. It returns their status, or 0.
func (r *Receiver) stumble(ev event) int {
	has := r.cfg.has
	if ev.outcome == "" {
		switch {
		case ev.kind == testEventType && has(RefusesTestEvent):
			return http.StatusBadRequest
		case ev.kind != testEventType && has(CrashesOnUnknownType):
			return http.StatusInternalServerError
		}
		return 0
	}
	payload := ev.json.Get("payload")
	switch {
	case has(CrashesOnOutcome) && ev.outcome == outcome(r.cfg.Outcome),
		has(NeedsAmount) && ev.outcome == settled && !payload.Get("amount").Exists(),
		has(CrashesOnNullReference) && payload.Get("reference").Raw == "null",
		has(CrashesOnAbsentReference) && !payload.Get("reference").Exists() && len(keysOf(payload)) > 1,
		has(CrashesOnEmoji) && anyValue(ev.json, holdsEmoji):
		return http.StatusInternalServerError
	case has(ReadsByPosition) && !inOrder(ev.json, r.provider.fields[:leadingFields]),
		has(RefusesUnknownFields) && (hasOthers(ev.json, r.provider.fields) || hasOthers(payload, r.provider.payload)),
		has(RefusesDecimals) && anyValue(ev.json, isDecimal),
		has(RefusesBigIntegers) && anyValue(ev.json, isBigInteger):
		return http.StatusBadRequest
	}
	return 0
}

// leadingFields is how many fields come in the same order in every variant of every provider.
const leadingFields = 4

func keysOf(object gjson.Result) []string {
	var keys []string
	for key := range object.ForEach {
		keys = append(keys, key.Str)
	}
	return keys
}

func inOrder(object gjson.Result, fields []string) bool {
	found := slices.DeleteFunc(keysOf(object), func(key string) bool { return !slices.Contains(fields, key) })
	return slices.IsSortedFunc(found, func(a, b string) int { return slices.Index(fields, a) - slices.Index(fields, b) })
}

func hasOthers(object gjson.Result, fields []string) bool {
	return slices.ContainsFunc(keysOf(object), func(key string) bool { return !slices.Contains(fields, key) })
}

func anyValue(value gjson.Result, matches func(gjson.Result) bool) bool {
	if value.Type != gjson.JSON {
		return matches(value)
	}
	for _, child := range value.ForEach {
		if anyValue(child, matches) {
			return true
		}
	}
	return false
}

func holdsEmoji(value gjson.Result) bool {
	return strings.ContainsFunc(value.Str, func(c rune) bool { return c > 0xFFFF })
}

func isDecimal(value gjson.Result) bool {
	return value.Type == gjson.Number && strings.Contains(value.Raw, ".")
}

func isBigInteger(value gjson.Result) bool { return value.Type == gjson.Number && value.Int() > 1<<53 }
