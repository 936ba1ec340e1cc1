package discover

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/appdb"
)

// state is something in a table that may be a payment's state.
type state struct {
	*trace
	// columns is one column, or several marks such as refunded_at and paid_at, of which the first that is set counts.
	columns []int
	marks   bool
	// What it reads for each payment. One with no row is not valid.
	open, paid, failed, reversed sql.NullString
}

// states returns the likeliest states. There are several if nothing tells them apart.
func (s *study) states(traces []*trace) []*state {
	var states []*state
	for _, t := range traces {
		inOrder := t.table.Key >= 0 && t.table.Columns[t.table.Key].Kind == appdb.Integer
		isHistory := t.role == history && inOrder && !t.keepsBody && !t.keepsName
		if t.role != record && !isHistory && (t.role != ledger || t.onReversal || len(t.rows(s.after, s.paid)) > 1) {
			continue
		}
		for _, word := range s.words(t.route) {
			if !strings.HasSuffix(strings.ToLower(t.table.Columns[word.column].Name), "version") { // an ORM's count of updates
				states = append(states, s.state(t, []int{word.column}, false))
			}
		}
		if marks := s.marks(t); len(marks) > 0 {
			states = append(states, s.state(t, marks, true))
		}
	}
	states = best(slices.DeleteFunc(states, func(st *state) bool { return !s.isState(st) }), s.rank)
	// Where an order and its payment say the same, the order's word is the one that counts.
	return slices.DeleteFunc(slices.Clone(states), func(child *state) bool {
		return slices.ContainsFunc(states, func(parent *state) bool { return child.pointsAt(parent.route) && !parent.pointsAt(child.route) })
	})
}

func (r *route) pointsAt(other *route) bool {
	declared := slices.ContainsFunc(r.table.Columns, func(column appdb.Column) bool { return column.Parent == other.table })
	return declared || r.via == other && !r.up || other.via == r && other.up
}

func (s *study) state(t *trace, columns []int, marks bool) *state {
	st := &state{trace: t, columns: columns, marks: marks}
	st.open, st.paid = st.read(s.before, s.paid), st.read(s.after, s.paid)
	st.failed, st.reversed = st.read(s.after, s.failed), st.read(s.last, s.reversed)
	return st
}

func (st *state) read(seen snapshot, of *subject) sql.NullString {
	rows := st.rows(seen, of)
	if len(rows) == 0 {
		return sql.NullString{}
	}
	latest := rows[len(rows)-1]
	if !st.marks {
		return sql.NullString{String: latest.Row[st.columns[0]].String, Valid: true}
	}
	for _, at := range st.columns {
		if isSet(latest.Row[at]) {
			return sql.NullString{String: st.table.Columns[at].Name, Valid: true}
		}
	}
	return sql.NullString{String: "none", Valid: true}
}

func isSet(value sql.NullString) bool {
	return value.Valid && !slices.Contains([]string{"", "0", "false"}, value.String)
}

// marks returns the times and the flags that the reversal, the settlement and the failure each set first.
func (s *study) marks(t *trace) (columns []int) {
	set := func(seen snapshot, of *subject, at int) (value string, ok bool) {
		for _, row := range t.rows(seen, of) {
			value, ok = row.Row[at].String, isSet(row.Row[at])
		}
		return value, ok
	}
	for _, step := range []struct {
		from, to snapshot
		of       *subject
		unlike   *subject
	}{{s.after, s.last, s.reversed, s.paid}, {s.before, s.after, s.paid, s.failed}, {s.before, s.after, s.failed, s.paid}} {
		for at, column := range t.table.Columns {
			_, was := set(step.from, step.of, at)
			value, is := set(step.to, step.of, at)
			_, shared := set(step.to, step.unlike, at)
			isMark := column.Kind == appdb.Time || timeLike.MatchString(value) || column.Kind == appdb.Boolean || column.Kind == appdb.Integer && value == "1"
			if isMark && is && !was && !shared && len(t.rows(step.to, step.unlike)) > 0 && at != t.table.Key && at != t.column {
				columns = append(columns, at)
				break
			}
		}
	}
	return columns
}

// isState requires that it move with some event, be the same for every paid payment, and stay through a repeat.
func (s *study) isState(st *state) bool {
	steady := st.paid == st.read(s.after, s.repeated) && st.paid == st.read(s.last, s.repeated) && st.paid == st.read(s.after, s.reversed)
	return steady && len(st.values()) > 1
}

// values lists what it reads, each once.
func (st *state) values() (values []string) {
	for _, value := range []sql.NullString{st.open, st.paid, st.failed, st.reversed} {
		if value.Valid && !slices.Contains(values, value.String) {
			values = append(values, value.String)
		}
	}
	return values
}

func (s *study) rank(st *state) []int {
	isProvidersWord := strings.Contains(s.paid.event.Bodies, `"`+st.paid.String+`"`)
	return slices.Concat(
		ranks(st.role != history, st.paid != st.failed, st.paid != st.reversed, st.open.Valid),
		[]int{len(st.values())},
		ranks(!st.marks, st.open.String != "", !isProvidersWord, number(st.paid.String).Sign() == 0),
	)
}

// names is its columns, for a person.
func (st *state) names() string {
	var names []string
	for _, at := range st.columns {
		names = append(names, st.name(at))
	}
	return strings.Join(names, ", ")
}

func (st *state) sql(db *appdb.DB) string {
	value := st.quoted(db, st.columns[0])
	if st.marks {
		value = "CASE"
		for _, at := range st.columns {
			test := st.quoted(db, at)
			switch st.table.Columns[at].Kind {
			case appdb.Boolean:
			case appdb.Integer:
				test += " <> 0"
			default:
				test += " IS NOT NULL"
			}
			value += fmt.Sprintf(" WHEN %s THEN %s", test, db.Literal(st.table.Columns[at].Name))
		}
		value += " ELSE 'none' END"
	}
	text := "(SELECT " + value + " " + st.from(db)
	// An app that books twice may have two rows, and the probe must still read it.
	switch {
	case st.single():
		return text + ")"
	case st.table.Key >= 0:
		return text + " ORDER BY " + st.quoted(db, st.table.Key) + " DESC LIMIT 1)"
	}
	return text + " LIMIT 1)"
}
