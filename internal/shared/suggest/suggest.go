// Package suggest words the error for a name that is not among the valid ones.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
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

// Unknown returns an error that names the bad value, the nearest good one and all the others.
func Unknown(what, typed string, choices []string) error {
	hint := ""
	if nearest := Nearest(typed, choices); nearest != "" {
		hint = fmt.Sprintf(" (did you mean %s?)", nearest)
	}
	return fmt.Errorf("unknown %s %q%s; choose from: %s", what, typed, hint, strings.Join(choices, ", "))
}
