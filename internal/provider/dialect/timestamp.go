package dialect

import (
	"strconv"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Timestamp is the signed time of an attempt.
type Timestamp struct {
	Place  Place
	Format TimeFormat
	// EitherUnit says that the provider sends Unix time both in seconds and in milliseconds.
	EitherUnit bool
	// Window is how far from now a receiver may let it be. Zero means no rule.
	Window time.Duration
	// AllowsFuture makes the window one-sided: only old timestamps must be refused.
	AllowsFuture bool
}

// Parse reads a timestamp as it was sent.
func (t Timestamp) Parse(text string) (time.Time, error) {
	const mostDigitsOfSeconds = 11
	if t.EitherUnit {
		return choose(len(text) > mostDigitsOfSeconds, UnixMillis, UnixSeconds).Parse(text)
	}
	return t.Format.Parse(text)
}

// Formats names the formats that it comes in.
func (t Timestamp) Formats() lang.Text {
	if t.EitherUnit {
		return lang.T("%s or %s", UnixSeconds, UnixMillis)
	}
	return lang.Raw(string(t.Format))
}

// Fresh reports whether a receiver should take a timestamp at the given moment.
func (t Timestamp) Fresh(signed, now time.Time) bool {
	age := now.Sub(signed)
	return t.Window == 0 || age <= t.Window && (t.AllowsFuture || age >= -t.Window)
}

// TimeFormat is a way to write a moment.
type TimeFormat string

// The time formats.
const (
	UnixSeconds TimeFormat = "unix-seconds"
	UnixMillis  TimeFormat = "unix-milliseconds"
	ISOMillis   TimeFormat = "iso-8601"         // UTC, with exactly three decimals
	ISOSeconds  TimeFormat = "iso-8601-seconds" // UTC, with none
)

// Format writes a moment.
func (f TimeFormat) Format(moment time.Time) string {
	switch f {
	case UnixSeconds:
		return strconv.FormatInt(moment.Unix(), 10)
	case UnixMillis:
		return strconv.FormatInt(moment.UnixMilli(), 10)
	case ISOSeconds:
		return moment.UTC().Format(time.RFC3339)
	default:
		return moment.UTC().Format("2006-01-02T15:04:05.000Z")
	}
}

// Parse reads a moment.
func (f TimeFormat) Parse(text string) (time.Time, error) {
	if f != UnixSeconds && f != UnixMillis {
		return time.Parse(time.RFC3339Nano, text)
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return time.Time{}, lang.Errorf("%q is not a time in %s", text, f)
	}
	if f == UnixSeconds {
		return time.Unix(number, 0), nil
	}
	return time.UnixMilli(number), nil
}

// TimeFormats lists every time format.
func TimeFormats() []TimeFormat { return []TimeFormat{UnixSeconds, UnixMillis, ISOMillis, ISOSeconds} }
