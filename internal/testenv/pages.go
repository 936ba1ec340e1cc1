package testenv

import (
	"os"
	"path/filepath"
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
