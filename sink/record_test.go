package sink_test

import (
	"crypto/x509"
	"encoding/pem"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/sink"
)

func TestBodiesAreKeptByteForByte(t *testing.T) {
	r := start(t, sink.Options{})
	for _, c := range []struct{ body, header string }{
		{"\ufeff{ \"b\": 1.10,\r\n\t\"a\": \"a\\u00f1o\\/\" }\n", "Content-Type: application/json"},
		{gzipped(`{"a":1}`), "Content-Encoding: gzip"},
		{"a\xf1o\x00\xff", "Content-Type: text/plain; charset=iso-8859-1"},
		{"b=2&a=%zz+", "Content-Type: application/x-www-form-urlencoded"},
		{strings.Repeat("0123456789", 20_000), "Accept: */*"},
		{"", "Accept: */*"},
	} {
		r.Expect(r.send("POST /", c.body, c.header).Status).To(Equal(200))
		r.Expect(r.last()).To(And(HaveField("Body", []byte(c.body)), HaveField("Truncated", false)), c.header)
	}
}

func TestEveryHeaderAndTheUncleanedTargetAreKept(t *testing.T) {
	r := start(t, sink.Options{})
	r.raw("PURGE //a/../b%2Fc?x=%41&x=+ HTTP/1.1\r\nHost: shop.test\r\nx_api_sign: 1\r\nX-Twice: a\r\nx-twice: b, c\r\nX-Empty:\r\nX-Name: a\xf1o\r\n" +
		"Transfer-Encoding: chunked\r\nTrailer: X-Sum\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\nX-Sum: 3\r\n\r\n")
	got := r.last()
	r.Expect([]string{got.Method, got.URL, got.Path, got.Query, string(got.Body)}).
		To(Equal([]string{"PURGE", "http://shop.test//a/../b%2Fc?x=%41&x=+", "//a/../b%2Fc", "x=%41&x=+", "abc"}))
	r.Expect(got.Headers).To(Equal(wire.Header{
		"Host": {"shop.test"}, "X_api_sign": {"1"}, "X-Twice": {"a", "b, c"}, "X-Empty": {""}, "X-Name": {"a\xf1o"},
		"Transfer-Encoding": {"chunked"}, "Trailer": {"X-Sum"},
	}))
	r.Expect(got.Trailers).To(Equal(wire.Header{"X-Sum": {"3"}}))
}

func TestABodyThatIsCutShortSaysSo(t *testing.T) {
	r := start(t, sink.Options{})
	r.Expect(r.raw("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 10\r\n\r\nabc")).To(And(HaveField("Status", 400), HaveField("Body", ContainSubstring("after 3 bytes"))))
	r.Expect(r.last()).To(And(HaveField("Body", []byte("abc")), HaveField("Truncated", true), HaveField("Status", 400)))

	r.Expect(r.send("POST /", strings.Repeat("a", sink.MaxBody)).Status).To(Equal(200))
	r.Expect(r.send("POST /", strings.Repeat("a", sink.MaxBody+1))).To(And(HaveField("Status", 413), HaveField("Body", ContainSubstring("10 MiB"))))
	r.Expect([]any{len(r.last().Body), r.last().Truncated}).To(Equal([]any{sink.MaxBody, true}))
}

func (r *rig) deliver(request wire.Request) sink.Request {
	var headers []string
	for name := range request.Headers {
		headers = append(headers, name+": "+request.Headers.Get(name))
	}
	r.send("POST "+strings.TrimPrefix(request.URL, "http://sink.test"), string(request.Body), headers...)
	return r.last()
}

func TestEveryProvidersSignatureIsJudged(t *testing.T) {
	for _, provider := range providers.All() {
		t.Run(provider.Name, func(t *testing.T) {
			t.Parallel()
			scheme := provider.Scheme
			key, other := must(scheme.NewKey()), must(scheme.NewKey())
			secret := key.Secret
			if !scheme.Algorithm.Shared() {
				secret = string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(key.Public))}))
				key.ID = "the provider's own name for it"
			}
			message := provider.Compose(provider.Events[0], provider.Events[0].Variants[0], dialect.Details{PaymentID: "order17"})
			unsigned := provider.Request("http://sink.test/hook", message, 1)
			signed := must(scheme.Sign(unsigned, time.Now(), key))

			r := start(t, sink.Options{Provider: provider, Secret: secret})
			r.Expect(r.deliver(signed)).To(And(HaveField("Signature", sink.Valid), HaveField("PaymentID", "order17"), HaveField("EventType", Not(BeEmpty()))))
			r.Expect(r.deliver(must(scheme.Sign(unsigned, time.Now(), other)))).To(And(HaveField("Signature", sink.Invalid), HaveField("Status", 200)))
			r.Expect(r.deliver(unsigned).Signature).To(Equal(sink.Absent))
			r.Expect(start(t, sink.Options{Provider: provider}).deliver(signed).Signature).To(Equal(sink.Unverified))
		})
	}
}

func TestAnOldTimestampIsStaleThoughItsSignatureIsValid(t *testing.T) {
	provider := must(providers.Named("rivopay"))
	r := start(t, sink.Options{Provider: provider, Secret: "k"})
	request := wire.Request{URL: "/", Headers: wire.Header{}, Body: []byte("{}")}
	for age, want := range map[time.Duration]string{0: "fresh", 6 * time.Minute: "stale", -10 * time.Minute: "stale"} {
		signed := must(provider.Scheme.Sign(request, time.Now().Add(-age), dialect.Key{Secret: "k"}))
		r.Expect(r.deliver(signed)).To(And(HaveField("Signature", sink.Valid), HaveField("Freshness", want)))
	}
}

func TestBadOptionsNameTheirCause(t *testing.T) {
	for says, options := range map[string]sink.Options{
		"needs a provider":        {Secret: "s"},
		"use its JWKS":            {Provider: must(providers.Named("alibanca")), Secret: "s"},
		"neither may be negative": {MaxRequests: -1},
		"use http or https":       {Forward: "ftp://localhost"},
	} {
		NewWithT(t).Expect(sink.New(options)).Error().To(MatchError(ContainSubstring(says)))
	}
}
