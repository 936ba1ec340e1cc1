// Package suggest words the error for a name that is not among the valid ones.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Nearest returns the choice that was most likely meant, or "" if none is close.
func Nearest(typed string, choices []string) string {
	const longestName = 200
	if len(typed) > longestName {
		return ""
	}
	nearest, least := "", max(2, len(typed)/3)+1
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(choice)); distance < least {
			nearest, least = choice, distance
		}
	}
	return nearest
}

// Hint offers what Nearest found, after a space. It is empty if that found nothing.
func Hint(nearest string) lang.Text {
	if nearest == "" {
		return lang.Text{}
	}
	return lang.T(" (did you mean %s?)", nearest)
}

// Unknown returns an error that names the bad value, the nearest good one and all the others.
func Unknown(what lang.Text, typed string, choices []string) error {
	return lang.Errorf("unknown %s %q%s; choose from: %s", what, typed, Hint(Nearest(typed, choices)), strings.Join(choices, ", "))
}
