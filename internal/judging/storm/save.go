package storm

import (
	"fmt"
	"regexp"

	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

const (
	// certainty is the chance, at least, that a race shows in the rounds of its scenario.
	certainty  = 0.999
	mostRounds = 200
)

var notInFileName = regexp.MustCompile(`[^\w.-]+`)

// Found is a finding as the scenario that showed it, and its check in the report.
type Found struct {
	*scenariofile.Scenario
	Result *reports.Check
}

// Scenarios returns the findings of the storm's report: failures before warnings, and among each,
// those that were shrunk first.
func (s *Storm) Scenarios(report *reports.Report) (all []Found) {
	named := map[string]int{}
	for _, status := range []reports.Status{reports.Fail, reports.Warn} {
		for _, shrunk := range []bool{true, false} {
			for i, check := range report.Checks {
				if f := s.found[i]; f != nil && check.Status == status && f.shrunk == shrunk {
					named[check.ID]++
					all = append(all, Found{s.saved(check, f, named[check.ID]), &report.Checks[i]})
				}
			}
		}
	}
	return all
}

// saved is the nth scenario under a check.
func (s *Storm) saved(check reports.Check, f *finding, nth int) *scenariofile.Scenario {
	scenario := *f.shown.Scenario
	scenario.Name, scenario.Title, scenario.Check = notInFileName.ReplaceAllString(check.ID, "-"), check.Title, check.ID
	scenario.About = lang.Join(" ", lang.T("Found by paydrill storm --seed %d.", s.Seed), f.recurrence()).In(s.Language)
	if nth > 1 {
		scenario.Name += fmt.Sprint("-", nth)
	}
	if f.level() == dialect.Must {
		scenario.Level = dialect.Must
	}
	if rounds := f.playsFor(certainty, mostRounds); rounds > 1 {
		scenario.Rounds = rounds
	}
	return &scenario
}
