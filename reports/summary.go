package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/terminal"
)

// This file words a report once, for all its forms.

// bySeverity lists the statuses, worst first.
func bySeverity() []Status { return []Status{Fail, Warn, Waived, Unobserved, Skip, Pass} }

func (s Status) broken() bool { return s == Fail || s == Warn || s == Waived }

// wording is how a status is shown.
type wording struct {
	mark        string
	word, tally lang.Text
}

func (s Status) wording(count int) wording {
	pick := func(one, many lang.Text) lang.Text { // they differ in Spanish
		if count == 1 {
			return one
		}
		return many
	}
	switch s {
	case Pass:
		return wording{"✓", lang.T("PASS"), pick(lang.T("1 passed"), lang.T("%d passed", count))}
	case Fail:
		return wording{"✗", lang.T("FAIL"), pick(lang.T("1 failed"), lang.T("%d failed", count))}
	case Warn:
		return wording{"!", lang.T("WARN"), lang.T("%d warned", count)}
	case Waived:
		return wording{"~", lang.T("WAIVED"), pick(lang.T("1 waived"), lang.T("%d waived", count))}
	case Unobserved:
		return wording{"?", lang.T("UNOBSERVED"), lang.T("%d unobserved", count)}
	}
	return wording{"-", lang.T("SKIP"), pick(lang.T("1 skipped"), lang.T("%d skipped", count))}
}

func (s Status) mark() string { return s.wording(0).mark }

func (r *Report) word(status Status) string { return r.say(status.wording(0).word) }

func (r *Report) say(text lang.Text) string { return text.In(lang.Language(r.Lang)) }

// oneLine keeps outside text from starting a line of its own, where a CI runner might obey it.
func oneLine(text string) string { return terminal.OneLine(text) }

// gather splits checks by a key, in the order in which each key first appears.
func gather[K comparable](checks []Check, key func(Check) K) [][]Check {
	var groups [][]Check
	places := map[K]int{}
	for _, check := range checks {
		at, ok := places[key(check)]
		if !ok {
			at, groups = len(groups), append(groups, nil)
			places[key(check)] = at
		}
		groups[at] = append(groups[at], check)
	}
	return groups
}

func (r *Report) areas() [][]Check { return gather(r.Checks, Check.Area) }

// worst is the status that stands for several checks.
func worst(checks []Check) Status {
	for _, status := range bySeverity() {
		if count(checks, status) > 0 {
			return status
		}
	}
	return Skip
}

func count(checks []Check, status Status) int { return (&Report{Checks: checks}).Count(status) }

// tally reads "40 passed, 1 failed".
func (r *Report) tally(checks []Check) string {
	var parts []lang.Text
	for _, status := range []Status{Pass, Fail, Warn, Waived, Unobserved, Skip} {
		if n := count(checks, status); n > 0 {
			parts = append(parts, status.wording(n).tally)
		}
	}
	return r.say(lang.Join(", ", parts...))
}

// findings groups the checks that did not pass by their cause, so that each is said once. Where no
// test has named the cause, failures go together only if the rule, the finding and what was seen are all alike.
func (r *Report) findings() [][]Check {
	type cause struct {
		status                         Status
		named, finding, fix, rule, got string
	}
	open := slices.DeleteFunc(slices.Clone(r.Checks), func(check Check) bool { return check.Status == Pass })
	slices.SortStableFunc(open, func(a, b Check) int { // so that the worst of a cause tells it
		return cmp.Compare(slices.Index(bySeverity(), a.Status), slices.Index(bySeverity(), b.Status))
	})
	return gather(open, func(check Check) cause {
		switch {
		case !check.Status.broken():
			return cause{status: check.Status, finding: check.Finding, fix: check.Fix}
		case check.Status != Waived && check.Cause != "":
			return cause{status: Fail, named: check.Cause}
		case check.Status == Waived || check.Finding == "" || r.Command == "run" || r.Command == "storm": // two scenarios may stumble alike over different things
			return cause{named: check.ID, got: strings.Join(check.Story, "\n")}
		}
		return cause{status: check.Status, finding: check.Finding, fix: check.Fix, rule: check.Rule, got: redact.Particulars(check.Got)}
	})
}

