package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// maxSearched is the largest body for which other recipes are tried.
const maxSearched = 256 << 10

// tweak is one change to a scheme, and the lines of a profile that make it.
type tweak struct {
	lines lang.Text
	apply func(*dialect.Scheme)
}

// repair returns the fewest changes to a scheme that make a signature hold, or nil if none do.
func repair(scheme dialect.Scheme, secret string, holds func(dialect.Scheme) bool) (fewest []lang.Text) {
	var search func(scheme dialect.Scheme, parts [][]tweak, changes []lang.Text)
	search = func(scheme dialect.Scheme, parts [][]tweak, changes []lang.Text) {
		switch {
		case fewest != nil && len(changes) >= len(fewest):
		case len(parts) > 0:
			search(scheme, parts[1:], changes)
			for _, tweak := range parts[0] {
				changed := scheme
				tweak.apply(&changed)
				search(changed, parts[1:], append(slices.Clone(changes), tweak.lines))
			}
		case holds(scheme):
			fewest = changes
		}
	}
	search(scheme, [][]tweak{otherAlgorithms(scheme), otherEncoding(scheme), otherSecrets(scheme, secret), otherRecipes(scheme)}, nil)
	return fewest
}

func otherAlgorithms(scheme dialect.Scheme) (tweaks []tweak) {
	for _, other := range dialect.Algorithms() {
		if other != scheme.Algorithm && other.Shared() == scheme.Algorithm.Shared() && other.Plain() == scheme.Algorithm.Plain() {
			tweaks = append(tweaks, tweak{lang.Raw("algorithm: " + string(other)), func(s *dialect.Scheme) { s.Algorithm = other }})
		}
	}
	return tweaks
}

func otherEncoding(scheme dialect.Scheme) []tweak {
	other := dialect.Hex
	if scheme.Encoding == dialect.Hex {
		other = dialect.Base64
	}
	return []tweak{{lang.T("the signature's encoding: %s", other), func(s *dialect.Scheme) { s.Encoding = other }}}
}

func otherSecrets(scheme dialect.Scheme, secret string) (tweaks []tweak) {
	if !scheme.Algorithm.Shared() {
		return nil
	}
	// A prefix that the profile does not name is a part of the secret, so it is not shown.
	prefix := cmp.Or(scheme.Secret.Prefix, secret[:strings.LastIndex(secret, "_")+1])
	shown := lang.Raw(scheme.Secret.Prefix)
	if shown.IsZero() {
		shown = lang.T("<up to its last _>")
	}
	for _, encoding := range []dialect.Encoding{dialect.Text, dialect.Hex, dialect.Base64} {
		tweaks = append(tweaks, tweak{
			lang.Raw("secret: {encoding: " + string(encoding) + "}"),
			func(s *dialect.Scheme) { s.Secret = dialect.SecretFormat{Encoding: encoding} },
		}, tweak{
			lang.T("secret: {encoding: %s, strip_prefix: true, prefix: %s}", encoding, shown),
			func(s *dialect.Scheme) {
				s.Secret = dialect.SecretFormat{Encoding: encoding, Prefix: prefix, StripPrefix: true}
			},
		})
	}
	return tweaks
}

func otherRecipes(scheme dialect.Scheme) (tweaks []tweak) {
	recipes := []dialect.Template{"{body}"}
	if scheme.Stamped() {
		for _, separator := range []dialect.Template{".", "\n", ":", ""} {
			recipes = append(recipes, "{timestamp}"+separator+"{body}", "{body}"+separator+"{timestamp}")
		}
	}
	for _, recipe := range recipes {
		if scheme.Algorithm.Plain() {
			recipe += "{secret}"
		}
		tweaks = append(tweaks, tweak{lang.Raw(fmt.Sprintf("signed: %q", recipe)), func(s *dialect.Scheme) { s.Signed = recipe }})
	}
	return tweaks
}
