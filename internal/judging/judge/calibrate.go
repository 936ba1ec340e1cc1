package judge

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/option"
)

const (
	// steadyTime is how long a reading whose count or balance has moved must stay the same to be taken as final.
	steadyTime = 300 * time.Millisecond
	// proofs is how many more payments must go as the first did.
	proofs = 3
)

// Calibrate learns what a settlement does from the first one, which was just accepted, and proves
// that the probe can be trusted. It reports false if the probe did not move.
func (t *Trial) Calibrate(fact *delivery.Fact, before probe.Reading) bool {
	started := time.Now()
	if _, moved := t.watch(fact.Of, t.Settle, movedFrom(before)); !moved {
		return false
	}
	lag := time.Since(started)
	lesson := t.withConventions(t.atRest(fact, before, lag))
	t.tellReading(lesson.After)
	t.clearHoles(fact, lesson)
	if !lesson.Booked {
		lesson = t.Aside().doubtSetUp(fact, lesson)
	}
	t.remember(t.lessonName(books.Settled, ""), t.keepSettlement(lesson))
	t.Aside().proveProbe(lesson, lag)
	return true
}

// atRest waits until a reading stays the same, since a receiver may show "received" before its worker has run.
func (t *Trial) atRest(fact *delivery.Fact, before probe.Reading, lag time.Duration) Lesson {
	lesson := Lesson{Before: before, After: t.Read(fact.Of), payment: fact.Of}
	for moved, left := true, 10; moved && left > 0; left-- {
		rest := t.Settle // until the count or the balance has moved, nothing says that the work is done
		if lesson.books() {
			rest = min(steadyTime+lag*time.Duration(min(1, len(fact.Events)-1)), t.Settle)
		}
		lesson.After, moved = t.watch(fact.Of, rest, movedFrom(lesson.After))
	}
	return lesson
}

func (l Lesson) books() bool { return l.Counts() || l.After.Sum().Cmp(l.Before.Sum()) != 0 }

// trySettling settles an order in some way, and returns what that did, if the app takes both.
func (t *Trial) trySettling(wanted delivery.Wanted, vary func(*dialect.Happening)) Lesson {
	payment := t.Propose(wanted)
	if t.Place(payment) != nil {
		return Lesson{}
	}
	before, happening := t.Read(payment), t.Plainly(payment, books.Settled)
	if vary != nil {
		vary(&happening)
	}
	for _, outcome := range happening.Event.Prelude() {
		t.Offer(t.Plain(payment, outcome))
	}
	fact, started := t.Offer(t.Happen(payment, happening)), time.Now()
	if _, moved := t.watch(payment, t.Settle, movedFrom(before)); !moved {
		return Lesson{}
	}
	return t.withConventions(t.atRest(fact, before, time.Since(started)))
}

// doubtSetUp looks for another cause than the app's arithmetic of a first settlement that left no
// right balance. It returns the lesson to go by.
func (t *Trial) doubtSetUp(fact *delivery.Fact, lesson Lesson) Lesson {
	order := fact.Of.Of
	if !lesson.books() {
		t.blameCurrency(order, lesson.After)
	}
	switch {
	case lesson.After.Balance == "":
		return lesson
	case !lesson.books() && lesson.After.Sum().Sign() == 0:
		t.Abort(lang.Errorf("the app took a settlement of %s and booked nothing: the probe read %s\n"+
			"  next:     if it holds a payment that differs from its order, have the prepare step answer the order's amount and currency, or pass %s; if not, check the probe's balance, and that the app books a payment at all",
			order.Currency.Text(order.Amount), lesson.After.Text(), option.Currency))
	case t.Prepare != nil:
		other := t.trySettling(delivery.Wanted{Amount: 2 * order.Amount}, nil)
		if other.Moved() && other.payment.Amount != order.Amount && other.After.Sum().Sign() != 0 && other.After.Sum().Cmp(lesson.After.Sum()) == 0 {
			t.Abort(lang.Errorf("the app booked %s for a payment of %s and for one of %s alike, so it books a price of its own; have the prepare step answer that price as amountMinor",
				lesson.After.Balance, order.Currency.Text(order.Amount), order.Currency.Text(other.payment.Amount)))
		}
	}
	if len(fact.Events) == 1 {
		return lesson
	}
	for _, sent := range slices.Concat([]*delivery.Event{fact.Main}, fact.Events) {
		event, _ := t.Provider.Event(sent.Event)
		if alone := t.trySettling(delivery.Wanted{}, func(h *dialect.Happening) { *h = dialect.Happening{Event: event, Alone: true} }); alone.Booked {
			t.spare(fact, func(event *delivery.Event) bool { return event == sent })
			alone.Doubles = true
			return alone
		}
	}
	return lesson
}

// blameCurrency ends the run if an app that booked nothing of an order books one in dollars.
func (t *Trial) blameCurrency(order *delivery.Order, reading probe.Reading) {
	const dollars books.Currency = "USD"
	if _, err := t.Provider.Money.CurrencyNamed(string(dollars)); err != nil || t.Provider.Money.Guessed || order.Currency != t.Provider.Money.Currency || order.Currency == dollars {
		return
	}
	if other := t.trySettling(delivery.Wanted{Currency: dollars}, nil); other.books() {
		t.Abort(lang.Errorf("the app booked a payment in %s and not one in %s, of which the probe read %s; pass %s %s, or have the prepare step answer the order's currency",
			dollars, order.Currency, reading.Text(), option.Currency, t.Provider.Money.Code(dollars)))
	}
}

