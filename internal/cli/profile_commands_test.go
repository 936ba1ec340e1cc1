package cli

import "testing"

func TestProfileCommands(t *testing.T) { runScripts(t, "profiles", nil) }
