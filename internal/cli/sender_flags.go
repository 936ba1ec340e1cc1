package cli

import (
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/shared/textfile"
)

const maxCAFile = 4 << 20

// senderFlags are on every command that sends.
type senderFlags struct {
	headers     []string
	caCert      string
	insecure    bool
	allowRemote bool
}

func (f *senderFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "add a header, written `'Name: value'`, to every request; may be repeated")
	flags.StringVar(&f.caCert, "ca-cert", "", "also trust the certificates in this PEM `file`")
	flags.BoolVar(&f.insecure, "insecure", false, "do not verify the receiver's TLS certificate")
	flags.BoolVar(&f.allowRemote, "allow-remote", false, "allow a target that is neither loopback nor private; a valid event can move money")
}

func (f *senderFlags) options(cmd *cobra.Command) (sender.Options, error) {
	options := sender.Options{Insecure: f.insecure, Proxy: http.ProxyFromEnvironment, InContainer: inContainer()}
	if f.allowRemote {
		options.Reach = sender.Anywhere
	}
	var err error
	if options.Headers, err = parseHeaders("--header", f.headers); err != nil {
		return options, err
	}
	if f.caCert != "" {
		if options.CACert, err = readFile(cmd, f.caCert, maxCAFile, textfile.Text); err == nil && len(options.CACert) == 0 {
			err = lang.Errorf("the CA file %s is empty", f.caCert)
		}
	}
	return options, err
}

// parseHeaders never repeats a value in its errors, since it may be a credential.
func parseHeaders(flag string, lines []string) (wire.Header, error) {
	headers := wire.Header{}
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) {
			return nil, lang.Errorf("%s takes 'Name: value', with no space in the name", flag)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, lang.Errorf("the value of %s %s holds a line break or a control character", flag, name)
		}
		headers[name] = append(headers[name], value)
	}
	return headers, nil
}

// inContainer looks for the files that Docker and Podman leave, and for Kubernetes' variable.
func inContainer() bool {
	for _, path := range []string{"/.dockerenv", "/run/.containerenv"} {
		if _, err := os.Stat(path); err == nil {
			return true
		}
	}
	return os.Getenv("KUBERNETES_SERVICE_HOST") != ""
}
