package discover

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/paydrill/paydrill/internal/judging/appdb"
)

// key is a way in which a table may name a payment.
type key struct {
	// sql is how a probe asks for it.
	sql string
	of  func(*subject) string
}

// keysOf puts the reference first, since by it a probe sees all the payments of an order.
func keysOf(payment Payment) (keys []key) {
	reference := key{":reference", func(s *subject) string { return s.Reference }}
	id := key{":id", func(s *subject) string { return s.ID }}
	plain := []key{reference, id}
	if payment.Reference == payment.ID || payment.Reference == "" {
		plain = plain[1:]
	}
	for _, k := range plain {
		keys = append(keys, k)
		// Django keeps a UUID with no dashes where the database has no type for one.
		if value := k.of(&subject{Payment: payment}); strings.Contains(value, "-") && uuid.Validate(value) == nil {
			keys = append(keys, key{"replace(" + k.sql + ", '-', '')", func(s *subject) string { return strings.ReplaceAll(k.of(s), "-", "") }})
		}
	}
	return keys
}

// equal picks the rows in which a column has a value.
type equal struct {
	column int
	value  string
}

func (e *equal) holds(r row) bool { return e == nil || r.Row[e.column].String == e.value }

// route leads from a payment to its rows in one table: straight by a key, or on from another route.
type route struct {
	table  *appdb.Table
	column int
	key    key
	// via leads to the rows whose viaColumn has the value of column.
	via       *route
	viaColumn int
	// up says that those rows point at these.
	up bool
	// only is for a column that points at several tables, with another that says which.
	only *equal
}

func (r *route) on(l link) *route {
	return &route{table: l.to, column: l.toColumn, via: r, viaColumn: l.fromColumn, up: l.up}
}

func (r *route) passes(table *appdb.Table) bool {
	return r != nil && (r.table == table || r.via.passes(table))
}

func (r *route) length() int {
	if r == nil {
		return 0
	}
	return 1 + r.via.length()
}

// single reports whether the schema allows no more than one row.
func (r *route) single() bool { return r == nil || r.table.Columns[r.column].Unique && r.via.single() }

// rows returns a payment's rows, the oldest first where their keys tell.
func (r *route) rows(seen snapshot, of *subject) (rows []row) {
	var wanted []string
	if r.via == nil {
		wanted = append(wanted, r.key.of(of))
	} else {
		for _, row := range r.via.rows(seen, of) {
			wanted = append(wanted, row.Row[r.viaColumn].String)
		}
	}
	for _, row := range seen[r.table] {
		if value := row.Row[r.column].String; value != "" && slices.Contains(wanted, value) && r.only.holds(row) {
			rows = append(rows, row)
		}
	}
	if at := r.table.Key; at >= 0 {
		slices.SortFunc(rows, func(a, b row) int {
			return cmp.Or(cmp.Compare(len(a.Row[at].String), len(b.Row[at].String)), cmp.Compare(a.Row[at].String, b.Row[at].String))
		})
	}
	return rows
}

// name is a column of the route's table, for a person.
func (r *route) name(column int) string { return r.table.Name + "." + r.table.Columns[column].Name }

// from writes the end of a query for a payment's rows.
func (r *route) from(db *appdb.DB) string {
	text := fmt.Sprintf("FROM %s WHERE %s", r.table.SQL, r.quoted(db, r.column))
	if r.via == nil {
		text += " = " + r.key.sql
	} else {
		text += fmt.Sprintf(" IN (SELECT %s %s)", r.via.quoted(db, r.viaColumn), r.via.from(db))
	}
	if r.only != nil {
		text += " AND " + r.condition(db, r.only)
	}
	return text
}

func (r *route) quoted(db *appdb.DB, column int) string {
	return db.Quote(r.table.Columns[column].Name)
}

func (r *route) condition(db *appdb.DB, e *equal) string {
	if _, err := strconv.Atoi(e.value); err == nil && r.table.Columns[e.column].Kind == appdb.Integer {
		return r.quoted(db, e.column) + " = " + e.value
	}
	return r.quoted(db, e.column) + " = " + db.Literal(e.value)
}
