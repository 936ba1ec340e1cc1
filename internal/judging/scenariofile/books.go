package scenariofile

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

// This file holds the demands that follow from the provider's books. They are a storm's oracle.

// paid returns what a plain settlement of a payment's kind does. A sum that is wrong even there ends the play.
func (p *play) paid(name string) judge.Lesson {
	t := p.trial
	paid := t.Learn(books.Settled, p.cast.kind(name))
	if plain := paid.Payment(); paid.After.Sum().Sign() != 0 && !paid.Booked {
		p.Symptom = WrongUnit
		p.Why = lang.T("The app booked %s for a payment of %s, which is not that sum in any unit that this run allows.", paid.After.Balance, plain.Currency.Text(plain.Amount))
		t.Broken(judge.Finding{
			What: stepText(p.step, p.Why), Statement: t.StatementOf(paid),
			Expected: lang.T("a balance that stands for %s", plain.Currency.Text(plain.Amount)), Got: paid.After.Text(),
			Fix: lang.T("Book the amount once, and convert between minor and major units once. If the balance is meant to be in another unit, such as credits, say so with %s.", option.BalanceUnit),
		})
	}
	return paid
}

func (p *play) balanceDemands(typed, name string) []demand {
	if typed == "" {
		return nil
	}
	t, payment, paid := p.trial, p.payment(name), p.paid(name)
	sum, err := sumIn(typed, payment.Currency)
	if err != nil {
		t.Abort(lang.Errorf("the balance of step %d is wrong: %w", p.step, err))
	}
	if !paid.Booked {
		p.cannotSee(lang.T("the probe shows no balance."), lang.T("Have the probe answer the order's balance too, as in paid|1|125000."))
		return nil
	}
	sums := []int64{sum}
	if paid.Conventions[0].Net { // the fee on what went back is either given back too, or stays booked
		left := payment.Payment.Payment
		left.Amount = sum
		sums = []int64{sum - t.Provider.Money.Fee(left), sum - t.Provider.Money.Fee(payment.Payment.Payment)}
	}
	return []demand{{
		expected: lang.T("a balance that stands for %s", payment.Currency.Text(sum)), symptom: WrongSum,
		holds: func(reading probe.Reading) bool {
			return slices.ContainsFunc(sums, func(sum int64) bool { return paid.Shows(reading, sum, payment.Currency) })
		},
		explain: func(finding *judge.Finding, reading probe.Reading) {
			finding.Statement = judge.NewStatement(sums[0], paid.Conventions[0].Minor(reading.Sum(), payment.Currency), payment.Currency)
		},
	}}
}

func (p *play) withStatement(name string) func(*judge.Finding, probe.Reading) {
	return func(finding *judge.Finding, reading probe.Reading) {
		finding.Statement = p.trial.Audit(p.payment(name).Payment, reading).Statement()
	}
}

// creditedOnce demands a balance that is no more than all that the order's payments ever brought in.
func (p *play) creditedOnce(name string) demand {
	t, payment := p.trial, p.payment(name)
	paid, most := t.Learn(books.Settled, payment.Kind), payment.Amount
	for _, other := range payment.Of.Payments {
		if other != payment.Payment && other.Had(books.Settled) && payment.Had(books.Settled) {
			most += other.Amount
		}
	}
	return demand{
		expected: lang.T("a balance of at most %s", payment.Currency.Text(most)), symptom: Doubled, atRest: true, explain: p.withStatement(name),
		holds: func(reading probe.Reading) bool {
			// Half as much again is beyond any rounding, and beyond a refund that was merely missed.
			return !t.Audit(payment.Payment, reading).SumWrong || paid.Conventions[0].Minor(reading.Sum(), payment.Currency).Cmp(big.NewRat(3*most, 2)) < 0
		},
	}
}

// booksDemands are for a receiver that has been told all that has happened to an order.
func (p *play) booksDemands(name string) []demand {
	t, payment, paid := p.trial, p.payment(name), p.paid(name)
	audit := func(reading probe.Reading) judge.Audit { return t.Audit(payment.Payment, reading) }
	blank := audit(probe.Reading{})
	if p.cameTwice(name) && !paid.ShowsDoubles() {
		p.cannotSee(lang.T("the probe shows no count of effects."), lang.T("Make the probe answer both the state and the count of effects."))
	}
	state := demand{expected: blank.Expected(), explain: p.withStatement(name), holds: func(reading probe.Reading) bool { return !audit(reading).StateWrong }}
	sum := demand{expected: blank.Expected(), explain: p.withStatement(name), holds: func(reading probe.Reading) bool { return !audit(reading).SumWrong }, symptom: WrongSum}
	if what := p.ignored(payment.Payment); !what.IsZero() {
		sum.symptom, sum.explain = Ignored, func(finding *judge.Finding, reading probe.Reading) {
			p.Why, finding.What, finding.Level, finding.Statement = what, what, dialect.Should, audit(reading).Statement()
		}
		return []demand{p.creditedOnce(name), state, sum}
	}
	lastShows := p.lastFactDemands(name, blank.Standing)
	if !blank.StateJudged && !blank.SumJudged && len(lastShows) == 0 {
		p.cannotSee(lang.T("the probe shows no balance."), lang.T("Have the probe answer the order's balance too, as in paid|1|125000."))
	}
	if p.hidesAmount(name) {
		return slices.Concat(p.countedOnce(name), []demand{state}, lastShows)
	}
	return slices.Concat(p.countedOnce(name), []demand{p.creditedOnce(name), state}, lastShows, []demand{sum})
}

