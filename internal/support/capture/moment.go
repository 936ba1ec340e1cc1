package capture

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/paydrill/paydrill/internal/shared/calendar"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Moment is a time as a log gave it.
type Moment struct {
	time.Time
	// NoZone says that the log named no time zone, so UTC was assumed.
	NoZone bool
	// Unreadable is what the log gave, if that could not be read. The time is then zero.
	Unreadable string
}

// dateAndTime cuts a moment into its date, hour, minute, second, half of the day and zone.
var dateAndTime = regexp.MustCompile(`(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(.{6,40}?)(?:,? a las |,? at |,? +|t|:)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d{1,9})?))? ?(?:([ap])\.? ?m\.?)? ?(z|utc|gmt|(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?(?: [a-z]{3,4})?)?$`)

// ParseMoment reads a time as logs and people write it. A date such as 01/02/2026 is refused, as it has two readings.
func ParseMoment(text string) (Moment, error) {
	text = strings.Join(strings.Fields(strings.Trim(text, " \t\r\n[]\"")), " ")
	// Only the sizes of this era are taken, so seconds cannot be mistaken for milliseconds.
	switch number, _ := strconv.ParseFloat(text, 64); {
	case number >= 1e9 && number < 1e10:
		return Moment{Time: time.UnixMilli(int64(math.Round(number * 1000)))}, nil
	case number >= 1e12 && number < 1e13:
		return Moment{Time: time.UnixMilli(int64(number))}, nil
	}
	// These two are most of any log, and cost far less than the rest.
	for _, layout := range []string{time.RFC3339, "02/Jan/2006:15:04:05 -0700"} {
		if moment, err := time.Parse(layout, text); err == nil {
			return Moment{Time: moment.UTC()}, nil
		}
	}
	unreadable := lang.Errorf("cannot read %.60q as a time; write the year first, and give the time of day and the zone, as in 2026-07-28T15:21:35-05:00, or give Unix seconds or milliseconds", text)
	parts := dateAndTime.FindStringSubmatch(text)
	if parts == nil {
		return Moment{}, unreadable
	}
	day, err := calendar.Day(parts[1])
	if err != nil {
		return Moment{}, err
	}
	hour, _ := strconv.Atoi(parts[2])
	if half := strings.ToLower(parts[5]); half == "a" {
		hour %= 12
	} else if half == "p" {
		hour = hour%12 + 12
	}
	moment, err := time.Parse(time.DateTime, fmt.Sprintf("%s %02d:%s:%s", day, hour, parts[3], cmp.Or(parts[4], "00")))
	if err != nil {
		return Moment{}, unreadable
	}
	return Moment{Time: moment.Add(-zoneOffset(parts[6])), NoZone: parts[6] == ""}, nil
}

// zoneOffset reads Z, GMT-5, -05, -0500 or -05:00.
func zoneOffset(zone string) time.Duration {
	zone = strings.ReplaceAll(strings.TrimFunc(zone, func(r rune) bool { return r == ' ' || unicode.IsLetter(r) }), ":", "")
	number, _ := strconv.Atoi(zone) // nothing is left of a name, which is UTC
	if len(zone) <= len("-05") {
		return time.Duration(number) * time.Hour
	}
	return time.Duration(number/100)*time.Hour + time.Duration(number%100)*time.Minute
}
