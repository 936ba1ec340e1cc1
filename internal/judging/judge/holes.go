package judge

import (
	"maps"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/liveapi"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// A hole is a call of the app's that paydrill's API could not answer. Nothing is judged through one.

// touched is what a check met aside. The memory's mutex guards it.
type touched struct {
	// routes are the holes behind what it took from the run's memory.
	routes []string
	// losses are the events that it rests on, and that were acknowledged to no effect.
	losses []loss
}

// newHoles lists the holes that the app met while it handled events since an earlier count, but for the harmless ones.
func (s *Session) newHoles(earlier liveapi.Holes) (routes []string) {
	routes = s.API.Holes().Since(earlier)
	s.locked(func() { routes = slices.DeleteFunc(routes, func(route string) bool { return s.harmless[route] }) })
	return routes
}

func (t *Trial) touch(routes []string) {
	t.locked(func() { t.touched.routes = append(t.touched.routes, routes...) })
}

// clearHoles takes the holes that the first settlement met for harmless if it plainly succeeded, and ends the run if not.
func (t *Trial) clearHoles(fact *delivery.Fact, lesson Lesson) {
	routes := t.newHoles(nil)
	paid := slices.Contains(strings.Fields("paid settled succeeded completed approved pagado pagada aprobado aprobada"), strings.ToLower(lesson.After.State))
	plainly := lesson.Booked || lesson.After.Balance == "" && (paid || lesson.Counts())
	if len(routes) > 0 && (!plainly || slices.ContainsFunc(fact.Events, (*delivery.Event).Owed)) {
		t.Abort(lang.Errorf("the probe then read %s", lesson.After.Text()))
	}
	t.locked(func() {
		t.harmless = map[string]bool{}
		for _, route := range routes {
			t.harmless[route] = true
		}
	})
}

// throughHoles replaces the ending of a check that met a hole since an earlier count.
func (t *Trial) throughHoles(check Check, end ending, earlier liveapi.Holes) ending {
	routes, cleared := t.newHoles(earlier), false
	t.locked(func() { routes, cleared = append(routes, t.touched.routes...), t.harmless != nil })
	first := check.Role == Opening && t.Probe == nil || !cleared && (t.Probe != nil || end.err != nil)
	all := slices.Sorted(maps.Keys(t.API.Holes())) // a checkout that met one may have left the order unfit to be paid
	switch {
	case first && end.err != nil && len(all) > 0:
		return noVerdict(all, lang.OfError(end.err))
	case first && end.status == reports.Fail && len(all) > 0:
		return noVerdict(all, lang.T("the receiver then answered %s", end.finding.Got))
	case end.err != nil || len(routes) == 0:
		return end
	case check.Role == Opening && t.Probe == nil:
		return noVerdict(routes, lang.T("with no probe, nothing shows whether the payment was booked"))
	case check.Role == Opening:
		return end
	}
	return ending{status: reports.Skip, finding: Finding{
		What: lang.T("The app called %s, which paydrill could not answer, so this was not judged.", listed(routes)),
	}}
}

func listed(routes []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(routes))), ", ")
}

func noVerdict(routes []string, then lang.Text) ending {
	return ending{err: lang.Errorf("there is no verdict, because on the way to its first settlement the app called %s, which paydrill could not answer\n"+
		"  outcome:  %s\n%s", listed(routes), then, MendHole())}
}

// MendHole is the last line of an error about a hole.
func MendHole() lang.Text {
	return lang.T("  next:     for a GET, declare the route and a sample under reads in a profile (paydrill providers new --from copies a shipped one); for any other call, turn it off in the app")
}

// tellHoles lists in a report every call that the API could not answer.
func (s *Session) tellHoles(report *reports.Report) {
	holes := s.API.Holes()
	for _, route := range slices.Sorted(maps.Keys(holes)) {
		report.Notes = append(report.Notes, s.say(lang.T("paydrill could not answer %s (calls: %d).", s.Quote(route), holes[route].Calls)))
	}
	if len(s.newHoles(nil)) > 0 {
		report.Caveats = append(report.Caveats, s.say(lang.T("Checks that met a call which paydrill could not answer were skipped; the notes list those calls.")))
	}
}
