package explain_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
	"github.com/paydrill/paydrill/internal/support/replay"
)

const sampleSecret = "whsec_example_0123456789abcdef"

// everyProvider reads the profiles once.
var everyProvider = sync.OnceValue(providers.All)

func named(name string) *dialect.Provider {
	return everyProvider()[slices.IndexFunc(everyProvider(), func(p *dialect.Provider) bool { return p.Name == name })]
}

// paste writes a request as headers and a body.
func paste(request wire.Request) string {
	text := "POST " + request.URL + " HTTP/1.1\n"
	for name, values := range request.Headers {
		text += name + ": " + values[0] + "\n"
	}
	return text + "\n" + string(request.Body)
}

func explained(g Gomega, text string, options explain.Options) *explain.Explanation {
	explanation, err := explainFiles(options, text)
	g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return explanation
}

func settled(provider *dialect.Provider) wire.Request {
	event, _ := provider.EventFor(books.Settled, "")
	return provider.Request("/hook", provider.Compose(event, event.Variants[0], dialect.Details{}), 1)
}

func signed(g Gomega, provider *dialect.Provider, request wire.Request, at time.Time, key dialect.Key) wire.Request {
	request, err := provider.Scheme.Sign(request, at, key)
	g.Expect(err).NotTo(HaveOccurred())
	return request
}

func sampleFile(name string) string {
	data, _ := os.ReadFile(filepath.Join("..", "capture", "testdata", name))
	return string(data)
}

func TestEachSampleIsValid(t *testing.T) {
	for name, freshness := range map[string]explain.Freshness{
		"browser.har": explain.Fresh, "lambda.json": explain.Fresh, "ngrok.json": explain.Fresh, "webhook-site.json": explain.Fresh,
		"curl.txt": explain.Undated, "raw.http": explain.Undated,
	} {
		g := NewWithT(t)
		g.Expect(explained(g, sampleFile(name), explain.Options{Secret: sampleSecret}).Requests).To(HaveExactElements(And(
			HaveField("Provider", "bolivar"), HaveField("Signature", explain.Valid), HaveField("Freshness", freshness), HaveField("Cause", ""))), name)
		g.Expect(explained(g, sampleFile(name), explain.Options{}).Requests[0].Signature).To(Equal(explain.Unverified), name)
	}
}

func TestEveryVariantOfEveryProviderIsRecognised(t *testing.T) {
	g, all := NewWithT(t), providers.All()
	for _, provider := range all {
		key, err := provider.Scheme.NewKey()
		g.Expect(err).NotTo(HaveOccurred())
		for _, event := range provider.Events {
			for _, variant := range event.Variants {
				message := provider.Compose(event, variant, dialect.Details{})
				request := signed(g, provider, provider.Request("/hook", message, 1), time.Now(), key)
				got := explained(g, paste(request), explain.Options{Providers: all, Secret: key.Secret, Keys: []dialect.Key{key}}).Requests[0]
				g.Expect(got).To(And(HaveField("Provider", provider.Name), HaveField("Signature", explain.Valid), HaveField("PaymentID", message.SentID),
					HaveField("Outcome", BeElementOf(string(event.Outcome), ""))), "%s %s", event.Name, variant.Name)
			}
		}
	}
}

