package reference

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
)

func vector(provider string) gjson.Result {
	return gjson.GetBytes(must(os.ReadFile("testdata/vectors.json")), provider)
}

func TestHMACVectors(t *testing.T) {
	for provider, sent := range map[string]time.Time{
		bolivar: time.UnixMilli(1785270095123),
		rivopay: time.Date(2026, 7, 22, 15, 4, 5, 123e6, time.UTC),
	} {
		g, v := NewWithT(t), vector(provider)
		r := must(New(Config{Provider: provider, Secret: v.Get("secret").Str}))
		signature, timestamp, body := v.Get("signature").Str, v.Get("timestamp").Str, v.Get("body").Str
		g.Expect(r.verifyHMAC(signature, timestamp, []byte(body))).To(Succeed())
		g.Expect(r.verifyHMAC(signature, timestamp, []byte(body+" "))).To(MatchError(errSignature))
		g.Expect(r.fresh(timestamp, sent.Add(5*time.Minute))).To(BeTrue())
		g.Expect(r.fresh(timestamp, sent.Add(5*time.Minute+time.Millisecond))).To(BeFalse())
	}
}

func TestHexDecodedKeyVector(t *testing.T) {
	v := vector(rivopay)
	r := must(New(Config{Provider: rivopay, Secret: v.Get("secret").Str, Defects: []Defect{KeyHexDecoded}}))
	NewWithT(t).Expect(r.verifyHMAC(v.Get("wrongWithKeyHexDecoded").Str, v.Get("timestamp").Str, []byte(v.Get("body").Str))).To(Succeed())
}

func TestRSAVector(t *testing.T) {
	g, v := NewWithT(t), vector(alibanca)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, v.Get("jwks").Raw) }))
	defer api.Close()
	r := must(New(Config{Provider: alibanca}))
	defer r.Close()
	verify := func(body string) error {
		return r.verifyRSA(t.Context(), v.Get("signature").Str, "wk_2026_07", []byte(body))
	}

	g.Expect(verify(v.Get("body").Str)).To(MatchError(errKeysUnavailable))
	r.SetAPIBase(api.URL)
	g.Expect(verify(v.Get("body").Str)).To(Succeed())
	g.Expect(verify(v.Get("body").Str + " ")).To(MatchError(errSignature))
}

func TestReencodingMatchesNodeAndPython(t *testing.T) {
	g, doc := NewWithT(t), gjson.Parse(`{ "b":"\u00f3\/<🙂\"\n\u0001", "a":[1, null,{}] }`)
	g.Expect(encoder{comma: ",", colon: ":"}.encode(doc)).To(Equal(`{"b":"ó/<🙂\"\n\u0001","a":[1,null,{}]}`))
	g.Expect(encoder{comma: ", ", colon: ": ", asciiOnly: true}.encode(doc)).
		To(Equal(`{"b": "\u00f3/<\ud83d\ude42\"\n\u0001", "a": [1, null, {}]}`))
}

func TestDefectsSpareThePlainEvent(t *testing.T) {
	cannot := []Defect{
		KeyHexDecoded, KeyWithNewline, KeyPrefixStripped, OtherSeparator, SecondsForMillis, SignsBodyAlone,
		SecretUnset, ReencodesWithSpaces, ExpectsBareHex,
		GlobalLock, // the rig's deadline is an hour
	}
	for _, info := range deliveryDefects() {
		for _, provider := range info.providers {
			if !slices.Contains(cannot, info.defect) {
				r := newRig(t, Config{Provider: provider, Defects: []Defect{info.defect}})
				r.Expect(inTurn(settled)(r)).To(Equal(booked), "%s for %s", info.defect, provider)
			}
		}
	}
}

func TestStyles(t *testing.T) {
	r := newRig(t, Config{Provider: rivopay, Style: Style{
		Accept: 204, Refuse: 200, KnownPaymentsOnly: true, RowsPerSettlement: 2, NoRowOnFailure: true,
	}})
	r.Expect(inTurn(settled)(r)).To(Equal("404 none"))
	r.call(http.MethodPost, "/prepare/p")
	r.Expect(r.play(forged(r.event("p", settled)))).To(Equal("200 pending|0"))
	r.Expect(inTurn(expired)(r)).To(Equal("204 lapsed|0"))
	r.Expect(inTurn(settled)(r)).To(Equal("204 paid|2"))
}

func TestALaggingWorkerShowsReceived(t *testing.T) {
	r := newRig(t, Config{Provider: bolivar, Style: Style{Lag: time.Hour, ShowReceived: true}})
	r.Expect(r.post(r.event("p", settled))).To(Equal(200))
	r.Expect(r.probed("p")).To(Equal("received|0"))
}

func TestNoKeyTakesUnsignedEvents(t *testing.T) {
	r := newRig(t, Config{Provider: rivopay, NoKey: true})
	d := r.event("p", settled)
	d.unsigned, d.timestamp = true, ""
	r.Expect(r.play(d)).To(Equal(booked))
}

func TestASilentReceiverDoesNotSwallowAKeyItCouldNotFetch(t *testing.T) {
	r := newRig(t, Config{Provider: alibanca, Style: Style{Refuse: 200, KeyCooldown: time.Hour}})
	d := r.event("p", settled)
	d.header["x-webhook-key-id"] = "invented"
	r.Expect([]int{r.post(d), r.post(d), r.post(d)}).To(Equal([]int{200, 200, 401}))
}

func TestAnyOrderAndAnyRepeatsEndInTheLastState(t *testing.T) {
	for provider, final := range map[string][]string{
		bolivar:  {"refunded|1", "refunded|2"}, // an overtaken settlement is skipped
		rivopay:  {"refunded|1", "refunded|2"},
		alibanca: {"paid|1"},
	} {
		r := newRig(t, Config{Provider: provider, Style: Style{Lag: time.Millisecond}})
		payments := 0
		rapid.Check(t, func(t *rapid.T) {
			payments++
			id := fmt.Sprint("p", payments)
			early, late := life(r)
			events := []delivery{r.event(id, early), r.event(id, late)}
			events = append(events, rapid.SliceOfN(rapid.SampledFrom(events), 0, 3).Draw(t, "repeats")...)
			for _, d := range rapid.Permutation(events).Draw(t, "order") {
				r.post(d)
			}
			r.drain()
			NewWithT(t).Expect(r.probed(id)).To(BeElementOf(final))
		})
	}
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	for want, cfg := range map[string]Config{
		`"acme", which is none of [alibanca bolivar mercadopago`: {Provider: "acme"},
		"no Secret":                     {Provider: bolivar},
		"always signs":                  {Provider: bolivar, NoKey: true},
		`Style.Accept is "500"`:         {Provider: alibanca, Style: Style{Accept: 500}},
		`alibanca is "key-hex-decoded"`: {Provider: alibanca, Defects: []Defect{KeyHexDecoded}},
		`Outcome is "expired"`:          {Provider: alibanca, Outcome: "expired", Defects: []Defect{CrashesOnOutcome}},
		"needs OtherSecret":             {Provider: rivopay, Secret: "s", Defects: []Defect{AcceptsOtherSecret}},
	} {
		_, err := New(cfg)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestAuthenticNonsenseIsABadRequest(t *testing.T) {
	r := newRig(t, Config{Provider: bolivar})
	for _, body := range []string{"", "{", `{"eventType":"payment.settled"}`, strings.Repeat("[", 20000)} {
		d := r.event("p", settled)
		d.body = body
		r.Expect(r.play(d)).To(Equal("400 none"))
	}
}
