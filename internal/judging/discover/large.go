package discover

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/paydrill/paydrill/internal/judging/appdb"
)

const (
	// scanTime limits one query that has no index to use, and searchTime all those of a search.
	scanTime   = 3 * time.Second
	searchTime = 8 * time.Second
	// mostKeys is more than the payments can have made in one table.
	mostKeys = 100
)

// marks returns the values that would show a row to be about the payments. Those of a group are spelt alike.
func marks(subjects []*subject) (groups [][]string) {
	for _, key := range keysOf(subjects[0].Payment) {
		var values []string
		for _, subject := range subjects {
			values = append(values, key.of(subject))
		}
		groups = append(groups, values)
	}
	var events []string
	for _, subject := range subjects {
		if subject.event != nil {
			events = append(events, subject.event.IDs...)
		}
	}
	if events = slices.DeleteFunc(events, func(id string) bool { return !telling(id) }); len(events) > 0 {
		groups = append(groups, events)
	}
	return groups
}

// lookUp adds the rows of a large table that its indexes find for the payments.
func (w *watcher) lookUp(ctx context.Context, table *watched, rows []row, subjects []*subject) []row {
	for _, values := range marks(subjects) {
		for at, column := range table.Columns {
			if (column.Indexed || slices.Contains(table.holding, at)) && canHold(column, values[0]) {
				rows = w.add(ctx, table, rows, at, values, table.unordered() && telling(values[0]))
			}
		}
	}
	return rows
}

func canHold(column appdb.Column, value string) bool {
	_, notInteger := strconv.ParseInt(value, 10, 64)
	return column.Kind == appdb.Text || column.Kind == appdb.Integer && notInteger == nil || column.Kind == appdb.UUID && uuid.Validate(value) == nil
}

// add leaves rows as they are if the column cannot hold the values, or if so many rows do that they are not about one payment.
func (w *watcher) add(ctx context.Context, table *watched, rows []row, column int, values []string, fresh bool) []row {
	if table.slow && !table.Columns[column].Indexed {
		return rows
	}
	ctx, cancel := context.WithTimeout(ctx, scanTime)
	defer cancel()
	found, err := w.db.RowsWith(ctx, table.Table, []int{column}, values, mostKeys)
	if table.slow = table.slow || ctx.Err() != nil; err != nil || len(found) == mostKeys {
		return rows
	}
	known := map[string]bool{}
	for _, row := range rows {
		known[identity(row.Row)] = true
	}
	for _, values := range found {
		if !known[identity(values)] {
			rows = append(rows, row{values, fresh})
		}
	}
	return rows
}

// followKeys adds the rows of large, unordered tables that the fresh rows point at, or that point at them.
func (w *watcher) followKeys(ctx context.Context, seen snapshot) {
	asked := map[link]int{}
	for range longestRoute {
		for _, table := range w.tables {
			if !table.unordered() {
				continue
			}
			for _, link := range w.linksInto(table.Table, seen) {
				var values []string
				for _, row := range seen[link.from] {
					if value := row.Row[link.fromColumn]; row.fresh && value.Valid && !slices.Contains(values, value.String) {
						values = append(values, value.String)
					}
				}
				if len(values) > asked[link] && len(values) < mostKeys {
					asked[link] = len(values)
					seen[table.Table] = w.add(ctx, table, seen[table.Table], link.toColumn, values, true)
				}
			}
		}
	}
}

func (w *watcher) linksInto(table *appdb.Table, seen snapshot) (links []link) {
	for _, other := range w.tables {
		if anyFresh(seen[other.Table]) {
			links = append(links, foreignKeys(other.Table, table)...)
			links = append(links, slices.DeleteFunc(likelyKeys(other.Table, table), func(l link) bool {
				return !l.named() || !table.Columns[l.toColumn].Indexed
			})...)
		}
	}
	return links
}

// search is the last resort: it looks for the payments where no index helps, for a limited time.
// It reports whether it found them.
func (w *watcher) search(ctx context.Context, subjects []*subject) bool {
	ctx, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	values := slices.DeleteFunc(slices.Concat(marks(subjects)...), func(value string) bool { return !telling(value) })
	_ = w.each(func(_ int, table *watched) error { // what is not found is among the blind spots
		var columns []int
		for at, column := range table.Columns {
			if column.Kind == appdb.Text && !column.Indexed {
				columns = append(columns, at)
			}
		}
		if !table.unordered() || len(columns) == 0 || len(values) == 0 {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, scanTime)
		defer cancel()
		found, _ := w.db.RowsWith(ctx, table.Table, columns, values, mostKeys)
		table.holding = slices.DeleteFunc(columns, func(at int) bool {
			return !slices.ContainsFunc(found, func(row appdb.Row) bool { return slices.Contains(values, row[at].String) })
		})
		return nil
	})
	return slices.ContainsFunc(w.tables, func(table *watched) bool { return len(table.holding) > 0 })
}
