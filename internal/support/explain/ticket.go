package explain

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// A ticket with so few payments shows each, whether or not anything went wrong with it.
const fewPayments = 3

var plainNumber = regexp.MustCompile(`^[-$ ]*[\d., ]{1,24}[A-Z]{0,3}$`)

// ticket says what went wrong across many deliveries. It returns the stories too, diagnosed.
func (e *explainer) ticket(found Found, webhooks []judged) (*Ticket, []*story) {
	covered := periodOf(found)
	stories := append(e.stories(found, webhooks), e.guessedStories(found)...)
	for _, s := range stories {
		s.diagnose(covered.until)
	}
	stories = withMentions(stories, found.mentions)
	uncompared := reconcile(stories, found, covered)
	payments := byPayment(stories)
	ticket := &Ticket{Cases: []Case{}}
	if turn, ok := e.turningPoint(stories, found.hits); ok {
		ticket.Cases = append(ticket.Cases, turn)
	}
	for _, payment := range payments {
		findDisorder(payment)
		if slices.ContainsFunc(payment, func(s *story) bool { return s.problems != nil }) || len(payments) <= fewPayments {
			ticket.Cases = append(ticket.Cases, e.caseOf(payment))
		}
	}
	slices.SortStableFunc(ticket.Cases, func(a, b Case) int { return cmp.Compare(a.place(), b.place()) })
	for _, s := range stories {
		// The provider still retries what is pending, and what is stored may be credited already.
		lost := s.has(NeverArrived) || s.has(NeverAccepted) && !s.stored && s.mentions == nil
		if command := s.retryCommand(); lost && command != "" && s.record.Status != "pending" {
			ticket.Redeliver = append(ticket.Redeliver, command)
		}
	}
	ticket.AtStake, ticket.Summary = e.atStake(payments), e.summary(found, stories, uncompared)
	if ticket.unexplained = e.say(e.unexplained(found, stories)); ticket.unexplained != "" && (len(ticket.Cases) == 0 || ticket.Cases[0].place() > 0) {
		ticket.Summary = append(ticket.Summary, ticket.unexplained)
	}
	return ticket, stories
}

// byPayment groups stories. One that names no payment stands alone.
func byPayment(stories []*story) (payments [][]*story) {
	index := map[string]int{}
	for _, s := range stories {
		at, seen := index[s.subject.PaymentID]
		if !seen || s.subject.PaymentID == "" {
			at, payments = len(payments), append(payments, nil)
			index[s.subject.PaymentID] = at
		}
		payments[at] = append(payments[at], s)
	}
	return payments
}

// place orders cases: the gravest problem first, and those with none last.
func (c Case) place() int {
	if len(c.Problems) == 0 {
		return len(problemKinds())
	}
	return slices.Index(problemKinds(), c.Problems[0].Kind)
}

func (e *explainer) caseOf(payment []*story) Case {
	first := payment[0]
	made := Case{PaymentID: e.outside(first.subject.PaymentID), Fault: NoFault, Problems: []Problem{}, Timeline: []Step{}}
	if first.provider != nil && !first.guessed {
		made.Provider = first.provider.Name
	}
	var fixes []lang.Text
	for _, s := range payment {
		for i, p := range s.problems {
			if i == 0 {
				p.finding = lang.Join(" ", s.presumably, p.finding)
			}
			made.Problems = append(made.Problems, Problem{
				Kind: p.kind, Certain: p.certain, Title: e.say(title(p.kind, s)), Finding: e.say(p.finding), Fix: e.say(p.fix),
				Event: e.outside(s.subject.Event), EventID: e.outside(s.subject.EventID),
			})
			fixes = append(fixes, p.fix)
		}
		if made.Shown = cmp.Or(made.Shown, e.say(s.certainly)); len(payment) == 1 {
			for _, remark := range s.remarks {
				made.Remarks = append(made.Remarks, e.say(remark))
			}
		}
		if made.Fault == NoFault || made.Fault == UnknownFault && s.fault != NoFault {
			made.Fault = s.fault
		}
		made.Timeline = append(made.Timeline, e.steps(s)...)
	}
	made.Fix = e.sayOnce(fixes...)
	slices.SortStableFunc(made.Problems, func(a, b Problem) int {
		return slices.Index(problemKinds(), a.Kind) - slices.Index(problemKinds(), b.Kind)
	})
	if !slices.ContainsFunc(made.Timeline, func(step Step) bool { return step.At.IsZero() }) {
		slices.SortStableFunc(made.Timeline, func(a, b Step) int { return a.At.Compare(b.At) })
	}
	return made
}

func (e *explainer) steps(s *story) (steps []Step) {
	step := func(attempt Attempt, neutral bool, place capture.Place) {
		steps = append(steps, Step{Attempt: attempt, Neutral: neutral, Event: e.outside(s.subject.Event), EventID: e.outside(s.subject.EventID), File: place.File, Line: place.First})
	}
	for _, t := range s.tries {
		step(e.attempt(s, t), !t.answered(), t.place)
	}
	if s.tries == nil && s.record != nil {
		step(Attempt{At: printable(s.record.CreatedAt), Result: e.say(lang.T("listed")), Meaning: e.say(lang.Join(": ", lang.T("in the provider's list"), lang.Raw(e.outside(s.record.Status))))}, true, capture.Place{})
	}
	for _, m := range s.mentions {
		step(Attempt{At: printable(m.At.Time), Result: e.say(lang.T("recorded")), Meaning: e.say(lang.T("in the customer's records"))}, true, m.Place)
	}
	return steps
}

