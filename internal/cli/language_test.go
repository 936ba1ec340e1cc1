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

// englishWords are common in our English and in cobra's, and occur in no Spanish, flag or example.
var englishWords = regexp.MustCompile(`(?:^|\s)(the|is|of|with|unknown|must|cannot|needs|Usage:|Flags:|Examples:|Commands:|\(default)(?:\s|$)`)

func TestEveryCommandSpeaksSpanishInItsHelpAndErrors(t *testing.T) {
	t.Chdir(t.TempDir())
	speaks := func(want string, args ...string) {
		t.Helper()
		var said strings.Builder
		run(t.Context(), args, strings.NewReader(""), &said, &said)
		if english := englishWords.FindString(said.String()); english != "" || !strings.Contains(said.String(), want) {
			t.Errorf("paydrill %s should say %q, and no English such as %q:\n%s", strings.Join(args, " "), want, english, &said)
		}
	}
	var paths [][]string
	for _, command := range everyCommand(rootCommand()) {
		paths = append(paths, strings.Fields(command.CommandPath())[1:])
	}
	for _, path := range paths {
		speaks("Uso:", append(path, "--help", "--lang", "es")...)
		speaks(`no se reconoce "--nada" como opción`, append(path, "--nada", "--lang=es")...)
	}
	t.Setenv("PAYDRILL_LANG", "es")
	for _, path := range paths {
		speaks("Uso:", append([]string{"help"}, path...)...)
		speaks("falta el valor de la opción --config", append(path, "--config")...)
	}
	for want, line := range map[string]string{
		"¿Quiso decir esto?":                  "chek",
		"falta un argumento":                  "explain",
		"sobran argumentos":                   "demo uno",
		"debe ser una duración":               "check --settle 5",
		"debe ser un número entero":           "storm --payments x",
		"no existe el archivo o la carpeta":   "check --config nada.yaml",
		"no se puede leer nada.log":           "explain nada.log",
		"no se puede leer nada.json":          "report nada.json",
		"no se puede leer el perfil":          "providers ./nada.yaml",
		`no se reconoce "bol" como proveedor`: "serve --provider bol",
	} {
		speaks(want, strings.Fields(line)...)
	}
}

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

// The English pages' commands are run by their own tests.
func TestTheSpanishPagesHaveTheCommandsOfTheEnglishOnes(t *testing.T) {
	asides := regexp.MustCompile(`(?m)(^| +)# .*|^export PAYDRILL_LANG=es\n| --lang es`)
	commands := func(page string) (all string) {
		for _, block := range testenv.Blocks(t, testenv.Page(t, page), "sh", "yaml") {
			all += asides.ReplaceAllString(block.Text, "")
		}
		return all
	}
	for spanish, english := range map[string]string{
		"README.md": "README.md", "integradores.md": "docs/integrators.md", "qa.md": "docs/qa.md", "soporte.md": "docs/support.md",
	} {
		NewWithT(t).Expect(commands("docs/es/"+spanish)).To(Equal(commands(english)), "docs/es/%s has fallen behind %s", spanish, english)
	}
}
