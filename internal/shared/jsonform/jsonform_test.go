package jsonform_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/jsonform"
)

func TestEncodersWriteAsTheirLibrariesDo(t *testing.T) {
	const body = `{ "b": "ó/\ud83d\ude4f<", "a": [1.0, null] }`
	want := map[string]string{
		"JSON.stringify": `{"b":"ó/🙏<","a":[1.0,null]}`,
		"json.dumps":     `{"b": "\u00f3/\ud83d\ude4f<", "a": [1.0, null]}`,
		"json_encode":    `{"b":"\u00f3\/\ud83d\ude4f<","a":[1.0,null]}`,
		"json.Marshal":   `{"a":[1.0,null],"b":"ó/🙏\u003c"}`,
	}
	got := map[string]string{}
	for _, encoder := range jsonform.Encoders() {
		got[encoder.Name] = string(encoder.Form.Rewrite([]byte(body)))
	}
	for name, text := range want {
		NewWithT(t).Expect(got).To(HaveKeyWithValue(name, text))
	}
}

func FuzzRewriteKeepsTheMeaning(f *testing.F) {
	f.Add(`{"a":["\n\"",{"ñ":-1e3}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		// Decoders differ on invalid text and lone surrogates.
		if json.Unmarshal([]byte(body), new(any)) != nil || !utf8.ValidString(body) || strings.Contains(strings.ToLower(body), `\ud`) {
			return
		}
		for _, encoder := range jsonform.Encoders() {
			NewWithT(t).Expect(encoder.Form.Rewrite([]byte(body))).To(MatchJSON(body))
		}
	})
}
