//go:build unix

package examples_test

import (
	"testing"

	"github.com/paydrill/paydrill/internal/testenv"
)

func TestExamplesPassTwiceInARow(t *testing.T) {
	paydrill := testenv.Binary(t)
	for _, name := range []string{"Express", "Flask", "PHP", "Go"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShell(t, paydrill)
			command := s.startExample(name)
			for range 2 { // the receiver remembers the first run's ids and keys
				s.check(command, patience).expectPass(t)
			}
		})
	}
}

// patience keeps a loaded machine from looking like a lost event.
const patience = "--settle 10s"
