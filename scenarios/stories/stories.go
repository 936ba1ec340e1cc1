// Package stories holds the scenario files that come with paydrill, each a story that support meets.
package stories

import (
	"embed"
	"io/fs"
)

//go:embed *.yaml
var files embed.FS

// FS returns the files. Each is named after its scenario, as in reversal-first.yaml.
func FS() fs.FS { return files }
