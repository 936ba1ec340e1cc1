package profile

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

type money struct {
	Currency   code             `yaml:"currency,required" doc:"the usual currency; in small letters if the provider writes it so"`
	Currencies []code           `yaml:"currencies" doc:"the other currencies that it takes, or any"`
	Unit       string           `yaml:"unit,required" enum:"minor,major" doc:"whether amounts are written in minor units (1999) or major ones (19.99)"`
	Quoted     bool             `yaml:"quoted" doc:"sums are JSON strings"`
	Whole      bool             `yaml:"whole" doc:"sums have no fraction of a major unit"`
	Decimals   map[code]int     `yaml:"decimals" doc:"the currencies on whose decimals it disagrees with ISO 4217"`
	Usual      decimal          `yaml:"usual" doc:"the amount of a plain payment, in major units; the sample's by default"`
	Least      map[code]decimal `yaml:"least" doc:"the smallest payment in major units, by currency or under any"`
	Most       map[code]decimal `yaml:"most" doc:"the largest payment, likewise"`
	FeePercent decimal          `yaml:"fee_percent" doc:"its fee, such as 3.6"`
	Mode       string           `yaml:"mode" enum:"test,live,prod" doc:"the mode of an order that names none; test by default, and prod means live"`
	Payouts    []slug           `yaml:"payouts" doc:"the kinds of payment in which money leaves the app, besides payout; all means every one"`
}

type life struct {
	PartialRefunds       bool   `yaml:"partial_refunds" doc:"a payment can be refunded in parts"`
	SucceedsAfterFailure bool   `yaml:"succeeds_after_failure" doc:"a failed payment can be tried again under its own id"`
	SecondPayments       string `yaml:"second_payments" enum:"by-app,by-payer" doc:"an order can have several payments, made by the app or by the payer alone"`
	Mismatches           bool   `yaml:"mismatches" doc:"an order can be paid in another sum, currency or mode than its own"`
	OtherApps            bool   `yaml:"other_apps" doc:"an endpoint is told of the payments of other apps on the account"`
	TwinEvents           bool   `yaml:"twin_events" doc:"one notice can come under two event ids"`
}

var (
	codeForm    = regexp.MustCompile(`^[A-Za-z]{2,5}$`)
	decimalForm = regexp.MustCompile(`^\d{1,11}(\.\d{1,4})?$`)
)

// code is a currency, as the provider writes it.
type code string

func (c *code) UnmarshalText(text []byte) error {
	return read(c, string(text), codeForm, lang.T("a currency, such as USD"))
}

func (c code) currency() books.Currency { return books.Currency(strings.ToUpper(string(c))) }

type decimal string

func (d *decimal) UnmarshalText(text []byte) error {
	return read(d, string(text), decimalForm, lang.T("a number of at most 11 digits and 4 decimals, such as 19.99"))
}

func (b *builder) money() error {
	l, p := b.file.Life, &b.provider
	p.Life = books.Rules{
		PartialRefunds: l.PartialRefunds, SucceedsAfterFailure: l.SucceedsAfterFailure, Mismatches: l.Mismatches,
		SecondPayments: l.SecondPayments != "", PayerRetries: l.SecondPayments == "by-payer", OtherApps: l.OtherApps, TwinEvents: l.TwinEvents,
	}
	sample := b.sampleAmount()
	p.Money = dialect.Money{Guessed: true, Sample: strings.Trim(sample.Raw, `"`), Major: strings.Contains(sample.Raw, "."), Quoted: sample.Type == gjson.String}
	if b.file.Money != nil {
		if err := b.declaredMoney(*b.file.Money); err != nil {
			return err
		}
	}
	if amount, err := p.Money.Parse(strings.Trim(sample.Raw, `"`), p.Money.Currency); err == nil {
		p.Money.Usual = cmp.Or(p.Money.Usual, p.Money.Currency.Decimal(amount))
	}
	p.Money.Usual = cmp.Or(p.Money.Usual, "1250")
	return b.checkLife()
}

