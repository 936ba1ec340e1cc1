package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

func sandboxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Drive a running sandbox: emit, list, retry, advance the clock, rotate a key",
		Example: `  paydrill sandbox emit settled
  paydrill sandbox advance 24h
  paydrill sandbox events --status dead`,
		Args: noOtherCommand,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(slices.Concat(sandboxEventCommands(), sandboxSettingCommands())...)
	return cmd
}

// noOtherCommand is the Args of a command that takes none but its subcommands.
func noOtherCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, known := range cmd.Commands() {
		names = append(names, known.Name())
	}
	return suggest.Unknown(lang.T("%s command", cmd.Name()), args[0], names)
}

func healthCommand() *cobra.Command {
	return overControl(&cobra.Command{
		Use:     "health",
		Short:   "Exit 0 if a sandbox, sink or failing receiver is ready, as a container's health check",
		Example: "  paydrill health\n  paydrill health --server http://127.0.0.1:4781",
		Args:    needs(0, 0),
	}, func(cmd *cobra.Command, client *control.Client, _ []string) error {
		ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
		defer cancel()
		if err := client.Health(ctx); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), "ok")
		return nil
	})
}

// overControl makes cmd a command that calls a running server's control API.
func overControl(cmd *cobra.Command, run func(*cobra.Command, *control.Client, []string) error) *cobra.Command {
	cmd.Flags().String("server", "http://"+defaultSandboxAddress, "the server's base `URL`")
	cmd.Flags().String("control-token", "", "the server's control `token`, if it has one")
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := controlClientOf(cmd)
		if err != nil {
			return err
		}
		err = run(cmd, client, args)
		if failure, ok := errors.AsType[*url.Error](err); ok && cmd.Context().Err() == nil {
			return lang.Errorf("nothing answers at %s (%w); start paydrill serve or paydrill sink there, or pass --server", client.BaseURL, failure.Err)
		}
		return err
	}
	return cmd
}

func controlClientOf(cmd *cobra.Command) (*control.Client, error) {
	server, err := sender.ParseURL(cmd.Flag("server").Value.String())
	if err != nil {
		return nil, lang.Errorf("--server: %w", err)
	}
	server.User, server.RawQuery = nil, ""
	// A proxy or a redirect would take the token elsewhere.
	direct := &http.Client{Transport: askingIn{languageOf(cmd), &http.Transport{}}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &control.Client{BaseURL: server.String(), Token: cmd.Flag("control-token").Value.String(), HTTP: direct}, nil
}

// askingIn has the server word its refusals in a language.
type askingIn struct {
	language lang.Language
	next     http.RoundTripper
}

func (a askingIn) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set(lang.Header, string(a.language))
	return a.next.RoundTrip(request)
}

// showOverControl is overControl for a command whose answer is shown as text, or with --json as it came.
func showOverControl[T any](cmd *cobra.Command, fetch func(context.Context, *control.Client, []string) (T, error), show func(*cobra.Command, T)) *cobra.Command {
	file := cmd.Flags().String("json", "", "write the answer as JSON to a `file` instead; - is stdout")
	return overControl(cmd, func(cmd *cobra.Command, client *control.Client, args []string) error {
		answer, err := fetch(cmd.Context(), client, args)
		switch {
		case err != nil:
			return err
		case *file != "":
			return writeJSONFile(cmd, *file, answer)
		}
		show(cmd, answer)
		return nil
	})
}

// completeFromSandbox offers what the running sandbox has.
func completeFromSandbox(choices func(state control.State, args []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		_ = fillFlags(cmd, nil) // what cannot be read offers nothing
		ctx, cancel := context.WithTimeout(cmd.Context(), time.Second)
		defer cancel()
		var state control.State
		if client, err := controlClientOf(cmd); err == nil {
			state, _ = client.State(ctx)
		}
		return choices(state, args), cobra.ShellCompDirectiveNoFileComp
	}
}

func sandboxEventNames(state control.State, _ []string) (names []string) {
	for _, event := range state.Provider.Events {
		names = append(names, event.Outcome, event.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func sandboxVariantNames(state control.State, args []string) []string {
	for _, event := range state.Provider.Events {
		if slices.Contains(args, event.Name) || slices.Contains(args, event.Outcome) {
			return event.Variants
		}
	}
	return nil
}

func registerSandboxRail(cmd *cobra.Command, rail *string, usage string) {
	cmd.Flags().StringVar(rail, "rail", "", usage)
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("rail", completeFromSandbox(func(state control.State, _ []string) (names []string) {
		for _, known := range state.Rails {
			names = append(names, known.Name)
		}
		return names
	}))
}
