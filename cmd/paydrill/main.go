// Command paydrill is a sandbox and conformance harness for payment webhook receivers.
package main

import (
	"os"

	"github.com/paydrill/paydrill/internal/cli"
)

func main() { os.Exit(cli.Main()) }
