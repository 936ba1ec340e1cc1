package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/internal/support/explain"
)

const maxJWKSFile = 1 << 20

type explainFlags struct {
	captureFlags
	otherSecret, jwks, receivedAt, computed, json, scenario string
	reply                                                   bool
}

func explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain FILE...",
		Short: "Say what a customer's webhooks, logs or tables show, and whose fault it is",
		Long: `explain finds the webhooks in what a customer sent, judges each signature and its freshness, and says what went
wrong payment by payment. It works offline.

FILE, or - for a paste, may be any text: a log, an access log, a chat, a table as CSV, raw HTTP, a curl command, a HAR
file, a tool's export, or a provider's list of events. Several files are read together.

It exits 1 if a signature is invalid or absent, and 2 if nothing could be read well enough to judge.`,
		Example: `  paydrill explain ticket.txt --secret-file secret.txt
  paydrill explain ticket.txt --secret-file secret.txt --computed e036bccb… --reply --lang es
  paydrill explain app.log --payment-id 7d03be51c9aa --scenario ticket.yaml
  paydrill explain events.json credits.csv
  paydrill explain access.log --path /webhooks/pagos`,
		Args: needs(1, 100),
		RunE: f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.otherSecret, "other-secret", "", "also try this `secret`: the other rail's, or the one before a rotation")
	flags.StringVar(&f.jwks, "jwks", "", "verify with the public keys in this JWKS `file`")
	flags.StringVar(&f.receivedAt, "received-at", "", "the `time` at which the request arrived, such as 2026-07-28T15:21:35-05:00")
	flags.StringVar(&f.computed, "computed", "", "the `signature` that the receiver computed; names the mistake that yields it")
	flags.StringVar(&f.json, "json", "", "also write the result as JSON to this `file`; - puts it on stdout, alone")
	flags.StringVar(&f.scenario, "scenario", "", "also write a scenario that reproduces it to this `file`, for paydrill run")
	flags.BoolVar(&f.reply, "reply", false, "print only the reply for the customer")
	return cmd
}

func (f *explainFlags) run(cmd *cobra.Command, args []string) error {
	options, err := f.explainOptions(cmd, args)
	if err != nil {
		return err
	}
	captured, err := readTicket(cmd, args, options)
	if err != nil {
		return err
	}
	explanation, err := explain.Explain(captured, options)
	if err != nil {
		return aboutCapture(strings.Join(args, ", "), err)
	}
	if err := errors.Join(f.writeScenario(cmd, captured, options), f.write(cmd, explanation)); err != nil {
		return err
	}
	if explanation.AtFault() {
		return errAtFault
	}
	if explanation.Unjudged() {
		return lang.Errorf("no signature could be judged from this copy")
	}
	return nil
}

func (f *explainFlags) explainOptions(cmd *cobra.Command, paths []string) (explain.Options, error) {
	options, err := f.options(cmd, paths)
	if err != nil {
		return options, err
	}
	for _, output := range []string{f.json, f.scenario} {
		if slices.ContainsFunc(append([]string{f.secret.file}, paths...), func(input string) bool { return isSameFile(output, input) }) {
			return options, lang.Errorf("writing %s would overwrite an input; choose another name", output)
		}
	}
	if f.reply && (f.json == "-" || f.scenario == "-") || f.json != "" && f.json == f.scenario {
		return options, lang.Errorf("--reply, --json and --scenario each need a place of their own; name a file")
	}
	options.OtherSecret, options.Computed = f.otherSecret, f.computed
	options.Language = languageOf(cmd)
	if f.receivedAt != "" {
		if options.ReceivedAt, err = capture.ParseMoment(f.receivedAt); err != nil {
			return options, lang.Errorf("--received-at: %w", err)
		}
	}
	if f.jwks == "" {
		return options, nil
	}
	text, err := readFile(cmd, f.jwks, maxJWKSFile, textfile.Text)
	if err != nil {
		return options, err
	}
	options.Keys, err = dialect.ParseJWKS(text)
	return options, aboutCapture(f.jwks, err)
}

func isSameFile(one, other string) bool {
	first, err := os.Stat(one)
	second, otherErr := os.Stat(other)
	return err == nil && otherErr == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

func (f *explainFlags) write(cmd *cobra.Command, explanation *explain.Explanation) error {
	if f.json != "" {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		if err := errors.Join(encoder.Encode(explanation), writeFile(cmd, f.json, text.Bytes())); err != nil {
			return err
		}
	}
	if f.json == "-" || f.scenario == "-" {
		return nil
	}
	if f.reply {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), redact.Printable(explanation.Reply))
		return err
	}
	screen := terminalFor(cmd.OutOrStdout())
	return explanation.WriteText(cmd.OutOrStdout(), screen.Width, screen.Colour)
}

func (f *explainFlags) writeScenario(cmd *cobra.Command, captured *capture.Capture, options explain.Options) error {
	if f.scenario == "" {
		return nil
	}
	scenario, err := explain.Reproduce(captured, options)
	if err != nil {
		return lang.Errorf("--scenario: %w", err)
	}
	text, err := scenario.YAML()
	if err == nil {
		err = writeFile(cmd, f.scenario, text)
	}
	if err == nil && f.scenario != "-" {
		remark(cmd, lang.T("Wrote the scenario. Play it with: %s", sender.Command("paydrill", "run", f.scenario)))
	}
	return err
}
