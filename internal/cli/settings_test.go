package cli

import (
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/paydrill/paydrill/internal/cli/settings"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestTheSettingsSchemaIsPublishedAndTakesTheManualsFile(t *testing.T) {
	g, text := NewWithT(t), string(settings.Schema(rootCommand()))
	testenv.Generated(t, "docs/schemas/settings.schema.json", text)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	g.Expect(err).NotTo(HaveOccurred())
	compiler := jsonschema.NewCompiler()
	g.Expect(compiler.AddResource("settings.json", document)).To(Succeed())
	schema := compiler.MustCompile("settings.json")

	var file map[string]any
	g.Expect(yaml.Unmarshal([]byte(testenv.Blocks(t, testenv.Page(t, "docs/settings.md"), "yaml")[0].Text), &file)).To(Succeed())
	g.Expect(schema.Validate(file)).To(Succeed())
	file["probe-uri"] = "misspelt"
	g.Expect(schema.Validate(file)).NotTo(Succeed())
}

func FuzzSettings(f *testing.F) {
	f.Add(testenv.Blocks(f, testenv.Page(f, "docs/settings.md"), "yaml")[0].Text)
	f.Add("version: 1\nheader: {A: b}\nwaivers: [{check: a, reason: b, expires: 31 de enero de 2027}]\n")
	root := rootCommand()
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := settings.Parse("fuzz.yaml", []byte(text), root); err != nil && !strings.Contains(err.Error(), "fuzz.yaml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
