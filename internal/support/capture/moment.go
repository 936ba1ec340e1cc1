package capture

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Moment is a time as a log gave it.
type Moment struct {
	time.Time
	// NoZone says that the log named no time zone, so UTC was assumed.
	NoZone bool
	// Unreadable is what the log gave, if that could not be read. The time is then zero.
	Unreadable string
}

var zoneNames = strings.NewReplacer("+0000UTC", "Z", "UTC", "Z", "GMT", "Z")

// ParseMoment reads a time as logs write it. A date such as 01/02/2026 is refused, as it has two readings.
func ParseMoment(text string) (Moment, error) {
	text = strings.Trim(text, " \t\r\n[]\"")
	// Only the sizes of this era are taken, so seconds cannot be mistaken for milliseconds.
	switch number, _ := strconv.ParseFloat(text, 64); {
	case number >= 1e9 && number < 1e10:
		return Moment{Time: time.UnixMilli(int64(math.Round(number * 1000)))}, nil
	case number >= 1e12 && number < 1e13:
		return Moment{Time: time.UnixMilli(int64(number))}, nil
	}
	const date = len("2006-01-02")
	spelled := strings.ToUpper(text)
	if len(spelled) > date && strings.Trim(spelled[:4], "0123456789") == "" {
		spelled = strings.ReplaceAll(spelled[:date], "/", "-") + "T" + strings.ReplaceAll(spelled[date+1:], " ", "")
		spelled = zoneNames.Replace(spelled)
	}
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00",
		"Mon, 02 Jan 2006 15:04:05 GMT", time.RFC1123Z, "02/Jan/2006:15:04:05 -0700",
	} {
		if moment, err := time.Parse(layout, spelled); err == nil {
			return Moment{Time: moment}, nil
		}
	}
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if moment, err := time.Parse(layout, spelled); err == nil {
			return Moment{Time: moment, NoZone: true}, nil
		}
	}
	return Moment{}, fmt.Errorf("cannot read %q as a time; write the year first and give the zone, as in 2026-07-28T15:21:35-05:00, or give Unix seconds or milliseconds", text)
}
