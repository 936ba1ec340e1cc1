// Package version says which build this is.
package version

import "runtime/debug"

// release is set by the linker in release builds.
var release string

// String returns the release's version, or else what Go recorded of the module.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == "github.com/paydrill/paydrill" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