// proveProbe requires that further payments start and end like the first. They go together, which
// shows how many checks the receiver's worker can keep up with.
func (t *Trial) proveProbe(first Lesson, lag time.Duration) {
	payments := make([]*delivery.Payment, proofs+1)
	for i := range payments {
		payments[i] = t.Payment()
		if before := t.Read(payments[i]); !before.Same(first.Before) || before.Sum().Sign() != first.Before.Sum().Sign() {
			if first.Reached(before) {
				t.blameAnother(payments[i], before)
			}
			t.Abort(lang.Errorf("the probe read %s for one new payment and %s for the next, so it does not read one payment alone; filter it by the id ({id}, or $PAYMENT_ID)\n  it said:  %s",
				first.Before.Text(), before.Text(), probe.Quote(before.Output)))
		}
	}
	t.locked(func() { t.untouched, payments = payments[proofs], payments[:proofs] })
	started := time.Now()
	for _, payment := range payments {
		if !t.Emit(t.Plain(payment, books.Settled), nil).Acknowledged() {
			return // the checks will say why
		}
	}
	sent, gaps := time.Now(), make([]time.Duration, proofs)
	for i, payment := range payments {
		var after probe.Reading
		var ok bool
		ok, gaps[i] = t.until(3*t.Settle, func() bool {
			after = t.Read(payment)
			return first.Reached(after)
		})
		if !ok && i == 0 && !after.Same(first.Before) && !after.Same(first.After) {
			t.Abort(lang.Errorf("the probe read %s after one settlement and %s after another; its state must be a word such as \"paid\", with no id or time in it\n  it said:  %s",
				first.After.Text(), after.Text(), probe.Quote(after.Output)))
		} else if !ok {
			t.ControlProbe()
			t.NoteLost(payment, first.Before)
			return
		}
	}
	t.noteLag(min(lag, time.Since(sent)))
	// A worker that does one job at a time leaves a gap after each. Every check that is under way has
	// about two settlements waiting, and all should be done within --settle.
	each := max(slices.Min(gaps[1:])-sent.Sub(started)/proofs, time.Microsecond)
	t.locked(func() { t.width = int(min(t.Settle/each/2, MostConcurrency)) })
}

// calibrateAside serves runs that do not open with the valid event.
func (t *Trial) calibrateAside() {
	aside := t.Aside()
	payment := aside.Payment()
	before := t.Read(payment)
	fact := aside.Premise(aside.Plain(payment, books.Settled))
	t.NoteAccepted(fact)
	if !aside.Calibrate(fact, before) {
		t.Abort(t.StillProbe(payment))
	}
}

// StillProbe is the error for a probe that did not move after an accepted settlement. It first tries the other forms of one.
func (t *Trial) StillProbe(payment *delivery.Payment) error {
	reading, aside := t.Read(payment), t.Aside()
	plain := t.Plainly(payment, books.Settled)
	if reading.Effects > 0 && reading.Sum().Sign() != 0 && !t.Provider.Money.IsPayout(payment.Kind) { // it was booked before its event came
		t.blameAnother(payment, reading)
	}
	var tried []lang.Text
	for _, event := range t.Provider.EventsOfFact(plain.Event, books.Payment{Checkout: true}) {
		if !event.Muted {
			tried = append(tried, lang.Raw(event.Name))
		}
	}
	others := map[string]*delivery.Payment{}
	var names []string
	for _, event := range t.Provider.Events {
		for i, variant := range event.Variants {
			name := event.Name
			if i > 0 {
				name += " (" + variant.Name + ")"
			}
			if event.Outcome != books.Settled || event.Muted || variant.Unsigned || slices.ContainsFunc(tried, func(text lang.Text) bool { return text.String() == name }) {
				continue
			}
			other := t.Propose(delivery.Wanted{Kind: event.Kind})
			if aside.Place(other) == nil && t.Read(other).Same(reading) {
				for _, outcome := range event.Prelude() {
					aside.Offer(aside.Plain(other, outcome))
				}
				aside.Offer(aside.Happen(other, dialect.Happening{Event: event, Variant: variant}))
				others[name], names, tried = other, append(names, name), append(tried, lang.Raw(name))
			}
		}
	}
	moved := -1
	if len(names) > 0 && t.Within(t.Settle, func() bool {
		moved = slices.IndexFunc(names, func(name string) bool { return !t.Read(others[name]).Same(reading) })
		return moved >= 0
	}) {
		return lang.Errorf("the probe did not move after %s, and did after %s; if your endpoint takes only such events, name them with %s, and if not, the receiver loses %[1]s",
			plain.Event.Name, names[moved], option.Events)
	}
	aside.blameCurrency(payment.Of, reading)
	return t.DoubtCheckout(lang.Errorf("the probe never moved: %s after the receiver accepted a settlement for %s, it still read %s\n"+
		"  tried:    %s\n  it said:  %s\n  expected: %s\n"+
		"  next:     check the probe's query, %s; raise %s for a slow worker; add %s if the app only knows its own payments, or %s if it reads them back; stop paydrill serve, if that has settled the order already; and check the secret, if the receiver discards bad signatures with a 2xx",
		t.Settle, payment.Of.Asked.ID, reading.Text(), lang.Join(", ", tried...), probe.Quote(reading.Output), probe.Expected(), option.ProbePaths, option.Settle, option.PrepareURL, option.Listen))
}

// DoubtCheckout adds, to the error of an app that booked nothing, that its prepare step never called the API.
func (s *Session) DoubtCheckout(err error) error {
	if !s.MissesCheckout() {
		return err
	}
	return lang.Errorf("%w\n  note:     the prepare step made no payment through the API at %s; if it is the app's checkout, then that failed, or its SDK points elsewhere", err, s.API.URL)
}
