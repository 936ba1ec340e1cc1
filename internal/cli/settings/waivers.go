package settings

import (
	"strings"

	"github.com/paydrill/paydrill/internal/shared/calendar"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
	"github.com/paydrill/paydrill/reports"
)

type waiver struct {
	Check   string `yaml:"check,required" doc:"the id of the check to excuse, such as freshness/future"`
	Reason  string `yaml:"reason,required" doc:"why it may fail for now"`
	Expires day    `yaml:"expires,required" doc:"the last day on which the waiver holds, such as 2027-01-31"`
}

func readWaivers(value yamlfile.Value) ([]reports.Waiver, error) {
	var written []waiver
	if err := value.Decode(&written); err != nil {
		return nil, err
	}
	waivers := make([]reports.Waiver, len(written))
	seen := map[string]yamlfile.Position{}
	for i, w := range written {
		id, reason := strings.ToLower(strings.TrimSpace(w.Check)), strings.TrimSpace(w.Reason)
		if first, twice := seen[id]; twice {
			return nil, value.At(i).Errorf("%.80q has two waivers, here and on line %d; keep one", id, first.Line)
		} else if reason == "" {
			return nil, value.At(i, "reason").Errorf("reason is empty; say why the check may fail for now")
		}
		seen[id] = value.At(i).Position
		waivers[i] = reports.Waiver{Check: id, Reason: reason, Expires: string(w.Expires)}
	}
	return waivers, nil
}

// day is a date, kept as 2027-01-31 however it was written.
type day string

// UnmarshalText takes any spelling that has one reading.
func (d *day) UnmarshalText(text []byte) error {
	date, err := calendar.Day(string(text))
	*d = day(date)
	return err
}
