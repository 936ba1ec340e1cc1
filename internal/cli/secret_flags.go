package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/textfile"
)

const maxSecretFile = 64 << 10

// secretFlags are --secret and --secret-file and, where a command signs, --no-key.
type secretFlags struct {
	secret string
	file   string
	noKey  bool
}

func (f *secretFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.secret, "secret", "", "the webhook `secret`; PAYDRILL_SECRET keeps it out of your shell's history")
	cmd.Flags().StringVar(&f.file, "secret-file", "", "read the secret from a `file`")
	rivals(cmd.Flags(), "secret", "secret-file")
}

func (f *secretFlags) registerWithNoKey(cmd *cobra.Command) {
	f.register(cmd)
	cmd.Flags().BoolVar(&f.noKey, "no-key", false, "act as the provider does before a key is registered: send unsigned events")
	rivals(cmd.Flags(), "secret", "secret-file", "no-key")
}

// load returns the secret, or "" if none was given.
func (f *secretFlags) load(cmd *cobra.Command) (string, error) {
	if f.file == "" {
		return f.secret, nil
	}
	text, err := readFile(cmd, f.file, maxSecretFile, textfile.Text)
	if err != nil {
		return "", err
	}
	secret := strings.TrimSpace(string(text))
	switch {
	case secret == "":
		return "", lang.Errorf("the secret file %s is empty", f.file)
	case strings.ContainsAny(secret, "\r\n") && !strings.HasPrefix(secret, "-----BEGIN"):
		return "", lang.Errorf("the secret file %s has several lines; it should hold the secret alone", f.file)
	}
	return secret, nil
}
