package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
)

// captureFlags are on the commands that read a capture.
type captureFlags struct {
	provider providerFlag
	secret   secretFlags
	only     int
}

func (f *captureFlags) register(cmd *cobra.Command) {
	f.provider.register(cmd)
	f.secret.register(cmd)
	cmd.Flags().IntVar(&f.only, "request", 0, "take only the webhook with this `number`, as explain lists them")
}

func (f *captureFlags) options(cmd *cobra.Command, path string) (options explain.Options, err error) {
	if path == "-" && f.secret.file == "-" {
		return options, fmt.Errorf("the capture and the secret cannot both come from stdin; set PAYDRILL_SECRET")
	}
	options = explain.Options{Providers: providers.All(), Only: f.only}
	if f.provider.name != "" {
		provider, err := f.provider.load(cmd)
		if err != nil {
			return options, err
		}
		options.Providers = []*dialect.Provider{provider}
	}
	options.Secret, err = f.secret.load(cmd)
	return options, err
}

func readCaptureFile(cmd *cobra.Command, path string) (*capture.Capture, error) {
	if stdin, ok := cmd.InOrStdin().(*os.File); ok && path == "-" && term.IsTerminal(int(stdin.Fd())) {
		fmt.Fprintln(cmd.ErrOrStderr(), "Paste the request, then press Enter and Ctrl-D (on Windows, Ctrl-Z and Enter).")
	}
	data, err := readFile(cmd, path, capture.MaxSize, textfile.Text)
	if err != nil {
		return nil, err
	}
	captured, err := capture.Read(data)
	return captured, aboutCapture(path, err)
}

func aboutCapture(path string, err error) error {
	if err == nil {
		return nil
	}
	if path == "-" {
		path = "the paste"
	}
	return fmt.Errorf("%s: %w", path, err)
}