// fact is one labelled part of a finding: a text, a list of steps, or a command.
type fact struct {
	Label, Text, Command string
	Steps                []string
}

// facts tells a group of findings in full through its first check, and names the others.
func (r *Report) facts(group []Check) []fact {
	var facts []fact
	add := func(label lang.Text, f fact) {
		if f.Label = r.say(label); f.Text != "" || f.Command != "" || len(f.Steps) > 0 {
			facts = append(facts, f)
		}
	}
	first := group[0]
	if !first.Status.broken() {
		add(lang.T("Checks"), fact{Text: r.members(group)})
		add(lang.T("Next step"), fact{Text: first.Fix})
		return facts
	}
	if first.Waiver != nil {
		add(lang.T("Waiver"), fact{Text: r.say(lang.T("%s (until %s)", first.Waiver.Reason, first.Waiver.Expires))})
	}
	add(lang.T("Sent"), fact{Text: first.Sent})
	add(lang.T("Rule"), fact{Text: first.Rule})
	add(lang.T("Expected"), fact{Text: first.Expected})
	add(lang.T("Got"), fact{Text: first.Got})
	if s := first.Statement; s != nil {
		sum := func(number string) fact {
			return fact{Text: fmt.Sprintf("%*s %s", max(len(s.Moved), len(s.Booked), len(s.Difference)), number, s.Currency)}
		}
		add(lang.T("Provider moved"), sum(s.Moved))
		add(lang.T("App booked"), sum(s.Booked))
		add(lang.T("Difference"), sum(s.Difference))
	}
	add(lang.T("Story"), fact{Steps: first.Story})
	add(lang.T("Fix"), fact{Text: first.Fix})
	add(lang.T("Also in"), fact{Text: strings.Join(ids(group[1:]), ", ")})
	add(lang.T("Rerun"), fact{Command: first.Rerun})
	return facts
}

// members names a few checks by id, and many by area.
func (r *Report) members(group []Check) string {
	const few = 8
	if len(group) <= few {
		return strings.Join(ids(group), ", ")
	}
	var names []string
	for _, area := range gather(group, Check.Area) {
		names = append(names, fmt.Sprintf("%s (%d)", area[0].Area(), len(area)))
	}
	return strings.Join(names, ", ")
}

func ids(checks []Check) []string {
	names := make([]string, len(checks))
	for i, check := range checks {
		names[i] = check.ID
	}
	return names
}

// plainFinding is a finding as lines of text, for the forms that CI systems read.
func (r *Report) plainFinding(group []Check) string {
	lines := []string{oneLine(group[0].Finding)}
	for _, f := range r.facts(group) {
		lines = append(lines, strings.TrimSpace(f.Label+": "+oneLine(f.Text)+redact.Printable(f.Command)))
		for i, step := range f.Steps {
			lines = append(lines, fmt.Sprintf("  %d. %s", i+1, oneLine(step)))
		}
	}
	return strings.Join(lines, "\n")
}

// outcome is the verdict in words, and the status whose colour it takes.
type outcome struct {
	Status        Status
	Word, Meaning string
}

