package rehearsal

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// reader reads any provider's events, and the replies of its lookup.
type reader struct {
	*dialect.Recogniser
	provider *dialect.Provider
	// These are paths in a reply. One that it lacks is "".
	amount, refunded, currency, reference string
}

// newReader finds those paths by looking for a made-up payment's values in the replies about it.
func newReader(provider *dialect.Provider) reader {
	r := reader{Recogniser: provider.Recogniser(), provider: provider}
	if provider.API.Lookup == nil {
		return r
	}
	sample := provider.NewPayment("", provider.UsualKind(), "")
	sample.Amount, sample.Typed, sample.Reference = 7919*sample.Currency.Major(), "", "a-reference"
	pathOf := func(payment books.Payment, is func(value string) bool) string {
		lead, has := provider.LeadOf(payment, "", time.Now())
		if !has {
			return ""
		}
		reply := provider.API.Lookup.Reply(provider.RecordAfter(lead))
		paths := slices.SortedFunc(maps.Keys(dialect.Leaves(reply)), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
		if at := slices.IndexFunc(paths, func(path string) bool { return is(gjson.GetBytes(reply, path).String()) }); at >= 0 {
			return paths[at]
		}
		return ""
	}
	isSum := func(sum int64) func(string) bool {
		return func(value string) bool { return r.sum(value, sample.Currency) == sum }
	}
	settled, part := sample.After(books.Settled), books.Fact{Outcome: books.Reversed, Sum: 1009 * sample.Currency.Major()}
	r.amount, r.refunded = pathOf(settled, isSum(sample.Amount)), pathOf(settled.With(part).With(part), isSum(2*part.Sum))
	r.currency = pathOf(settled, func(value string) bool { return strings.EqualFold(value, string(sample.Currency)) })
	r.reference = pathOf(settled, func(value string) bool { return value == sample.Reference })
	return r
}

func (r reader) sum(spelled string, currency books.Currency) int64 {
	sum, _ := r.provider.Money.Parse(spelled, currency) // what is not a sum is not said
	return sum
}

// withLookup adds to an event what only the lookup says, or says with the last word.
func (r reader) withLookup(content dialect.Content, reply []byte) dialect.Content {
	value := func(path string) string { return gjson.GetBytes(reply, path).String() }
	currency := cmp.Or(books.Currency(strings.ToUpper(value(r.currency))), content.Currency)
	content.Amount, content.Reference = cmp.Or(content.Amount, r.sum(value(r.amount), currency)), cmp.Or(content.Reference, value(r.reference))
	if r.provider.API.Lookup.Wins {
		content.Outcome, content.Refund, content.Refunded = r.provider.OutcomeInLookup(reply), 0, r.sum(value(r.refunded), currency)
		if content.Refunded > 0 {
			content.Outcome = books.Reversed
		}
	}
	return content
}
