package lang

import (
	"fmt"
	"go/ast"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/goccy/go-yaml"
)

func TestEveryMessageHasItsSpanish(t *testing.T) {
	var missing strings.Builder
	listed, folder := map[string]bool{}, ""
	for _, use := range usesInModule(t) {
		hasWords := strings.ContainsFunc(flag.ReplaceAllString(verb.ReplaceAllString(use.format, ""), ""), unicode.IsLetter)
		if spanish()[use.format] != "" || listed[use.format] || !hasWords {
			continue
		}
		listed[use.format] = true
		if dir := filepath.Dir(use.at.Filename); dir != folder {
			folder = dir
			fmt.Fprintf(&missing, "# %s\n", dir)
		}
		fmt.Fprintf(&missing, "%q: \"\"\n", use.format)
	}
	if len(listed) > 0 {
		fmt.Print(missing.String()) // The test's log would indent the lines.
		t.Errorf("%d messages have no Spanish: fill in the lines above, in internal/shared/lang/es (see docs/contributing/glossary.md)", len(listed))
	}
}

func TestEveryTranslationIsUsed(t *testing.T) {
	used := map[string]bool{}
	for _, use := range usesInModule(t) {
		used[use.format] = true
	}
	for _, entry := range entries(t) {
		if !used[entry.english] {
			t.Errorf("%s: nothing uses %q", entry.file, entry.english)
		}
	}
}

func TestAMessageHasOneTranslation(t *testing.T) {
	first := map[string]entry{}
	for _, entry := range entries(t) {
		if other, ok := first[entry.english]; ok && other.spanish != entry.spanish {
			t.Errorf("%q is %q in %s, but %q in %s", entry.english, other.spanish, other.file, entry.spanish, entry.file)
		}
		first[entry.english] = entry
	}
}

func TestTranslationsKeepTheVerbsAndFlags(t *testing.T) {
	flags := func(text string) []string { return slices.Sorted(slices.Values(flag.FindAllString(text, -1))) }
	for _, entry := range entries(t) {
		if !maps.Equal(verbs(entry.english), verbs(entry.spanish)) || !slices.Equal(flags(entry.english), flags(entry.spanish)) {
			t.Errorf("%s: the verbs or flags of %q are not those of %q", entry.file, entry.spanish, entry.english)
		}
	}
}

func TestEveryErrorCanBeTranslated(t *testing.T) {
	for _, file := range sources(t) {
		file.eachCall(func(name string, call *ast.CallExpr, at token.Position) {
			if (name == "fmt.Errorf" || name == "errors.New") && !file.speaksOnlyEnglish() {
				if _, worded := literal(call.Args[0]); worded {
					t.Errorf("%s: use lang.Errorf, so that --lang reaches this error", at)
				}
			}
		})
	}
}

func TestAdviceThatAGoTestShowsSpellsNoFlag(t *testing.T) {
	shownToGo := []string{"scenarios", "internal/judging/judge", "internal/judging/delivery", "internal/judging/liveapi", "internal/provider/dialect", "internal/shared/sender"}
	withNoField := []string{"--provider", "--var", "--from", "--probe-header", "--prepare-sql", "--env-file"}
	for _, file := range sources(t) {
		if !slices.Contains(shownToGo, path.Dir(file.path)) {
			continue
		}
		for _, use := range file.uses(t) {
			for _, name := range flag.FindAllString(use.format, -1) {
				if !slices.Contains(withNoField, name) {
					t.Errorf("%s: pass %s as an argument, from package option, so that a Go test is told of its Target's field", use.at, name)
				}
			}
		}
	}
}

// go vet does not see that T is a kind of Sprintf.
func TestEveryMessageIsGivenItsArguments(t *testing.T) {
	for _, use := range usesInModule(t) {
		if wanted := len(verbs(use.format)); wanted != use.args {
			t.Errorf("%s: %q takes %d arguments, not %d", use.at, use.format, wanted, use.args)
		}
	}
}

type entry struct{ file, english, spanish string }

func entries(t *testing.T) []entry {
	t.Helper()
	var all []entry
	names, _ := fs.Glob(catalogues, "es/*.yaml")
	for _, name := range names {
		data, _ := catalogues.ReadFile(name)
		var translations map[string]string
		if err := yaml.Unmarshal(data, &translations); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, english := range slices.Sorted(maps.Keys(translations)) {
			all = append(all, entry{name, english, translations[english]})
		}
	}
	return all
}

var (
	verb = regexp.MustCompile(`%([-+# 0-9.]*)(?:\[(\d+)\])?(.?)`)
	flag = regexp.MustCompile(`--[a-z][a-z-]*`)
)

// verbs maps the number of each argument that a format uses to how it is printed.
func verbs(format string) map[int]string {
	found, argument := map[int]string{}, 0
	for _, match := range verb.FindAllStringSubmatch(format, -1) {
		if match[0] == "%%" {
			continue
		}
		argument++
		if match[2] != "" {
			argument, _ = strconv.Atoi(match[2])
		}
		found[argument] = match[1] + match[3]
	}
	return found
}
