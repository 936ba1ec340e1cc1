package lang_test

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/profile"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/scenarios/stories"
)

func TestShippedProfilesAreTranslated(t *testing.T) {
	var texts []lang.Text
	for _, name := range profile.ShippedNames() {
		provider, err := profile.Shipped(name, profile.Options{})
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		texts = slices.Concat(texts, provider.Assumptions, provider.Rules.Notes, []lang.Text{provider.Summary, provider.Rules.DedupeAdvice})
		for _, level := range provider.Rules.Levels {
			texts = append(texts, level.Why)
		}
		for _, event := range provider.Events {
			for _, variant := range event.Variants {
				texts = append(texts, variant.About, variant.Assumed)
			}
		}
	}
	expectTranslatedBy(t, "internal/shared/lang/es/shipped/profiles.yaml", texts)
}

func TestShippedScenariosAreTranslated(t *testing.T) {
	var texts []lang.Text
	names, _ := fs.Glob(stories.FS(), "*.yaml")
	for _, name := range names {
		data, _ := fs.ReadFile(stories.FS(), name)
		scenario, err := scenariofile.Parse(name, data)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		texts = append(texts, lang.Prose(scenario.Title), lang.Prose(scenario.About))
	}
	expectTranslatedBy(t, "internal/shared/lang/es/shipped/scenarios.yaml", texts)
}

func TestTheStartersCommentsAreTranslated(t *testing.T) {
	var texts []lang.Text
	for _, sentence := range regexp.MustCompile(`(?m)^# (.*\.)$`).FindAllStringSubmatch(testenv.Page(t, "internal/cli/settings/starter.yaml.tmpl"), -1) {
		texts = append(texts, lang.Prose(sentence[1]))
	}
	expectTranslatedBy(t, "internal/shared/lang/es/shipped/starter.yaml", texts)
}

// expectTranslatedBy fails on a text that stays English, and on an entry that no text uses.
func expectTranslatedBy(t *testing.T, catalogue string, texts []lang.Text) {
	t.Helper()
	var all strings.Builder
	for _, text := range texts {
		if !text.IsZero() && text.In(lang.Spanish) == text.String() {
			t.Errorf("%s lacks this line:\n%q: \"\"", catalogue, text)
		}
		all.WriteString(text.In(lang.Spanish))
	}
	var entries map[string]string
	NewWithT(t).Expect(yaml.Unmarshal([]byte(testenv.Page(t, catalogue)), &entries)).To(Succeed())
	for english, spanish := range entries {
		start, _, _ := strings.Cut(spanish, "%s")
		if start == "" || !strings.Contains(all.String(), start) || strings.Count(spanish, "%s") != strings.Count(english, "%s") {
			t.Errorf("%s: %q is not used, or has no Spanish that fits it", catalogue, english)
		}
	}
}
