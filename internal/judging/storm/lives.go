package storm

import (
	"slices"
	"strconv"

	"github.com/paydrill/paydrill/internal/provider/books"
)

const (
	mostRefunds = 3
	// plainPercent is the share of a partial refund where no other matters.
	plainPercent = 10
	// shortLife is the most facts that an everyday order has.
	shortLife = 2
)

// lives returns every life that the provider's books allow an order, each with its facts sent once and in order.
func (m *means) lives() (lives []story) {
	for _, kind := range m.provider.Kinds() {
		single := story{means: m, kind: kind}.continuations()
		lives = append(lives, single...)
		for _, life := range single {
			if len(life.facts) <= shortLife {
				lives = append(lives, life.afterAnAttempt()...)
			}
		}
	}
	return lives
}

func (s story) living(facts ...fact) story {
	s.facts = slices.Clone(facts)
	for i := range s.facts {
		s.facts[i].id = strconv.Itoa(i)
	}
	return s.calm()
}

// continuations lists the lives of one payment that begin as this one does, and go on.
func (s story) continuations() (lives []story) {
	var next []fact
	for _, outcome := range books.Outcomes() {
		next = append(next, fact{outcome: outcome})
	}
	for _, f := range append(next, fact{outcome: books.Reversed, percent: plainPercent}) {
		if longer := s.living(append(slices.Clip(s.facts), f)...); longer.refunds() <= mostRefunds && longer.legal() {
			lives = append(append(lives, longer), longer.continuations()...)
		}
	}
	return lives
}

func (s story) refunds() int {
	return len(slices.DeleteFunc(slices.Clone(s.facts), func(f fact) bool { return f.outcome != books.Reversed }))
}

// afterAnAttempt lists the lives in which another payment for the order came to nothing first.
// That is one which the app never made, or else this one is.
func (s story) afterAnAttempt() (lives []story) {
	retried := slices.Clone(s.facts)
	for i := range retried {
		retried[i].second = true
	}
	for _, facts := range [][]fact{
		append([]fact{{outcome: books.Failed, second: true}}, s.facts...),
		append([]fact{{outcome: books.Expired, second: true}}, s.facts...),
		append([]fact{{outcome: books.Failed}}, retried...),
	} {
		if life := s.living(facts...); life.legal() && s.tests(life.attemptRule()) {
			lives = append(lives, life)
		}
	}
	return lives
}
