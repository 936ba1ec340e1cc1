package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/judging/storm"
	"github.com/paydrill/paydrill/scenarios"
)

type stormFlags struct {
	target  targetFlags
	report  reportFlags
	options storm.Options
	out     stormOut
}

func stormCommand() *cobra.Command {
	var f stormFlags
	cmd := &cobra.Command{
		Use:   "storm URL",
		Short: "Search a receiver for the bugs that no fixed check names",
		Long: `Makes up many orders, with the amounts, refunds, disputes and attempts that the provider allows, and delivers their events as a bad network would: doubled, together, late, out of order, cut off, and among forgeries. Then it compares each order with the provider's books, and cuts any that went wrong down to the fewest steps that show it.

It needs a probe. The valid events are real to the receiver: use a test or staging database.`,
		Example: `  paydrill storm http://localhost:3000/webhook --provider bolivar --secret-file secret.txt --probe-url 'http://localhost:3000/admin/payments/{id}'
  paydrill storm http://localhost:3000/webhook --provider alibanca --probe-cmd ./probe.sh --payments 1000 --seed 7 --out found.yaml`,
		Args: needs(1, 1),
		RunE: f.run,
	}
	f.target.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.options.Payments, "payments", storm.DefaultPayments, "how many payments to put through the storm")
	flags.IntVar(&f.options.Concurrency, "concurrency", storm.DefaultConcurrency, "how many payments are being delivered at any moment")
	flags.DurationVar(&f.options.MaxTime, "max-time", storm.DefaultMaxTime, "stop after this long, and report what was found")
	flags.StringVar(&f.out.path, "out", "", "write the worst finding to this `file`, or each to this folder, as a scenario for paydrill run")
	f.report.register(cmd)
	return cmd
}

func (f *stormFlags) run(cmd *cobra.Command, args []string) error {
	config, err := f.target.config(cmd, args[0])
	if err != nil {
		return err
	}
	if err := f.out.open(cmd); err != nil {
		return err
	}
	if err := f.report.open(cmd); err != nil {
		return err
	}
	config.Language = f.report.language
	run, err := storm.Start(cmd.Context(), config, scenarios.Catalogue(config.Provider, config.NoKey), f.options)
	if err != nil {
		return err
	}
	started, done := f.report.progress(cmd, run.Stages())
	report := run.Run(cmd.Context(), started)
	done()
	report.Rerun = rerunLine(cmd, config, args) + fmt.Sprintf(" --seed %d", report.Seed)
	unwritten := f.out.write(cmd, run, report, config) // the report still holds the steps
	waive(cmd, report, config.Provider)
	return cmp.Or(unwritten, f.report.deliver(cmd, report))
}
