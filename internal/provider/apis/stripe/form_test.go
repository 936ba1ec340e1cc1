package stripe

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
)

func TestAFormIsReadInEachLibrarysSpelling(t *testing.T) {
	for encoded, want := range map[string]string{
		"expand[]=a&expand[]=b":             `{"expand":["a","b"]}`,
		"expand%5B1%5D=b&expand%5B0%5D=a":   `{"expand":["a","b"]}`,
		"l[][n]=1&l[][p]=x&l[][n]=2":        `{"l":[{"n":"1","p":"x"},{"n":"2"}]}`,
		"metadata[0]=a;b+c&d[metadata][0]=": `{"d":{"metadata":{"0":""}},"metadata":{"0":"a;b c"}}`,
		"l[999999999]=a":                    `{"l":{"999999999":"a"}}`,
	} {
		read, err := parseForm(encoded)
		NewWithT(t).Expect(read.Raw, err).To(MatchJSON(want))
	}
}

func FuzzAnyFormIsAnObjectOrRefused(f *testing.F) {
	f.Add("a=1&a[b]=2&a[][c]=3&metadata[%5B]=%zz")
	f.Add("line_items[0][price_data][unit_amount]=1&expand[]=x")
	f.Fuzz(func(t *testing.T, encoded string) {
		if read, err := parseForm(encoded); err == nil && (!read.IsObject() || !gjson.Valid(read.Raw)) {
			t.Errorf("%q was read as %s", encoded, read.Raw)
		}
	})
}
