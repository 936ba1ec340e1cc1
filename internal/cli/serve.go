package cli

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/keycache"
	"github.com/paydrill/paydrill/internal/sandbox/inspector"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

const defaultSandboxAddress = "127.0.0.1:4780"

type serveFlags struct {
	provider providerFlag
	listen   listenFlags
	secret   secretFlags
	sender   senderFlags
	options  sandboxOptionFlags
	config   harness.Config
	schedule string
	replies  string
	quiet    bool
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a mock provider, with its API, retries and dead queue",
		Long: `Runs a mock provider. Point your app's API base URL at it, and give it your receiver's URL.
The first line on stdout is its base URL. Drive it with paydrill sandbox, or the control API under /_control.

With --data, events, keys, URLs, options and the clock outlast a restart. A flag that is given wins over
what is stored, and one that is left out keeps it.`,
		Example: `  paydrill serve --provider bolivar --url http://localhost:3000/webhook --secret "$SECRET"
  paydrill serve --provider rivopay --url http://localhost:3000/webhook --no-key --time-scale 60 --data .paydrill`,
		Args: needs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.provider.register(cmd)
	f.listen.registerWithToken(cmd, defaultSandboxAddress)
	flags.StringVar(&f.config.URL, "url", "", "the receiver's `URL`; without one, events stay pending")
	f.secret.registerWithNoKey(cmd)
	flags.StringVar(&f.config.DataDir, "data", "", "keep everything in this `folder` (default: in memory)")
	flags.StringSliceVar(&f.config.Events, "events", nil, subscriptionUsage)
	f.options.register(cmd)
	flags.DurationVar(&f.config.Deadline, "deadline", 0, "how long an attempt waits for an answer (default: the provider's own)")
	flags.StringVar(&f.schedule, "schedule", "", "the `waits` before each retry, such as 5s,1m,1h, or none (default: the provider's own)")
	flags.StringArrayVar(&f.config.APIKeys, "api-key", nil, "the only API `key` to take; may be repeated (default: any sk_test_ or sk_live_ key)")
	flags.BoolVar(&f.config.Live, "live", false, "act as a live account, where changing the URL or the secret needs an sk_live_ key")
	flags.BoolVar(&f.config.StrictDestinations, "strict-destinations", false, "allow only https URLs at routable addresses, as in production")
	flags.StringVar(&f.replies, "replies", "", "replace the bodies of the provider's API with those in this YAML `file`")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "do not log each attempt")
	f.sender.register(cmd)
	_ = cmd.MarkFlagDirname("data") // the flag exists
	return cmd
}

func (f *serveFlags) run(cmd *cobra.Command) (err error) {
	config, err := f.read(cmd)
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
		config.OnAttempt = func(event control.Event, attempt control.Attempt) {
			log.add(func() lang.Text { return attemptLine(event, attempt) })
		}
	}
	config.Routes = inspector.SandboxRoutes(config.Provider)
	sandbox, err := harness.New(config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sandbox.Close()) }()
	return serveUntilStopped(cmd, listener, inspector.Beside(sandbox.Handler()), serveNotes(config, sandbox, listenerURL(listener))...)
}

func attemptLine(event control.Event, attempt control.Attempt) lang.Text {
	next := describeStatus(event.Status)
	if event.Status == control.Pending {
		next = lang.T("next in %s", max(0, event.NextAttemptAt.Sub(attempt.At)-attempt.Duration()).Round(time.Second))
	}
	return lang.T("%s  %s %s  attempt %d: %s; %s", attempt.StartedAt.Format(time.TimeOnly),
		event.Type, event.ID, attempt.Number, describeAttempt(attempt), next)
}

func (f *serveFlags) read(cmd *cobra.Command) (config harness.Config, err error) {
	config = f.config
	config.NoKey, config.ControlToken, config.KeyDir, config.Options = f.secret.noKey, f.listen.token, keycache.DefaultDir(), f.options.given(cmd)
	if config.Provider, err = f.provider.load(cmd); err != nil {
		return config, err
	}
	if config.Secret, err = f.secret.load(cmd); err != nil {
		return config, err
	}
	if config.Schedule, err = parseRetrySchedule(f.schedule); err != nil {
		return config, err
	}
	if config.Replies, err = readRepliesFile(cmd, f.replies); err != nil {
		return config, err
	}
	config.Sending, err = f.sender.options(cmd)
	return config, err
}

func parseRetrySchedule(typed string) ([]time.Duration, error) {
	if strings.EqualFold(strings.TrimSpace(typed), "none") {
		return []time.Duration{}, nil
	}
	var waits []time.Duration
	for _, word := range strings.Fields(strings.ReplaceAll(typed, ",", " ")) {
		var wait control.Duration
		if err := wait.UnmarshalText([]byte(word)); err != nil {
			return nil, lang.Errorf("--schedule: %w", err)
		}
		waits = append(waits, time.Duration(wait))
	}
	return waits, nil
}

func readRepliesFile(cmd *cobra.Command, path string) (map[string]json.RawMessage, error) {
	if path == "" {
		return nil, nil
	}
	text, err := readFile(cmd, path, yamlfile.MaxSize, textfile.Text)
	if err != nil {
		return nil, err
	}
	var file struct {
		Replies map[string]yamlfile.Value `yaml:"replies,required"`
	}
	_, err = yamlfile.Format{Name: lang.T("replies file"), Version: 1}.Decode(path, text, &file)
	replies := map[string]json.RawMessage{}
	for route, body := range file.Replies {
		replies[route] = body.JSON()
	}
	return replies, err
}

// serveNotes tells a new user what is running, and what to type next.
func serveNotes(config harness.Config, sandbox *harness.Sandbox, baseURL string) []lang.Text {
	command := func(words string) string {
		return "paydrill sandbox " + words + serverFlagFor(baseURL, defaultSandboxAddress)
	}
	notes := []lang.Text{lang.T("A sandbox for %s, with its data %s. Ctrl-C stops it.", config.Provider.Name, dataPlace(config.DataDir))}
	rails := sandbox.Rails()
	for _, rail := range rails {
		notes = append(notes, lang.T("  %s", describeRail(rail)))
	}
	if rails[0].URL == "" {
		notes = append(notes, lang.T("Set a URL:      %s", command("destination URL")))
	}
	if config.Secret == "" && rails[0].HasKey {
		notes = append(notes, lang.T("See the key:    %s", command("keys")))
	}
	return append(notes, lang.T("Send an event:  %s", command("emit "+config.Provider.EventNames()[0])), lang.T("In a browser:   %s", baseURL))
}

func dataPlace(dir string) lang.Text {
	if dir == "" {
		return lang.T("in memory")
	}
	return lang.T("in %s", dir)
}

// serverFlagFor returns what a command needs to reach a server that is not at its usual address.
func serverFlagFor(baseURL, usualAddress string) string {
	if baseURL == "http://"+usualAddress {
		return ""
	}
	return " --server " + baseURL
}
