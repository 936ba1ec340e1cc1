package cli

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// manualPages returns the text of the README, the examples' page and every page under docs, by path.
func manualPages(t *testing.T) map[string]string {
	pages := map[string]string{"README.md": testenv.Page(t, "README.md"), "examples/README.md": testenv.Page(t, "examples/README.md")}
	err := fs.WalkDir(os.DirFS(testenv.Root(t)), "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages[name] = testenv.Page(t, name)
		}
		return err
	})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return pages
}

func everyCommand(parent *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{parent}
	for _, child := range parent.Commands() {
		all = append(all, everyCommand(child)...)
	}
	return all
}

func TestTheManualsLinksLeadSomewhereAndReachEveryPage(t *testing.T) {
	pages, reached := manualPages(t), map[string]bool{"README.md": true}
	for name, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := name
			if link[1] != "" {
				target = path.Join(path.Dir(name), link[1])
				reached[target] = true
			}
			if _, err := fs.Stat(os.DirFS(testenv.Root(t)), target); err != nil || link[2] != "" && !anchors(pages[target])[link[2]] {
				t.Errorf("%s links to %s, which does not exist", name, link[0][1:])
			}
		}
	}
	for name := range pages {
		if !reached[name] {
			t.Errorf("no page links to %s", name)
		}
	}
}

func anchors(page string) map[string]bool {
	found, punctuation := map[string]bool{}, regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		found[strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(heading[1], "")), " ", "-")] = true
	}
	return found
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, command := range everyCommand(rootCommand()) {
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
	}
}

func TestEveryFlagThatTheManualNamesExists(t *testing.T) {
	// These belong to cobra and to ginkgo.
	known := map[string]bool{"help": true, "version": true, "focus": true, "label-filter": true, "junit-report": true, "json-report": true}
	for _, command := range everyCommand(rootCommand()) {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) { known[flag.Name] = true })
	}
	for name, text := range manualPages(t) {
		for _, flag := range regexp.MustCompile("[ (]`--([a-z0-9-]+)").FindAllStringSubmatch(text, -1) {
			if !known[flag[1]] {
				t.Errorf("%s names --%s, which no command has", name, flag[1])
			}
		}
	}
}

func TestTheReadmesFindingIsTheDemos(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	g := NewWithT(t)
	for language, page := range map[string]string{"en": "README.md", "es": "docs/es/README.md"} {
		demo := exec.CommandContext(t.Context(), "paydrill", "demo", "--lang", language)
		demo.Env = append(os.Environ(), "COLUMNS=")
		output, err := demo.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(output))
		for line := range strings.Lines(testenv.Blocks(t, testenv.Page(t, page), "text")[0].Text) {
			g.Expect(string(output)).To(ContainSubstring(strings.TrimSpace(line)))
		}
	}
}
