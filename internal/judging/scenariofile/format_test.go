package scenariofile_test

import (
	"bytes"
	"io/fs"
	"os"
	"testing"

	"github.com/goccy/go-yaml"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/scenarios/stories"
)

// samples returns the built-in scenarios and the sample of the format, by file name.
func samples() map[string][]byte {
	all := map[string][]byte{}
	for _, folder := range []fs.FS{stories.FS(), os.DirFS("testdata")} {
		names, _ := fs.Glob(folder, "*.yaml")
		for _, name := range names {
			all[name], _ = fs.ReadFile(folder, name)
		}
	}
	return all
}

func parsed(g Gomega, name string, text []byte) *scenariofile.Scenario {
	scenario, err := scenariofile.Parse(name, text)
	g.ExpectWithOffset(1, err).NotTo(HaveOccurred(), "%s", text)
	return scenario
}

func rewritten(g Gomega, scenario *scenariofile.Scenario) []byte {
	text, err := scenario.YAML()
	g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return text
}

func TestSamplesFitTheSchemaAsWrittenAndAsRewritten(t *testing.T) {
	g := NewWithT(t)
	testenv.Generated(t, "docs/schemas/scenario.schema.json", string(scenariofile.Schema()))
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(scenariofile.Schema()))
	g.Expect(err).NotTo(HaveOccurred())
	compiler := jsonschema.NewCompiler()
	g.Expect(compiler.AddResource("scenario.json", document)).To(Succeed())
	schema := compiler.MustCompile("scenario.json")
	validate := func(text []byte) error {
		asJSON, err := yaml.YAMLToJSON(text)
		g.Expect(err).NotTo(HaveOccurred())
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		g.Expect(err).NotTo(HaveOccurred())
		return schema.Validate(value)
	}
	for name, text := range samples() {
		scenario := parsed(g, name, text)
		again := rewritten(g, scenario)
		g.Expect(validate(text)).To(Succeed(), name)
		g.Expect(validate(again)).To(Succeed(), name)
		g.Expect(parsed(g, name, again).Steps).To(Equal(scenario.Steps), name)
	}
	g.Expect(validate([]byte("steps: [{emitt: settled}]"))).NotTo(Succeed())
}

func TestAnyTextSurvivesWriting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		text := rapid.OneOf(rapid.StringN(1, 20, -1), rapid.StringMatching(`[a-c0 "'\\:#{}\[\],ó\r\n\t-]{1,12}`)).Draw(t, "text")
		scenario := &scenariofile.Scenario{Title: text, Steps: []scenariofile.Step{
			{Emit: "settled", Body: text, Set: map[string]any{"a.b": text}}, {Expect: &scenariofile.Expect{State: text}},
		}}
		g.Expect(parsed(g, "a.yaml", rewritten(g, scenario))).To(And(HaveField("Title", text), HaveField("Steps", scenario.Steps)))
	})
}

func TestErrorsGiveLineColumnAndWhatWasMeant(t *testing.T) {
	const expect = "\n- expect: {response: accepted}"
	for steps, want := range map[string]string{
		"- emitt: settled":                                       `2:3: unknown key "emitt" (did you mean emit?)`,
		"- emit: setled" + expect:                                `2:9: unknown bolivar event "setled" (did you mean settled?)`,
		"- emit: expired" + expect:                               "choose from: settled, failed, reversed",
		"- emit: settled\n  variant: reper" + expect:             `3:12: unknown payment.settled variant "reper" (did you mean reaper?)`,
		"- emit: settled\n  advance: 5s" + expect:                "3:12: emit and advance are two steps",
		"- advance: 5s\n  copies: 2" + expect:                    "3:11: copies does not go with advance",
		"- advance: 5" + expect:                                  "2:12: advance takes a time with its unit",
		"- payment: b" + expect:                                  "this step does nothing",
		"- emit: settled":                                        "no step expects anything",
		"- emit: settled\n- expect: {}":                          "this expects nothing",
		"- repeat: settled" + expect:                             "2:11: settled has not been sent for payment a yet",
		"- emit: settled\n- emit: settled" + expect:              "3:9: payment a already has settled",
		"- emit: settled\n  payment: b" + expect:                 "nothing has happened to payment a yet; the payments so far are: b",
		"- emit: settled\n- expect: {response: acepted}":         "3:22: unknown response \"acepted\" (did you mean accepted?)",
		"- emit: settled\n- expect: {like: paid}":                `3:18: unknown bolivar event "paid"`,
		"- happen: settled\n- expect: {attempts: 1}":             "no event has been sent yet",
		"- receiver: [500, timout]" + expect:                     "(did you mean timeout?)",
		"- key: register" + expect:                               "bolivar always has a key",
		"- together: settled" + expect:                           "together needs two events or more",
		"- emit: settled\n  body: '{}'" + expect:                 "3:9: the body must be JSON with the payment's id",
		"- wait: 6m" + expect:                                    "is at most 1m",
		"- emit: settled" + expect + "\nprovider: rivopay":       "4:11: this scenario is for rivopay, and the run is for bolivar",
		"- emit: settled" + expect + "\nversion: 2":              "upgrade paydrill",
		"- together: a\n  copies: 99" + expect + "\nrounds: 999": "the limit is 20000",
	} {
		scenario, err := scenariofile.Parse("ticket.yaml", []byte("steps:\n"+steps))
		if err == nil {
			err = scenario.Fits(named("bolivar"))
		}
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("ticket.yaml:"), ContainSubstring(want))), steps)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range samples() {
		f.Add(text)
	}
	provider := named("bolivar")
	f.Fuzz(func(t *testing.T, text []byte) {
		if scenario, err := scenariofile.Parse("a.yaml", text); err == nil && scenario.Fits(provider) == nil {
			g := NewWithT(t)
			g.Expect(parsed(g, "a.yaml", rewritten(g, scenario)).Steps).To(HaveLen(len(scenario.Steps)))
		}
	})
}
