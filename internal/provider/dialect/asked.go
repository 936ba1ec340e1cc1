package dialect

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// Particulars are what a user says of a payment that they ask an event for. All are optional.
type Particulars struct {
	// Amount is spelled as the provider does, and is sent as written.
	Amount, Currency, Reference, Customer string
	Metadata                              map[string]string
	Checkout                              bool
}

var amountForm = regexp.MustCompile(`^-?\d{1,30}(\.\d{1,18})?$`)

// PaymentFor returns a new payment that an event can be about. The id may be "".
func (p *Provider) PaymentFor(event Event, id string, given Particulars) (books.Payment, error) {
	if p.Money.Guessed && given.Currency != "" {
		return books.Payment{}, lang.Errorf("the profile of %s has no money section, so it cannot be paid in %.20q; add one, or set the body's own field", p.Name, given.Currency)
	}
	currency, err := p.Money.CurrencyNamed(given.Currency)
	if err != nil {
		return books.Payment{}, err
	}
	payment := p.NewPayment(id, event.Kind, currency)
	given.Checkout = given.Checkout || slices.Contains(event.Only, ByCheckout)
	if given.Checkout && id != "" {
		if bySession := p.Named(p.NewPayment("", event.Kind, currency), id); bySession.Given != nil {
			payment = bySession
		}
	}
	payment.CreatedAt = time.Now()
	return p.Amended(payment, given)
}

// Amended returns a payment with the particulars that are given.
func (p *Provider) Amended(payment books.Payment, given Particulars) (books.Payment, error) {
	if code := strings.TrimSpace(given.Currency); code != "" && !strings.EqualFold(code, string(payment.Currency)) {
		return payment, lang.Errorf("the payment %.100q is in %s, not %.20q; another currency needs another payment", payment.ID, payment.Currency, code)
	}
	if given.Amount != "" {
		if !amountForm.MatchString(given.Amount) {
			return payment, lang.Errorf("the amount is %.50q; write digits with no separator but a decimal point, such as 1275000", given.Amount)
		}
		payment.Order = p.Money.Priced(payment.Order, given.Amount)
	}
	if given.Reference != "" {
		payment.Reference = given.Reference
	}
	if given.Customer != "" {
		payment.Customer = given.Customer
	}
	if len(given.Metadata) > 0 {
		payment.Metadata = maps.Clone(given.Metadata)
	}
	payment.Checkout = payment.Checkout || given.Checkout
	return payment, nil
}

// GoesAlone reports whether an event that a user named is sent without the others of its fact. An outcome stands
// for the whole fact where the payment was made through Checkout or there is a subscription.
func (p *Provider) GoesAlone(name string, h Happening, payment books.Payment, all bool) (bool, error) {
	byOutcome := strings.EqualFold(strings.TrimSpace(name), string(h.Event.Outcome))
	alone := !all && (!byOutcome || !payment.Checkout && p.Subscription == nil)
	switch subscription := strings.Join(p.Subscription, ", "); {
	case h.Event.Muted && alone:
		return false, lang.Errorf("the endpoint is not subscribed to %s; %s names only %s", h.Event.Name, option.Events, subscription)
	case h.Event.Muted && (h.Rewrite != nil || len(h.Edits) > 0):
		return false, lang.Errorf("the changes are to %s, which is not sent; name an event that matches %s", h.Event.Name, subscription)
	}
	return alone, nil
}

// Refund reads the sum of a refund, and refuses one that the payment cannot have. It is spelled as the
// provider spells amounts, such as 3000, or in major units before the currency, such as 30.00 MXN.
func (p *Provider) Refund(event Event, payment books.Payment, typed string) (int64, error) {
	if event.Outcome != books.Reversed {
		return 0, lang.Errorf("a refund's sum goes with reversed, not with %s", event.Name)
	}
	currency := payment.Currency
	number, major := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(typed)), string(currency))
	sum, err := p.Money.Parse(number, currency)
	if major = major && currency != ""; major {
		sum, err = currency.Parse(number)
	}
	// 30.00 where amounts are in cents would be thirty cents, which nobody means.
	misread := !major && !p.Money.Major && strings.Contains(number, ".")
	if err != nil || misread || sum == 0 || sum != p.Money.Round(sum, currency) {
		example := lang.Raw(p.Money.Spell(payment.Amount, currency))
		if currency != "" {
			example = lang.T("%s or %q", example, currency.Text(payment.Amount))
		}
		return 0, lang.Errorf("the refund is %.50q; write a sum above 0 that %s can move; the whole amount would be %s", typed, p.Name, example)
	}
	if payment.Had(books.Reversed) && payment.Moved() == 0 {
		return 0, lang.Errorf("nothing is left to refund of %s", currency.Text(payment.Amount))
	}
	return sum, p.Possible(payment.Kind).Allows(payment, books.Fact{Outcome: books.Reversed, Sum: sum})
}

// PaymentNamedBy returns the payment's id that a user's changes write into an event, or "".
func (p *Provider) PaymentNamedBy(h Happening) string {
	if h.Rewrite == nil && len(h.Edits) == 0 {
		return ""
	}
	plain := p.Compose(h.Event, h.variant(), Details{})
	if changed, err := p.changed(plain, h); err == nil && changed.SentID != plain.SentID { // Tell reports the error
		return changed.SentID
	}
	return ""
}
