package settings

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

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

var (
	timeOfDay = regexp.MustCompile(`[t ] ?\d{1,2}:\d\d.*$`)
	datePart  = regexp.MustCompile(`\d+|\pL+`)
)

// UnmarshalText takes any spelling that has one reading.
func (d *day) UnmarshalText(text []byte) error {
	parts := datePart.FindAllString(timeOfDay.ReplaceAllString(strings.ToLower(string(text)), ""), -1)
	parts = slices.DeleteFunc(parts, func(word string) bool {
		return slices.Contains([]string{"de", "del", "of", "st", "nd", "rd", "th"}, word)
	})
	for i, word := range parts {
		parts[i] = englishMonth(word)
	}
	var readings []string
	for _, layout := range []string{"2006 1 2", "20060102", "2 1 2006", "1 2 2006", "2 Jan 2006", "Jan 2 2006", "2006 Jan 2"} {
		if date, err := time.Parse(layout, strings.Join(parts, " ")); err == nil {
			readings = append(readings, date.Format(time.DateOnly))
		}
	}
	switch readings = slices.Compact(readings); len(readings) {
	case 0:
		return fmt.Errorf("%.60q is not a date with a day, a month and a four-digit year; write it as 2027-01-31", text)
	case 1:
		*d = day(readings[0])
		return nil
	}
	return fmt.Errorf("%.60q could be %s or %s; write the one that you mean, with the year first", text, readings[0], readings[1])
}

// englishMonth shortens a month's name, in English or Spanish, and leaves any other word as it is.
func englishMonth(word string) string {
	spanish := strings.Fields("enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre")
	for i, name := range spanish {
		english := strings.ToLower(time.Month(i + 1).String())
		if len(word) >= 3 && (strings.HasPrefix(english, word) || strings.HasPrefix(name, word)) {
			return english[:3]
		}
	}
	return word
}
