package explain_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/internal/support/explain"
)

// drawn is a random event, signed.
type drawn struct {
	provider *dialect.Provider
	secret   string
	request  wire.Request
}

func draw(t *rapid.T, all []*dialect.Provider, layOut func([]byte) []byte) drawn {
	provider := rapid.SampledFrom(all[:2]).Draw(t, "provider")
	secret := provider.Scheme.Secret.Prefix + rapid.StringMatching(`a[0-9a-f]{63}`).Draw(t, "secret")
	memo, _ := json.Marshal("ó/" + rapid.StringMatching(`[a-zA-Z0-9 ñÁé€😀"\\{}:,]{0,30}`).Draw(t, "memo"))
	request := settled(provider)
	request.Body, _ = dialect.SetJSON(request.Body, "memo", memo)
	if layOut != nil {
		request.Body = layOut(request.Body)
	}
	return drawn{provider, secret, signed(NewWithT(t), provider, request, time.Now(), dialect.Key{Secret: secret})}
}

func pick[V any](t *rapid.T, choices map[string]V) (string, V) {
	name := rapid.SampledFrom(slices.Sorted(maps.Keys(choices))).Draw(t, "case")
	id, _, _ := strings.Cut(name, " ")
	return id, choices[name]
}

func indent(body []byte) []byte {
	var out bytes.Buffer
	_ = json.Indent(&out, body, "", "    ")
	return out.Bytes()
}

func crlf(body []byte) []byte { return bytes.ReplaceAll(body, []byte("\n"), []byte("\r\n")) }

func misread(page *charmap.Charmap) func([]byte) []byte {
	return func(body []byte) []byte {
		text, _ := page.NewDecoder().Bytes(body)
		return text
	}
}

func adding(end string) func([]byte) []byte {
	return func(body []byte) []byte { return append(bytes.Clone(body), end...) }
}

func TestEachDamageIsNamed(t *testing.T) {
	all := providers.All()
	// Each is how the body was sent, then how it was pasted.
	damages := map[string][2]func([]byte) []byte{
		"final-newline":           {nil, adding("\n")},
		"final-newline with CR":   {nil, adding("\r\n")},
		"final-white-space":       {nil, adding(" \n\n")},
		"final-newline-lost":      {adding("\n"), bytes.TrimSpace},
		"line-ends gained CRs":    {indent, crlf},
		"line-ends lost CRs":      {func(b []byte) []byte { return crlf(indent(b)) }, func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\r"), nil) }},
		"pretty-printed":          {nil, indent},
		"mojibake from Latin-1":   {nil, misread(charmap.ISO8859_1)},
		"mojibake from a console": {nil, misread(charmap.CodePage850)},
		"accents-decomposed":      {nil, norm.NFD.Bytes},
		"reserialised": {nil, func(b []byte) []byte {
			return []byte(strings.NewReplacer("ó", `\u00f3`, "/", `\/`).Replace(string(b)))
		}},
		"cut":                          {nil, func(b []byte) []byte { return b[:len(b)-1] }},
		"final-newline+pretty-printed": {nil, func(b []byte) []byte { return adding("\n")(crlf(indent(b))) }},
		"mojibake+pretty-printed":      {nil, func(b []byte) []byte { return misread(charmap.ISO8859_1)(indent(b)) }},
	}
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		ids, damage := pick(t, damages)
		event := draw(t, all, damage[0])
		event.request.Body = damage[1](event.request.Body)
		got := explained(g, paste(event.request), explain.Options{Providers: all, Secret: event.secret}).Requests[0]
		g.Expect(got.Signature).To(Equal(explain.Valid))
		// Undoing pretty-printing takes a final newline with it.
		g.Expect(strings.Join(got.CauseIDs, "+")).To(Equal(strings.TrimPrefix(ids, "final-newline+")))
	})
}

func TestACutIsNamedAndAChangeIsNot(t *testing.T) {
	testenv.Slow(t)
	all := providers.All()
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		event := draw(t, all, nil)
		judge := func(body []byte, secret string) explain.Request {
			request := event.request.Clone()
			request.Headers.Set("Content-Length", strconv.Itoa(len(request.Body)))
			request.Body = body
			return explained(g, paste(request), explain.Options{Providers: all, Secret: secret}).Requests[0]
		}
		body := event.request.Body
		cut := judge(body[:rapid.IntRange(1, len(body)-3).Draw(t, "kept")], event.secret)
		g.Expect(cut).To(And(HaveField("Signature", explain.Unreadable), HaveField("CauseIDs", []string{"cut"})))

		cannotTell := And(HaveField("Signature", explain.Invalid), HaveField("Cause", ""), HaveField("Finding", ContainSubstring("cannot tell a wrong secret from a changed body")))
		g.Expect(judge(dialect.Fill(body, event.provider.Envelope.Fields.Amount, "1"), event.secret)).To(cannotTell)
		g.Expect(judge(body, event.secret+"0")).To(cannotTell)
	})
}

// mistaken is how a receiver signs. It shares no code with the product.
type mistaken struct{ key, stamp, separator, body string }

