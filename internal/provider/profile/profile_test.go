package profile_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/profile"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/scenarios"
)

const small = `version: 1
name: acme
signature:
  algorithm: hmac-sha256
  signed: "{timestamp}.{body}"
  encoding: hex
  header: X-Signature
timestamp: {header: X-Time, format: unix-seconds, window: 5m}
fields: {payment_id: data.id, amount: data.amount}
events:
  - name: paid
    outcome: settled
    body: {data: {id: p1, amount: 100}}
`

// edited returns the small profile with pairs of old and new text replaced. An old text of "" appends.
func edited(pairs ...string) string {
	text := small
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i] == "" {
			text += pairs[i+1] + "\n"
		} else {
			text = strings.Replace(text, pairs[i], pairs[i+1], 1)
		}
	}
	return text
}

func parse(t *testing.T, text string) *dialect.Provider {
	t.Helper()
	provider, err := profile.Parse("acme.yaml", []byte(text), profile.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return provider
}

func moment() time.Time { return time.UnixMilli(1790000000250) }

func firstRequest(t *testing.T, provider *dialect.Provider, key dialect.Key) wire.Request {
	t.Helper()
	message := provider.Compose(provider.Events[0], provider.Events[0].Variants[0], dialect.Details{})
	request, err := provider.Scheme.Sign(provider.Request("http://localhost/hook", message, 1), moment(), key)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return request
}

func checkIDs(provider *dialect.Provider) (ids []string) {
	for _, check := range scenarios.Catalogue(provider, false) {
		ids = append(ids, check.ID)
	}
	return ids
}

func TestRivopayInYAMLSignsByteForByteLikeTheBuiltInOne(t *testing.T) {
	g := NewWithT(t)
	written, err := providers.Load("testdata/rivopay-v1.yaml", nil)
	g.Expect(err).NotTo(HaveOccurred())
	builtIn, err := providers.Named("rivopay")
	g.Expect(err).NotTo(HaveOccurred())

	requests := func(provider *dialect.Provider) (all []wire.Request) {
		provider.Envelope.NewPaymentID = func() string { return "0123456789ab" }
		for _, event := range provider.Events {
			for _, variant := range event.Variants {
				for _, amount := range []string{"", "730000"} {
					message := provider.Compose(event, variant, dialect.Details{PaymentID: "ffeeddccbbaa", Amount: amount, At: moment()})
					request, err := provider.Scheme.Sign(provider.Request("http://localhost/hook", message, 1), moment(), dialect.Key{Secret: strings.Repeat("0f", 32)})
					g.Expect(err).NotTo(HaveOccurred())
					all = append(all, request)
				}
			}
		}
		return all
	}
	g.Expect(requests(written)).To(And(HaveLen(22), Equal(requests(builtIn))))
	g.Expect(written.Delivery).To(Equal(builtIn.Delivery))

	// A file of version 1 says nothing of money, and its own levels stand where the built-in ones have changed since.
	levels := func(provider *dialect.Provider) map[string]dialect.Level {
		all := map[string]dialect.Level{}
		for _, check := range scenarios.Catalogue(provider.OnRail("nequi"), false) {
			if !strings.HasPrefix(check.ID, "money/") {
				all[check.ID] = check.Level
			}
		}
		return all
	}
	want := levels(builtIn)
	for id := range want {
		if strings.HasPrefix(id, "duplicate/once-") {
			want[id] = dialect.Should
		}
	}
	want["order/late-settlement"] = dialect.Must
	g.Expect(levels(written)).To(Equal(want))
}

func samples(t testing.TB) map[string][]byte {
	g := NewWithT(t)
	names, err := filepath.Glob("shipped/*.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	texts := map[string][]byte{"small": []byte(small)}
	for _, name := range append(names, "starter.yaml", "testdata/rivopay-v1.yaml") {
		texts[name], err = os.ReadFile(name)
		g.Expect(err).NotTo(HaveOccurred())
	}
	return texts
}

func TestEverySampleLoadsAndFitsTheSchema(t *testing.T) {
	g := NewWithT(t)
	const published = "docs/schemas/profile.schema.json"
	testenv.Generated(t, published, string(profile.Schema()))
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(testenv.Root(t), published))
	g.Expect(err).NotTo(HaveOccurred())
	validate := func(text []byte) error {
		asJSON, err := yaml.YAMLToJSON(text)
		g.Expect(err).NotTo(HaveOccurred())
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		g.Expect(err).NotTo(HaveOccurred())
		return schema.Validate(value)
	}
	for name, text := range samples(t) {
		g.Expect(profile.Parse(name, text, profile.Options{CheckIDs: checkIDs})).NotTo(BeNil())
		g.Expect(validate(text)).To(Succeed(), name)
	}
	g.Expect(validate([]byte(edited("hmac-sha256", "rot13")))).NotTo(Succeed())
}

func TestShippedProfilesAreListedUnderTheirOwnNames(t *testing.T) {
	var names []string
	for _, provider := range providers.All() {
		names = append(names, provider.Name)
	}
	NewWithT(t).Expect(names).To(And(Equal(providers.Names()), ContainElements("stripe", "standard-webhooks", "mercadopago", "wompi")))
}

func TestARefundNamesItsPaymentInAnotherField(t *testing.T) {
	g := NewWithT(t)
	provider := shipped(t, "stripe", nil)
	event, err := provider.Event("reversed")
	g.Expect(err).NotTo(HaveOccurred())
	body := provider.Compose(event, event.Variants[0], dialect.Details{PaymentID: `pi_"7`, Amount: "990"}).Body
	g.Expect(provider.PaymentIDIn(body)).To(Equal(`pi_"7`))
	g.Expect(gjson.GetBytes(body, "data.object.[id,amount,amount_refunded]").Raw).To(Equal(`["ch_pi_\"7",990,990]`))
}

func TestTheLookupFollowsEvents(t *testing.T) {
	for name, want := range map[string][2]string{
		"mercadopago": {"[id,status,transaction_amount]", `[42,"approved",990]`},
		"wompi":       {"data.[id,status,amount_in_cents,reference]", `["42","APPROVED",990,"42"]`},
		"stripe":      {"[id,status,amount_received]", `["42","succeeded",990]`},
	} {
		provider := shipped(t, name, nil)
		lookup, payment := provider.API.Lookup, provider.NewPayment("42", "", "")
		payment.Order = provider.Money.Priced(payment.Order, "990")
		event, _ := provider.EventFor(books.Settled, "")
		record := lookup.Apply(lookup.Pending(payment), provider.Compose(event, event.Variants[0], dialect.Details{PaymentID: "42", Amount: "990"}))
		NewWithT(t).Expect(gjson.GetBytes(lookup.Reply(record), want[0]).Raw).To(Equal(want[1]), name)
	}
}

func TestAVariableCannotChangeTheFilesShape(t *testing.T) {
	g := NewWithT(t)
	const typed = `x", "headers": {"Host": "example.com"}, y: ${api_version}`
	request := firstRequest(t, shipped(t, "stripe", map[string]string{"API-Version": typed}), dialect.Key{})
	g.Expect(gjson.GetBytes(request.Body, "api_version").String()).To(Equal(typed))
	g.Expect(request.Headers).To(HaveLen(3))
}

func TestTheQueryIsOnlyAddedToTheUsersURL(t *testing.T) {
	provider := parse(t, edited("", `query: {next: "@example.com/#", id: "{paymentId}"}`))
	request := provider.Request("http://localhost/hook?a=1#top", dialect.Message{SentID: "p&1"}, 1)
	NewWithT(t).Expect(request.URL).To(Equal("http://localhost/hook?a=1&id=p%261&next=%40example.com%2F%23"))
}

func TestWhatAProfileLeavesOutIsSaid(t *testing.T) {
	g := NewWithT(t)
	provider := parse(t, edited("", "levels: [{checks: signature, level: off, why: None.}]"))
	g.Expect(checkIDs(provider)).NotTo(ContainElement("signature/unsigned"))
	g.Expect(provider.Rules.Notes).To(ConsistOf(ContainSubstring("leaves out signature: None.")))
	g.Expect(provider.Assumptions).To(ContainElement(ContainSubstring("deadline is 10 seconds")))
}

// Whatever loads must compose valid JSON, keep the secret out of the request, and verify its own signature.
func FuzzParse(f *testing.F) {
	for _, text := range samples(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		provider, err := profile.Parse("fuzz.yaml", text, profile.Options{CheckIDs: checkIDs})
		if err != nil || !provider.Scheme.Algorithm.Shared() {
			return
		}
		g := NewWithT(t)
		key, err := provider.Scheme.NewKey()
		g.Expect(err).NotTo(HaveOccurred())
		request := firstRequest(t, provider, key)
		g.Expect(json.Valid(request.Body)).To(BeTrue(), string(request.Body))
		g.Expect(request.URL).To(MatchRegexp(`^http://localhost/hook(\?|$)`))
		g.Expect(request.Headers.Get("Host")).To(BeEmpty())
		g.Expect(string(request.Body)).NotTo(ContainSubstring(key.Secret))
		g.Expect(provider.Scheme.Verify(request, key)).To(BeTrue())
	})
}

// Names runs at every start, and Named for every run. A built-in provider is the baseline.
func BenchmarkProviders(b *testing.B) {
	b.Run("names", func(b *testing.B) {
		for b.Loop() {
			providers.Names()
		}
	})
	for _, name := range []string{"bolivar", "stripe"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := providers.Named(name); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAChangedBodyIsAForgeryOnlyIfItsPaymentIsSigned(t *testing.T) {
	for listed, signed := range map[string]bool{"id": true, "amount": false} {
		provider := parse(t, edited("{body}", "{fields:signs@data}", "body: {", "body: {signs: ["+listed+"], "))
		NewWithT(t).Expect(slices.Contains(checkIDs(provider), "signature/changed-body")).To(Equal(signed), listed)
	}
}
