package dialect

import (
	"path"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Rules is what a provider asks of receivers, beyond what its Scheme and Delivery imply.
type Rules struct {
	// DedupeKey lists the values that together name an event, as Template text such as "{field:id}".
	DedupeKey Template
	// DedupeAdvice names that key for a person.
	DedupeAdvice lang.Text
	Levels       []LevelOverride
	// Notes go in every report: traps in the provider's own rules, and the like.
	Notes []lang.Text
}

// Level is how hard a rule is judged.
type Level string

// The levels. A check that is Off is left out.
const (
	Must   Level = "must"
	Should Level = "should"
	Off    Level = "off"
)

// LevelOverride changes the level of the checks whose id matches a glob.
type LevelOverride struct {
	Checks string
	Level  Level
	Why    lang.Text
}

// Override returns the first override that applies to a check.
func (r Rules) Override(id string) (LevelOverride, bool) {
	for _, override := range r.Levels {
		if MatchCheck(override.Checks, id) {
			return override, true
		}
	}
	return LevelOverride{}, false
}

// MatchCheck reports whether a check id matches a glob, in which * also crosses the slash.
// An area's name alone matches all its checks.
func MatchCheck(glob, id string) bool {
	flatten := func(text string) string { return strings.ReplaceAll(strings.ToLower(text), "/", " ") }
	glob = strings.TrimSuffix(strings.TrimSpace(glob), "/")
	area, _, _ := strings.Cut(id, "/")
	matched, _ := path.Match(flatten(glob), flatten(id))
	return matched || strings.EqualFold(glob, area)
}
