package reports

import (
	"io"
	"slices"

	"charm.land/lipgloss/v2"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// WriteTargets sums up the runs of several targets, one on each line. A nil run could not be made.
func WriteTargets(w io.Writer, names []string, runs []*Report, options Terminal) error {
	s, speaker, width := &screen{Terminal: options}, &Report{}, 0
	if at := slices.IndexFunc(runs, func(r *Report) bool { return r != nil }); at >= 0 {
		speaker = runs[at]
	}
	for _, name := range names {
		width = max(width, lipgloss.Width(oneLine(name))+2)
	}
	s.line(s.bold(speaker.say(lang.T("Targets"))))
	for i, r := range runs {
		end, tally := outcome{Status: Warn, Word: speaker.say(lang.T("NOT TESTED"))}, ""
		if r != nil {
			end, tally = r.outcome(), "  "+r.tally(r.Checks)
		}
		s.line("  ", pad(oneLine(names[i]), width), s.paint(end.Status, end.Status.mark()+" "+end.Word), tally)
	}
	return writeLog(w, s.out.String())
}
