package judge

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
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
	// leftOut holds the checks that do not apply, and why.
	leftOut []leftOut
	batch   *batch
	// played holds the ids of the checks that have had a playing, and current is the one being judged.
	played  sync.Map
	current atomic.Pointer[string]
	// refused says that the opening check did not pass.
	refused bool
	err     error
}

type leftOut struct {
	id  string
	why lang.Text
}

// Start opens a Session for those of the checks that apply. Finish closes it.
func Start(ctx context.Context, config Config, checks []Check) (*Plan, error) {
	plan := &Plan{results: map[string]reports.Check{}, started: time.Now()}
	for _, check := range checks {
		if need := check.missingOption(config); need == "" {
			plan.checks = append(plan.checks, check)
		} else if config.Probe != nil || need == NeedsFault { // with no probe, the last line says it all
			plan.leftOut = append(plan.leftOut, leftOut{check.ID, need.wanting()})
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
			return lang.Errorf("%s needs %s", all[at].ID, all[at].missingOption(config))
		}
		hint := suggest.Hint(suggest.Nearest(glob, ids(all)))
		return lang.Errorf("%s %q matches no check%s; paydrill checks --provider %s lists them", option.Only, glob, hint, config.Provider.Name)
	}
	if !slices.ContainsFunc(applicable, func(check Check) bool { return config.Selects(check.ID) }) {
		return lang.Errorf("%s leaves no check to run", option.Skip)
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

// Progress says how many checks have been played, and which one the plan is waiting for. Any goroutine may call it.
func (p *Plan) Progress() (played int, current string) {
	for range p.played.Range {
		played++
	}
	if id := p.current.Load(); id != nil {
		current = *id
	}
	return played, current
}

// Judge runs the check at an index of IDs, unless it is to be skipped, and keeps its result.
func (p *Plan) Judge(ctx context.Context, index int) reports.Check {
	check := p.checks[index]
	p.current.Store(&check.ID)
	result := p.judge(ctx, check)
	p.played.Store(check.ID, true)
	p.results[check.ID] = result
	return result
}

func (p *Plan) judge(ctx context.Context, check Check) reports.Check {
	if ctx.Err() != nil && p.err == nil {
		p.err = ErrInterrupted
	}
	switch {
	case check.Role == Ordinary && !p.Selects(check.ID):
		return p.skipped(check, lang.T("Left out by %s or %s.", option.Only, option.Skip))
	case p.err != nil:
		return p.skipped(check, stoppedEarly())
	case p.refused:
		return p.skipped(check, lang.T("The valid event was refused, so nothing else can be judged."))
	case p.Stalled() && check.Role != Closing && !p.overlapping():
		return p.skipped(check, stalledText())
	}
	played := p.first(ctx, check)
	switch check.Role {
	case Opening:
		p.refused = played.status != reports.Pass
	case Ordinary:
		played = p.confirm(ctx, check, played)
	}
	if p.err = played.err; played.status == LeftOut {
		p.leftOut = append(p.leftOut, leftOut{check.ID, played.finding.What})
	}
	return played.result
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

// Close stops the checks that are under way, and closes the Session.
func (p *Plan) Close() {
	p.batch.close()
	p.Session.Close()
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
		if result.Status != LeftOut {
			report.Checks = append(report.Checks, result)
		}
	}
	if p.err == nil {
		p.err = p.nothingAskedFor()
	}
	if p.err != nil {
		report.Error = p.say(lang.OfError(p.err))
	}
	report.Notes = append(report.Notes, p.leftOutNotes()...)
	if unheard := unheardFacts(p.Provider); len(unheard) > 0 {
		report.Notes = append(report.Notes, p.say(lang.T("These facts have no event in %s, so what the app does about them was not judged: %s.", option.Events, strings.Join(unheard, ", "))))
	}
	p.TellUnseen(report)
	for _, item := range reviewByHand(p.Provider) {
		report.ReviewByHand = append(report.ReviewByHand, p.say(item))
	}
	report.Conclude()
	return report
}

// nothingAskedFor keeps a run from passing when all that --only chose turned out not to apply.
func (p *Plan) nothingAskedFor() error {
	chosen := func(id string) bool { return len(p.Only) > 0 && p.Selects(id) }
	at := slices.IndexFunc(p.leftOut, func(left leftOut) bool { return chosen(left.id) && p.results[left.id].Status == LeftOut })
	if at < 0 || slices.ContainsFunc(p.checks, func(check Check) bool { return chosen(check.ID) && p.results[check.ID].Status != LeftOut }) {
		return nil
	}
	return lang.Errorf("%s chose no check that applies; %s was left out: %s", option.Only, p.leftOut[at].id, p.leftOut[at].why)
}

// leftOutNotes has one note for each reason.
func (p *Plan) leftOutNotes() (notes []string) {
	var reasons []string
	ids := map[string][]string{}
	for _, left := range p.leftOut {
		if why := p.say(left.why); why != "" && p.Selects(left.id) {
			if ids[why] = append(ids[why], left.id); len(ids[why]) == 1 {
				reasons = append(reasons, why)
			}
		}
	}
	for _, why := range reasons {
		note := lang.T("%s was left out: %s", ids[why][0], why)
		if len(ids[why]) > 1 {
			note = lang.T("Each of %s was left out: %s", strings.Join(ids[why], ", "), why)
		}
		notes = append(notes, p.say(note))
	}
	return notes
}

func unheardFacts(provider *dialect.Provider) (unheard []string) {
	for _, outcome := range provider.Outcomes() {
		if !slices.ContainsFunc(provider.Events, func(event dialect.Event) bool { return event.Outcome == outcome && !event.Muted }) {
			unheard = append(unheard, string(outcome))
		}
	}
	return unheard
}

// NewReport returns a report of the Session so far, with no checks in it yet.
func (s *Session) NewReport(command string, started time.Time) *reports.Report {
	report := &reports.Report{
		Schema: reports.Schema, Command: command, Version: version.String(),
		Provider: s.Provider.Name, Target: s.redactor.Line(s.URL), Seed: s.Seed, Lang: string(s.Language.Code()),
		StartedAt: started.UTC().Truncate(time.Millisecond), DurationMs: time.Since(started).Milliseconds(),
	}
	_, report.PaymentIDs = s.Usage()
	s.tellLearned(report)
	s.tellHoles(report)
	for _, note := range s.Provider.Rules.Notes {
		report.Notes = append(report.Notes, s.say(note))
	}
	return report
}

func reviewByHand(provider *dialect.Provider) []lang.Text {
	if !provider.Scheme.Algorithm.Shared() {
		items := []lang.Text{lang.T("In production, the public keys come only from the provider, over https.")}
		if provider.API.JWKSPath != "" {
			items = append(items, lang.T("A cached JWKS expires; otherwise a key that the provider has withdrawn works for ever."))
		}
		return items
	}
	return []lang.Text{
		lang.T("Signatures are compared in constant time."),
		lang.T("The secret is kept out of the source code and the logs."),
	}
}