func TestTheKnownAnswers(t *testing.T) {
	g := NewWithT(t)
	data, err := os.ReadFile("../../../fixtures/vectors.json")
	g.Expect(err).NotTo(HaveOccurred())
	rivopay, alibanca := gjson.GetBytes(data, "rivopay").Map(), gjson.GetBytes(data, "alibanca").Map()

	text := fmt.Sprintf("X-Webhook-Signature: %s\nX-Webhook-Timestamp: %s\n\n%s", rivopay["signature"], rivopay["timestamp"], rivopay["body"])
	got := explained(g, text, explain.Options{Secret: rivopay["secret"].Str, Computed: rivopay["wrongWithKeyHexDecoded"].Str}).Requests[0]
	g.Expect(got).To(And(HaveField("Signature", explain.Valid), HaveField("Cause", "The receiver hex-decodes the key."), HaveField("Fault", explain.ReceiverFault)))

	keys, err := dialect.ParseJWKS([]byte(alibanca["jwks"].Raw))
	g.Expect(err).NotTo(HaveOccurred())
	withKid := func(kid, body string) explain.Request {
		return explained(g, fmt.Sprintf("x-signature: %s\nx-webhook-key-id: %s\n\n%s", alibanca["signature"], kid, body), explain.Options{Keys: keys}).Requests[0]
	}
	body := alibanca["body"].Str
	g.Expect(withKid("wk_2026_07", body)).To(And(HaveField("Signature", explain.Valid), HaveField("Freshness", explain.Unstamped), HaveField("Outcome", "settled")))
	g.Expect(withKid("wk_2026_08", body)).To(And(HaveField("Signature", explain.Invalid), HaveField("CauseIDs", []string{"kid-mismatch"})))
	g.Expect(withKid("wk_2026_07", strings.Replace(body, "150000", "950000", 1))).To(And(HaveField("Signature", explain.Invalid), HaveField("Cause", "")))

	provider := named("alibanca")
	rotated, err := provider.Scheme.NewKey()
	g.Expect(err).NotTo(HaveOccurred())
	got = explained(g, paste(signed(g, provider, settled(provider), time.Now(), rotated)), explain.Options{Keys: keys}).Requests[0]
	g.Expect(got).To(And(HaveField("Signature", explain.Invalid), HaveField("CauseIDs", []string{"kid-unknown"})))
}

func TestFreshnessIsJudgedAtArrival(t *testing.T) {
	g := NewWithT(t)
	for at, want := range map[string]explain.Freshness{
		"2026-07-28T20:25:35Z": explain.Fresh, "2026-07-28T20:27:35Z": explain.Stale, "2026-07-28T20:15:35Z": explain.Stale,
		"2026-07-28T15:21:36Z": explain.Stale, "2026-07-28 15:21:36": explain.Undated, "2026-07-28 15:41:36": explain.Stale,
	} {
		moment, err := capture.ParseMoment(at)
		g.Expect(err).NotTo(HaveOccurred())
		explanation := explained(g, sampleFile("browser.har"), explain.Options{Secret: sampleSecret, ReceivedAt: moment})
		g.Expect(explanation.Requests[0].Freshness).To(Equal(want), at)
		g.Expect(explanation.AtFault()).To(BeFalse())
	}
}

func TestAnUnsignedEventIsOnlyExcusedWhereTheProviderSendsOne(t *testing.T) {
	g := NewWithT(t)
	rivopay := explained(g, paste(settled(named("rivopay"))), explain.Options{})
	g.Expect(rivopay.AtFault()).To(BeTrue())
	g.Expect(rivopay.Requests[0]).To(And(HaveField("Signature", explain.Unsigned), HaveField("CauseIDs", []string{"unsigned-before-key"})))
	g.Expect(explained(g, paste(settled(named("bolivar"))), explain.Options{}).Requests[0]).To(And(HaveField("Signature", explain.Unsigned), HaveField("Cause", "")))
}

func TestARunOf401sAfterFiveMinutesIsTheProvidersTrap(t *testing.T) {
	g, provider, start := NewWithT(t), named("rivopay"), time.Now()
	request := signed(g, provider, settled(provider), start, dialect.Key{Secret: "secret"})
	captured := &capture.Capture{Form: capture.HAR}
	for i, status := range []int{503, 503, 401, 401} {
		captured.Requests = append(captured.Requests, capture.Request{Request: request, Status: status, Received: capture.Moment{Time: start.Add(time.Duration(i) * 4 * time.Minute)}})
	}
	explanation, err := explain.Explain(captured, explain.Options{Providers: providers.All(), Secret: "secret"})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(explanation.Requests[3]).To(And(HaveField("Signature", explain.Valid), HaveField("Freshness", explain.Stale), HaveField("Fault", explain.ProviderFault)))
	g.Expect(explanation.Events).To(HaveExactElements(HaveField("Fault", explain.ProviderFault)))
	g.Expect(explanation.Reply).To(ContainSubstring("keep the first timestamp"))
}

const dump = `{"id":"70312","event_type":"payment.settled","aggregate_id":"p-1","payload":{"resolvedBy":"reaper","reference":"Ana Pérez"},
	"status":"%s","attempts":3,"created_at":"2026-09-21T14:13:20.250Z","deliveries":[{"attempt":1,"status_code":500,"duration_ms":31},
	{"attempt":2,"status_code":null,"error":"timeout","duration_ms":5003},{"attempt":3,"status_code":%d,"duration_ms":64}]}`

