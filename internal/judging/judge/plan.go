package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/version"
	"github.com/paydrill/paydrill/reports"
)

// Plan is a list of checks, judged in order against one receiver, and the report that they make.
type Plan struct {
	*Session
	checks  []Check
	results map[string]reports.Check
	started time.Time
	notes   []lang.Text
	// refused says that the opening check did not pass.
	refused bool
	err     error
}

// Start opens a Session for those of the checks that apply. Finish closes it.
func Start(ctx context.Context, config Config, checks []Check) (*Plan, error) {
	plan := &Plan{results: map[string]reports.Check{}, started: time.Now()}
	for _, check := range checks {
		switch check.missingOption(config) {
		case "":
			plan.checks = append(plan.checks, check)
		case NeedsFault:
			plan.notes = append(plan.notes, lang.T("%s was left out: it needs --fault-cmd and --recover-cmd.", check.ID))
		}
	}
	if err := checkSelection(config, checks, plan.checks); err != nil {
		return nil, err
	}
	var err error
	if plan.Session, err = Open(ctx, config); err != nil {
		return nil, err
	}
	return plan, nil
}

func checkSelection(config Config, all, applicable []Check) error {
	for _, glob := range config.Only {
		matches := func(check Check) bool { return dialect.MatchCheck(glob, check.ID) }
		if slices.ContainsFunc(applicable, matches) {
			continue
		}
		if at := slices.IndexFunc(all, matches); at >= 0 {
			return fmt.Errorf("%s needs %s", all[at].ID, all[at].missingOption(config))
		}
		hint := ""
		if nearest := suggest.Nearest(glob, ids(all)); nearest != "" {
			hint = fmt.Sprintf(" (did you mean %s?)", nearest)
		}
		return fmt.Errorf("--only %q matches no check%s; paydrill checks --provider %s lists them", glob, hint, config.Provider.Name)
	}
	if !slices.ContainsFunc(applicable, func(check Check) bool { return config.Selects(check.ID) }) {
		return errors.New("--skip leaves no check to run")
	}
	return nil
}

// Selects reports whether Only and Skip leave a check in.
func (c Config) Selects(id string) bool {
	matches := func(glob string) bool { return dialect.MatchCheck(glob, id) }
	return (len(c.Only) == 0 || slices.ContainsFunc(c.Only, matches)) && !slices.ContainsFunc(c.Skip, matches)
}

func ids(checks []Check) []string {
	ids := make([]string, len(checks))
	for i, check := range checks {
		ids[i] = check.ID
	}
	return ids
}

// IDs lists the plan's checks in order.
func (p *Plan) IDs() []string { return ids(p.checks) }

// Err says why the run had to stop, if it did.
func (p *Plan) Err() error { return p.err }

// Judge runs the check at an index of IDs, unless it is to be skipped, and keeps its result.
func (p *Plan) Judge(ctx context.Context, index int) reports.Check {
	check := p.checks[index]
	result := p.judge(ctx, check)
	p.results[check.ID] = result
	return result
}

func (p *Plan) judge(ctx context.Context, check Check) reports.Check {
	if ctx.Err() != nil && p.err == nil {
		p.err = ErrInterrupted
	}
	switch {
	case check.Role == Ordinary && !p.Selects(check.ID):
		return p.skipped(check, lang.T("Left out by --only or --skip."))
	case p.err != nil:
		return p.skipped(check, stoppedEarly())
	case p.refused:
		return p.skipped(check, lang.T("The valid event was refused, so nothing else can be judged."))
	case p.stalled && check.Role != Closing:
		return p.skipped(check, stalledText())
	}
	var result reports.Check
	result, p.err = p.Try(ctx, check)
	if check.Role == Opening {
		p.refused = result.Status != reports.Pass
	}
	if check.Role == Ordinary && p.err == nil && !p.stalled && p.suspect(result) {
		return p.control(ctx, check, result)
	}
	return result
}

// suspect reports whether a result may only mean that the receiver has stopped taking anything.
func (p *Plan) suspect(result reports.Check) bool {
	return result.Status != reports.Pass && len(result.Exchanges) > 0 && !p.Accepted(result.Exchanges[len(result.Exchanges)-1])
}

// control sends a plain event after a refusal. If that is refused too, the closing check reports
// the one cause. The request that brought the receiver down keeps its finding.
func (p *Plan) control(ctx context.Context, check Check, result reports.Check) reports.Check {
	_, p.err = p.Try(ctx, Check{ID: check.ID, Run: func(t *Trial) {
		_, alive := t.Revive()
		t.stalled = !alive
	}})
	if !p.stalled || result.Exchanges[len(result.Exchanges)-1].Failure == wire.Dropped {
		return result
	}
	skipped := p.skipped(check, stalledText())
	skipped.Exchanges = result.Exchanges
	return skipped
}

func (p *Plan) skipped(check Check, why lang.Text) reports.Check {
	return p.result(check, ending{status: reports.Skip, finding: Finding{What: why}})
}

// Run judges every check, without Ginkgo, and finishes.
func (p *Plan) Run(ctx context.Context) *reports.Report {
	for index := range p.checks {
		p.Judge(ctx, index)
	}
	return p.Finish()
}

// Finish closes the Session and returns the report. Checks that were never reached are skipped.
func (p *Plan) Finish() *reports.Report {
	p.Close()
	report := p.NewReport("check", p.started)
	for _, check := range p.checks {
		result, judged := p.results[check.ID]
		if !judged {
			result = p.skipped(check, stoppedEarly())
			if p.err == nil {
				p.err = ErrInterrupted
			}
		}
		report.Checks = append(report.Checks, result)
	}
	if p.err != nil {
		report.Error = p.say(lang.OfError(p.err))
	}
	for _, note := range p.notes {
		report.Notes = append(report.Notes, p.say(note))
	}
	for _, item := range reviewByHand(p.Provider) {
		report.ReviewByHand = append(report.ReviewByHand, p.say(item))
	}
	report.Conclude()
	return report
}

// NewReport returns a report of the Session so far, with no checks in it yet.
func (s *Session) NewReport(command string, started time.Time) *reports.Report {
	report := &reports.Report{
		Schema: reports.Schema, Command: command, Version: version.String(),
		Provider: s.Provider.Name, Target: s.redactor.Line(s.URL), Seed: s.Seed, Lang: string(s.Language),
		StartedAt: started.UTC().Truncate(time.Millisecond), DurationMs: time.Since(started).Milliseconds(),
	}
	_, report.PaymentIDs = s.Usage()
	for _, note := range s.Provider.Rules.Notes {
		report.Notes = append(report.Notes, s.say(note))
	}
	return report
}

func reviewByHand(provider *dialect.Provider) []lang.Text {
	if !provider.Scheme.Algorithm.Shared() {
		return []lang.Text{lang.T("In production, the public keys come only from the provider, over https.")}
	}
	return []lang.Text{
		lang.T("Signatures are compared in constant time."),
		lang.T("The secret is kept out of the source code and the logs."),
	}
}
