package reports

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

// openingCheck cannot be waived: once it fails, nothing else is judged.
const openingCheck = "accept/valid-event"

// Waiver excuses a broken check until a date.
type Waiver struct {
	Check  string `json:"check"`
	Reason string `json:"reason"`
	// Expires is the last day on which it holds, in UTC, written 2027-01-31.
	Expires string `json:"expires"`
}

// Waive marks the broken checks that have a waiver, lists the waivers that are wrong, and concludes
// again. The catalogue is the ids that the provider has besides those in the report.
func (r *Report) Waive(waivers []Waiver, catalogue []string) {
	known := slices.Clone(catalogue)
	for _, check := range r.Checks {
		known = append(known, check.ID)
	}
	for _, waiver := range waivers {
		problem := r.invalid(waiver, known)
		if problem.IsZero() {
			problem = r.apply(waiver)
		}
		if !problem.IsZero() {
			r.WaiverProblems = append(r.WaiverProblems, r.say(problem))
		}
	}
	r.Conclude()
}

func (r *Report) invalid(waiver Waiver, known []string) lang.Text {
	lastDay, err := time.Parse(time.DateOnly, waiver.Expires)
	switch {
	case !slices.Contains(known, waiver.Check):
		unknown := lang.T("There is a waiver for %s, but %s has no such check.", waiver.Check, r.subject())
		if nearest := suggest.Nearest(waiver.Check, known); nearest != "" {
			return lang.Join(" ", unknown, lang.T("Did you mean %s?", nearest))
		}
		return unknown
	case waiver.Check == openingCheck:
		return lang.T("%s cannot be waived: without it, nothing else is judged.", waiver.Check)
	case err != nil:
		return lang.T("The waiver for %s needs an expiry date written as 2027-01-31.", waiver.Check)
	case !r.StartedAt.Before(lastDay.AddDate(0, 0, 1)):
		return lang.T("The waiver for %s expired on %s. Mend the receiver and remove the waiver, or give it a new date.", waiver.Check, waiver.Expires)
	}
	return lang.Text{}
}

func (r *Report) apply(waiver Waiver) lang.Text {
	passed, broken := false, false
	for i, check := range r.Checks {
		if check.ID != waiver.Check {
			continue
		}
		passed, broken = passed || check.Status == Pass, broken || check.Status.broken()
		if check.Status.broken() {
			r.Checks[i].Status, r.Checks[i].Waiver = Waived, &waiver
		}
	}
	// A storm or a scenario can miss a fault that the check itself still finds.
	if passed && !broken && r.Command == "check" {
		return lang.T("%s passes now. Remove its waiver, so that it cannot hide a relapse.", waiver.Check)
	}
	return lang.Text{}
}
