package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/internal/shared/terminal"
)

func (p *page) ticket(ticket *Ticket) {
	// Each kind gets a place before any gets a second, so that an outage does not hide a double credit.
	shown, room := make([]bool, len(ticket.Cases)), mostCases
	for _, firstOfKind := range []bool{true, false} {
		for i, c := range ticket.Cases {
			if room > 0 && !shown[i] && (!firstOfKind || i == 0 || c.place() != ticket.Cases[i-1].place()) {
				shown[i], room = true, room-1
			}
		}
	}
	for i, c := range ticket.Cases {
		if shown[i] && (len(c.Problems) > 0 || !ticket.troubled()) {
			p.oneCase(c)
		}
	}
	if hidden := len(ticket.Cases) - mostCases; hidden > 0 {
		p.Line()
		p.aside(lang.T("… and %d more; --payment-id shows one, and --json has them all.", hidden))
	}
	p.heading(lang.T("In all"))
	for _, stake := range ticket.AtStake {
		p.Paragraph("  ", stake.Text)
	}
	for _, line := range ticket.Summary {
		p.Paragraph("  ", line)
	}
	if len(ticket.Redeliver) == 0 {
		return
	}
	p.heading(lang.T("Redeliver"))
	p.Paragraph("  ", lang.T("This was not run. Set API_BASE and API_KEY to the account's own, then run:").In(p.language))
	p.Line()
	for _, command := range ticket.Redeliver[:min(len(ticket.Redeliver), mostListed)] {
		p.Line("    ", redact.Printable(command))
	}
	p.more(len(ticket.Redeliver) - mostListed)
}

func (p *page) oneCase(c Case) {
	if len(c.Problems) > 0 {
		p.heading(lang.Raw(c.Problems[0].Title))
	} else {
		p.heading(lang.T("Deliveries of %s", strings.TrimSpace(c.Provider+" "+c.PaymentID)))
	}
	p.timeline(c.Timeline)
	p.row(lang.T("Certain"), c.Shown)
	for _, problem := range c.Problems[:min(len(c.Problems), mostListed)] {
		label := lang.T("Likely")
		if problem.Certain {
			label = lang.T("Certain")
		}
		p.row(label, problem.Finding)
	}
	for _, remark := range c.Remarks {
		p.row(lang.T("It means"), remark)
	}
	p.verdict(lang.T("At fault"), faultMark(c.Fault), "")
	p.row(lang.T("What to do"), c.Fix)
}

// timeline names each event above its attempts, and again whenever another comes between.
func (p *page) timeline(steps []Step) {
	if len(steps) == 0 {
		return
	}
	estimated := slices.ContainsFunc(steps, func(step Step) bool { return step.Estimated })
	hidden := max(0, len(steps)-mostAttempts)
	p.more(hidden)
	event := ""
	for _, step := range steps[hidden:] {
		if name := strings.TrimSpace(step.Event + " " + step.EventID); name != event {
			event = name
			p.columns(terminal.OneLine(name))
		}
		number, when, took, result := "", "", "", bad(lang.Raw(step.Result))
		if step.Number > 0 {
			number = strconv.Itoa(step.Number)
		}
		if !step.At.IsZero() {
			when = clock(step.At)
		}
		if step.DurationMs > 0 {
			took = fmt.Sprintf("%d ms", step.DurationMs)
		}
		if step.Delivered {
			result = good(result.word)
		} else if step.Neutral {
			result = mark{"·", result.word, nil}
		}
		p.columns(fmt.Sprintf("%3s", number), terminal.Pad(when, 23), p.mark(result, 15)+fmt.Sprintf(" %8s", took), terminal.OneLine(step.Meaning), p.where(step.File, step.Line))
	}
	if estimated {
		p.aside(lang.Join("", lang.Raw("       "), lang.T("Times are worked out from the provider's schedule.")))
	}
	p.Line()
}
