package dialect

import (
	"time"

	"github.com/paydrill/paydrill/harness/wire"
)

// Staleness is what becomes of a frozen timestamp, where retries repeat the first attempt's bytes.
type Staleness int

// The policies.
const (
	// Frozen repeats the bytes. While the provider's waits are skipped, the timestamp still looks fresh.
	Frozen Staleness = iota
	// Backdated moves the timestamp back by the time that the provider has skipped, as the receiver would really see it.
	Backdated
	// Refreshed signs again before the timestamp can go stale, so that a slow run is not the receiver's fault.
	Refreshed
)

// refreshAfter keeps well inside the shortest window that a profile can have.
const refreshAfter = time.Minute

// Turn says which attempt at an event is next.
type Turn struct {
	// Number counts from 1.
	Number int
	// Keys sign now. With none, it goes unsigned.
	Keys []Key
	// First is the attempt whose bytes a retry repeats, if there was one, and Age the provider's time since it.
	First *wire.Request
	Age   time.Duration
	// FirstKeys signed First. Without them, Keys stand in.
	FirstKeys []Key
	Staleness Staleness
	// At is the moment of signing, by the wall clock. It is now by default.
	At time.Time
}

// Attempt builds an event's next attempt, as the provider makes it.
func (p *Provider) Attempt(target string, message Message, turn Turn) (wire.Request, error) {
	if turn.At.IsZero() {
		turn.At = time.Now()
	}
	if !p.Delivery.Resign && turn.First != nil {
		request := p.Request(target, message, 1)
		signed := p.Scheme.Stamped() && len(p.Scheme.Signatures(*turn.First)) > 0
		switch {
		case signed && turn.Staleness == Backdated && turn.Age > 0:
			turn.At = turn.At.Add(-turn.Age)
		case signed && turn.Staleness == Refreshed && p.signedAgo(*turn.First, turn.At) > refreshAfter:
		default: // the same bytes, to the URL that is registered now
			request.Headers, request.Body = turn.First.Headers.Clone(), turn.First.Body
			return request, nil
		}
		turn.Number, turn.Keys = 1, choose(turn.FirstKeys != nil, turn.FirstKeys, turn.Keys)
	}
	request := p.Request(target, message, turn.Number)
	if len(turn.Keys) == 0 || message.Unsigned {
		return request, nil
	}
	return p.Scheme.Sign(request, turn.At, turn.Keys...)
}

func (p *Provider) signedAgo(request wire.Request, now time.Time) time.Duration {
	stamp := p.Scheme.Timestamp
	signed, err := stamp.Parse(stamp.Place.First(request))
	if err != nil {
		return 0
	}
	return now.Sub(signed)
}
