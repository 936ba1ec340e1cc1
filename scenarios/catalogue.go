// Package scenarios judges a receiver from Go: describe it in a [Target], and pass that to [Test]
// or [Check]. The checks are here too, one file per area.
package scenarios

import (
	"slices"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// Catalogue lists the checks for a provider in the order that they run; with noKey, for events
// that are not signed yet. It is for paydrill's own use, and may change.
func Catalogue(provider *dialect.Provider, noKey bool) []judge.Check {
	authentication := slices.Concat(signatureChecks(provider), freshnessChecks(provider))
	if noKey {
		authentication = []judge.Check{noKeyCheck(provider)}
	}
	all := slices.Concat(
		[]judge.Check{validEvent(provider)},
		variantChecks(provider),
		encodingChecks(provider),
		toleranceChecks(provider),
		authentication,
		duplicateChecks(provider, noKey),
		orderChecks(provider),
		moneyChecks(provider),
		keyChecks(provider),
		confirmChecks(provider),
		timingChecks(provider),
		crashChecks(),
		[]judge.Check{validEventAgain(provider)},
	)
	var checks []judge.Check
	for _, check := range all {
		if override, ok := provider.Rules.Override(check.ID); ok && check.Role == judge.Ordinary {
			check.Level, check.Leniency = override.Level, override.Why
		}
		if check.Level != dialect.Off {
			checks = append(checks, check)
		}
	}
	return checks
}

// when returns the checks if they apply to the provider.
func when(applies bool, checks ...judge.Check) []judge.Check {
	if applies {
		return checks
	}
	return nil
}

// life returns the stories that the endpoint can be told about a payment of the usual kind.
func life(provider *dialect.Provider) books.Rules { return provider.Books(provider.UsualKind()) }

func has(provider *dialect.Provider, outcome books.Outcome) bool { return life(provider).Has(outcome) }

// softened reports whether the provider's rules make a check only a warning, or leave it out.
func softened(provider *dialect.Provider, id string) (dialect.LevelOverride, bool) {
	override, ok := provider.Rules.Override(id)
	return override, ok && override.Level != dialect.Must
}