// sampleAmount is the amount in a settlement's sample or, for a provider that sends none, in the lookup's.
func (b *builder) sampleAmount() gjson.Result {
	settled, _ := b.provider.EventFor(books.Settled, "")
	amount := gjson.GetBytes(settled.Variants[0].Body, string(b.file.Fields.Amount))
	if l := b.file.Lookup; l != nil && !amount.Exists() {
		pending, _ := sample(l.Pending) // the lookup's own step reports a bad one
		return gjson.GetBytes(pending, string(l.Amount))
	}
	return amount
}

func (b *builder) declaredMoney(m money) error {
	at := b.top.At("money")
	byCurrency := func(written map[code]decimal) map[books.Currency]string {
		limits := map[books.Currency]string{}
		for code, limit := range written {
			limits[code.currency()] = string(limit)
		}
		return limits
	}
	declared := dialect.Money{
		Currency: m.Currency.currency(), LowerCase: string(m.Currency) == strings.ToLower(string(m.Currency)),
		Major: m.Unit == "major", Whole: m.Whole, Quoted: m.Quoted, Decimals: map[books.Currency]int{},
		Usual: string(m.Usual), Least: byCurrency(m.Least), Most: byCurrency(m.Most),
		Live: m.Mode != "" && m.Mode != "test", Payouts: as[string](m.Payouts),
	}
	for _, other := range m.Currencies {
		if other.currency() == dialect.AnyOther {
			declared.AnyCurrency = true
		} else {
			declared.Others = append(declared.Others, other.currency())
		}
	}
	for i, kind := range declared.Payouts {
		if known := append([]string{"all"}, b.provider.Kinds()...); !slices.Contains(known, kind) {
			return at.At("payouts", i).Errorf("%w", suggest.Unknown(lang.T("kind"), kind, slices.DeleteFunc(known, func(kind string) bool { return kind == "" })))
		}
	}
	if slices.Contains(declared.Payouts, "all") {
		declared.Payouts = b.provider.Kinds()
	}
	for code, decimals := range m.Decimals {
		if declared.Decimals[code.currency()] = decimals; decimals < 0 || decimals > 4 {
			return at.At("decimals", string(code)).Errorf("a currency has from 0 to 4 decimals, not %d", decimals)
		}
	}
	var err error
	if declared.FeeBasisPoints, err = books.Scale(cmp.Or(string(m.FeePercent), "0"), big.NewRat(100, 1)); err != nil || declared.FeeBasisPoints >= 10_000 {
		return at.At("fee_percent").Errorf("the fee is %s; write a percentage below 100, with at most two decimals", m.FeePercent)
	}
	if least, most := declared.Limits(declared.Currency); least > most {
		return at.At("least").Errorf("the smallest payment, %s, is above the largest, %s", declared.Currency.Text(least), declared.Currency.Text(most))
	}
	b.provider.Money = declared
	return nil
}

// checkLife refuses a story that no receiver could follow, because neither the events nor the lookup tell it.
func (b *builder) checkLife() error {
	says := func(holes ...string) bool {
		text := string(b.top.JSON())
		return slices.ContainsFunc(holes, func(hole string) bool { return strings.Contains(text, hole) })
	}
	switch l, at := b.file.Life, b.top.At("life"); {
	case l != life{} && b.file.Money == nil:
		return at.Errorf("life needs a money section, which says how sums are written")
	case l.PartialRefunds && !says("{refund}", "{refunded}"):
		return at.At("partial_refunds").Errorf("nothing says how much was refunded; put {refunded} or {refund} in a reversal's body or record")
	case l.SecondPayments != "" && !says("{reference}", "{metadata}"):
		return at.At("second_payments").Errorf("nothing says which order a payment is for; put {reference} or {metadata} in a body")
	case b.file.Money != nil && len(b.file.Money.Currencies) > 0 && !says("{currency}"):
		return b.top.At("money", "currencies").Errorf("nothing says which currency a payment is in; put {currency} in a body")
	}
	return nil
}
