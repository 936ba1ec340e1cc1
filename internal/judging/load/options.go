package load

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Defaults and limits of Options.
const (
	DefaultDuration = 10 * time.Second
	// DefaultStep is the duration of each rate that a search tries.
	DefaultStep = 3 * time.Second
	// DefaultCountTime bounds a run that has a count, and neither a rate nor a duration.
	DefaultCountTime   = 10 * time.Minute
	DefaultConnections = 32
	DefaultSample      = 100
	DefaultDrain       = time.Minute

	mostDuration    = 24 * time.Hour
	mostConnections = 10_000
	mostEvents      = 100_000_000
	mostRate        = 1_000_000
	leastRate       = 0.01
	mostSample      = 10_000
)

// Options size a run, and say what fails it.
type Options struct {
	// Rate is in events a second. Zero is flat out. With FindRate it is the first rate to try.
	Rate float64
	// The run ends after Duration or Count, whichever comes first. Zero means that it was not given.
	Duration    time.Duration
	Count       int64
	Connections int
	FindRate    bool

	MaxErrors, MaxLate Share
	// MaxP99 and MinRate are no thresholds when they are zero.
	MaxP99  time.Duration
	MinRate float64

	// Sample is how many accepted events are read back through the probe.
	Sample int
	// Drain is how long the receiver may take to work off its queue before they are.
	Drain time.Duration
}

// complete fills the duration in, and says what is wrong with the rest.
func (o Options) complete() (Options, error) {
	switch {
	case o.Rate != 0 && !(o.Rate >= leastRate && o.Rate <= mostRate):
		return o, lang.Errorf("--rate is from %g to %d events a second, or 0 for flat out, not %g", leastRate, mostRate, o.Rate)
	case o.Count < 0 || o.Count > mostEvents:
		return o, lang.Errorf("--count is from 1 to %d, not %d", mostEvents, o.Count)
	case o.Duration < 0 || o.Duration > mostDuration:
		return o, lang.Errorf("--duration is more than zero and at most 24h, not %s", o.Duration)
	case o.Connections < 1 || o.Connections > mostConnections:
		return o, lang.Errorf("--connections is from 1 to %d, not %d", mostConnections, o.Connections)
	case o.Sample < 1 || o.Sample > mostSample:
		return o, lang.Errorf("--sample is from 1 to %d, not %d", mostSample, o.Sample)
	case o.MaxP99 < 0 || o.Drain < 0 || !(o.MinRate >= 0):
		return o, lang.Errorf("--max-p99, --min-rate and --drain cannot be negative")
	case o.FindRate && o.Count > 0:
		return o, lang.Errorf("--find-rate tries each rate for --duration, so it takes no --count")
	case !o.FindRate && o.Rate > 0 && o.MinRate > o.Rate:
		return o, lang.Errorf("--min-rate %g cannot be met at --rate %g", o.MinRate, o.Rate)
	case o.Duration > 0:
	case o.FindRate:
		o.Duration = DefaultStep
	case o.Count == 0:
		o.Duration = DefaultDuration
	case o.Rate == 0:
		o.Duration = DefaultCountTime
	case float64(o.Count)/o.Rate > mostDuration.Seconds():
		return o, lang.Errorf("%d events at %g a second would take over 24h, which is the limit", o.Count, o.Rate)
	default:
		o.Duration = mostDuration
	}
	if o.Count == 0 && o.Rate*o.Duration.Seconds() > mostEvents {
		return o, lang.Errorf("%g events a second for %s are more than %d, which is the limit", o.Rate, o.Duration, mostEvents)
	}
	return o, nil
}

// Share is a part of the events, from 0 to 1. As a flag it is a percentage.
type Share float64

// Set reads a percentage. It wants the sign, since 0.01 could mean either 1% or 0.01%.
func (s *Share) Set(text string) error {
	number, signed := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(percent >= 0 && percent <= 100) || !signed && percent != 0 {
		return lang.Errorf("write a percentage from 0%% to 100%%, with its sign, such as 0.5%%")
	}
	*s = Share(percent / 100)
	return nil
}

// String keeps three figures, so that one event in a million does not read as none.
func (s Share) String() string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*float64(s), 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}

// Type names the value in a flag's help.
func (*Share) Type() string { return "percent" }

func shareOf(part, whole int64) Share { return Share(float64(part) / float64(max(1, whole))) }

// exceeds allows for the rounding of a share that is just at its limit.
func (s Share) exceeds(limit Share) bool { return s > limit && math.Abs(float64(s-limit)) > 1e-12 }
