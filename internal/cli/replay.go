package cli

import (
	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/provider/keycache"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/support/replay"
)

type replayFlags struct {
	captureFlags
	sending       senderFlags
	source        replaySourceFlags
	to            string
	resign, print bool
}

func replayCommand() *cobra.Command {
	var f replayFlags
	cmd := &cobra.Command{
		Use:   "replay FILE --to URL",
		Short: "Send a captured webhook again, byte for byte or signed afresh",
		Long: `replay sends each webhook in a capture to --to, in order, and never to a host that the capture names.

FILE is anything that explain reads, or the URL of a running sink or sandbox. An old timestamp makes a correct
receiver refuse the exact bytes; --resign signs the same body with the present time.

It exits 1 if the receiver does not accept every request.`,
		Example: `  paydrill replay ticket.txt --to http://localhost:3000/webhook
  paydrill replay ticket.txt --to http://localhost:3000/webhook --resign --secret-file secret.txt
  paydrill replay http://127.0.0.1:4781 --to http://localhost:3000/webhook`,
		Args: needs(1, 1),
		RunE: f.run,
	}
	f.register(cmd)
	f.sending.register(cmd)
	f.source.register(cmd)
	cmd.Flags().StringVar(&f.to, "to", "", "the receiver's `URL`")
	cmd.Flags().BoolVar(&f.resign, "resign", false, "sign again, with the present time and your secret")
	cmd.Flags().BoolVar(&f.print, "print", false, "print each request as a curl command, and send nothing")
	return cmd
}

func (f *replayFlags) run(cmd *cobra.Command, args []string) error {
	if f.to == "" {
		return lang.Errorf("--to is missing; a replay goes only to the URL that you give, never to one in the capture")
	}
	target, err := sender.ParseURL(f.to)
	if err != nil {
		return lang.Errorf("--to: %w", err)
	}
	options, err := f.options(cmd, args)
	if err != nil {
		return err
	}
	sending, err := f.sending.options(cmd)
	if err != nil {
		return err
	}
	client, err := sender.New(sending)
	if err != nil {
		return err
	}
	defer client.Close()
	captured, err := f.source.read(cmd, client, args[0], options)
	if err != nil {
		return err
	}
	items, err := replay.Plan(captured, target, options)
	if err != nil {
		return aboutCapture(args[0], err)
	}
	accepted, err := replay.Run{
		Client: client, Redactor: redact.New(target.String(), sending.Headers, options.Secret), Secret: options.Secret, KeyDir: keycache.DefaultDir(),
		Language: languageOf(cmd), Resign: f.resign, Print: f.print, Out: cmd.OutOrStdout(), Notes: cmd.ErrOrStderr(),
	}.Send(cmd.Context(), items)
	if err == nil && !accepted {
		return errAtFault
	}
	return err
}
