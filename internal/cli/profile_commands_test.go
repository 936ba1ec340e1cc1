package cli

import (
	"testing"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestProfileCommands(t *testing.T) {
	testenv.Slow(t)
	runScripts(t, "profiles", nil)
}
