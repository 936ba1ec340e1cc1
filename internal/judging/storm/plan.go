package storm

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/scenariofile"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const (
	copiesTogether = 6
	mostMishaps    = 4
	// restartEvery keeps restarts rare, since each takes a real app seconds.
	restartEvery = 40
	// largestAmount is in minor units, and more than a 32-bit column holds.
	largestAmount = 3_000_000_000
)

// plan returns the stories of a storm. They follow from the means and the seed alone.
// Everyday lives take turns with the long ones, of which there are many more.
func (m *means) plan(seed int64, payments int) []story {
	random, lives := rand.New(rand.NewPCG(uint64(seed), 0)), m.lives()
	random.Shuffle(len(lives), func(i, j int) { lives[i], lives[j] = lives[j], lives[i] })
	short := slices.DeleteFunc(slices.Clone(lives), func(life story) bool { return len(life.facts) > shortLife })
	long := lives
	if len(lives) > 2*len(short) {
		long = slices.DeleteFunc(lives, func(life story) bool { return len(life.facts) <= shortLife })
	}
	stories, dealt := make([]story, payments), map[string]int{}
	for i := range stories {
		deck := [][]story{short, long}[i%2]
		life := deck[i/2%len(deck)]
		if key := fmt.Sprint(life.kind, life.facts); len(life.facts) <= shortLife {
			life = life.dressed(dealt[key])
			dealt[key]++
		}
		if stories[i] = life.priced(random).weathered(random); i%restartEvery == 0 && m.tests(ruleAfterAck) {
			stories[i] = m.crashed(random)
		}
	}
	return stories
}

// tried returns another story in place of this one, if that is legal and tests only what the run may.
func (s story) tried(other story) story {
	if other.legal() && !slices.ContainsFunc(other.purposes(), func(rule string) bool { return !s.tests(rule) }) {
		return other
	}
	return s
}

// dressed gives each event the variant whose turn it is, so that all of them are sent.
func (s story) dressed(turn int) story {
	for i, f := range s.facts {
		if variants := s.event(f.outcome).Variants; turn%len(variants) > 0 && f.percent == 0 {
			s = s.tried(s.changing(i, func(f *fact) { f.variant = variants[turn%len(variants)].Name }))
		}
	}
	return s
}

func (s story) changing(index int, change func(*fact)) story {
	s.facts = slices.Clone(s.facts)
	change(&s.facts[index])
	return s
}

// awkwardAmounts are those that break careless code.
func (m *means) awkwardAmounts() []int64 {
	least, most := m.provider.Money.Limits(m.usual.Currency)
	return []int64{m.provider.Money.FloatTrap(m.usual.Currency), least, min(most, largestAmount)}
}

// priced draws the refunds' shares and, for one order in three, an amount or a currency.
func (s story) priced(random *rand.Rand) story {
	for i, f := range s.facts {
		if f.percent > 0 {
			s = s.changing(i, func(f *fact) { f.percent = 1 + random.Int64N(100/mostRefunds) })
		}
	}
	other, awkward := s, s.awkwardAmounts()
	switch roll := random.IntN(12); {
	case !s.takesAmounts || slices.ContainsFunc(s.facts, func(f fact) bool { return f.variant != "" }): // a variant may have a sum of its own
	case roll == 0 && len(s.currencies) > 0:
		other.currency = pick(random, s.currencies)
	case roll <= 1:
		other.amount = pick(random, awkward)
	case roll <= 3: // as many of each number of digits
		least, most := float64(awkward[1]), float64(awkward[2])
		other.amount = max(awkward[1], s.provider.Money.Round(int64(least*math.Pow(most/least, random.Float64())), s.usual.Currency))
	}
	return s.tried(other)
}

// weathered gives a life its order of arrival, and its mishaps.
func (s story) weathered(random *rand.Rand) story {
	steps, at := slices.Clone(s.steps), random.IntN(len(s.facts))
	switch roll, f := random.IntN(20), s.facts[at]; {
	case len(s.facts) == 1 && roll < 2:
		return s.tried(s.forgeryAlone(pick(random, forgeries())))
	case at > 0 && roll < 2:
		steps = slices.Replace(steps, at-1, at+1, step{Together: []string{s.facts[at-1].id, f.id}})
	case roll < 5:
		slices.Reverse(steps)
	case roll < 7:
		random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	case roll < 11: // copies race only for an event that is still new
		steps[at] = copies(f.id)
	case roll < 13:
		steps[at] = step{Overlap: f.id}
	case roll < 14 && f.outcome == books.Settled:
		steps[at] = siblingsTogether(f.id)
	}
	s = s.tried(s.with(steps...))
	for range random.IntN(mostMishaps + 1) {
		s = s.tried(s.with(slices.Insert(slices.Clone(s.steps), random.IntN(len(s.steps)+1), s.mishap(random))...))
	}
	switch roll, ending := random.IntN(8), s; {
	case roll < 3 && len(s.facts) > 1: // a straggler
		return s.tried(s.with(append(slices.Clip(s.steps), step{Repeat: s.facts[len(s.facts)-2].id})...))
	case roll == 3:
		ending.again = true
		return s.tried(ending)
	}
	return s
}

func (s story) mishap(random *rand.Rand) step {
	id := pick(random, s.facts).id
	forged := step{Forge: pick(random, []string{id, id, string(books.Settled), string(books.Reversed)}), How: pick(random, forgeries())}
	relabelled := step{Repeat: id, Headers: map[string]string{idHeader(s.provider): scenariofile.NewEventID}}
	return pick(random, []step{
		{Repeat: id}, {Repeat: id}, {Repeat: id}, {Retry: id}, {Retry: id}, copies(id), {Cut: id}, relabelled, relabelled, forged, forged, forged,
		settlingAnother(), waiting(), {Lookup: scenariofile.FailLookup}, {Key: scenariofile.Rotate},
	})
}

// crashed is a settlement, a restart, and half of the time a retry, which a receiver that kept its memory in the process books again.
func (m *means) crashed(random *rand.Rand) story {
	s := story{means: m, kind: m.usual.Kind}.living(fact{outcome: books.Settled})
	return s.with([]step{s.steps[0], {Restart: true}, {Retry: s.last().id}}[:2+random.IntN(2)]...)
}

func (s story) forgeryAlone(how delivery.Forgery) story {
	return story{means: s.means, kind: s.kind, steps: []step{{Forge: string(books.Settled), How: how}}}
}

func forgeries() []delivery.Forgery {
	return []delivery.Forgery{delivery.NoSignature, delivery.WrongKey}
}

func copies(id string) step { return step{Together: []string{id}, Copies: copiesTogether} }

func siblingsTogether(id string) step {
	return step{Together: []string{id}, Events: scenariofile.AllEvents}
}

func settlingAnother() step { return step{Emit: string(books.Settled), Payment: otherPayment} }

// waiting gets its length when the story is written out.
func waiting() step { return step{Wait: 1} }

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// idHeader finds a header that carries the event's id and that the signature leaves out.
func idHeader(provider *dialect.Provider) string {
	for _, name := range slices.Sorted(maps.Keys(provider.Envelope.Headers)) {
		if provider.Envelope.Headers[name].Uses("eventId") && !provider.Scheme.Signed.Uses("header:"+name) {
			return name
		}
	}
	return ""
}
