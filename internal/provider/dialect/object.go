package dialect

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
)

// Object is one of the things that a provider keeps about a payment, such as a charge or a session.
type Object struct {
	Name string
	// ID holds {paymentId}, and may hold {refunds} and {retry}.
	ID Template
	// Body is a sample with holes, as it is before any fact. After holds what each fact changes in it.
	Body  []byte
	After map[books.Outcome][]Change
}

// Change sets a path to some JSON.
type Change struct {
	Path  string
	Value []byte
}

// Object finds an object by its name.
func (p *Provider) Object(name string) (Object, bool) {
	at := slices.IndexFunc(p.Objects, func(object Object) bool { return object.Name == name })
	if at < 0 {
		return Object{}, false
	}
	return p.Objects[at], true
}

// Sample returns the object after a payment's facts, with its holes still in it.
func (o Object) Sample(payment books.Payment) []byte {
	body := o.Body
	for _, fact := range payment.Facts {
		for _, change := range o.After[fact.Outcome] {
			body, _ = SetJSON(body, change.Path, change.Value) // the profile's reader has tried each one
		}
	}
	return body
}

// Show returns an object as it stands for a payment.
func (p *Provider) Show(object Object, payment books.Payment, now time.Time) []byte {
	return withGiven(p.FillHoles(object.Sample(payment), payment, now), "", object.Name, payment)
}

// ObjectID returns the id of one of a payment's objects.
func (p *Provider) ObjectID(name string, payment books.Payment) string {
	if given, ok := payment.Given[name+".id"]; ok {
		return gjson.ParseBytes(given).String()
	}
	object, _ := p.Object(name)
	return object.ID.Expand(func(hole, _ string) string {
		switch hole {
		case "paymentId":
			return payment.ID
		case "retry":
			_, retried := FailedTry(payment)
			return choose(retried, retrySuffix, "")
		}
		count, _ := json.Marshal(payment.Count(books.Reversed))
		return string(count)
	})
}

const retrySuffix = "_retry"

// FailedTry returns a payment as it stood after a failure, if it was then tried again and settled.
func FailedTry(payment books.Payment) (_ books.Payment, retried bool) {
	first := func(outcome books.Outcome) int {
		return slices.IndexFunc(payment.Facts, func(fact books.Fact) bool { return fact.Outcome == outcome })
	}
	failure := first(books.Failed)
	retried = failure >= 0 && failure < first(books.Settled)
	payment.Facts = slices.Clip(payment.Facts[:failure+1])
	return payment, retried
}

// GivenIDs lists the ids of a payment's objects that do not follow from its own.
func (p *Provider) GivenIDs(payment books.Payment) (ids []string) {
	for _, object := range p.Objects {
		if _, given := payment.Given[object.Name+".id"]; given {
			ids = append(ids, p.ObjectID(object.Name, payment))
		}
	}
	return ids
}

// PaymentIDsIn lists the payments from whose ids an object's id would follow.
func (p *Provider) PaymentIDsIn(objectID string) (ids []string) {
	for _, object := range p.Objects {
		form := strings.NewReplacer(`\{paymentId\}`, `(.+)`, `\{refunds\}`, `\d+`).Replace(regexp.QuoteMeta(string(object.ID)))
		for _, form := range slices.Compact([]string{strings.ReplaceAll(form, `\{retry\}`, retrySuffix), strings.ReplaceAll(form, `\{retry\}`, "")}) {
			if found := regexp.MustCompile(`(?s)^` + form + `$`).FindStringSubmatch(objectID); len(found) > 1 && found[1] != objectID {
				ids = append(ids, found[1])
			}
		}
	}
	return ids
}

// withGiven lays what the app gave for an object over the part of a body that is that object.
func withGiven(body []byte, at, object string, payment books.Payment) []byte {
	for _, key := range slices.Sorted(maps.Keys(payment.Given)) {
		path, ours := strings.CutPrefix(key, object+".")
		if !ours {
			path, ours = strings.CutPrefix(key, OfRefund(object, payment.Count(books.Reversed)))
		}
		if ours {
			if changed, err := SetJSON(body, strings.TrimPrefix(at+"."+path, "."), payment.Given[key]); err == nil {
				body = changed
			}
		}
	}
	return body
}

// OfRefund starts the keys of what was given for an object at a payment's nth refund alone.
func OfRefund(object string, n int) string { return object + "#" + strconv.Itoa(n) + "." }

// Named returns a payment under an id that an app chose. One that the provider could not have given
// a payment goes where it fits: on the object whose ids start like it or, where ids are numbers, in the reference.
func (p *Provider) Named(payment books.Payment, id string) books.Payment {
	ownReference := payment.Reference != payment.ID
	for _, object := range p.Objects {
		if prefix, _, found := strings.Cut(string(object.ID), "_"); found && strings.HasPrefix(id, prefix+"_") && !strings.HasPrefix(payment.ID, prefix+"_") {
			quoted, _ := json.Marshal(id) // a string always encodes
			payment.Given = map[string]json.RawMessage{object.Name + ".id": quoted}
			return payment
		}
	}
	if !p.Envelope.NumericPaymentIDs || isNumber(id) {
		payment.ID = id
	}
	if !ownReference {
		payment.Reference = id
	}
	return payment
}
