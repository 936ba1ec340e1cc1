package scenariofile

import (
	"cmp"
	"maps"
	"math/big"
	"regexp"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// terms are what a payment's first event says of it and of its order.
type terms struct {
	// Step is that event's.
	Step
	kind     string
	currency books.Currency
	// said is what the step's own body says, which stands in for an amount and a currency that it does not give.
	said dialect.Content
}

var sumForm = regexp.MustCompile(`^(\d+(?:\.\d+)?) *([A-Za-z]{2,8})?$`)

func checkSum(typed string) error {
	if typed != "" && !sumForm.MatchString(strings.TrimSpace(typed)) {
		return lang.Errorf("%.40q is not a sum; write it in major units, with no separator but a decimal point, such as 19.99 or 19.99 USD", typed)
	}
	return nil
}

// splitSum takes a sum that checkSum has passed. Its currency may be "".
func splitSum(typed string) (number string, currency books.Currency) {
	if parts := sumForm.FindStringSubmatch(strings.TrimSpace(typed)); parts != nil {
		return parts[1], books.Currency(strings.ToUpper(parts[2]))
	}
	return "", ""
}

func sumIn(typed string, currency books.Currency) (int64, error) {
	number, named := splitSum(typed)
	if named != "" && named != currency {
		return 0, lang.Errorf("%s is not in the payment's currency, %s", typed, currency)
	}
	return currency.Parse(number)
}

// share reads a percentage.
func share(typed string) (*big.Rat, bool) {
	digits, isShare := strings.CutSuffix(strings.TrimSpace(typed), "%")
	percent, isNumber := books.Number(digits)
	if !isShare || !isNumber || percent.Sign() <= 0 || percent.Cmp(big.NewRat(100, 1)) > 0 {
		return nil, false
	}
	return percent.Quo(percent, big.NewRat(100, 1)), true
}

func (s Step) describesOrder() bool {
	return s.Order+s.Amount+s.Currency+s.Reference+s.Customer != "" || len(s.Metadata) > 0
}

func (s Step) validateOrder() error {
	if _, isShare := share(s.Refund); !isShare && checkSum(s.Refund) != nil {
		return at("refund", lang.Errorf("%w, or as a share such as 30%%", checkSum(s.Refund)))
	}
	if s.Order != "" && (s.Amount+s.Currency+s.Reference+s.Customer != "" || len(s.Metadata) > 0) {
		return at("order", lang.Errorf("a further payment takes its amount and the rest from its order; describe that at the order's own payment"))
	}
	return at("amount", checkSum(s.Amount))
}

func (c *cast) kind(payment string) string {
	if known := c.terms[payment]; known != nil {
		return known.kind
	}
	return ""
}

func (c *cast) noteTerms(step Step, event dialect.Event) (err error) {
	name := step.payment()
	if c.terms[name] != nil {
		if step.describesOrder() {
			return at(step.verb(), lang.Errorf("an earlier step already made payment %s; describe its order there", name))
		}
		return nil
	}
	noted := &terms{Step: step, kind: event.Kind}
	_, ofAmount := splitSum(step.Amount)
	if code := cmp.Or(step.Currency, string(ofAmount)); code != "" {
		if noted.currency, err = c.provider.Money.CurrencyNamed(code); err != nil {
			return at("currency", err)
		}
	}
	if step.Body != "" {
		noted.said = c.provider.Read([]byte(step.Body))
	}
	c.terms[name] = noted
	return nil
}

// checkOrder waits for the whole cast, since an order's own payment may come after a further one.
func (c *cast) checkOrder(step Step) error {
	switch first := c.terms[word(step.Order)]; {
	case step.Order == "":
		return nil
	case !c.provider.Life.SecondPayments:
		return at("order", lang.Errorf("an order has only one payment at %s", c.provider.Name))
	case first == nil || first.Order != "" || first.kind != c.kind(step.payment()):
		return at("order", lang.Errorf("order must name the first payment of an order of the same kind, and %.40q is none", step.Order))
	}
	return nil
}

// payment returns a payment by its name, and makes it and its order the first time.
func (p *play) payment(name string) *payment {
	if p.payments[name] == nil {
		if wanted := cmp.Or(p.cast.terms[name], &terms{}); wanted.Order != "" {
			p.payments[name] = &payment{Payment: p.trial.Another(p.payment(word(wanted.Order)).Of)}
		} else {
			p.payments[name] = &payment{Payment: p.place(name, wanted)}
		}
	}
	return p.payments[name]
}

// place makes an order on the scenario's terms. If the app will not have those, the scenario cannot be played.
func (p *play) place(name string, wanted *terms) *delivery.Payment {
	t := p.trial
	proposal := delivery.Wanted{Kind: wanted.kind, Currency: wanted.currency}
	if _, err := t.Provider.Money.CurrencyNamed(string(wanted.said.Currency)); err == nil && wanted.said.Amount > 0 {
		proposal.Amount, proposal.Currency = wanted.said.Amount, cmp.Or(wanted.currency, wanted.said.Currency)
	}
	if wanted.Amount != "" {
		proposal.Amount = p.amount(name, wanted.Amount, cmp.Or(proposal.Currency, t.Currencies[0]))
	}
	made := t.Propose(proposal)
	if wanted.Reference != "" {
		reference := strings.ReplaceAll(wanted.Reference, "{id}", made.ID)
		made.Reference, made.Of.Reference, made.Of.Asked.Reference = reference, reference, reference
	}
	proposed, err := made.Order, t.Place(made)
	if wanted.Amount == "" && wanted.currency == "" {
		t.Abort(err)
	}
	if err != nil || wanted.currency != "" && made.Currency != wanted.currency ||
		wanted.Amount != "" && made.Amount*proposed.Currency.Major() != proposed.Amount*made.Currency.Major() {
		t.Unobserved(lang.T("The prepare step does not take an order of %s, which payment %s needs.", proposed.Currency.Text(proposed.Amount), name),
			lang.T("Have it make the order for the amount and the currency that it is given, or leave those out of the scenario."))
	}
	fill := strings.NewReplacer("{id}", made.ID, OrderReference, made.Reference).Replace
	made.Customer, made.Metadata = cmp.Or(fill(wanted.Customer), made.Customer), maps.Clone(made.Metadata)
	for key, value := range wanted.Metadata {
		if made.Metadata == nil {
			made.Metadata = map[string]string{}
		}
		made.Metadata[key] = fill(value)
	}
	made.Of.Customer, made.Of.Metadata = made.Customer, made.Metadata
	return made
}

func (p *play) amount(name, typed string, currency books.Currency) int64 {
	money := p.trial.Provider.Money
	amount, err := sumIn(typed, currency)
	if err == nil && (amount == 0 || money.Round(amount, currency) != amount) {
		err = lang.Errorf("%s cannot move %s", p.trial.Provider.Name, currency.Text(amount))
	}
	if err != nil {
		p.trial.Abort(lang.Errorf("the amount of payment %s is wrong: %w", name, err))
	}
	return amount
}

// refund returns the sum that a role gives back, which is 0 for all that is left.
func (p *play) refund(role *role) (sum int64) {
	if role.refund == "" {
		return 0
	}
	var err error
	payment, money := p.payment(role.payment), p.trial.Provider.Money
	if part, isShare := share(role.refund); isShare {
		part.Mul(part, big.NewRat(payment.Amount, 1))
		sum = money.Round(new(big.Int).Quo(part.Num(), part.Denom()).Int64(), payment.Currency)
	} else {
		sum, err = sumIn(role.refund, payment.Currency)
	}
	if err == nil && (sum == 0 || money.Round(sum, payment.Currency) != sum) {
		err = lang.Errorf("%s cannot move %s", p.trial.Provider.Name, payment.Currency.Text(sum))
	}
	err = cmp.Or(err, p.trial.Provider.Allows(payment.Payment.Payment, books.Fact{Outcome: books.Reversed, Sum: sum}))
	switch {
	case err != nil && payment.Of.AsProposed:
		p.trial.Abort(lang.Errorf("the refund of step %d is wrong: %w", p.step, err))
	case err != nil:
		p.trial.Unobserved(lang.T("The refund of step %d does not suit the order that the app made: %s.", p.step, lang.OfError(err)), lang.T("Write the refund as a share, such as 30%%."))
	}
	return sum
}
