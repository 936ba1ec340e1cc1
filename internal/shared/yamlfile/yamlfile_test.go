package yamlfile_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

type outcome string

func (outcome) Choices() []string { return []string{"settled", "failed"} }

type emit struct {
	Event     outcome `yaml:"event,required,short" doc:"what happens"`
	PaymentID string  `yaml:"payment-id"`
}

type step struct {
	Emit     *emit         `yaml:"emit"`
	Wait     time.Duration `yaml:"wait"`
	Together []step        `yaml:"together"`
}

type story struct {
	Name   string            `yaml:"name"`
	Form   string            `yaml:"form" enum:"lower-hex,base64"`
	Strict bool              `yaml:"strict"`
	Times  int               `yaml:"times"`
	Steps  []step            `yaml:"steps"`
	Labels map[string]string `yaml:"labels"`
	Extra  any               `yaml:"extra"`
}

type withBody struct {
	Body   yamlfile.Value            `yaml:"body"`
	Others map[string]yamlfile.Value `yaml:",inline"`
}

func format() yamlfile.Format { return yamlfile.Format{Name: lang.T("story"), Version: 1} }

const clean = `version: 1
name: |
  año

  two
form: lower-hex
strict: true
times: 3
steps:
  - emit: settled
  - together:
      - emit: {event: failed, payment-id: 007}
      - wait: 6m
labels:
  Keep_Me: 1.50
`

func TestEverySpellingReadsAlike(t *testing.T) {
	want := story{
		Name: "año\n\ntwo\n", Form: "lower-hex", Strict: true, Times: 3, Labels: map[string]string{"Keep_Me": "1.50"},
		Steps: []step{{Emit: &emit{Event: "settled"}}, {Together: []step{{Emit: &emit{"failed", "007"}}, {Wait: 6 * time.Minute}}}},
	}
	for name, edits := range map[string][]string{
		"clean":        {},
		"CRLF":         {"\n", "\r\n"},
		"CR":           {"\n", "\r"},
		"blank lines":  {"version", "\n \n# note\n---\nversion", "steps:\n", "steps:\n\n   \n"},
		"tab on blank": {"steps:\n", "\t\nsteps:\n", "1.50\n", "1.50\n\t\n"},
		"code fence":   {"version:", "```yaml\nversion:", "1.50\n", "1.50\n```\n"},
		"web page":     {": ", ":\u00a0", "  - ", "\u00a0\u00a0-\u00a0"},
		"tab after":    {"times: 3", "times:\t3\t"},
		"case":         {"steps", "STEPS", "settled", "Settled", "true", "Yes", "version", "Version", "6m", "6 M"},
		"snake, camel": {"payment-id", "paymentId", "lower-hex", "LOWER_HEX"},
		"no version":   {"version: 1\n", ""},
		"merge":        {"times: 3", "<<: {times: 3, strict: false}"},
	} {
		t.Run(name, func(t *testing.T) {
			var got story
			g := NewWithT(t)
			g.Expect(format().Decode("a.yaml", []byte(strings.NewReplacer(edits...).Replace(clean)), &got)).Error().NotTo(HaveOccurred())
			g.Expect(got).To(Equal(want))
		})
	}
}

func TestErrorsSayWhereAndWhat(t *testing.T) {
	bomb := "extra:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("  a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9)+"x")
	}
	for _, c := range [][2]string{
		{"name: a\nstpes: []", `a.yaml:2:1: unknown key "stpes" (did you mean steps?); choose from: name, form,`},
		{"steps:\n  - emit: setled", `2:11: unknown event "setled" (did you mean settled?); choose from: settled, failed`},
		{"steps:\n  - emit: {payment-id: a}", "2:12: event is missing: what happens"},
		{"steps:\n  - wait: 5", `2:11: wait takes a time with its unit`},
		{"steps:\n  -\n  - wait: 5s", "an item of steps is empty"},
		{"times: 1\ntimes: 2", `2:1: "times" is given twice, here and on line 1`},
		{"times: 1\nTimes: 2", `2:1: "Times" is given twice`},
		{"times: 1.5", `1:8: times takes a whole number, but it is "1.5"`},
		{"name: [a]", "name takes a single value, but it is a list"},
		{"future: 1\nversion: 2", "2:10: this story is of version 2"},
		{"version: one", `write "version: 1"`},
		{"labels:\n\ta: b", "2:1: this line is indented with a tab"},
		{"name: a: b", "1:7: this is not valid YAML"},
		{"name: a\n---\nname: b", "a second document"},
		{"# only a remark\n", "the file is empty"},
		{"hello", `"key: value" lines, but this is "hello"`},
		{"times: 1\nname: a\xf1o", "2:1: this is not UTF-8"},
		{"name: *a", "put it in quotes"},
		{"extra: &a [*a]", "no anchor above"},
		{"name: !env HOME", "tags are not read"},
		{bomb, "limit of 100000 values"},
		{"extra: " + strings.Repeat("[", 50_000), "limit of 64 levels"},
		{"extra:\n" + strings.Repeat("- ", 50_000), "limit of 64 levels"},
		{strings.Repeat("k", 40_000) + ":\n" + strings.Repeat("- a\n", 20_000), "limit of 512 bytes"},
		{"extra: " + strings.Repeat("{"+strings.Repeat("k", 100)+": ", 6), "limit of 512 bytes"},
		{strings.Repeat("k: v\n", 1001), "keys on one level than the limit of 1000"},
		{"extra:\n" + strings.Repeat("-\n", 5000), "limit of 2000"},
		{"extra: {" + strings.Repeat("k,", 5000) + "}", "limit of 2000"},
		{`name: "a` + strings.Repeat("\t", 200_000) + `b"`, "limit of 200"},
		{strings.Repeat("---\n", 5000), "limit of 2000"},
		{strings.Repeat("#", yamlfile.MaxSize+1), "limit of 1 MiB"},
	} {
		_, err := format().Decode("a.yaml", []byte(c[0]), &story{})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c[1])), "%.80s", c[0])
	}
}

