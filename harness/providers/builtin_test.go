package providers_test

import (
	"io/fs"
	"path"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/fixtures"
	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/scenarios"
)

func builtIn(t *testing.T, name string) (*providers.Provider, gjson.Result) {
	provider, err := providers.Named(name)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	vectors, err := fs.ReadFile(fixtures.FS(), "vectors.json")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return provider, gjson.GetBytes(vectors, name)
}

func TestHMACSignaturesMatchTheVectors(t *testing.T) {
	for name, headers := range map[string][2]string{"bolivar": {"x-timestamp", "x-signature"}, "rivopay": {"X-Webhook-Timestamp", "X-Webhook-Signature"}} {
		g := NewWithT(t)
		provider, vector := builtIn(t, name)
		at, err := provider.Scheme.Timestamp.Format.Parse(vector.Get("timestamp").Str)
		g.Expect(err).NotTo(HaveOccurred())
		request, key := wire.Request{Body: []byte(vector.Get("body").Str)}, dialect.Key{Secret: vector.Get("secret").Str}
		g.Expect(provider.Scheme.Sign(request, at, key)).To(HaveField("Headers", wire.Header{
			headers[0]: {vector.Get("timestamp").Str}, headers[1]: {vector.Get("signature").Str},
		}))
		for _, mistake := range provider.Scheme.Mistakes(key) {
			if wrong := vector.Get("wrongWithKeyHexDecoded"); wrong.Exists() && mistake.ID == "key-hex-decoded" {
				g.Expect(mistake.Sign(request, at)).To(HaveField("Headers", HaveKeyWithValue(headers[1], []string{wrong.Str})))
			}
		}
	}
}

func TestTheRSAVectorVerifiesAndAChangedBodyDoesNot(t *testing.T) {
	g := NewWithT(t)
	provider, vector := builtIn(t, "alibanca")
	keys, err := dialect.ParseJWKS([]byte(vector.Get("jwks").Raw))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(provider.Scheme.JWKS(keys...)).To(MatchJSON(vector.Get("jwks").Raw))
	request := wire.Request{Headers: wire.Header{"X-Signature": {vector.Get("signature").Str}}, Body: []byte(vector.Get("body").Str)}
	g.Expect(provider.Scheme.Verify(request, keys[0])).To(BeTrue())
	request.Body = append(request.Body, '\n')
	g.Expect(provider.Scheme.Verify(request, keys[0])).To(BeFalse())
}

func TestEveryFixtureIsAVariantThatIsRecognised(t *testing.T) {
	g := NewWithT(t)
	var used []string
	for _, name := range []string{"bolivar", "rivopay", "alibanca"} {
		provider, _ := builtIn(t, name)
		for _, event := range provider.Events {
			for _, variant := range event.Variants {
				used = append(used, path.Join(name, event.Name, variant.Name+".json"))
				message := provider.Compose(event, variant, dialect.Details{PaymentID: `a "quoted" id`})
				g.Expect(provider.PaymentIDIn(message.Body)).To(Equal(message.SentID))
				g.Expect(message.SentID == message.PaymentID).To(Equal(variant.Name != "own-tx"))
				recognised := provider.Read(message.Body).Event
				g.Expect(recognised.Name).To(Equal(event.Name))
			}
		}
	}
	g.Expect(fs.Glob(fixtures.FS(), "*/*/*.json")).To(ConsistOf(append(used, "bolivar/webhook.test/default.json")))
}

func TestBolivarsRetryHasANewAttemptInBodyAndHeader(t *testing.T) {
	provider, _ := builtIn(t, "bolivar")
	event, _ := provider.Event("SETTLED")
	variant, _ := event.Variant("reaper-no-reference")
	request := provider.Request("http://localhost/", provider.Compose(event, variant, dialect.Details{EventID: "7", PaymentID: "p"}), 2)
	g := NewWithT(t)
	g.Expect(string(request.Body)).To(Equal(`{"id":"7","eventType":"payment.settled","attempt":2,"payload":{"paymentId":"p","resolvedBy":"reaper"}}`))
	g.Expect(request.Headers).To(Equal(wire.Header{
		"Content-Type": {"application/json"}, "x-event-type": {"payment.settled"}, "x-event-id": {"7"}, "x-delivery-attempt": {"2"},
	}))
	var total time.Duration
	for _, wait := range provider.Delivery.Waits {
		total += wait
	}
	g.Expect(total).To(Equal(22*time.Hour + 33*time.Minute + 20*time.Second))
}

func TestRivopaysAmountsAndRails(t *testing.T) {
	g := NewWithT(t)
	provider, _ := builtIn(t, "rivopay")
	event, _ := provider.Event("settled")
	body := provider.Compose(event, event.Variants[0], dialect.Details{Amount: "1000"}).Body
	g.Expect(gjson.GetBytes(body, "[amount,feeCharged,netAmount]").Raw).To(Equal("[1000,30,970]"))
	g.Expect(provider.OnRail("breb").Outcomes()).To(Equal([]books.Outcome{books.Settled, books.Failed, books.Expired}))
}

func TestAnOutcomeThatAProviderLacksListsThoseItHas(t *testing.T) {
	provider, _ := builtIn(t, "alibanca")
	_, err := provider.Event("reversed")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("settled, failed, unknown")))
}

func TestEachProvidersPageListsItsAssumptions(t *testing.T) {
	for _, name := range []string{"bolivar", "rivopay", "alibanca"} {
		provider, _ := builtIn(t, name)
		page := strings.Join(strings.Fields(strings.ReplaceAll(testenv.Page(t, "docs/providers/"+name+".md"), "`", "")), " ")
		for _, assumption := range provider.Assumptions {
			NewWithT(t).Expect(strings.Contains(page, assumption.String())).To(BeTrue(), "%s lacks: %s", name, assumption)
		}
	}
}

func TestBolivarsBareFailureAndReversalOnlyWarn(t *testing.T) {
	provider, _ := builtIn(t, "bolivar")
	levels := map[string]dialect.Level{}
	for _, check := range scenarios.Catalogue(provider, false) {
		if name, bare := strings.CutSuffix(check.ID, "-bare"); bare {
			levels[name] = check.Level
		}
	}
	NewWithT(t).Expect(levels).To(Equal(map[string]dialect.Level{
		"accept/payment.settled": dialect.Must, "accept/payment.failed": dialect.Should, "accept/payment.reversed": dialect.Should,
	}))
}
