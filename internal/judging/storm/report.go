package storm

import (
	"context"
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
	"github.com/paydrill/paydrill/reports"
)

// report has a check for each rule that was tested, and one more for each further cause that breaks it.
func (s *Storm) report(ctx context.Context, started time.Time, opening reports.Check, closing *reports.Check, unjudged lang.Text) *reports.Report {
	report := s.NewReport("storm", started)
	report.Checks = []reports.Check{opening}
	add := func(check judge.Check, verdict func(*judge.Trial)) {
		check.Run, check.Sends = verdict, lang.Text{}
		if tally, tested := s.tallies[check.ID]; tested {
			check.Sends = lang.T("%d of the storm's payments", tally.clean+tally.dirty)
		}
		if result, _ := s.Try(ctx, check); result.Status != judge.LeftOut { // a verdict goes by what is known, so it cannot abort
			report.Checks = append(report.Checks, result)
		}
	}
	for _, f := range s.findings {
		f.rule = s.ruleOf(f)
	}
	for _, check := range s.checks[1:] {
		findings, needs := s.findingsOf(check.ID), check.Needs
		check.Needs = nil
		for _, f := range findings {
			s.found[len(report.Checks)] = f
			add(check, f.tell)
		}
		switch {
		case check.Role == judge.Closing && closing != nil && (closing.Status != reports.Pass || len(findings) == 0):
			report.Checks = append(report.Checks, *closing)
		case len(findings) > 0:
		case !unjudged.IsZero():
			add(check, func(t *judge.Trial) { t.Skipped(unjudged) })
		case !s.Selects(check.ID):
			add(check, func(t *judge.Trial) { t.Skipped(lang.T("Left out by %s or %s.", option.Only, option.Skip)) })
		default:
			check.Needs = needs
			add(check, func(t *judge.Trial) { s.conclude(t, check.ID) })
		}
	}
	for _, note := range s.notes() {
		report.Notes = append(report.Notes, note.In(s.Language))
	}
	s.TellUnseen(report)
	return report
}

func (s *Storm) notes() []lang.Text {
	if s.payments == 0 {
		return nil
	}
	sent, _ := s.Usage()
	notes := []lang.Text{lang.T("Payments judged: %d. Payments that differed from the books: %d. Requests sent, with learning and shrinking: %d.", s.payments, len(s.suspects), sent)}
	if s.rateLimited > 0 {
		notes = append(notes, lang.T("Payments left unjudged because the receiver kept answering 429: %d. Lower --concurrency, or exempt the webhook route from the rate limit.", s.rateLimited))
	}
	return notes
}

// conclude ends the check of a rule that has no finding.
func (s *Storm) conclude(t *judge.Trial, rule string) {
	tally := s.tallies[rule]
	event, ofVariant := eventOf(s.Provider, rule)
	if tally.clean+tally.dirty > 0 || rule == ruleLookupFails {
		requireSight(t, rule)
	}
	switch {
	case tally.dirty > tally.clean, tally.dirty > 0 && ofVariant && !lesson(t, event.Outcome, event.Kind).Moved():
		t.Skipped(lang.T("Most payments that tested this went wrong for another cause. Mend that, and run again."))
	case tally.clean == 0 && s.rateLimited > 0:
		t.Skipped(lang.T("The receiver kept answering 429, which neither accepts nor refuses."))
	case tally.clean == 0:
		t.LeaveOut(lang.Text{})
	}
}

// findingsOf returns the findings under a selected rule. One that was not shrunk is left out beside one that was.
func (s *Storm) findingsOf(rule string) []*finding {
	under := slices.DeleteFunc(slices.Clone(s.findings), func(f *finding) bool { return f.rule != rule || !s.Selects(rule) })
	if slices.ContainsFunc(under, func(f *finding) bool { return f.shrunk }) {
		return slices.DeleteFunc(under, func(f *finding) bool { return !f.shrunk })
	}
	return under
}

// ruleOf returns the check that a finding goes under. The opening check's own payload may have no
// check besides, and then the closing one stands for it.
func (s *Storm) ruleOf(f *finding) string {
	rules := f.shown.blame(f.shown.Playing, s.siblingsDouble)
	if at := slices.IndexFunc(rules, s.has); at >= 0 {
		return rules[at]
	}
	return s.checks[len(s.checks)-1].ID
}

// lesson is empty for an event that the receiver refused even when it came plainly.
func lesson(t *judge.Trial, outcome books.Outcome, kind string) (learned judge.Lesson) {
	if t.Provider.Books(kind).Has(outcome) {
		t.Holds(func(t *judge.Trial) { learned = t.Learn(outcome, kind) })
	}
	return learned
}

// requireSight ends the check as unobserved if the probe or the API could not have shown a breach of a rule.
func requireSight(t *judge.Trial, rule string) {
	usual := func(outcome books.Outcome) judge.Lesson { return lesson(t, outcome, t.Provider.UsualKind()) }
	settled := usual(books.Settled)
	alike := func(outcome books.Outcome) bool {
		return !settled.Booked && settled.After.State == usual(outcome).After.State
	}
	showState := lang.T("Make the probe answer the payment's state as well, and name it with %s.", option.ProbeState)
	counting := []string{ruleOnceRepeat, ruleOnceRetry, ruleOnceLater, ruleOnceConcurrent, ruleOnceOverlap, ruleOtherIDHeader, ruleSiblings, ruleSiblingsTogether}
	event, ofVariant := eventOf(t.Provider, rule)
	var own judge.Lesson
	if ofVariant {
		own = lesson(t, event.Outcome, event.Kind)
	}
	switch moves := event.Outcome == books.Settled || event.Outcome == books.Reversed; {
	case slices.Contains(counting, rule) && !settled.ShowsDoubles():
		t.Unobserved(lang.T("The probe shows no count that a settlement adds to, and a state alone cannot show a double credit."),
			lang.T("Make the probe also count the payment's ledger rows, and name that count with %s.", option.ProbeEffects))
	case (rule == ruleReversal || rule == ruleLateSettlement) && alike(books.Reversed),
		rule == ruleDisputeLost && alike(books.DisputeLost),
		rule == ruleLateUnknown && alike(books.Unknown),
		rule == ruleAfterUnknown && settled.After.Unmoved(usual(books.Unknown).After),
		event.Outcome == books.Reversed && !settled.Booked && own.Moved() && own.After.State == own.Before.State:
		t.Unobserved(lang.T("The probe shows no state that tells a payment's events apart, and a count cannot, since an overtaken event may rightly be skipped."), showState)
	case own.Payment() != nil && !own.Moved() && !moves && event.Outcome != books.Pending && event.Outcome.Prelude() == nil:
		t.Unobserved(lang.T("The receiver accepted it, but the probe shows nothing of it."), settled.HowToSeeUnpaid())
	case rule == ruleLookupFails && !t.LooksUp() && !t.Provider.API.Lookup.Optional:
		t.Unobserved(lang.T("These rules are about the receiver's calls to the provider, and none came to %s.", option.Listen),
			lang.T("Point the receiver's API base URL at the address in --listen during the run."))
	}
}
