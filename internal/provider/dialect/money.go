package dialect

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Money is how a provider spells sums, and which it takes.
type Money struct {
	// Guessed says that a profile gave only a sample amount, so its unit and its limits are not known.
	Guessed bool
	// Sample is that amount, as it is written.
	Sample   string
	Currency books.Currency
	// Others lists the further currencies that it takes, unless it takes AnyCurrency.
	Others      []books.Currency
	AnyCurrency bool
	LowerCase   bool
	// Major says that amounts are written in major units, and Whole that they have no fraction of one.
	Major, Whole bool
	// Quoted says that a hole's sum is a JSON string.
	Quoted bool
	// Decimals holds the currencies on whose decimals it disagrees with ISO 4217.
	Decimals map[books.Currency]int
	// Usual is the amount of a plain payment, in major units. Least and Most are the limits, likewise,
	// by currency; AnyOther stands for those not listed.
	Usual       string
	Least, Most map[books.Currency]string
	// FeeBasisPoints is its fee, in hundredths of a percent.
	FeeBasisPoints int64
	// Live is the mode of an order that names none.
	Live bool
	// Payouts lists the kinds of payment in which money leaves the app.
	Payouts []string
}

// AnyOther is the key, among the limits, of the currencies that are not listed.
const AnyOther books.Currency = "ANY"

var currencyForm = regexp.MustCompile(`^[A-Z]{3}$`)

// CurrencyNamed reads a currency's code in any letter case; "" is the usual one.
func (m Money) CurrencyNamed(code string) (books.Currency, error) {
	switch currency := books.Currency(strings.ToUpper(strings.TrimSpace(code))); {
	case currency == "":
		return m.Currency, nil
	case currency == m.Currency || slices.Contains(m.Others, currency):
		return currency, nil
	case !m.AnyCurrency && !m.Guessed:
		return "", lang.Errorf("this provider has no currency %.20q; it takes %s", code, strings.Trim(fmt.Sprint(append([]books.Currency{m.Currency}, m.Others...)), "[]"))
	case !currencyForm.MatchString(string(currency)):
		return "", lang.Errorf("%.20q is not a currency; write its three letters, such as USD", code)
	default:
		return currency, nil
	}
}

// Code spells a currency.
func (m Money) Code(currency books.Currency) string {
	if m.LowerCase {
		return strings.ToLower(string(currency))
	}
	return string(currency)
}

func (m Money) decimals(currency books.Currency) int {
	if own, differs := m.Decimals[currency]; differs {
		return own
	}
	return currency.Decimals()
}

// Worth is how many minor units one of the provider's own stands for.
func (m Money) Worth(currency books.Currency) *big.Rat {
	if m.Major {
		return big.NewRat(currency.Major(), 1)
	}
	return big.NewRat(currency.Major(), books.Pow10(m.decimals(currency)))
}

// Step is the smallest difference between two sums, in minor units.
func (m Money) Step(currency books.Currency) int64 {
	if m.Whole {
		return currency.Major()
	}
	return books.Pow10(max(0, currency.Decimals()-m.decimals(currency)))
}

// Round returns the greatest sum that the provider can move and that is not above the given one.
func (m Money) Round(sum int64, currency books.Currency) int64 { return sum - sum%m.Step(currency) }

// Spell writes a sum as the provider does.
func (m Money) Spell(sum int64, currency books.Currency) string {
	number := new(big.Rat).Quo(big.NewRat(sum, 1), m.Worth(currency))
	if number.IsInt() && (!m.Major || m.Whole || !m.Quoted) {
		return number.RatString()
	}
	return number.FloatString(currency.Decimals())
}

// AmountOf spells an order's amount.
func (m Money) AmountOf(order books.Order) string {
	return cmp.Or(order.Typed, m.Spell(order.Amount, order.Currency))
}

// Priced returns an order with an amount that is spelled as the provider does, and is sent as written.
func (m Money) Priced(order books.Order, spelled string) books.Order {
	order.Typed = ""
	if amount, err := m.Parse(spelled, order.Currency); err == nil {
		order.Amount = amount
	}
	if m.AmountOf(order) != spelled {
		order.Typed = spelled
	}
	return order
}

// Parse reads what Spell wrote.
func (m Money) Parse(spelled string, currency books.Currency) (int64, error) {
	return books.Scale(spelled, m.Worth(currency))
}

// UsualAmount is the amount of a plain payment.
func (m Money) UsualAmount(currency books.Currency) int64 {
	least, most := m.Limits(currency)
	return min(max(m.major(m.Usual, currency), least), most)
}

// Limits returns the least and the most that a payment can be.
func (m Money) Limits(currency books.Currency) (least, most int64) {
	limit := func(limits map[books.Currency]string, otherwise int64) int64 {
		for _, key := range []books.Currency{currency, AnyOther} {
			if written, ok := limits[key]; ok {
				return m.major(written, currency)
			}
		}
		return otherwise
	}
	step := m.Step(currency)
	return max(limit(m.Least, step), step), limit(m.Most, m.Round(1<<50, currency))
}

// major reads a sum that a provider's description holds, and drops what the currency cannot express.
func (m Money) major(written string, currency books.Currency) int64 {
	const finest = 10_000 // no currency has more than four decimals
	sum, _ := books.Scale(written, big.NewRat(finest, 1))
	return m.Round(sum/(finest/currency.Major()), currency)
}

// Fee is what the provider keeps of a payment.
func (m Money) Fee(payment books.Payment) int64 {
	fee := new(big.Int).Mul(big.NewInt(payment.Amount), big.NewInt(m.FeeBasisPoints))
	return m.Round(fee.Div(fee, big.NewInt(10_000)).Int64(), payment.Currency)
}

// IsPayout reports whether money leaves the app in payments of a kind.
func (m Money) IsPayout(kind string) bool {
	return kind == "payout" || slices.Contains(m.Payouts, kind)
}

// FloatTrap returns a small sum whose major units, as a float and multiplied back, fall just short of it. It is 0 if there is none.
func (m Money) FloatTrap(currency books.Currency) int64 {
	least, most := m.Limits(currency)
	if major := float64(currency.Major()); m.Step(currency) == 1 && major > 1 {
		for sum := max(least, 1999); sum <= min(most, 4*max(least, 1999)); sum++ {
			if int64(float64(sum)/major*major) != sum {
				return sum
			}
		}
	}
	return 0
}
