package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

func sandboxSettingCommands() []*cobra.Command {
	return []*cobra.Command{
		changeOverControl(&cobra.Command{
			Use: "status", Short: "Show the destinations, clock, counts and faults", Example: "  paydrill sandbox status", Args: needs(0, 0),
		}, nil, func(context.Context, *control.Client, []string) error { return nil }),
		changeOverControl(&cobra.Command{
			Use: "reset", Short: "Forget events, payments, faults and the sink's requests; keep keys, URLs and the clock",
			Example: "  paydrill sandbox reset", Args: needs(0, 0),
		}, []string{"events"}, func(ctx context.Context, client *control.Client, _ []string) error { return client.Reset(ctx) }),
		overControl(&cobra.Command{
			Use: "script STEPS", Short: "Script the sandbox's own failing receiver, at /_failing-receiver",
			Example: "  paydrill sandbox script 500,timeout,200", Args: needs(1, 1),
		}, func(cmd *cobra.Command, client *control.Client, args []string) error {
			return client.SetScript(cmd.Context(), args[0])
		}),
		sandboxDestinationCommand(), sandboxKeysCommand(), sandboxRotateCommand(), sandboxRemoveKeyCommand(),
		sandboxFaultsCommand(), sandboxOptionsCommand(), sandboxPlanCommand(),
	}
}

// changeOverControl makes a change, and then shows the named rows of the sandbox's status, or all of them.
func changeOverControl(cmd *cobra.Command, rows []string, change func(context.Context, *control.Client, []string) error) *cobra.Command {
	return showOverControl(cmd, func(ctx context.Context, client *control.Client, args []string) (control.State, error) {
		if err := change(ctx, client, args); err != nil {
			return control.State{}, err
		}
		return client.State(ctx)
	}, func(cmd *cobra.Command, state control.State) { printSandboxStatus(cmd, state, rows) })
}

func sandboxDestinationCommand() *cobra.Command {
	var destination control.Destination
	cmd := &cobra.Command{
		Use:     "destination URL | none",
		Short:   "Say where events go",
		Example: "  paydrill sandbox destination http://localhost:3000/webhook\n  paydrill sandbox destination none --rail breb",
		Args:    needs(1, 1),
	}
	registerSandboxRail(cmd, &destination.Rail, "only this `rail` (default: all)")
	return changeOverControl(cmd, []string{"delivery"}, func(ctx context.Context, client *control.Client, args []string) error {
		if !strings.EqualFold(args[0], "none") {
			destination.URL = args[0]
		}
		return client.SetDestination(ctx, destination)
	})
}

func sandboxKeysCommand() *cobra.Command {
	return showOverControl(&cobra.Command{
		Use:     "keys",
		Short:   "Print the secret, or the public keys, that a receiver verifies with",
		Example: `  SECRET=$(paydrill sandbox keys)`,
		Args:    needs(0, 0),
	}, func(ctx context.Context, client *control.Client, _ []string) (control.Keys, error) {
		return client.Keys(ctx)
	}, func(cmd *cobra.Command, keys control.Keys) {
		if keys.JWKS != nil {
			fmt.Fprintln(cmd.OutOrStdout(), redact.Printable(string(keys.JWKS)))
			return
		}
		for _, key := range keys.Keys {
			fmt.Fprintln(cmd.OutOrStdout(), redact.Printable(strings.TrimSpace(key.Rail+" "+cmp.Or(key.Public, key.Secret, say(cmd, lang.T("(no key)"))))))
		}
	})
}

func sandboxRotateCommand() *cobra.Command {
	var key control.Key
	var chosen secretFlags
	cmd := &cobra.Command{
		Use:     "rotate-key",
		Short:   "Register or rotate a key, and print the new secret or key id",
		Example: "  paydrill sandbox rotate-key\n  paydrill sandbox rotate-key --rail nequi --new-secret-file key.txt",
		Args:    needs(0, 0),
	}
	// These are not --secret, which PAYDRILL_SECRET would fill with the old one.
	cmd.Flags().StringVar(&chosen.secret, "new-secret", "", "the `secret` to use (default: a random one)")
	cmd.Flags().StringVar(&chosen.file, "new-secret-file", "", "read that secret from a `file`")
	rivals(cmd.Flags(), "new-secret", "new-secret-file")
	registerSandboxRail(cmd, &key.Rail, "only this `rail` (default: all)")
	return showOverControl(cmd, func(ctx context.Context, client *control.Client, _ []string) (_ control.Key, err error) {
		if key.Secret, err = chosen.load(cmd); err != nil {
			return key, err
		}
		return client.SetKey(ctx, key)
	}, func(cmd *cobra.Command, made control.Key) {
		shown := cmp.Or(made.ID, made.Secret)
		if key.Secret != "" {
			shown = say(cmd, lang.T("registered"))
		}
		fmt.Fprintln(cmd.OutOrStdout(), redact.Printable(shown))
	})
}

