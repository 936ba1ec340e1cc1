// Package gomegaenv keeps Gomega from reading the environment, where a bad duration makes it panic
// before main starts. Those variables are meant for the user's own tests.
//
// Go initialises the packages that are ready in the order of their paths. This one needs only os,
// and Gomega also needs net/http, which needs os and sorts later; so this one always comes first.
package gomegaenv

import "os"

var _ = forget(
	"GOMEGA_DEFAULT_EVENTUALLY_TIMEOUT", "GOMEGA_DEFAULT_EVENTUALLY_POLLING_INTERVAL",
	"GOMEGA_DEFAULT_CONSISTENTLY_DURATION", "GOMEGA_DEFAULT_CONSISTENTLY_POLLING_INTERVAL",
	"GOMEGA_ENFORCE_DEFAULT_TIMEOUTS_WHEN_USING_CONTEXTS",
)

func forget(names ...string) struct{} {
	for _, name := range names {
		_ = os.Unsetenv(name) // it fails only for a name that cannot exist
	}
	return struct{}{}
}
