package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

const helpCatalogue = "internal/shared/lang/es/shipped/help.yaml"

// wordless matches a usage line that reads the same in Spanish.
var wordless = regexp.MustCompile(`^([a-z-]*|[a-z-]+( \[?(URL|ID|GLOB)\]?)?( \| (none|--dead))?)$`)

func TestEveryCommandAndFlagHasItsSpanish(t *testing.T) {
	root := rootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	flags := regexp.MustCompile(`--[a-z][a-z-]*`)
	var all strings.Builder
	seen := map[string]bool{}
	eachHelpText(root, func(text *string) {
		english, spanish := *text, lang.Prose(*text).In(lang.Spanish)
		switch all.WriteString(spanish); {
		case seen[english] || wordless.MatchString(english):
		case english == spanish:
			t.Errorf("%s lacks this line:\n%q: \"\"", helpCatalogue, english)
		default:
			NewWithT(t).Expect(flags.FindAllString(spanish, -1)).To(ConsistOf(flags.FindAllString(english, -1)), spanish)
		}
		seen[english] = true
	})
	var entries map[string]string
	NewWithT(t).Expect(yaml.Unmarshal([]byte(testenv.Page(t, helpCatalogue)), &entries)).To(Succeed())
	for english, spanish := range entries {
		if start, _, _ := strings.Cut(spanish, "%s"); !seen[english] && (start == spanish || !strings.Contains(all.String(), start)) {
			t.Errorf("%s: nothing uses %q", helpCatalogue, english)
		}
	}
}
