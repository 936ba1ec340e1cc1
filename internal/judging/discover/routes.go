package discover

import (
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/appdb"
)

// longestRoute is how many tables a route may pass.
const longestRoute = 4

// atlas holds the best route to each table so far.
type atlas struct {
	*study
	best map[*appdb.Table]*route
}

// routes returns a route to each table that has rows of one payment's own. It trusts a payment's
// own id first, then a foreign key, and last a value that two tables share.
func (s *study) routes() (routes []*route) {
	a := atlas{s, map[*appdb.Table]*route{}}
	for _, key := range keysOf(s.paid.Payment) {
		for _, start := range s.starts(key) {
			a.offer(start)
		}
		a.followForeignKeys()
	}
	for range longestRoute {
		for _, table := range s.tables {
			if route := a.likelyRoute(table); route != nil && a.offer(route) {
				a.followForeignKeys()
			}
		}
	}
	for _, table := range s.tables {
		if a.best[table] != nil {
			routes = append(routes, a.best[table])
		}
	}
	return routes
}

// starts returns the columns that hold a key.
func (s *study) starts(key key) (starts []*route) {
	for _, table := range s.tables {
		for at := range table.Columns {
			if start := (&route{table: table, column: at, key: key}); s.cover(start) > 0 {
				starts = append(starts, start)
			}
		}
	}
	if telling(key.of(s.paid)) {
		return starts
	}
	// Many tables have a row 7. That of order 7 was there before any event, and most likely changed with one.
	starts = slices.DeleteFunc(starts, func(r *route) bool {
		return !s.changed(r, s.paid) && !anyFresh(r.rows(s.after, s.paid)) || len(r.rows(s.after, s.repeated)) == 0
	})
	starts = best(starts, func(r *route) []int {
		return ranks(len(r.rows(s.before, s.untouched)) > 0, s.changed(r, s.paid), r.table.Columns[r.column].Parent == nil, r.single())
	})
	return starts[:min(1, len(starts))]
}

// cover counts the payments' rows on a route. It is 0 if two payments share a row, as they may a customer.
func (s *study) cover(r *route) int {
	owners, count := map[string]*subject{}, 0
	for _, subject := range s.all() {
		for _, seen := range []snapshot{s.after, s.last} {
			for _, row := range r.rows(seen, subject) {
				if owner := owners[identity(row.Row)]; owner != nil && owner != subject {
					return 0
				}
				owners[identity(row.Row)] = subject
				count++
			}
		}
	}
	return count
}

// changed reports whether a payment's first event changed its rows.
func (s *study) changed(r *route, of *subject) bool {
	return !sameRows(r.rows(s.before, of), r.rows(s.after, of))
}

func sameRows(a, b []row) bool {
	return slices.EqualFunc(a, b, func(a, b row) bool { return slices.Equal(a.Row, b.Row) })
}

// offer keeps a route that finds more than the one known.
func (a atlas) offer(r *route) bool {
	least := 0
	if known := a.best[r.table]; known != nil {
		least = a.cover(known)
	}
	if r.length() > longestRoute || r.via.passes(r.table) || a.cover(r) <= least {
		return false
	}
	a.best[r.table] = r
	return true
}

func (a atlas) followForeignKeys() {
	for length := 1; length < longestRoute; length++ {
		for _, from := range a.tables {
			if route := a.best[from]; route.length() == length {
				for _, to := range a.tables {
					for _, link := range foreignKeys(from, to) {
						a.offer(route.on(link))
					}
				}
			}
		}
	}
}

// likelyRoute returns a route that no foreign key declares, if only one explains a table's fresh rows.
func (a atlas) likelyRoute(table *appdb.Table) *route {
	if !anyFresh(a.last[table]) {
		return nil
	}
	var sure, possible []*route
	for _, from := range a.tables {
		if a.best[from] == nil || a.best[from].passes(table) {
			continue
		}
		for _, link := range likelyKeys(from, table) {
			route, named := a.best[from].on(link), link.named()
			if route.only = a.targetType(route); route.only != nil {
				named = namedAfter(route.only.value[strings.LastIndexAny(route.only.value, `\:`)+1:], from)
			}
			switch rows := route.rows(a.last, a.reversed); {
			case len(rows) == 0 || a.cover(route) == 0 || slices.ContainsFunc(rows, func(r row) bool { return !r.fresh }):
			case named || telling(rows[0].Row[route.column].String):
				sure = append(sure, route)
			case !link.up && a.best[table] == nil && a.explainsAll(route):
				possible = append(possible, route)
			}
		}
	}
	if sure = best(sure, func(r *route) []int { return []int{a.cover(r), -r.length()} }); len(sure) > 0 {
		return sure[0]
	}
	if len(possible) == 1 {
		return possible[0]
	}
	return nil
}

// targetType finds the other half of a polymorphic key, which Rails and Laravel name x_id and x_type.
func (a atlas) targetType(r *route) *equal {
	stem, isKey := strings.CutSuffix(r.table.Columns[r.column].Name, "_id")
	at := r.table.Place(stem + "_type")
	if !isKey || at < 0 || r.up {
		return nil
	}
	for _, row := range r.rows(a.last, a.reversed) {
		if row.fresh {
			return &equal{at, row.Row[at].String}
		}
	}
	return nil
}

// explainsAll reports whether every fresh row is on a route, and each settled payment has as many.
func (a atlas) explainsAll(r *route) bool {
	unexplained := len(slices.DeleteFunc(slices.Clone(a.after[r.table]), func(r row) bool { return !r.fresh }))
	for _, subject := range a.all() {
		unexplained -= len(r.rows(a.after, subject))
	}
	each := len(r.rows(a.after, a.paid))
	return unexplained == 0 && each > 0 && each == len(r.rows(a.after, a.repeated)) && each == len(r.rows(a.after, a.reversed))
}

// best returns the items whose rank no other's is above. Earlier numbers of a rank weigh more.
func best[T any](items []T, rank func(T) []int) (top []T) {
	var highest []int
	for _, item := range items {
		switch own := rank(item); slices.Compare(own, highest) {
		case 1:
			top, highest = []T{item}, own
		case 0:
			top = append(top, item)
		}
	}
	return top
}

func ranks(merits ...bool) []int {
	numbers := make([]int, len(merits))
	for i, merit := range merits {
		if merit {
			numbers[i] = 1
		}
	}
	return numbers
}
