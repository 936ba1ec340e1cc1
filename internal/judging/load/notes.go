package load

import (
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// notes says what a reader must know before trusting the figures.
func (r *Run) notes(report *Report, stopped error) []lang.Text {
	var notes []lang.Text
	note := func(applies bool, text lang.Text) {
		if applies {
			notes = append(notes, text)
		}
	}
	limit := report.Limit
	if search := report.Search; search != nil {
		for _, step := range search.Steps {
			if step.Rate > search.HighestRate && search.AtLeast {
				limit = step.Limit
			}
		}
	}
	note(limit != "", limit.explanation())
	note(stopped != nil, lang.T("The figures cover the events that had an outcome when the run stopped."))
	note(report.FellBehind, lang.T("This rate was not held: latency rose as the run went on, and a longer run would be worse. --find-rate finds a rate that holds."))
	note(report.WaitShare > 0.01 && limit == "", lang.T(
		"%s of the events waited for a connection, because all %d were busy. If the receiver can take more at once, raise --connections.", report.WaitShare, report.Connections))
	note(report.Unsent > 0, lang.T("%d events were never sent, because no connection came free in time. They count as past the deadline.", report.Unsent))
	usedUp := report.MadeAhead > 0 && report.Rate == 0 && r.options.Count == 0 && report.Sent == int64(report.MadeAhead)
	note(usedUp, lang.T("The run ended when the %d events that were made ahead had been sent. For a longer one, give --count or --rate.", report.MadeAhead))
	note(stopped == nil && report.Rate == 0 && report.Sent < r.options.Count,
		lang.T("The time ran out after %d of the %d events. Raise --duration to send them all.", report.Sent, r.options.Count))
	note(r.Probe == nil, lang.T("An answer does not show that an event took effect. Add --probe-url or --probe-cmd to check a sample for loss."))
	return notes
}

func (l Limit) explanation() lang.Text {
	switch l {
	case LimitSockets:
		return lang.T("paydrill was the limit, not the receiver: it ran out of ports or file descriptors. Lower --connections, or let the receiver keep connections open.")
	case LimitCPU:
		return lang.T("paydrill was the limit, not the receiver: it used all its cores. Run it on a larger machine, or run several.")
	}
	return lang.T("paydrill was the limit, not the receiver: events waited longer to be signed and sent than to be answered. Give it cores of its own.")
}
