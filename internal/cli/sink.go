package cli

import (
	"errors"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/sandbox/inspector"
	"github.com/paydrill/paydrill/internal/sandbox/sinkapi"
	"github.com/paydrill/paydrill/internal/shared/browserguard"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/sink"
)

const defaultSinkAddress = "127.0.0.1:4781"

type sinkFlags struct {
	listen    listenFlags
	provider  providerFlag
	secret    secretFlags
	sender    senderFlags
	options   sink.Options
	jwks      string
	mebibytes uint32
	quiet     bool
}

func sinkCommand() *cobra.Command {
	var f sinkFlags
	cmd := &cobra.Command{
		Use:   "sink",
		Short: "Record requests byte for byte, then list, wait for or export them",
		Long: `Records every request, on any path but /_control, and answers 200. The first line on stdout is its base URL.
With a provider and its key, it verifies each signature. With --forward, your receiver gets each request and gives the answer.

Its subcommands read a sink that is running. With --server, they read a sandbox's own sink too.`,
		Example: `  paydrill sink --provider bolivar --secret "$SECRET"
  paydrill sink --forward http://localhost:3000/webhook --data .paydrill
  paydrill sink export requests.har`,
		Args: noOtherCommand,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.listen.registerWithToken(cmd, defaultSinkAddress)
	flags.StringVar(&f.options.DataDir, "data", "", "keep the requests in this `folder` (default: in memory)")
	f.provider.register(cmd)
	f.secret.register(cmd)
	flags.StringVar(&f.jwks, "jwks", "", "verify with the public keys in this JWKS `file`")
	rivals(flags, "secret", "secret-file", "jwks")
	flags.StringVar(&f.options.Forward, "forward", "", "pass each request on to this `URL`, and its answer back")
	flags.IntVar(&f.options.MaxRequests, "max-requests", sink.DefaultMaxRequests, "drop the oldest requests past this `number`")
	flags.Uint32Var(&f.mebibytes, "max-mib", sink.DefaultMaxBytes>>20, "drop the oldest requests past this `size`, in MiB")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "do not log each request")
	f.sender.register(cmd)
	_ = cmd.MarkFlagDirname("data") // the flag exists
	cmd.AddCommand(sinkRequestCommands()...)
	return cmd
}

func (f *sinkFlags) run(cmd *cobra.Command) (err error) {
	options, err := f.read(cmd)
	if err != nil {
		return err
	}
	listener, err := f.listen.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	if !f.quiet {
		log := startServerLog(cmd)
		defer log.stop()
		options.OnRequest = func(request sink.Request) { log.add(func() lang.Text { return sinkLine(request) }) }
	}
	recorder, err := sink.New(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, recorder.Close()) }()
	return serveUntilStopped(cmd, listener, sinkHandler(recorder, options, f.listen.token), sinkNotes(options, listenerURL(listener))...)
}

func sinkHandler(recorder *sink.Sink, options sink.Options, token string) http.Handler {
	routes := append(sinkapi.Routes(recorder), inspector.SinkRoutes(recorder, options)...)
	controls := controlapi.New(controlapi.Options{Title: "paydrill sink", Token: token}, routes...)
	return inspector.Beside(controlapi.Beside(controls, browserguard.Handler(recorder)))
}

func (f *sinkFlags) read(cmd *cobra.Command) (options sink.Options, err error) {
	options = f.options
	if options.MaxBytes = int64(f.mebibytes) << 20; options.MaxRequests < 1 || options.MaxBytes < 1 {
		return options, lang.Errorf("--max-requests is %d and --max-mib is %d; each must be 1 or more", options.MaxRequests, f.mebibytes)
	}
	if options.Sending, err = f.sender.options(cmd); err != nil {
		return options, err
	}
	// A secret that the environment holds for other commands must not stop a plain sink.
	keyTyped := typedFlag(cmd.Flag("secret")) || typedFlag(cmd.Flag("secret-file")) || typedFlag(cmd.Flag("jwks"))
	if f.provider.name == "" && !keyTyped {
		return options, nil
	}
	if options.Provider, err = f.provider.load(cmd); err != nil {
		return options, err
	}
	if f.jwks != "" {
		options.Keys, err = f.publishedKeys(cmd, options.Provider)
	} else if keyTyped || !options.Provider.PublishesKeys() {
		options.Secret, err = f.secret.load(cmd)
	}
	return options, err
}

func (f *sinkFlags) publishedKeys(cmd *cobra.Command, provider *dialect.Provider) (func() []dialect.Key, error) {
	if provider.Scheme.Algorithm.Shared() {
		return nil, lang.Errorf("%s signs with a shared secret, so --jwks does not apply; pass --secret or --secret-file", provider.Name)
	}
	text, err := readFile(cmd, f.jwks, maxJWKSFile, textfile.Text)
	if err != nil {
		return nil, err
	}
	keys, err := dialect.ParseJWKS(text)
	return func() []dialect.Key { return keys }, aboutCapture(f.jwks, err)
}

func sinkLine(request sink.Request) lang.Text {
	var signature lang.Text
	if request.Signature != sink.Unverified {
		signature = lang.T("signature %s", describeSinkSignature(request))
	}
	return lang.Join("  ",
		lang.T("%s  #%d  %s %s", request.ReceivedAt.Local().Format(time.TimeOnly), request.ID, request.Method, redact.Excerpt(request.Path, 100)),
		lang.Raw(redact.Excerpt(request.EventType, 60)), signature, lang.T("%d bytes", len(request.Body)), describeSinkAnswer(request))
}

// sinkNotes tells a new user what is running, and what to type next.
func sinkNotes(options sink.Options, baseURL string) []lang.Text {
	notes := []lang.Text{lang.T("A sink, with its data %s. Ctrl-C stops it.", dataPlace(options.DataDir))}
	switch provider := options.Provider; {
	case provider == nil:
	case options.Secret != "" || options.Keys != nil:
		notes = append(notes, lang.T("  it verifies signatures as %s makes them", provider.Name))
	case provider.PublishesKeys():
		notes = append(notes, lang.T("  it has no key, so it verifies nothing; pass --jwks"))
	default:
		notes = append(notes, lang.T("  it has no key, so it verifies nothing; pass --secret or --secret-file"))
	}
	if options.Forward != "" {
		notes = append(notes, lang.T("  it forwards to %s", redact.New(options.Forward, nil).Typed(options.Forward)))
	}
	return append(notes, lang.T("See what came:  paydrill sink list%s", serverFlagFor(baseURL, defaultSinkAddress)), lang.T("In a browser:   %s", baseURL))
}