func sandboxRemoveKeyCommand() *cobra.Command {
	var rail string
	cmd := &cobra.Command{
		Use:     "remove-key",
		Short:   "Send unsigned events again, as a provider may before a key is registered",
		Example: "  paydrill sandbox remove-key --rail breb",
		Args:    needs(0, 0),
	}
	registerSandboxRail(cmd, &rail, "only this `rail` (default: all)")
	return changeOverControl(cmd, []string{"delivery"}, func(ctx context.Context, client *control.Client, _ []string) error {
		return client.RemoveKey(ctx, rail)
	})
}

func sandboxFaultsCommand() *cobra.Command {
	var faults control.Faults
	cmd := &cobra.Command{
		Use:     "faults",
		Short:   "Make deliveries or the provider's API go wrong on purpose",
		Long:    "Replaces the faults with those given, so with no flag it turns them all off. A chance is from 0 (never) to 1 (always).",
		Example: "  paydrill sandbox faults --duplicate 0.2 --reorder 0.5 --seed 7\n  paydrill sandbox faults --api-error 1",
		Args:    needs(0, 0),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Float64Var(&faults.Duplicate, "duplicate", 0, "the `chance` that a successful attempt is sent twice")
	flags.Float64Var(&faults.Drop, "drop", 0, "the `chance` that an attempt is lost on its way")
	flags.Float64Var(&faults.Delay, "delay", 0, "the `chance` that an event is late")
	flags.DurationVar((*time.Duration)(&faults.DelayBy), "delay-by", 0, "how late, in schedule time (default 30s)")
	flags.Float64Var(&faults.Reorder, "reorder", 0, "the `chance` that the next event overtakes this one")
	flags.Float64Var(&faults.APIError, "api-error", 0, "the `chance` that a call to the provider's API fails")
	flags.IntVar(&faults.APIErrorStatus, "api-error-status", 0, "the `status` that it fails with (default 503)")
	flags.Float64Var(&faults.APISlow, "api-slow", 0, "the `chance` that such a call is slow")
	flags.DurationVar((*time.Duration)(&faults.APISlowBy), "api-slow-by", 0, "how slow, in real time (default 3s)")
	flags.Uint64Var(&faults.Seed, "seed", 0, "the `number` that fixes which events and calls are struck")
	return changeOverControl(cmd, []string{"faults"}, func(ctx context.Context, client *control.Client, _ []string) error {
		return client.SetFaults(ctx, faults)
	})
}

// sandboxOptionFlags are on serve, and on the command that changes them later.
type sandboxOptionFlags struct {
	timeScale      float64
	backdate       bool
	urlChangeDelay time.Duration
}

func (f *sandboxOptionFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Float64Var(&f.timeScale, "time-scale", 1, "run schedule time `N` times as fast as the wall clock; at 0 it moves only when advanced")
	flags.BoolVar(&f.backdate, "backdate", false, "age a frozen timestamp by the schedule time that passes, as a real outage would")
	flags.DurationVar(&f.urlChangeDelay, "url-change-delay", 0, "the schedule time before a URL that is changed through the provider's API applies")
}

func (f *sandboxOptionFlags) given(cmd *cobra.Command) (options control.Options) {
	if cmd.Flags().Changed("time-scale") {
		options.TimeScale = &f.timeScale
	}
	if cmd.Flags().Changed("backdate") {
		options.Backdate = &f.backdate
	}
	if cmd.Flags().Changed("url-change-delay") {
		options.URLChangeDelay = new(control.Duration(f.urlChangeDelay))
	}
	return options
}

func sandboxOptionsCommand() *cobra.Command {
	var options sandboxOptionFlags
	cmd := &cobra.Command{
		Use:     "options",
		Short:   "Change the clock's speed, back-dating, or the delay of a URL change",
		Example: "  paydrill sandbox options --time-scale 3600",
		Args:    needs(0, 0),
	}
	options.register(cmd)
	return changeOverControl(cmd, []string{"clock", "options"}, func(ctx context.Context, client *control.Client, _ []string) error {
		return client.SetOptions(ctx, options.given(cmd))
	})
}

func sandboxPlanCommand() *cobra.Command {
	return changeOverControl(&cobra.Command{
		Use:   "plan [STEP…]",
		Short: "Decide what becomes of payments that are created through the provider's API",
		Long: `Decides the events of each payment that is created from now on, unless its amount is a magic one.
A STEP is EVENT[/VARIANT][@WAIT], and its wait counts from the step before. The event pending sends nothing.
With no step, payments are settled after a second.`,
		Example:           "  paydrill sandbox plan settled/reaper@2s reversed@1h\n  paydrill sandbox plan pending",
		ValidArgsFunction: completeFromSandbox(sandboxEventNames),
	}, []string{"plan"}, func(ctx context.Context, client *control.Client, args []string) error {
		steps := make([]control.Step, len(args))
		for i, typed := range args {
			names, wait, _ := strings.Cut(typed, "@")
			steps[i].Event, steps[i].Variant, _ = strings.Cut(names, "/")
			if err := steps[i].After.UnmarshalText([]byte(cmp.Or(wait, "0s"))); err != nil {
				return err
			}
		}
		return client.SetPaymentPlan(ctx, control.PaymentPlan{Steps: steps})
	})
}
