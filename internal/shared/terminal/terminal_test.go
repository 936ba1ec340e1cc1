package terminal_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/terminal"
)

func TestATableLinesUpAnyTextAndWrapsItsLastColumn(t *testing.T) {
	g, s := NewWithT(t), &terminal.Screen{Width: 30}
	s.Table([][]string{{"a heading widens nothing"}, {"año", "支払", "one two three --four-five"}, {"a\nb\x1b", "x", ""}})
	var out strings.Builder
	g.Expect(s.Print(&out)).To(Succeed())
	g.Expect(out.String()).To(Equal(`a heading widens nothing
año      支払  one two three
               --four-five
a b\x1b  x
`))
}

func TestAGuardDisarmsWhatARunnerWouldObey(t *testing.T) {
	for text, want := range map[string]string{
		"::error::a":              `:\:error::a`,
		"a\n \u00a0::add-mask::b": "a\n \u00a0:\\:add-mask::b",
		"a\r::error::b":           "a\r:\\:error::b",
		"a ##[error]b ##vso[c]":   `a ##\[error]b ##vso\[c]`,
		"http://[::1]/ ## a [b]":  "http://[::1]/ ## a [b]",
	} {
		var out strings.Builder
		guarded := terminal.Guard(&out)
		fmt.Fprint(guarded, text)
		fmt.Fprint(terminal.Exact(guarded), text)
		NewWithT(t).Expect(out.String()).To(Equal(want + text))
	}
}

func TestProgressFitsItsTerminalAndLeavesALogAlone(t *testing.T) {
	var screen, log strings.Builder
	for _, progress := range []terminal.Progress{{Out: &screen, Width: 18}, {Out: &log}} {
		progress.Show(0.5, "3/6 signature")
		progress.Clear()
	}
	NewWithT(t).Expect([]string{screen.String(), log.String()}).To(HaveExactElements("\r\x1b[K█████░░░░░ 3/6 s…\r\x1b[K", ""))
}
