package load

import (
	"cmp"
	"math"
	"time"
)

// schedule says how many events a stage has, and when each is meant to be sent.
type schedule struct {
	// rate is zero for flat out, where an event is due as soon as a connection is free.
	rate     float64
	duration time.Duration
	events   int64
}

func newSchedule(rate float64, duration time.Duration, count int64) schedule {
	s := schedule{rate: rate, duration: duration, events: cmp.Or(count, mostEvents)}
	if !s.flat() {
		s.events = min(s.events, max(1, int64(math.Round(rate*duration.Seconds()))))
		s.duration = min(duration, s.due(s.events))
	}
	return s
}

func (s schedule) flat() bool { return s.rate == 0 }

// due returns how long after the start an event, counted from 0, is meant to be sent.
func (s schedule) due(index int64) time.Duration {
	return time.Duration(float64(index) / s.rate * float64(time.Second))
}