// hidesAmount reports whether a settlement came with no amount, to an app that has nowhere else to find it.
func (p *play) hidesAmount(name string) bool {
	t := p.trial
	return t.Prepare == nil && slices.ContainsFunc(p.sent(), func(n *notice) bool {
		return n.of.role.payment == name && !t.Provider.CarriesAmount(n.of.role.happening.Event, n.of.role.happening.Variant)
	}) && !t.LooksUp()
}

func inPart(payment books.Payment) bool {
	return slices.ContainsFunc(payment.Facts, func(fact books.Fact) bool { return fact.Outcome == books.Reversed && fact.Sum < payment.Amount })
}

// ignored says so if the order has had a partial refund or a dispute, and the app never acts on one.
func (p *play) ignored(payment *delivery.Payment) lang.Text {
	t, all := p.trial, payment.Of.Books()
	if slices.ContainsFunc(all, inPart) && t.Learn(books.Reversed, payment.Kind).Moved() && !t.LearnPart().Moved() {
		return lang.T("The app does nothing about a partial refund, so its books keep money that went back.")
	}
	if slices.ContainsFunc(all, func(one books.Payment) bool { return one.Had(books.DisputeLost) }) && !t.ActsOnDisputes() {
		return lang.T("The app does nothing about a dispute, so its books keep money that the bank took back.")
	}
	return lang.Text{}
}

// lastFactDemands asks that a payment show its last fact, in the receiver's own words. It asks nothing
// for the earlier ones, which a receiver may skip once a later event, or the lookup, has overtaken them.
func (p *play) lastFactDemands(name string, standing books.Standing) []demand {
	payment := p.payment(name)
	facts, last := payment.Facts, payment.Last().Outcome
	plain := !slices.ContainsFunc(p.sent(), func(n *notice) bool { // another event of one outcome may have a word of its own
		lead, _ := p.trial.Provider.EventFor(n.Outcome, payment.Kind)
		return n.of.role.payment == name && n.of.role.happening.Event.Name != lead.Name
	})
	if !plain || len(payment.Of.Payments) > 1 || len(facts) == 0 || standing != books.GivenBack && len(facts) > 1 && facts[0].Outcome != books.Unknown || standing == books.Undecided {
		return nil
	}
	lesson, start := p.learn(last, name), p.learn(books.Settled, name).Before
	shows := demand{expected: lesson.After.Standing(), explain: p.withStatement(name)}
	switch {
	case !lesson.Moved() && (last == books.Settled || last == books.Reversed):
		shows.expected, shows.holds = lang.T("a change of state, or an effect"), func(reading probe.Reading) bool { return !reading.Same(lesson.Before) }
	case !lesson.Moved() || p.trial.Audit(lesson.Payment(), lesson.After).StateWrong:
		return nil
	case len(facts) == 1:
		shows.holds = func(reading probe.Reading) bool {
			return reading.State == lesson.After.State && reading.Effects >= lesson.After.Effects
		}
	case lesson.After.State == lesson.Before.State:
		return nil
	default: // events that cross may leave a word of their own, so only a word known to be wrong is wrong
		wrong := []string{start.State, lesson.Before.State}
		if facts[0].Outcome == books.Unknown {
			wrong = append(wrong, p.learn(books.Unknown, name).After.State)
		}
		shows.expected, shows.holds = lang.T("state %q", lesson.After.State), func(reading probe.Reading) bool {
			cancelOut := standing == books.GivenBack && reading.Same(start)
			return reading.State == lesson.After.State || cancelOut || !slices.Contains(wrong, reading.State)
		}
	}
	return []demand{shows}
}

// countedOnce demands, after a repeat, no more effects than the payment's events cause when each comes once.
// Where an order has several payments, partial refunds or a dispute, that is left to the sum.
func (p *play) countedOnce(name string) []demand {
	payment := p.payment(name)
	if !p.cameTwice(name) || len(payment.Of.Payments) > 1 || inPart(payment.Payment.Payment) || payment.Had(books.Disputed) {
		return nil
	}
	most := p.learn(books.Settled, name).Before.Effects
	for _, fact := range payment.Facts {
		p.trial.Holds(func(*judge.Trial) { // the receiver may refuse this one when it comes alone
			lesson := p.learn(fact.Outcome, name)
			most += max(0, lesson.After.Effects-lesson.Before.Effects)
		})
	}
	return []demand{{
		symptom: Doubled, atRest: true,
		holds: func(reading probe.Reading) bool {
			return reading.Effects <= most || reading.Effects <= p.calmEffects(payment.Payment)
		},
		explain: func(finding *judge.Finding, reading probe.Reading) {
			p.withStatement(name)(finding, reading)
			finding.Expected = lang.T("a count of at most %d", max(most, p.calmEffects(payment.Payment)))
		},
	}}
}

// calmEffects is the control for a count that seems too high: the most that the same facts cause
// when each is told once, in order or newest first.
func (p *play) calmEffects(payment *delivery.Payment) int {
	var life []books.Outcome
	for _, fact := range payment.Facts {
		life = append(life, fact.Outcome)
	}
	return judge.Once(p.trial, fmt.Sprint("calm ", payment.Kind, life), func(t *judge.Trial) int {
		forwards, backwards := t.PaymentOf(payment.Kind), t.PaymentOf(payment.Kind)
		var late []*delivery.Fact
		for _, outcome := range life {
			late = slices.Insert(late, 0, t.Happen(backwards, t.Plainly(backwards, outcome)))
		}
		for i, outcome := range life {
			t.Offer(t.Happen(forwards, t.Plainly(forwards, outcome)))
			t.Offer(late[i])
			t.Rest()
		}
		return max(t.Read(forwards).Effects, t.Read(backwards).Effects)
	})
}
