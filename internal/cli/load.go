package cli

import (
	"errors"
	"io"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/load"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// loadGCPercent trades a few megabytes for fewer collections, which would show as latency.
const loadGCPercent = 400

type loadFlags struct {
	signer            signerFlags
	probe             probeFlags
	options           load.Options
	wait              time.Duration
	json, html, junit string
}

func loadCommand() *cobra.Command {
	var f loadFlags
	cmd := &cobra.Command{
		Use:   "load URL",
		Short: "Measure the rate of events that a receiver can hold",
		Long: `Sends distinct, correctly signed settlements at a fixed rate or flat out, as a provider does after an outage. At a fixed rate, latency counts from when each event was meant to be sent, so a stall cannot hide.

It exits 1 if an event is not accepted or passes the provider's deadline, unless the thresholds allow it. With a probe, it reads a sample back to find events that were accepted and then lost.
The events are real to the receiver: use a test or staging database.`,
		Example: `  paydrill load http://localhost:3000/webhook --provider bolivar --secret-file secret.txt --rate 200 --max-p99 500ms
  paydrill load http://localhost:3000/webhook --provider rivopay --secret "$KEY" --count 50000 --html load.html
  paydrill load http://localhost:3000/webhook --provider alibanca --find-rate --probe-url 'http://localhost:3000/admin/payments/{id}'`,
		Args: needs(1, 1),
		RunE: f.run,
	}
	flags, o := cmd.Flags(), &f.options
	flags.Float64Var(&o.Rate, "rate", 0, "how many `events` to send each second (default 0: flat out)")
	flags.DurationVar(&o.Duration, "duration", 0, "how long to send for (default 10s; with --count, until those are sent; with --find-rate, 3s for each rate)")
	flags.Int64Var(&o.Count, "count", 0, "stop after this many `events`")
	flags.IntVar(&o.Connections, "connections", load.DefaultConnections, "how many events may await an answer at once")
	flags.BoolVar(&o.FindRate, "find-rate", false, "find the highest rate that the receiver holds, starting from --rate if it is given")
	flags.Var(&o.MaxErrors, "max-errors", "exit 1 if more than this share of the events is not accepted, such as 0.1%")
	flags.Var(&o.MaxLate, "max-late", "exit 1 if more than this share of the events passes the provider's deadline")
	flags.DurationVar(&o.MaxP99, "max-p99", 0, "exit 1 if the 99th percentile of latency is over this")
	flags.Float64Var(&o.MinRate, "min-rate", 0, "exit 1 if fewer `events` than this are accepted each second")
	f.signer.register(cmd)
	flags.DurationVar(&f.wait, "wait", 0, "how long to wait for the receiver to come up")
	f.probe.register(cmd)
	flags.IntVar(&o.Sample, "sample", load.DefaultSample, "how many accepted events to read back through the probe")
	flags.DurationVar(&o.Drain, "drain", load.DefaultDrain, "how long the receiver may take to work off its queue after the load")
	flags.StringVar(&f.json, "json", "", "write the report as JSON to this `file`, or - for stdout")
	flags.StringVar(&f.junit, "junit", "", "write the thresholds as JUnit XML to this `file`, or - for stdout")
	flags.StringVar(&f.html, "html", "", "write the report as one HTML page, with plots, to this `file`, or - for stdout")
	return cmd
}

func (f *loadFlags) run(cmd *cobra.Command, args []string) error {
	config, err := f.config(cmd, args[0])
	if err != nil {
		return err
	}
	var report *load.Report
	files := reportFiles{
		{flag: "json", path: f.json, write: func(_ *reports.Report, w io.Writer) error { return report.WriteJSON(w) }},
		{flag: "html", path: f.html, write: func(_ *reports.Report, w io.Writer) error { return report.WriteHTML(w) }},
		{flag: "junit", path: f.junit, write: (*reports.Report).WriteJUnit},
	}
	if err := files.check(cmd, claimedPaths{}); err != nil {
		return err
	}
	run, err := load.Start(cmd.Context(), config, f.options)
	if err != nil {
		return err
	}
	defer debug.SetGCPercent(debug.SetGCPercent(loadGCPercent))
	done := liveProgress(cmd.ErrOrStderr(), run.Progress)
	report, err = run.Run(cmd.Context())
	done()
	if err != nil {
		return err
	}

	report.Name, report.Rerun = turnOf(cmd).target, rerunLine(cmd, config, args)
	turnOf(cmd).report = report.Report
	console := files.console(cmd)
	err = errors.Join(files.write(cmd, report.Report), report.WriteTerminal(console, terminalFor(console)))
	switch {
	case report.Error != "":
		return errors.Join(lang.Errorf("%s", report.Error), err)
	case err == nil && report.AtFault():
		return errAtFault
	}
	return err
}

func (f *loadFlags) config(cmd *cobra.Command, target string) (judge.Config, error) {
	config, err := f.signer.config(cmd, target, true)
	if err != nil {
		return config, err
	}
	for name, zero := range map[string]bool{"duration": f.options.Duration == 0, "count": f.options.Count == 0} {
		if zero && cmd.Flags().Changed(name) {
			return config, lang.Errorf("--%s must be more than zero; a load always has an end", name)
		}
	}
	config.Language = languageOf(cmd)
	config.Wait = f.wait
	return config, f.probe.apply(cmd, &config)
}
