package discover

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/paydrill/paydrill/internal/judging/appdb"
	"github.com/paydrill/paydrill/internal/provider/books"
)

// sum is one way to add a payment's rows up.
type sum struct {
	*route
	amount int
	// leg picks one side of double entries.
	leg *equal

	// Unless amounts are signed, one of these takes a reversal away: a column of debits, a word
	// that the credits have, or a table of refunds.
	debit     *int
	direction *equal
	less      *sum
	// marksDebits says that the direction is the word that the debits have.
	marksDebits bool
}

func number(text string) *big.Rat {
	if value, ok := books.Number(text); ok {
		return value
	}
	return new(big.Rat)
}

func (s *sum) of(seen snapshot, of *subject) *big.Rat {
	total := new(big.Rat)
	for _, row := range s.rows(seen, of) {
		if !s.leg.holds(row) {
			continue
		}
		amount := number(row.Row[s.amount].String)
		if s.direction.holds(row) == s.marksDebits {
			amount.Neg(amount)
		}
		if s.debit != nil {
			amount.Sub(amount, number(row.Row[*s.debit].String))
		}
		total.Add(total, amount)
	}
	if s.less != nil {
		total.Sub(total, s.less.of(seen, of))
	}
	return total
}

func (s *sum) sql(db *appdb.DB) string {
	term := db.AsNumber(s.table.Columns[s.amount])
	switch {
	case s.debit != nil:
		term = fmt.Sprintf("coalesce(sum(%s), 0) - coalesce(sum(%s), 0)", term, db.AsNumber(s.table.Columns[*s.debit]))
	case s.marksDebits:
		term = fmt.Sprintf("coalesce(sum(CASE WHEN %s THEN -%s ELSE %[2]s END), 0)", s.condition(db, s.direction), term)
	case s.direction != nil:
		term = fmt.Sprintf("coalesce(sum(CASE WHEN %s THEN %s ELSE -%[2]s END), 0)", s.condition(db, s.direction), term)
	default:
		term = fmt.Sprintf("coalesce(sum(%s), 0)", term)
	}
	text := "(SELECT " + term + " " + s.from(db)
	if s.leg != nil {
		text += " AND " + s.condition(db, s.leg)
	}
	if s.less != nil {
		return text + ")\n    - " + s.less.sql(db)
	}
	return text + ")"
}

// shows reports whether a number is a sum of minor units, in the major unit or in a power of ten of the minor.
func shows(number *big.Rat, sum int64, currency books.Currency) bool {
	units := []books.Unit{{Major: true}}
	for power := range 7 {
		units = append(units, books.Unit{Factor: big.NewRat(books.Pow10(power), 1)})
	}
	return sum != 0 && slices.ContainsFunc(units, func(unit books.Unit) bool {
		return books.Convention{Unit: unit, Negative: number.Sign() < 0}.Shows(number, sum, currency)
	})
}

func (p Payment) isGross(number *big.Rat) bool {
	return shows(number, p.AmountMinor, books.Currency(p.Currency))
}

func (p Payment) isWorth(number *big.Rat) bool {
	return p.isGross(number) || shows(number, p.AmountMinor-p.Fee, books.Currency(p.Currency))
}

func (s *study) isAmount(text string) bool { return s.paid.isWorth(number(text)) }

// booksAmount reports whether a sum is the amount once a payment is settled. An order's total is
// too, but it is there before, and stays when the payment fails.
func (s *study) booksAmount(sum *sum) bool {
	moves := sum.of(s.before, s.paid).Sign() == 0 || s.failed.event != nil && sum.of(s.after, s.failed).Sign() == 0
	return moves && !slices.ContainsFunc(s.settled(), func(of *subject) bool { return !of.isWorth(sum.of(s.after, of)) })
}

// takesBack reports whether the reversal left no more of a sum than a fee can be.
func (s *study) takesBack(sum *sum) bool {
	was, left := sum.of(s.after, s.reversed), sum.of(s.last, s.reversed)
	return left.Abs(left).Mul(left, big.NewRat(4, 1)).Cmp(was.Abs(was)) < 0
}

// sumOf returns the plainest sum that explains the most, or nil if the table does not show the amount.
func (s *study) sumOf(t *trace, others []*trace) *sum {
	legs := []*equal{nil}
	if len(t.rows(s.after, s.paid)) > 1 {
		for _, word := range s.words(t.route) {
			legs = append(legs, &word)
		}
	}
	var sums []*sum
	for _, column := range s.numbers(t.route, s.after) {
		for _, leg := range legs {
			sums = append(sums, s.variants(sum{route: t.route, amount: column, leg: leg}, others)...)
		}
	}
	sums = best(slices.DeleteFunc(sums, func(sum *sum) bool { return !s.booksAmount(sum) }), func(sum *sum) []int {
		booked := sum.of(s.after, s.paid)
		return ranks(s.takesBack(sum), sum.less == nil, sum.direction == nil, sum.leg == nil, sum.debit == nil, !sum.marksDebits, s.paid.isGross(booked), booked.Sign() > 0)
	})
	if len(sums) == 0 {
		return nil
	}
	return sums[0]
}

// numbers lists the columns in which the payment that is reversed has a number other than zero.
func (s *study) numbers(r *route, seen snapshot) (columns []int) {
	for at, column := range r.table.Columns {
		isSum := at != r.table.Key && at != r.column && column.Parent == nil && slices.Contains([]appdb.Kind{appdb.Integer, appdb.Decimal, appdb.Text}, column.Kind)
		if isSum && slices.ContainsFunc(r.rows(seen, s.reversed), func(r row) bool { return number(r.Row[at].String).Sign() != 0 }) {
			columns = append(columns, at)
		}
	}
	return columns
}

// variants returns a plain sum, and those forms of it that take the reversal away.
func (s *study) variants(plain sum, others []*trace) []*sum {
	var variants []*sum
	vary := func(change func(*sum)) {
		variant := plain
		if change(&variant); s.takesBack(&variant) {
			variants = append(variants, &variant)
		}
	}
	for _, column := range s.numbers(plain.route, s.last) {
		vary(func(v *sum) { v.debit = &column })
	}
	for _, word := range s.words(plain.route) {
		if rows := plain.rows(s.last, s.reversed); slices.Contains(s.paid.event.Names, word.value) && len(rows) > 0 {
			// Another event of the same settlement would have another name.
			for _, row := range rows {
				vary(func(v *sum) { v.direction, v.marksDebits = &equal{word.column, row.Row[word.column].String}, true })
			}
		} else {
			vary(func(v *sum) { v.direction = &word })
		}
	}
	for _, refunds := range others {
		if refunds.onReversal && !refunds.onSettlement && refunds.route != plain.route {
			for _, column := range s.numbers(refunds.route, s.last) {
				vary(func(v *sum) { v.less = &sum{route: refunds.route, amount: column} })
			}
		}
	}
	return append(variants, &plain)
}