func TestADumpGetsATimeline(t *testing.T) {
	g := NewWithT(t)
	published := explained(g, fmt.Sprintf(dump, "published", 200), explain.Options{})
	history := published.Events[0]
	g.Expect(history.Variant).To(Equal("reaper"))
	g.Expect(history.Attempts).To(HaveExactElements(HaveField("Result", "500"), HaveField("Result", "timeout"), HaveField("Delivered", true)))
	g.Expect(history.Attempts[2].At.Format("15:04:05")).To(Equal("14:13:45"))
	g.Expect(history.RetryCommand).To(BeEmpty())
	g.Expect(published.Reply).To(And(ContainSubstring("double credit"), Not(ContainSubstring("Pérez"))))

	dead := explained(g, fmt.Sprintf(dump, "dead", 404), explain.Options{Language: lang.Spanish})
	g.Expect(dead.Events[0].RetryCommand).To(HaveSuffix("/v1/events/70312/retry"))
	g.Expect(dead.Reply).To(ContainSubstring("doble abono"))
}

func TestNoSecretOrControlCodeIsWritten(t *testing.T) {
	g := NewWithT(t)
	text := strings.NewReplacer("/webhooks/payouts", "/h?token=hunter22", "5b0c7f0e", `\u001b[2J`+sampleSecret).Replace(sampleFile("raw.http"))
	explanation := explained(g, text, explain.Options{Secret: sampleSecret})
	var out bytes.Buffer
	g.Expect(explanation.WriteText(&out, 80, false)).To(Succeed())
	g.Expect(json.NewEncoder(&out).Encode(explanation)).To(Succeed())
	g.Expect(out.String()).To(ContainSubstring("REDACTED"))
	for _, hidden := range []string{sampleSecret, "hunter22", "\x1b", "Nómina"} {
		g.Expect(out.String()).NotTo(ContainSubstring(hidden))
	}
}

// FuzzExplain goes from the text to all that is made of it.
func FuzzExplain(f *testing.F) {
	samples, _ := filepath.Glob("testdata/*/*")
	for _, path := range samples {
		data, _ := os.ReadFile(path)
		f.Add(string(data), "")
	}
	for _, name := range []string{"browser.har", "curl.txt", "raw.http"} {
		f.Add(sampleFile(name), sampleFile(name)+"\x00")
	}
	f.Add(fmt.Sprintf(dump, "dead", 500), "event_id,payment_id,amount\n70312,p-1,5\n70312,p-1,5\n")
	f.Add("Array\n(\n [eventType] => payment.settled\n [payload] => Array\n (\n [paymentId] => 1\n )\n)", "map[eventType:payin.completed txId:1]")
	f.Add("From: a@b\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Transfer-Encoding: quoted-printable\n\n"+sampleBody+"\n--b--\n", "")
	f.Add(gzipped(sampleBody), "1785270095123")
	f.Add(sampleBody+"\x00", "1785270095123")
	all, target := providers.All(), &url.URL{Scheme: "http", Host: "127.0.0.1"}
	f.Fuzz(func(t *testing.T, text, other string) {
		// The sink explains bytes that no reader has been through.
		arrived := capture.Of(wire.Request{Headers: wire.Header{"X-Timestamp": {other}, "X-Signature": {"sha256=" + sampleSignature}}, Body: []byte(text)}, time.Now())
		NewWithT(t).Expect(explain.Explain(arrived, explain.Options{Providers: all, Secret: sampleSecret, Computed: other})).To(HaveField("Requests", HaveLen(1)))
		captured, options, err := readFiles(explain.Options{Providers: all, Secret: sampleSecret}, slices.DeleteFunc([]string{text + " ", other}, func(text string) bool { return text == "" })...)
		if err != nil {
			return
		}
		g, out := NewWithT(t), new(bytes.Buffer)
		if items, err := replay.Plan(captured, target, options); err == nil {
			g.Expect(items).NotTo(BeEmpty())
		}
		if scenario, err := explain.Reproduce(captured, options); err == nil {
			g.Expect(scenario.Steps).NotTo(BeEmpty())
		}
		if explanation, err := explain.Explain(captured, options); err == nil {
			g.Expect(explanation.WriteText(out, 80, false)).To(Succeed())
			g.Expect(json.NewEncoder(out).Encode(explanation)).To(Succeed())
			g.Expect(out.String()).NotTo(ContainSubstring("\x1b"))
		}
	})
}
