package scenariofile

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/reports"
)

// Stage plays scenarios against one receiver, for run and storm alike. The zero value is ready.
type Stage struct {
	nextSecret string
	// rehearsing says that the receiver is the built-in one.
	rehearsing bool
	// reached and accepted say that the receiver has taken a connection, and an authentic event.
	reached, accepted atomic.Bool
	// races counts the plays that have had a hold, so that each table gets its turn.
	races int

	mutex sync.Mutex
	// keys are those rotated to. Plays share them, since a receiver may refetch its keys only now and then.
	keys      []dialect.Key
	rotatedAt time.Time
	// keyTaken says that the receiver has accepted an event under the latest of them.
	keyTaken atomic.Bool
}

// Playing is what came of playing a scenario once.
type Playing struct {
	Scenario *Scenario
	// Status is Fail for any expectation that did not hold, whatever its level.
	Status  reports.Status
	Finding judge.Finding
	Symptom Symptom
	// Why is the finding without its step, where it says more than the Symptom does.
	Why lang.Text
	// Refused names the event that was, for that Symptom.
	Refused string
	Story   *delivery.Story
}

// Symptom is the way in which an expectation did not hold.
type Symptom string

// The symptoms.
const (
	OtherAnswer Symptom = "answer"
	// EventRefused is an event that was never acknowledged, and SiblingRefused one whose fact came through another.
	EventRefused   Symptom = "refused"
	SiblingRefused Symptom = "sibling-refused"
	// Doubled is more than a payment's events cause when each comes once.
	Doubled Symptom = "doubled"
	// WrongSum is a record that is right but for its balance, and WrongRecord any other.
	WrongSum    Symptom = "sum"
	WrongRecord Symptom = "record"
	// Ignored is a partial refund or a dispute in an app that never acts on one.
	Ignored Symptom = "ignored"
	// WrongUnit is a balance that is wrong even after one plain settlement.
	WrongUnit Symptom = "unit"
	// Unseen is a play in which all held that could be seen, and RateLimited one that met 429 to the end.
	Unseen      Symptom = "unseen"
	RateLimited Symptom = "rate-limited"
)

// Play plays each scenario once on new ids, with width of them sending at any moment. They share their
// waits, each of which ends when the receiver has made no progress for as long as patience.
func (s *Stage) Play(t *judge.Trial, scenarios []*Scenario, width int, patience time.Duration) []*Playing {
	plays, playings := make([]*play, len(scenarios)), make([]*Playing, len(scenarios))
	for i, scenario := range scenarios {
		plays[i] = s.newPlay(t, scenario, width == 1)
		playings[i] = &plays[i].Playing
	}
	each(t, plays, 1, (*play).placeOrders)
	for {
		each(t, plays, width, (*play).playUntilItWaits)
		if plays = slices.DeleteFunc(plays, (*play).over); len(plays) == 0 {
			return playings
		}
		if retrying := those(plays, func(p *play) bool { return p.current().Expect == nil }); len(retrying) > 0 {
			s.retryUnaccepted(t, retrying, width, patience)
		} else {
			watch(t, plays, patience)
		}
	}
}

func those(plays []*play, wanted func(*play) bool) []*play {
	return slices.DeleteFunc(slices.Clone(plays), func(p *play) bool { return !wanted(p) })
}

// each does some work for every play that is not over. A finding ends its own play, and an error ends all.
func each(t *judge.Trial, plays []*play, width int, work func(*play)) {
	group, ctx := errgroup.WithContext(t.Context)
	group.SetLimit(width)
	for _, p := range plays {
		group.Go(func() (err error) {
			if p.over() || ctx.Err() != nil || t.Stalled() {
				return nil //nolint:nilerr // the play that ended them all has the error
			}
			status, finding, err := p.trial.Catch(func(*judge.Trial) { work(p) })
			if status != reports.Pass {
				p.Status, p.Finding = status, finding
			}
			return err
		})
	}
	t.Abort(group.Wait())
	t.Abort(t.Context.Err())
	t.SkipIfStalled()
}

