// Command paydrill is a sandbox and conformance harness for payment webhook receivers.
package main

import (
	"os"

	// Mozilla's CA roots, used only where the system has none, as in the container image.
	_ "golang.org/x/crypto/x509roots/fallback"

	"github.com/paydrill/paydrill/internal/cli"
)

func main() { os.Exit(cli.Main()) }
