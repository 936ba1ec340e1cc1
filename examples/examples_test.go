//go:build unix

package examples_test

import (
	"testing"
)

func TestExamplesPassAndPassAgain(t *testing.T) {
	t.Parallel()
	for name, ownChecks := range map[string][]string{
		"Express": {"money/refund-whole", "money/expired", "money/early-event"},
		"Flask":   {"money/amount-cents", "money/unknown", "money/early-event"},
		"PHP":     {"money/amount-cents", "money/refund-whole", "money/no-amount", "money/early-event"},
		"Go":      {"money/amount-cents", "money/refund-whole", "money/no-amount", "money/early-event"},
		"Stripe Checkout": {
			"money/amount-cents", "money/currency", "money/refund-parts-reordered", "money/dispute-lost", "money/dispute-won",
			"money/older-attempt-fails", "money/siblings-together", "money/return-page", "money/other-app",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShell(t)
			command := s.startExample(name)
			r := s.check(command, patience)
			r.expectPass(t)
			r.expectNoFinding(t, append(ownChecks, "money/settlement", "money/amount-largest", "money/failed")...)
			// The receiver remembers the first run's ids and keys.
			s.check(command, patience, "--only duplicate/once-repeat,money/settlement").expectNoFinding(t, "duplicate/once-repeat", "money/settlement")
		})
	}
}

// patience keeps a loaded machine from looking like a lost event.
const patience = "--settle 10s"
