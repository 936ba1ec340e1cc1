package conformance

import (
	"flag"
	"os"
	"testing"

	"github.com/paydrill/paydrill/internal/cli"
)

// go test cannot know that a receiver has changed, and would answer with the last pass.
// It keeps no result of a test that leaves it no log of its inputs.
func TestMain(m *testing.M) {
	flag.Parse()
	_ = flag.Set("test.testlogfile", "") // package testing has defined it
	m.Run()
}

func TestConformance(t *testing.T) {
	// go test and ginkgo start in this folder, but paths and commands are written for the top of the clone.
	if _, err := os.Stat("conformance_test.go"); err == nil {
		t.Chdir("../..")
	}
	targets, language, err := cli.Configured(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	run(t, targets, language)
}
