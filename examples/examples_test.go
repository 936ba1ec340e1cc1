//go:build unix

package examples_test

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestExamplesPassTwiceInARow(t *testing.T) {
	paydrill := testenv.Binary(t)
	for _, name := range []string{"Express", "Flask", "PHP", "Go"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShell(t, paydrill)
			command := s.startExample(name)
			for range 2 { // the receiver remembers the first run's ids and keys
				r := s.check(command, patience)
				r.expectPass(t)
				r.expectNoFinding(t, "money/settlement", "money/amount-largest", "money/failed")
			}
		})
	}
}

// patience keeps a loaded machine from looking like a lost event.
const patience = "--settle 10s"

// The guide's commands run as one script, which stops at the first that does not exit 0.
func TestTheIntegratorsGuide(t *testing.T) {
	t.Parallel()
	g, s := NewWithT(t), newShell(t, testenv.Binary(t))
	s.startExample("Go")
	guide := testenv.Page(t, "docs/integrators.md")
	script, shown := "cd \"$0\"\nexport PAYDRILL_SETTLE=10s\n", "(?s)"
	for _, block := range testenv.Blocks(t, guide) {
		if block.Language == "sh" {
			script += block.Text
		} else {
			shown += regexp.QuoteMeta(strings.TrimSpace(block.Text)) + ".*"
		}
	}
	command := s.command(script)
	command.Args = append(command.Args, t.TempDir())
	output, err := command.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))
	g.Expect(string(output)).To(MatchRegexp(shown))
}
