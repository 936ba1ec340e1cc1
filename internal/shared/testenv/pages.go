package testenv

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Generated fails the test unless a file of the checkout holds the given text. With
// PAYDRILL_UPDATE=1 it writes the file instead.
func Generated(t testing.TB, path, text string) {
	t.Helper()
	file := filepath.Join(Root(t), path)
	if os.Getenv("PAYDRILL_UPDATE") != "" {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if kept, err := os.ReadFile(file); err != nil || string(kept) != text {
		t.Errorf("%s is out of date; run this test with PAYDRILL_UPDATE=1", path)
	}
}

// Page returns the text of a file of the checkout.
func Page(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(Root(t), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Block is a fenced block of a Markdown page. Its Text ends with a line break.
type Block struct{ Language, Title, Text string }

var fenced = regexp.MustCompile("(?ms)^```(\\w+)(?: title=\"(.*?)\")?\n(.*?)^```$")

// Blocks returns the fenced blocks in the given languages, or in any. It fails the test if there is none.
func Blocks(t testing.TB, markdown string, languages ...string) (blocks []Block) {
	t.Helper()
	for _, match := range fenced.FindAllStringSubmatch(markdown, -1) {
		if len(languages) == 0 || slices.Contains(languages, match[1]) {
			blocks = append(blocks, Block{match[1], match[2], match[3]})
		}
	}
	if len(blocks) == 0 {
		t.Fatalf("found no fenced block %q in %.60q", languages, markdown)
	}
	return blocks
}

// Code returns the text of the blocks in one language, between a heading of a page and the next one.
func Code(t testing.TB, path, heading, language string) (texts []string) {
	t.Helper()
	_, section, _ := strings.Cut(Page(t, path), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	for _, block := range Blocks(t, section, language) {
		texts = append(texts, block.Text)
	}
	return texts
}
