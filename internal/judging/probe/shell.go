package probe

import (
	"context"
	"os/exec"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// CheckShell says why no command can be run on this machine, if none can.
func CheckShell() error {
	program := shell(context.Background(), "").Path
	if _, err := exec.LookPath(program); err != nil {
		return lang.Errorf("there is no %s here to run a command, as in paydrill's container image; use --probe-url and --prepare-url, their -sql forms or --restart-url, or run paydrill where there is a shell", program)
	}
	return nil
}
