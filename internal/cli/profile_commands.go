package cli

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/profile"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/terminal"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// profileCommands go under `paydrill providers`.
func profileCommands() []*cobra.Command {
	return []*cobra.Command{newProfileCommand(), verifyProfileCommand(), {
		Use:     "schema",
		Short:   "Print the JSON Schema of a profile, for editors",
		Example: "  paydrill providers schema > profile.schema.json",
		Args:    needs(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return writeFile(cmd, "-", profile.Schema()) },
	}}
}

func newProfileCommand() *cobra.Command {
	var from, out string
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a commented profile to start a new provider from",
		Long:  "Write NAME.yaml, a profile that works as it is and says what to change. An existing file is never replaced.",
		Example: `  paydrill providers new acme
  paydrill providers new acme --from standard-webhooks`,
		Args:              needs(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			name := strings.TrimSuffix(args[0], ".yaml")
			text, err := profile.Starter(name, from)
			if err != nil {
				return err
			}
			if out == "-" {
				return writeFile(cmd, out, text)
			}
			if out == "" {
				out = strings.ToLower(name) + ".yaml"
			}
			if err := writeNewProfile(out, text); err != nil {
				return err
			}
			tell(cmd, lang.T("Wrote %s. Edit it, and test it against a request that the provider sent:\n"+
				"  paydrill providers verify CAPTURE --provider %[1]s --secret-file secret.txt", out))
			return nil
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "copy a shipped `profile`: "+strings.Join(profile.ShippedNames(), ", "))
	cmd.Flags().StringVar(&out, "out", "", "the `file` to write, or - for stdout (default NAME.yaml)")
	completeWith(cmd, "from", profile.ShippedNames()...)
	return cmd
}

func writeNewProfile(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return lang.Errorf("%s is already there; remove it, or name another file with --out", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

// mostVerified keeps the answer for a long capture quick and short.
const mostVerified = 20

func verifyProfileCommand() *cobra.Command {
	var provider providerFlag
	var secret secretFlags
	var jwks string
	cmd := &cobra.Command{
		Use:   "verify CAPTURE",
		Short: "Test a profile against a request that the real provider sent",
		Long: `Test a profile against a request that the real provider sent, and its secret. Nothing is sent.
If the signature does not match, other algorithms, encodings and recipes are tried, and the one that does is named.

CAPTURE is a file in any form that explain reads, or - for stdin. Exits 1 if the profile is wrong.`,
		Example: `  paydrill providers verify request.txt --provider ./acme.yaml --secret-file secret.txt
  paydrill providers verify request.txt --provider ./acme.yaml --jwks keys.json`,
		Args: needs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := provider.load(cmd)
			if err != nil {
				return err
			}
			given, err := secret.load(cmd)
			if err != nil {
				return err
			}
			keys, err := profileKeys(cmd, loaded, given, jwks)
			if err != nil {
				return err
			}
			requests, err := signedRequests(cmd, args[0], loaded)
			if err != nil {
				return err
			}
			return printComparisons(cmd, loaded, requests, keys, redact.New("", nil, given))
		},
	}
	provider.register(cmd)
	secret.register(cmd)
	cmd.Flags().StringVar(&jwks, "jwks", "", "a `file` with the provider's published keys; for one public key as PEM, use --secret-file")
	return cmd
}

func profileKeys(cmd *cobra.Command, provider *dialect.Provider, secret, jwks string) ([]dialect.Key, error) {
	switch shared := provider.Scheme.Algorithm.Shared(); {
	case shared && secret == "":
		return nil, lang.Errorf("the secret that signed the capture is missing: pass --secret or --secret-file, or set PAYDRILL_SECRET")
	case shared: // not decoded here, since how to decode it is one of the things under test
		return []dialect.Key{{Secret: secret}}, nil
	case jwks != "":
		text, err := readFile(cmd, jwks, maxJWKSFile, textfile.Text)
		if err != nil {
			return nil, err
		}
		return dialect.ParseJWKS(text)
	case secret == "":
		return nil, lang.Errorf("the provider's public key is missing: pass --jwks, or --secret-file with a PEM file")
	}
	key, err := provider.Scheme.KeyFrom(secret)
	return []dialect.Key{key}, err
}

// signedRequests returns a capture's requests that are signed as the profile says, or else its first.
func signedRequests(cmd *cobra.Command, path string, provider *dialect.Provider) ([]capture.Request, error) {
	captured, err := readCaptureFile(cmd, path)
	if err != nil {
		return nil, err
	}
	if len(captured.Requests) == 0 {
		return nil, lang.Errorf("%s holds no request with a body; capture one with paydrill sink", path)
	}
	signed := slices.DeleteFunc(slices.Clone(captured.Requests), func(r capture.Request) bool { return len(provider.Scheme.Signatures(r.Request)) == 0 })
	if len(signed) == 0 {
		return captured.Requests[:1], nil
	}
	return signed, nil
}

func printComparisons(cmd *cobra.Command, provider *dialect.Provider, requests []capture.Request, keys []dialect.Key, redactor *redact.Redactor) error {
	const agreementWidth, partWidth = 7, 12
	wrong := false
	for i, request := range requests[:min(len(requests), mostVerified)] {
		if len(requests) > 1 {
			tell(cmd, lang.T("Request %d of %d", i+1, len(requests)))
		}
		var screen terminal.Screen
		for _, found := range profile.Compare(provider, request.Request, keys) {
			lead := terminal.Pad(say(cmd, found.Agreement.Text()), agreementWidth) + terminal.Pad(found.Part, partWidth)
			screen.Paragraph(lead, redactor.Text(found.Text.In(languageOf(cmd))))
			wrong = wrong || found.Agreement == profile.Wrong
		}
		screen.Line()
		if err := screen.Print(cmd.OutOrStdout()); err != nil {
			return err
		}
	}
	if len(requests) > mostVerified {
		tell(cmd, lang.T("Only the first %d were looked at.", mostVerified))
	}
	if wrong {
		tell(cmd, lang.T("The profile does not match the capture."))
		return errAtFault
	}
	tell(cmd, lang.T("The profile matches the capture."))
	return nil
}
