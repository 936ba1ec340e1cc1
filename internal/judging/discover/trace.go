package discover

import (
	"regexp"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/appdb"
)

// trace is what the events did to one table.
type trace struct {
	*route
	// Which deliveries added a row.
	onSettlement, onRepeat, onFailure, onReversal bool
	// What of an event the rows keep.
	keepsBody, keepsName, keepsID bool
	// sum is how the table shows the payment's amount, or nil.
	sum  *sum
	role role
}

// role is what a table is for.
type role int

const (
	// A record is updated in place, as an order is.
	record role = iota
	// A ledger holds the sums booked.
	ledger
	// Goods are what else a settlement makes once, such as a shipment.
	goods
	// A history has a row for each event, and a log one for each delivery.
	history
	log
	// An unclear table may be a log, or what an app with a bug books again and again.
	unclear
)

func (s *study) traces() (traces []*trace) {
	for _, route := range s.routes() {
		traces = append(traces, s.trace(route))
	}
	for _, t := range traces {
		t.sum = s.sumOf(t, traces)
		t.role = s.roleOf(t)
	}
	// Rows that a repeat adds are goods only if the app books a repeat, and keeps them from a failure that it acted on.
	actedOnFailure := slices.ContainsFunc(traces, func(t *trace) bool { return t.role == record && s.changed(t.route, s.failed) })
	dedupes := slices.ContainsFunc(traces, func(t *trace) bool { return t.role == ledger && !t.onRepeat })
	for _, t := range traces {
		if t.role == goods && t.onRepeat && (dedupes || !actedOnFailure) {
			t.role = unclear
		}
	}
	return traces
}

func (s *study) trace(r *route) *trace {
	gains := func(from, to snapshot, of *subject) bool { return len(r.rows(to, of)) > len(r.rows(from, of)) }
	t := &trace{
		route:        r,
		onSettlement: gains(s.before, s.after, s.paid), onFailure: gains(s.before, s.after, s.failed),
		onRepeat: gains(s.after, s.last, s.repeated), onReversal: gains(s.after, s.last, s.reversed),
	}
	event := s.paid.event
	for _, row := range r.rows(s.after, s.paid) {
		for _, value := range row.Row {
			text := value.String
			t.keepsBody = t.keepsBody || strings.Contains(text, "{") && (strings.Contains(text, s.paid.ID) || event.namedIn(text))
			t.keepsName = t.keepsName || slices.Contains(event.Names, text)
			t.keepsID = t.keepsID || event.namedIn(strings.ReplaceAll(text, s.paid.ID, ""))
		}
	}
	return t
}

func (s *study) roleOf(t *trace) role {
	switch {
	case t.sum != nil && s.isLedger(t):
		return ledger
	case t.onRepeat && t.sum != nil && (!t.onFailure || !t.keepsBody && !t.keepsName):
		return unclear
	case t.onRepeat && (t.onFailure || t.keepsBody || t.keepsName || t.keepsID):
		return log
	case !t.onSettlement || !t.onRepeat && s.reversedInPlace(t):
		return record
	case t.onReversal || t.keepsBody || t.keepsName || t.keepsID:
		if t.onRepeat {
			return unclear
		}
		return history
	case t.onFailure:
		return record
	}
	return goods
}

// isLedger judges a table that shows the amount. A log may too, but never takes it away again by itself.
func (s *study) isLedger(t *trace) bool {
	takesBack := s.takesBack(t.sum)
	failureIsNothing := t.sum.of(s.after, s.failed).Sign() == 0 || s.failed.event == nil
	switch {
	case takesBack && t.sum.direction == nil && t.sum.less == nil:
		return failureIsNothing || t.onReversal || s.failureLooksPaid(t)
	case t.keepsBody && t.onSettlement, t.keepsName && t.onRepeat && (t.onFailure || s.failed.event == nil):
		return false
	case !takesBack && s.reversedInPlace(t):
		return false // the row only says what the payment was for
	case t.onFailure && failureIsNothing:
		return takesBack && !t.keepsName
	case !failureIsNothing:
		return s.failureLooksPaid(t) && (takesBack || !t.onRepeat) // the app credits a failure
	}
	return true
}

// reversedInPlace reports whether the reversal changed a payment's rows, and added or removed none.
func (s *study) reversedInPlace(t *trace) bool {
	was, is := t.rows(s.after, s.reversed), t.rows(s.last, s.reversed)
	return len(was) == len(is) && !sameRows(was, is)
}

// failureLooksPaid reports whether nothing in a table tells a failure from a settlement, as something in any log does.
func (s *study) failureLooksPaid(t *trace) bool {
	return !slices.ContainsFunc(s.words(t.route), func(word equal) bool { return !slices.ContainsFunc(t.rows(s.after, s.failed), word.holds) })
}

var timeLike = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|\d{10,}(\.\d+)?$)`)

// words returns the values that every settled payment has in a table, and that may say what kind of row it is.
func (s *study) words(r *route) (words []equal) {
	const longestWord = 60
	for _, row := range r.rows(s.after, s.paid) {
		for at, value := range row.Row {
			word, kind := equal{at, value.String}, r.table.Columns[at].Kind
			isWord := value.Valid && len(word.value) <= longestWord && !timeLike.MatchString(word.value) &&
				kind != appdb.Time && kind != appdb.Decimal && kind != appdb.Document && !s.isAmount(word.value)
			if isWord && !slices.Contains(words, word) &&
				slices.ContainsFunc(r.rows(s.after, s.repeated), word.holds) && slices.ContainsFunc(r.rows(s.after, s.reversed), word.holds) {
				words = append(words, word)
			}
		}
	}
	return words
}
