package explain

import (
	"slices"
	"time"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// mostOrdered bounds the events of one payment whose order is judged.
const mostOrdered = 50

// arrival returns the attempt by which the receiver took an event, if it may have.
func (s *story) arrival() (try, bool) {
	at := slices.IndexFunc(s.tries, func(t try) bool { return s.accepted(t) || !t.answered() })
	if at < 0 {
		return try{}, false
	}
	return s.tries[at], true
}

// inArrival sorts stories by when the receiver took each, and says whether all have a time. If not, they stay as the files have them.
func inArrival(stories []*story) (timed bool) {
	when := func(s *story) time.Time {
		if t, arrived := s.arrival(); arrived || s.tries == nil {
			return t.at
		}
		return s.tries[len(s.tries)-1].at
	}
	if slices.ContainsFunc(stories, func(s *story) bool { return when(s).IsZero() }) {
		return false
	}
	slices.SortStableFunc(stories, func(a, b *story) int { return when(a).Compare(when(b)) })
	return true
}

// mayLeadTo reports whether a payment that has had one outcome can later have another.
func mayLeadTo(rules books.Rules, first, then books.Outcome) bool {
	story := append(first.Prelude(), first)
	for _, step := range then.Prelude() {
		if !slices.Contains(story, step) {
			story = append(story, step)
		}
	}
	return rules.Tells(append(story, then)...)
}

// happenedBefore reports whether a story's fact can only have come before another's.
func (s *story) happenedBefore(other *story) bool {
	event, _ := s.provider.Event(s.subject.Event) // an event that is not known has no kind
	rules := s.provider.Books(event.Kind)
	return s.outcome() != other.outcome() && mayLeadTo(rules, s.outcome(), other.outcome()) && !mayLeadTo(rules, other.outcome(), s.outcome())
}

// findDisorder looks for an event that arrived after a later one of the same payment.
func findDisorder(payment []*story) {
	if len(payment) < 2 {
		return
	}
	arrived := slices.DeleteFunc(slices.Clone(payment[:min(len(payment), mostOrdered)]), func(s *story) bool {
		if s.provider == nil || s.outcome() == "" {
			return true
		}
		_, took := s.arrival()
		return !took
	})
	timed := inArrival(arrived)
	for i, late := range arrived {
		at := slices.IndexFunc(arrived[:i], late.happenedBefore)
		if at < 0 {
			continue
		}
		// What cannot be told apart stays in the order of arrival.
		happened := slices.Clone(arrived)
		slices.SortStableFunc(happened, func(a, b *story) int {
			return slices.Index(books.Outcomes(), a.outcome()) - slices.Index(books.Outcomes(), b.outcome())
		})
		late.remarks = nil
		late.add(OutOfOrder, timed, lang.Join(" ", lang.T("%s arrived after %s, though it happened first. A receiver that keeps whichever came last now has the wrong state.", late.subject.Event, arrived[at].subject.Event), rightEnd(happened)),
			lang.T("Let no event take a payment back to an earlier state, or read the payment from the provider before you act."))
		return
	}
}

// rightEnd says what the receiver should hold after a payment's events, which are in the order that they happened.
func rightEnd(happened []*story) lang.Text {
	first, last := happened[0], happened[len(happened)-1]
	payment := books.Payment{Order: books.Order{Currency: first.currency}}
	for _, s := range happened {
		payment = s.provider.Recount(payment, dialect.Message{Event: s.subject.Event, Body: s.body})
	}
	if payment.Amount == 0 || !payment.Had(books.Settled) {
		return lang.T("The payment's last event is %s.", last.subject.Event)
	}
	return lang.T("The payment's last event is %s, which leaves %s.", last.subject.Event, payment.Currency.Text(books.Hold(nil, payment).Sums[0]))
}
