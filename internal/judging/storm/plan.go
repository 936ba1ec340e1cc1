package storm

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const (
	copiesTogether = 6
	mostMishaps    = 4
)

// plan returns the scripts of a storm. They follow from the provider and the seed alone.
func plan(provider *dialect.Provider, seed int64, payments int) []script {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	lives := livesOf(provider)
	for _, life := range lives {
		if len(life.steps) > 1 { // more can go wrong in these
			lives = append(lives, life)
		}
	}
	scripts, dealt := make([]script, payments), map[string]int{}
	for i := range scripts {
		life := pick(random, lives)
		scripts[i] = weather(provider, random, dressed(provider, life, dealt[lifeKey(life)]))
		dealt[lifeKey(life)]++
	}
	return scripts
}

// dressed gives each event of a life the variant whose turn it is, so that all of them are sent.
func dressed(provider *dialect.Provider, s script, turn int) script {
	s.variants = map[books.Outcome]string{}
	for _, outcome := range s.life() {
		event, _ := provider.EventFor(outcome, s.kind)
		if at := turn % len(event.Variants); at > 0 && followable(event.Variants[at]) {
			s.variants[outcome] = event.Variants[at].Name
		}
	}
	return s
}

// livesOf returns each life that the provider's payments can have, delivered once and in order.
func livesOf(provider *dialect.Provider) []script {
	possible := [][]books.Outcome{
		{books.Settled}, {books.Failed}, {books.Expired}, {books.Unknown},
		{books.Settled, books.Reversed}, {books.Unknown, books.Settled}, {books.Unknown, books.Failed},
		{books.Unknown, books.Settled, books.Reversed},
	}
	var lives []script
	for _, kind := range kindsOf(provider) {
		for _, outcomes := range possible {
			life := script{kind: kind}
			for _, outcome := range outcomes {
				if event, ok := provider.EventFor(outcome, kind); ok && followable(event.Variants[0]) {
					life.steps = append(life.steps, do(send, outcome))
				}
			}
			if len(life.steps) == len(outcomes) {
				lives = append(lives, life)
			}
		}
	}
	return lives
}

// followable reports whether a variant is authentic, and shows in its own payment's probe.
func followable(variant dialect.Variant) bool { return !variant.OwnPaymentID && !variant.Unsigned }

func kindsOf(provider *dialect.Provider) []string {
	var kinds []string
	for _, event := range provider.Events {
		if event.Outcome == books.Settled && !slices.Contains(kinds, event.Kind) {
			kinds = append(kinds, event.Kind)
		}
	}
	return kinds
}

// weather gives a life its order of arrival, and its mishaps.
func weather(provider *dialect.Provider, random *rand.Rand, calm script) script {
	life, s := calm.life(), calm.with(slices.Clone(calm.steps))
	switch roll := random.IntN(10); {
	case len(life) == 1 && roll == 0:
		return script{kind: s.kind, steps: []step{do(pick(random, []action{unsigned, wrongKey}), books.Settled)}}
	case len(life) > 1 && roll == 0:
		s.steps = []step{do(together, life...)}
	case roll <= 3:
		slices.Reverse(s.steps)
	case roll <= 5: // copies race only for an event that is still new
		at := random.IntN(len(life))
		s.steps[at] = copies(life[at])
	}
	for range random.IntN(mostMishaps + 1) {
		at := random.IntN(len(s.steps) + 1)
		if worse := s.with(slices.Insert(slices.Clone(s.steps), at, mishap(provider, random, s))); worse.legal() {
			s = worse
		}
	}
	return s
}

func mishap(provider *dialect.Provider, random *rand.Rand, s script) step {
	outcome := pick(random, s.life())
	forged := pick(random, []books.Outcome{outcome, books.Settled, books.Reversed})
	if _, ok := provider.EventFor(forged, s.kind); !ok {
		forged = outcome
	}
	return pick(random, []step{
		do(send, outcome), do(send, outcome), do(send, outcome), do(retry, outcome), do(retry, outcome),
		copies(outcome),
		do(cut, outcome), do(relabel, outcome), do(relabel, outcome), do(unsigned, forged), do(wrongKey, forged),
		do(other), do(failLookup), do(rotate), do(wait),
	})
}

func copies(outcome books.Outcome) step {
	return do(together, slices.Repeat([]books.Outcome{outcome}, copiesTogether)...)
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// without returns the scripts with some actions left out, and none that then does nothing.
func without(scripts []script, unwanted func(action) bool) []script {
	var kept []script
	for _, s := range scripts {
		s = s.with(slices.DeleteFunc(slices.Clone(s.steps), func(step step) bool { return unwanted(step.action) }))
		if s.legal() {
			kept = append(kept, s)
		}
	}
	return kept
}

// idHeader finds a header that carries the event's id and that the signature leaves out.
func idHeader(provider *dialect.Provider) string {
	for _, name := range slices.Sorted(maps.Keys(provider.Envelope.Headers)) {
		if provider.Envelope.Headers[name].Uses("eventId") && !provider.Scheme.Signed.Uses("header:"+name) {
			return name
		}
	}
	return ""
}