// title says a problem as the customer sees it.
func title(kind ProblemKind, s *story) lang.Text {
	payment := lang.T("A payment")
	if plainID.MatchString(s.subject.PaymentID) {
		payment = lang.T("Payment %s", s.subject.PaymentID)
	}
	switch {
	case kind == NeverArrived:
		return lang.T("%s has an event that never arrived.", payment)
	case kind == NeverAccepted:
		return lang.T("%s has an event that was never accepted.", payment)
	case kind == OutOfOrder:
		return lang.T("%s got its events out of order.", payment)
	case kind == AttemptsMissing:
		return lang.T("%s has attempts that the log does not show.", payment)
	case s.outcome() == books.Settled || s.outcome() == "":
		return lang.T("%s may have been credited twice.", payment)
	}
	return lang.T("%s has an event that may have been acted on twice.", payment)
}

// stake adds up the events that went wrong in one way.
type stake struct {
	events, unpriced int
	sums             map[books.Currency]int64
	// written holds amounts that only a customer's table gives. Their unit is not known, so they are not added up.
	written []string
}

func (e *explainer) atStake(payments [][]*story) (stakes []Stake) {
	var twice, lost stake
	for _, payment := range payments {
		// Several events may tell of one fact, and one that was accepted is enough.
		type fact struct {
			outcome books.Outcome
			sum     int64
		}
		counted, known := map[fact]bool{}, &story{}
		for _, s := range payment {
			if s.outcome() == books.Settled && s.sum != 0 {
				known = s
			}
			if !s.has(NeverArrived, NeverAccepted) {
				counted[fact{s.outcome(), s.sum}] = true
			}
		}
		for _, s := range payment {
			total, told := &twice, fact{s.outcome(), s.sum}
			switch {
			case !s.movesMoney():
				continue
			case s.has(NeverArrived, NeverAccepted):
				if counted[told] {
					continue
				}
				total, counted[told] = &lost, true
			case !s.has(Overlap, RetriedAfterTimeout, AcceptedTwice, ArrivedTwice, RecordedTwice):
				continue
			}
			if s.sum == 0 && known.sum != 0 && !s.provider.Life.PartialRefunds {
				s = known
			}
			total.add(s)
		}
	}
	for _, total := range []struct {
		stake
		kind string
		what lang.Text
	}{{twice, "twice", lang.T("At stake in events that may have been counted twice (%d)", twice.events)}, {lost, "lost", lang.T("At stake in events that were not delivered (%d)", lost.events)}} {
		if total.events == 0 {
			continue
		}
		made := Stake{Kind: total.kind, Events: total.events, Unpriced: total.unpriced, Sums: []string{}, Written: total.written}
		for _, currency := range slices.Sorted(maps.Keys(total.sums)) {
			made.Sums = append(made.Sums, e.outside(currency.Text(total.sums[currency])))
		}
		sums := lang.Raw(strings.Join(made.Sums, " + "))
		if made.Written != nil {
			sums = lang.Join(" + ", sums, lang.T("%s (as the table writes it)", strings.Join(made.Written, " + ")))
		}
		if total.unpriced == total.events {
			sums = lang.T("these records do not give the amounts")
		} else if total.unpriced > 0 {
			sums = lang.T("%s, without the amounts that these records do not give (%d)", sums, total.unpriced)
		}
		made.Text = e.say(lang.T("%s: %s.", total.what, sums))
		stakes = append(stakes, made)
	}
	return stakes
}

func (t *stake) add(s *story) {
	const mostWritten = 10
	if t.events++; s.sum == 0 {
		if s.mentions != nil && plainNumber.MatchString(s.mentions[0].Amount) && len(t.written) < mostWritten {
			t.written = append(t.written, s.mentions[0].Amount)
		} else {
			t.unpriced++
		}
		return
	}
	if t.sums == nil {
		t.sums = map[books.Currency]int64{}
	}
	t.sums[s.currency] += s.sum
}

// summary counts what was read, and what needs no more words.
func (e *explainer) summary(found Found, stories []*story, uncompared int) (lines []string) {
	add := func(count int, line lang.Text) {
		if count > 0 {
			lines = append(lines, e.say(line))
		}
	}
	var events, atOnce, retried, unknown int
	for _, s := range stories {
		if s.guessed || s.provider == nil {
			continue
		}
		switch events++; {
		case s.problems != nil:
		case s.tries == nil || !slices.ContainsFunc(s.tries, s.accepted):
			unknown++
		case len(s.tries) == 1:
			atOnce++
		default:
			retried++
		}
	}
	add(events, lang.T("Events: %d. With a problem: %d.", events, events-atOnce-retried-unknown))
	add(atOnce, lang.T("Accepted at the first attempt: %d.", atOnce))
	add(retried, lang.T("Accepted after a retry: %d.", retried))
	add(unknown, lang.T("With no sign of trouble, and no answer on record: %d.", unknown))
	add(uncompared, lang.T("Listed events that were not compared, as they are from outside the time that the other files cover: %d.", uncompared))
	add(len(found.mentions), lang.T("Rows or lines that name an event or a payment, with no body: %d.", len(found.mentions)))
	statuses := map[int]int{}
	for _, hit := range found.hits {
		statuses[hit.Status]++
	}
	var counts []string
	for _, status := range slices.Sorted(maps.Keys(statuses)) {
		counts = append(counts, strconv.Itoa(status)+" × "+strconv.Itoa(statuses[status]))
	}
	add(len(found.hits), lang.T("POSTs to %s: %d (%s).", e.outside(found.route), len(found.hits), strings.Join(counts, ", ")))
	add(min(len(found.hits), found.routes-1), lang.T("Other routes that got POSTs: %d. --path picks another.", found.routes-1))
	return lines
}