const (
	leastRetries = 3
	longestPause = time.Second
)

// retryUnaccepted gives up only when nothing has been taken for as long as patience, and the
// receiver has had its time to pick up a rotated key.
func (s *Stage) retryUnaccepted(t *judge.Trial, plays []*play, width int, patience time.Duration) {
	owed := func() (count int) {
		for _, p := range plays {
			count += len(p.Story.Owed())
		}
		return count
	}
	for round, taken, pause := 1, time.Now(), breather; owed() > 0; round, pause = round+1, min(2*pause, longestPause) {
		deadline, before := taken.Add(patience), owed()
		if refreshed := s.rotatedAt.Add(t.KeyRefreshWait); refreshed.After(deadline) && slices.ContainsFunc(plays, s.mayAwaitKey) {
			deadline = refreshed
		}
		t.Sleep(min(pause, max(time.Until(deadline), breather)))
		last := round >= leastRetries && time.Now().After(deadline) // noted first, so that the last try is after the deadline
		if each(t, plays, width, (*play).retryOwed); owed() < before {
			taken = time.Now()
		} else if last {
			break
		}
	}
	for _, p := range plays {
		p.step++
	}
}

// mayAwaitKey reports whether a refusal may only mean that the rotated key is not known yet. Each
// process of a receiver may have its own cache, so one that knows it does not speak for all.
func (s *Stage) mayAwaitKey(p *play) bool {
	unverified := []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden}
	return p.rotations > 0 && slices.ContainsFunc(p.Story.Owed(), func(event *delivery.Event) bool {
		return !s.keyTaken.Load() || slices.Contains(unverified, event.Answer.Status())
	})
}

// nthKey returns the key of a play's nth rotation, counted from 0.
func (s *Stage) nthKey(t *judge.Trial, n int) (_ dialect.Key, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if n < len(s.keys) {
		return s.keys[n], nil
	}
	var key dialect.Key
	if t.Provider.PublishesKeys() {
		key, err = t.Provider.Scheme.NewKey()
	} else {
		key, err = t.Provider.Scheme.KeyFrom(s.nextSecret)
	}
	s.keys, s.rotatedAt = append(s.keys, key), time.Now()
	s.keyTaken.Store(false)
	return key, err
}

// watch judges the plays that have come to an expectation about the receiver's records.
func watch(t *judge.Trial, plays []*play, patience time.Duration) {
	each(t, plays, 1, (*play).makeDemands)
	if watched := those(plays, func(p *play) bool { return !p.over() && len(p.demands) > 0 }); len(watched) > 0 {
		// The first wait lets a backlog drain. The marker then brings out effects that should not be.
		moved := awaitDemands(t, watched, time.Now(), patience)
		t.Quiesce()
		awaitDemands(t, watched, moved, patience)
	}
	each(t, plays, 1, (*play).requireDemands)
}

// awaitDemands reads every play's order, and then those that are not yet as demanded, until none is
// or none has moved for as long as patience. It returns when one last moved.
func awaitDemands(t *judge.Trial, plays []*play, moved time.Time, patience time.Duration) time.Time {
	for started := time.Now(); ; {
		late := time.Since(moved) >= patience // noted first, so that the last look is after the limit
		each(t, plays, 1, func(p *play) {
			reading := t.Read(p.payment(p.current().payment()).Payment)
			if !reading.Unmoved(p.reading) {
				moved, late = time.Now(), false
			}
			p.reading, p.waiting = reading, p.unmet(reading, false) != nil
		})
		if plays = those(plays, func(p *play) bool { return p.waiting && !p.over() }); len(plays) == 0 || late {
			return moved
		}
		t.Sleep(min(max(time.Since(started)/4, 5*time.Millisecond), 250*time.Millisecond))
	}
}

func stepText(step int, what lang.Text) lang.Text { return lang.T("Step %d: %s", step, what) }