func TestCallersPlaceTheirOwnErrors(t *testing.T) {
	g := NewWithT(t)
	top, err := format().Decode("a.yaml", []byte(clean), &story{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(top.At("steps", 1, "together", 0, "emit", "paymentId").Errorf("no")).To(MatchError("a.yaml:12:43: no"))
	g.Expect(top.At("steps", 0, "emit", "event").Errorf("no")).To(MatchError("a.yaml:10:11: no"))
}

func TestValuesKeepOrderAndNumbers(t *testing.T) {
	g := NewWithT(t)
	var got withBody
	g.Expect(format().Decode("a.yaml", []byte(`{version: 1, x: y, body: {z: 1.0, a: ["1", 007, <b>, null, True]}}`), &got)).Error().NotTo(HaveOccurred())
	g.Expect(string(got.Body.JSON())).To(Equal(`{"z":1.0,"a":["1","007","<b>",null,true]}`))
	g.Expect(got.Others).To(And(HaveLen(1), HaveKey("x")))
}

func TestSchemaAgreesWithDecode(t *testing.T) {
	g := NewWithT(t)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(format().Schema(story{})))
	g.Expect(err).NotTo(HaveOccurred())
	compiler := jsonschema.NewCompiler()
	g.Expect(compiler.AddResource("story.json", document)).To(Succeed())
	schema := compiler.MustCompile("story.json")
	for _, text := range []string{
		clean, "steps: {emit: failed}", "stpes: []", "steps: [{emit: lost}]", "steps: [{together: [{wait: 5}]}]",
		"steps: [{emit: {payment-id: a}}]", "version: 2", "times: x",
	} {
		top, decodeErr := format().Decode("a.yaml", []byte(text), &story{})
		instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(top.JSON()))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(schema.Validate(instance) == nil).To(Equal(decodeErr == nil), text)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(clean)
	f.Add("extra: &a {b: [1, 'x', !!str 2]}\nlabels: {<<: *a}\n? name\n: >-\n  a\n")
	f.Fuzz(func(t *testing.T, text string) {
		top, err := format().Decode("a.yaml", []byte(text), &story{})
		if placed := new(yamlfile.Error); err != nil && (!errors.As(err, &placed) || placed.Position.Line < 1) {
			t.Fatalf("an error with no place: %v", err)
		}
		if !json.Valid(top.JSON()) {
			t.Fatalf("not JSON: %s", top.JSON())
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	for _, count := range []int{2_000, 20_000} {
		var text strings.Builder
		text.WriteString("labels:\n")
		for i := range count {
			fmt.Fprintf(&text, "  k%d: v\n", i)
		}
		text.WriteString("steps:\n" + strings.Repeat("  - emit: settled\n", count))
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if _, err := format().Decode("a.yaml", []byte(text.String()), &story{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestANoBreakSpaceInQuotesIsKept(t *testing.T) {
	var got story
	g := NewWithT(t)
	g.Expect(format().Decode("a.yaml", []byte("name:\u00a0'Bs.\u00a0100'\nsteps: [emit: settled]"), &got)).Error().NotTo(HaveOccurred())
	g.Expect(got.Name).To(Equal("Bs.\u00a0100"))
}
