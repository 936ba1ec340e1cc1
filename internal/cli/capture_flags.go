package cli

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/paydrill/paydrill/harness/providers"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
)

// captureFlags are on the commands that read a capture.
type captureFlags struct {
	provider        providerFlag
	secret          secretFlags
	only            int
	paymentID, path string
}

func (f *captureFlags) register(cmd *cobra.Command) {
	f.provider.register(cmd)
	f.secret.register(cmd)
	cmd.Flags().IntVar(&f.only, "request", 0, "take only the webhook with this `number`, as explain lists them")
	cmd.Flags().StringVar(&f.paymentID, "payment-id", "", "take only what is about the payment with this `id`")
	cmd.Flags().StringVar(&f.path, "path", "", "take only what was sent to this `route`, such as /webhooks/pagos")
}

func (f *captureFlags) options(cmd *cobra.Command, paths []string) (options explain.Options, err error) {
	if slices.Contains(paths, "-") && f.secret.file == "-" {
		return options, lang.Errorf("the capture and the secret cannot both come from stdin; set PAYDRILL_SECRET")
	}
	options = explain.Options{Providers: providers.All(), Only: f.only}
	// In the settings and the environment these two are for send and sink, and would hide most of a ticket.
	if typedFlag(cmd.Flags().Lookup("payment-id")) {
		options.PaymentID = strings.TrimSpace(f.paymentID)
	}
	if typedFlag(cmd.Flags().Lookup("path")) {
		options.Path = strings.TrimSpace(f.path)
	}
	if f.provider.name != "" {
		provider, err := f.provider.load(cmd)
		if err != nil {
			return options, err
		}
		options.Providers, options.Others = []*dialect.Provider{provider}, options.Providers
	}
	options.Secret, err = f.secret.load(cmd)
	return options, err
}

// readTicket reads files together, in any form, and shows its progress through large ones.
func readTicket(cmd *cobra.Command, paths []string, options explain.Options) (*capture.Capture, error) {
	var files []explain.File
	var read atomic.Int64
	var size int64
	for i, path := range paths {
		if slices.ContainsFunc(paths[:i], func(earlier string) bool { return earlier == path || isSameFile(earlier, path) }) {
			continue // or each delivery would seem to have come twice
		}
		source := cmd.InOrStdin()
		if askForPaste(cmd, path); path != "-" {
			file, err := os.Open(path)
			if err != nil {
				return nil, cannotRead(path, err)
			}
			defer file.Close()
			turnOf(cmd).noteInput(file.Stat())
			if info, err := file.Stat(); err == nil && info.IsDir() {
				return nil, lang.Errorf("%s is a folder; name the files in it, as in %s", path, filepath.Join(path, "*"))
			} else if err == nil {
				size += info.Size()
			}
			source = file
		}
		files = append(files, explain.File{Name: say(cmd, captureName(path)), Text: countedReader{source, &read}})
	}
	defer liveProgress(cmd.ErrOrStderr(), func() (float64, string) {
		if done := read.Load(); done > capture.MaxPaste {
			return min(1, float64(done)/float64(max(size, done))), say(cmd, lang.T("%d MiB read", done>>20))
		}
		return 0, ""
	})()
	return explain.Read(cmd.Context(), files, options)
}

type countedReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countedReader) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	r.count.Add(int64(n))
	return n, err
}

func askForPaste(cmd *cobra.Command, path string) {
	if stdin, ok := cmd.InOrStdin().(*os.File); ok && path == "-" && term.IsTerminal(int(stdin.Fd())) {
		remark(cmd, lang.T("Paste the request, then press Enter and Ctrl-D (on Windows, Ctrl-Z and Enter)."))
	}
}

// readCaptureFile reads only the documented forms, which need no provider to be known.
func readCaptureFile(cmd *cobra.Command, path string) (*capture.Capture, error) {
	askForPaste(cmd, path)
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
	return lang.Errorf("%s: %w", captureName(path), err)
}

func captureName(path string) lang.Text {
	if path == "-" {
		return lang.T("the paste")
	}
	return lang.Raw(path)
}
