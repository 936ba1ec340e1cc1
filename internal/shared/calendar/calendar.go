// Package calendar reads dates as people write them, in English or Spanish.
package calendar

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

var (
	timeOfDay = regexp.MustCompile(`[t ] ?\d{1,2}:\d\d.*$`)
	datePart  = regexp.MustCompile(`\d+|\pL+`)
)

// Day writes a date as 2027-01-31. It takes any spelling that has one reading, and passes over a time of day.
func Day(text string) (string, error) {
	parts := datePart.FindAllString(timeOfDay.ReplaceAllString(strings.ToLower(text), ""), -1)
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
		return "", lang.Errorf("%.60q is not a date with a day, a month and a four-digit year; write it as 2027-01-31", text)
	case 1:
		return readings[0], nil
	}
	return "", lang.Errorf("%.60q could be %s or %s; write the one that you mean, with the year first", text, readings[0], readings[1])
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
