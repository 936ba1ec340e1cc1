package reports

import (
	"io"
	"slices"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Comparison is what changed between two runs. It speaks the later one's language.
type Comparison struct {
	before, after *Report
	// Each change is in one list.
	worse, mended, unjudged, other []string
}

// Compare matches the checks of two runs by id.
func Compare(before, after *Report) *Comparison {
	c := &Comparison{before: before, after: after}
	was, now := statuses(before), statuses(after)
	for _, same := range gather(slices.Concat(after.Checks, before.Checks), func(check Check) string { return check.ID }) {
		id := same[0].ID
		if was[id] == now[id] {
			continue
		}
		change := id + ": " + c.word(was[id]) + " → " + c.word(now[id])
		switch {
		case now[id] == Fail || now[id] == Warn && was[id] != Fail:
			c.worse = append(c.worse, change+". "+same[0].Finding)
		case was[id].broken() && now[id] == Pass:
			c.mended = append(c.mended, change)
		case was[id].judged() && !now[id].judged():
			c.unjudged = append(c.unjudged, change)
		default:
			c.other = append(c.other, change)
		}
	}
	return c
}

func (s Status) judged() bool { return s == Pass || s.broken() }

func statuses(r *Report) map[string]Status {
	byID := map[string]Status{}
	for _, same := range gather(r.Checks, func(check Check) string { return check.ID }) {
		byID[same[0].ID] = worst(same)
	}
	return byID
}

func (c *Comparison) word(status Status) string {
	if status == "" {
		return c.after.say(lang.T("absent"))
	}
	return c.after.word(status)
}

// Worse reports whether a check fails or warns that did not before.
func (c *Comparison) Worse() bool { return len(c.worse) > 0 }

func (c *Comparison) lists() []list {
	r := c.after
	run := func(which lang.Text, of *Report) string {
		return r.say(which) + ": " + of.subject() + " · " + of.Target + " · " + of.StartedAt.UTC().Format("2006-01-02 15:04 UTC") + " · " + r.tally(of.Checks)
	}
	return slices.Concat(
		r.list(lang.T("Runs"), []string{run(lang.T("Before"), c.before), run(lang.T("After"), r)}),
		r.list(lang.T("Newly broken"), c.worse), r.list(lang.T("Mended"), c.mended),
		r.list(lang.T("No longer judged"), c.unjudged), r.list(lang.T("Other changes"), c.other),
		r.errorList(),
	)
}

func (c *Comparison) conclusion() (Status, string) {
	if c.after.Error != "" {
		return Warn, c.after.say(lang.T("The later run stopped early."))
	}
	if len(c.worse)+len(c.mended)+len(c.unjudged)+len(c.other) == 0 {
		return Pass, c.after.say(lang.T("No check changed its status."))
	}
	status := Pass
	if c.Worse() {
		status = Fail
	} else if len(c.unjudged) > 0 {
		status = Unobserved
	}
	return status, c.after.say(lang.T("%d newly broken, %d mended, %d no longer judged.", len(c.worse), len(c.mended), len(c.unjudged)))
}

// WriteTerminal writes the changes for a person.
func (c *Comparison) WriteTerminal(w io.Writer, options Terminal) error {
	s := newScreen(options)
	for _, l := range c.lists() {
		s.Line(s.Bold(l.Heading))
		for _, item := range l.Items {
			s.Paragraph("  • ", item)
		}
		s.Line()
	}
	status, words := c.conclusion()
	s.Line(s.paint(status, status.mark()+" "+words))
	return s.Print(w)
}

// WriteMarkdown writes the changes for a pull request.
func (c *Comparison) WriteMarkdown(w io.Writer) error {
	d := newDocument()
	status, words := c.conclusion()
	d.printf("## %s %s\n\n", emoji(status), words)
	d.lists(c.lists())
	d.printf("<!-- paydrill report -->\n") // by which paydrill knows that it may replace the file
	_, err := io.WriteString(w, d.out.String())
	return err
}