func (m mistaken) digest() []byte {
	mac := hmac.New(sha256.New, []byte(m.key))
	mac.Write([]byte(m.stamp + m.separator + m.body))
	return mac.Sum(nil)
}

func (d drawn) receiver() mistaken {
	separator := map[string]string{"bolivar": ".", "rivopay": "\n"}[d.provider.Name]
	return mistaken{d.secret, d.provider.Scheme.Timestamp.Place.First(d.request), separator, string(d.request.Body)}
}

func decodeKey(decode func(string) ([]byte, error)) func(*mistaken) {
	return func(m *mistaken) {
		key, _ := decode(strings.TrimPrefix(m.key, "whsec_"))
		m.key = string(key)
	}
}

func keyMistakes() map[string]func(*mistaken) {
	return map[string]func(*mistaken){
		"key-trailing-newline": func(m *mistaken) { m.key += "\n" },
		"key-trailing-space":   func(m *mistaken) { m.key += " " },
		"key-empty":            func(m *mistaken) { m.key = "" },
		"key-prefix-stripped":  func(m *mistaken) { m.key = strings.TrimPrefix(m.key, "whsec_") },
		"key-hex-decoded":      decodeKey(hex.DecodeString),
		"key-base64-decoded":   decodeKey(base64.StdEncoding.DecodeString),
		"key-other":            func(m *mistaken) { m.key = "the other secret" },
	}
}

func TestEachMistakeIsNamed(t *testing.T) {
	all, mistakes := providers.All(), keyMistakes()
	mistakes["separator-missing"] = func(m *mistaken) { m.separator = "" }
	mistakes["body-alone"] = func(m *mistaken) { m.stamp, m.separator = "", "" }
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		id, mistake := pick(t, mistakes)
		event := draw(t, all, nil)
		receiver := event.receiver()
		if mistake(&receiver); receiver == event.receiver() {
			t.Skip("this provider's secret has no prefix")
		}
		if id == "key-other" && len(event.provider.Rails) > 0 {
			id = "key-other-rail"
		}
		wrong := hex.EncodeToString(receiver.digest())
		options := explain.Options{Providers: all, Secret: event.secret, OtherSecret: "the other secret", Computed: wrong}
		g.Expect(explained(g, paste(event.request), options).Requests[0]).To(And(HaveField("Signature", explain.Valid), HaveField("CauseIDs", []string{id})))

		options.Computed = ""
		event.provider.Scheme.WriteSignature(&event.request, wrong)
		g.Expect(explained(g, paste(event.request), options).Requests[0]).To(And(HaveField("Signature", explain.Invalid), HaveField("CauseIDs", []string{id})))
	})
}

func TestASpoiltSecretIsNamed(t *testing.T) {
	all := providers.All()
	spoilt := map[string]func(string) string{
		"secret-white-space":     func(s string) string { return s + "\r\n" },
		"secret-quoted":          strconv.Quote,
		"secret-upper-case":      strings.ToUpper,
		"secret-prefix-stripped": func(s string) string { return strings.TrimPrefix(s, "whsec_") },
	}
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		id, spoil := pick(t, spoilt)
		event := draw(t, all, nil)
		if spoil(event.secret) == event.secret {
			t.Skip("this provider's secret has no prefix")
		}
		got := explained(g, paste(event.request)+"\n", explain.Options{Providers: all, Secret: spoil(event.secret)}).Requests[0]
		g.Expect(got).To(And(HaveField("Signature", explain.Invalid), HaveField("CauseIDs", []string{id, "final-newline"})))
	})
}

func TestComputedSignatures(t *testing.T) {
	g := NewWithT(t)
	sample := sampleFile("raw.http")
	right := mistaken{sampleSecret, "1785270095123", ".", sample[strings.Index(sample, "{"):]}
	changed := func(changes ...func(*mistaken)) string {
		receiver := right
		for _, change := range changes {
			change(&receiver)
		}
		return "sha256=" + hex.EncodeToString(receiver.digest())
	}
	likePHP := func(m *mistaken) { m.body = strings.NewReplacer("ó", `\u00f3`, "/", `\/`).Replace(m.body) }
	for computed, ids := range map[string]string{
		changed():        "comparison",
		changed(likePHP): "body-reserialised",
		changed(likePHP, keyMistakes()["key-prefix-stripped"]): "key-prefix-stripped body-reserialised",
		changed(func(m *mistaken) { m.stamp = m.stamp[:10] }):  "timestamp-seconds",
		changed(func(m *mistaken) { m.body = "" }):             "body-empty",
		changed(func(m *mistaken) { m.key = "unrelated" }):     "",
		base64.StdEncoding.EncodeToString(right.digest()):      "signature-base64",
		strings.ToUpper(hex.EncodeToString(right.digest())):    "signature-upper-case",
		"abc": "",
	} {
		got := explained(g, sample, explain.Options{Secret: sampleSecret, Computed: computed}).Requests[0]
		g.Expect(strings.Join(got.CauseIDs, " ")).To(Equal(ids))
	}
	withNoSecret := explained(g, sample, explain.Options{Computed: changed(keyMistakes()["key-empty"])}).Requests[0]
	g.Expect(withNoSecret.CauseIDs).To(Equal([]string{"key-empty"}))
}