func (r *Report) outcome() outcome {
	status, word := Fail, lang.T("FAIL")
	var meaning lang.Text
	switch {
	case r.Error != "":
		status, word, meaning = Warn, lang.T("INCOMPLETE"), lang.T("The run stopped early.")
	case r.Count(Fail) > 0 && r.Count(Pass) == 0 && r.Checks[0].ID == openingCheck:
		meaning = lang.T("The receiver did not take a valid event.")
	case r.Count(Fail) > 0:
		meaning = lang.T("The receiver breaks the provider's rules.")
	case len(r.WaiverProblems) > 0:
		meaning = lang.T("A waiver needs attention.")
	case r.Strict && r.Count(Warn) > 0:
		meaning = lang.T("With --strict, a warning fails the run.")
	case r.AtFault():
		meaning = lang.T("With --require-observed, every check must be judged.")
	case r.Count(Warn) > 0 && r.Verdict == VerdictPartial:
		status, word, meaning = Warn, lang.T("WARNINGS"), lang.T("Nothing failed, but read the warnings. Not every check was judged.")
	case r.Count(Warn) > 0:
		status, word, meaning = Warn, lang.T("WARNINGS"), lang.T("Nothing failed, but read the warnings.")
	case r.Verdict == VerdictPartial:
		status, word, meaning = Unobserved, lang.T("PARTIAL"), lang.T("Nothing failed, but not every check was judged.")
	case r.Count(Waived) > 0:
		status, word, meaning = Pass, lang.T("PASS"), lang.T("Nothing failed that a waiver does not excuse.")
	default:
		status, word, meaning = Pass, lang.T("PASS"), lang.T("Every check held.")
	}
	return outcome{status, r.say(word), oneLine(strings.Join(append([]string{r.say(meaning)}, r.Caveats...), " "))}
}

// subject names what was tested: "nequi · rivopay".
func (r *Report) subject() string { return strings.TrimPrefix(r.Name+" · "+r.Provider, " · ") }

func (r *Report) elapsed() string {
	if r.DurationMs < 1000 {
		return fmt.Sprintf("%d ms", r.DurationMs)
	}
	return fmt.Sprintf("%.1f s", float64(r.DurationMs)/1000)
}

// details is what a reader needs to repeat the run.
func (r *Report) details() []fact {
	details := []fact{
		{Label: r.say(lang.T("Provider")), Text: r.Provider},
		{Label: r.say(lang.T("Receiver")), Text: r.Target},
		{Label: r.say(lang.T("Started")), Text: r.StartedAt.UTC().Format(time.DateTime) + " UTC"},
		{Label: r.say(lang.T("Duration")), Text: r.elapsed()},
		{Label: r.say(lang.T("Version")), Text: "paydrill " + r.Version},
		{Label: r.say(lang.T("Seed")), Text: fmt.Sprint(r.Seed)},
	}
	if r.Rerun != "" {
		details = append(details, fact{Label: r.say(lang.T("Rerun")), Command: r.Rerun})
	}
	return details
}

// list is a heading and its items.
type list struct {
	Heading string
	Items   []string
}

func (r *Report) list(heading lang.Text, items []string) []list {
	if len(items) == 0 {
		return nil
	}
	return []list{{r.say(heading), items}}
}

func (r *Report) waiverList() []list { return r.list(lang.T("Waivers to mend"), r.WaiverProblems) }

func (r *Report) errorList() []list {
	if r.Error == "" {
		return nil
	}
	return r.list(lang.T("Why the run stopped"), []string{r.Error})
}

// alerts are the troubles that belong to no check.
func (r *Report) alerts() []list { return append(r.errorList(), r.waiverList()...) }

func (r *Report) learnedList() []list { return r.list(lang.T("Learned from the receiver"), r.Learned) }

func (r *Report) noteList() []list {
	return append(r.learnedList(), r.list(lang.T("Notes"), r.Notes)...)
}

// grounds says what the verdict rests on, for the forms that have no last line and no notes.
func (r *Report) grounds() []list {
	return append(r.list(lang.T("Limits of this verdict"), r.Caveats), r.learnedList()...)
}

// plain is a list's items, one to a line.
func (l list) plain() string {
	lines := make([]string, len(l.Items))
	for i, item := range l.Items {
		lines[i] = oneLine(item)
	}
	return strings.Join(lines, "\n")
}

func (r *Report) remarks() []list {
	return append(r.noteList(), r.list(lang.T("Review by hand"), r.ReviewByHand)...)
}
