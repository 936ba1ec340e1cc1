package reports

import (
	"io"
	"slices"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/terminal"
)

// WriteTargets sums up the runs of several targets, one on each line. A nil run could not be made.
func WriteTargets(w io.Writer, names []string, runs []*Report, options Terminal) error {
	s, speaker, width := newScreen(options), &Report{}, terminal.Column(names, oneLine)
	if at := slices.IndexFunc(runs, func(r *Report) bool { return r != nil }); at >= 0 {
		speaker = runs[at]
	}
	s.Line(s.Bold(speaker.say(lang.T("Targets"))))
	for i, r := range runs {
		end, tally := outcome{Status: Warn, Word: speaker.say(lang.T("NOT TESTED"))}, ""
		if r != nil {
			end, tally = r.outcome(), "  "+r.tally(r.Checks)
		}
		s.Line("  ", terminal.Pad(oneLine(names[i]), width), s.paint(end.Status, end.Status.mark()+" "+end.Word), tally)
	}
	return s.Print(w)
}
