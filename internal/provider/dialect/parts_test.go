package dialect_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

func TestPlacesShareAHeader(t *testing.T) {
	g := NewWithT(t)
	stamp, signature := dialect.Place{Header: "Sig", Prefix: "t=", Separator: ","}, dialect.Place{Header: "Sig", Prefix: "v1=", Separator: ","}
	request := wire.Request{Headers: wire.Header{}}
	stamp.Write(&request, "1")
	signature.Write(&request, "aa", "bb")
	stamp.Write(&request, "2")
	g.Expect(request.Headers.Get("sig")).To(Equal("t=2,v1=aa,v1=bb"))
	g.Expect(signature.Read(request)).To(Equal([]string{"aa", "bb"}))
	signature.Write(&request)
	stamp.Write(&request)
	g.Expect(request.Headers).To(BeEmpty())
}

func TestEditKeepsAStringAString(t *testing.T) {
	for edit, want := range map[[2]string]string{
		{"text", "100"}:    `{"text":"100","number":1}`,
		{"text", "null"}:   `{"text":null,"number":1}`,
		{"text", `a"b`}:    `{"text":"a\"b","number":1}`,
		{"number", "2.50"}: `{"text":"a","number":2.50}`,
		{"number", `"2"`}:  `{"text":"a","number":"2"}`,
		{"new", "007"}:     `{"text":"a","number":1,"new":"007"}`,
	} {
		NewWithT(t).Expect(dialect.Edit{Path: edit[0], Typed: edit[1]}.Apply([]byte(`{"text":"a","number":1}`))).To(BeEquivalentTo(want))
	}
	_, err := dialect.Edit{Path: "list.999999999", Typed: "1"}.Apply([]byte(`{}`))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("at most 1000")))
}

func TestMatchCheck(t *testing.T) {
	for glob, want := range map[string]bool{
		"signature/empty": true, "signature": true, "Signature/": true, "sig*": true, "*empty": true, "*": true,
		"signature/empty-key": false, "empty": false, "[": false,
	} {
		NewWithT(t).Expect(dialect.MatchCheck(glob, "signature/empty")).To(Equal(want), glob)
	}
}

func FuzzTemplateNeverExpandsAValueAgain(f *testing.F) {
	f.Add("{a}.{b:c}", "{a}")
	f.Fuzz(func(t *testing.T, template, value string) {
		dialect.Template(template).From(wire.Request{Body: []byte(value)})
		NewWithT(t).Expect(dialect.Template("<{body}>").From(wire.Request{Body: []byte(value)})).To(Equal("<" + value + ">"))
	})
}

func FuzzFillKeepsJSONValid(f *testing.F) {
	f.Add(`a"b`)
	f.Add("1e3")
	f.Fuzz(func(t *testing.T, value string) {
		for _, path := range []string{"text", "number"} {
			NewWithT(t).Expect(gjson.ValidBytes(dialect.Fill([]byte(`{"text":"a","number":1}`), path, value))).To(BeTrue())
		}
	})
}

func TestAJWKSKeepsItsKnownKeysBesideUnknownOnes(t *testing.T) {
	g := NewWithT(t)
	const known = `{"kty":"OKP","crv":"Ed25519","kid":"ours","x":"11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"}`
	const unusable = `{"kty":"AKP","alg":"ML-DSA-44","pub":"AA"},{"kty":"EC","crv":"secp256k1","x":"AA","y":"AA"},{"kty":"RSA"},{"kty":"oct","k":"AA"},7,null`
	g.Expect(dialect.ParseJWKS([]byte(`{"keys":[` + unusable + `,` + known + `]}`))).To(HaveExactElements(HaveField("ID", "ours")))
	g.Expect(dialect.ParseJWKS([]byte(`{"keys":[` + unusable + `]}`))).Error().To(MatchError(ContainSubstring("no key of the JWKS can be used")))
}
