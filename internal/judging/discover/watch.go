package discover

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paydrill/paydrill/internal/judging/appdb"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// mostRows is the most that one query reads. A table with no more is small, and is read whole.
const mostRows = 500

// row is a row of a table. It is fresh if it was made or changed since the watch began.
type row struct {
	appdb.Row
	fresh bool
}

// identity is the same for rows that hold the same.
func identity(values appdb.Row) string {
	var text []byte
	for _, value := range values {
		text = append(append(text, value.String...), 0)
	}
	return string(text)
}

// snapshot holds the small tables, and those rows of the large ones that may be about the payments.
type snapshot map[*appdb.Table][]row

// watched is a table as it was when the watch began.
type watched struct {
	*appdb.Table
	unreadable, large bool
	// old holds a small table's rows by their identity, for later snapshots to share.
	old map[string]appdb.Row
	// lastKey is set for a large table whose new rows come after it.
	lastKey string
	// holding lists the columns with no index in which a search has found the payments.
	holding []int
	// slow says that a query with no index ran out of time, and is not tried again.
	slow bool
}

// watcher reads a database at a cost that does not grow with the rows that it does not need.
type watcher struct {
	db     *appdb.DB
	tables []*watched
}

func watch(ctx context.Context, db *appdb.DB) (*watcher, error) {
	tables, err := db.Tables(ctx)
	if err != nil {
		return nil, err
	}
	w := &watcher{db: db}
	for _, table := range tables {
		w.tables = append(w.tables, &watched{Table: table})
	}
	refusals := make([]error, len(tables))
	_ = w.each(func(at int, table *watched) error { // a table that cannot be read is named later
		refusals[at] = w.begin(ctx, table)
		table.unreadable = refusals[at] != nil
		return nil
	})
	switch {
	case len(tables) == 0:
		return nil, lang.Errorf("the database has no table that this user can see; check that it is the one that the app uses")
	case len(w.readable()) == 0:
		return nil, refusals[0]
	}
	return w, nil
}

func (w *watcher) each(visit func(at int, table *watched) error) error {
	var group errgroup.Group
	group.SetLimit(4)
	for at, table := range w.tables {
		if !table.unreadable {
			group.Go(func() error { return visit(at, table) })
		}
	}
	return group.Wait()
}

func (w *watcher) begin(ctx context.Context, table *watched) error {
	count, err := w.db.Count(ctx, table.Table, mostRows+1)
	if table.large = count > mostRows; err != nil || count == 0 {
		return err
	}
	if table.large {
		if table.Key >= 0 && table.Columns[table.Key].Kind == appdb.Integer {
			table.lastKey, err = w.db.LastKey(ctx, table.Table)
		}
		return err
	}
	rows, err := w.db.Rows(ctx, table.Table, mostRows)
	table.old = map[string]appdb.Row{}
	for _, values := range rows {
		table.old[identity(values)] = values
	}
	return err
}

func (w *watcher) readable() (tables []*appdb.Table) {
	for _, table := range w.tables {
		if !table.unreadable {
			tables = append(tables, table.Table)
		}
	}
	return tables
}

func (w *watcher) lookAfter(ctx context.Context, wait time.Duration, subjects []*subject) (snapshot, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(wait):
		return w.look(ctx, subjects)
	}
}

func (w *watcher) look(ctx context.Context, subjects []*subject) (snapshot, error) {
	read := make([][]row, len(w.tables))
	err := w.each(func(at int, table *watched) (err error) {
		if read[at], err = w.read(ctx, table, subjects); err != nil {
			return lang.Errorf("%s: %w", table.Name, err)
		}
		return nil
	})
	seen := snapshot{}
	for at, table := range w.tables {
		seen[table.Table] = read[at]
	}
	if err == nil {
		w.followKeys(ctx, seen)
	}
	return seen, err
}

func (w *watcher) read(ctx context.Context, table *watched, subjects []*subject) (rows []row, err error) {
	var read []appdb.Row
	switch {
	case !table.large:
		read, err = w.db.Rows(ctx, table.Table, 2*mostRows)
	case table.lastKey != "":
		read, err = w.db.RowsAfter(ctx, table.Table, table.lastKey, mostRows)
	}
	for _, values := range read {
		if old, isOld := table.old[identity(values)]; isOld {
			rows = append(rows, row{old, false})
		} else {
			rows = append(rows, row{values, true})
		}
	}
	if table.large {
		rows = w.lookUp(ctx, table, rows, subjects)
	}
	return rows, err
}

// blindSpots names the tables in which something may have been missed.
func (w *watcher) blindSpots() (notes []lang.Text) {
	names := func(keep func(*watched) bool) (names []string) {
		for _, table := range w.tables {
			if keep(table) {
				names = append(names, table.Name)
			}
		}
		return names
	}
	if unreadable := names(func(table *watched) bool { return table.unreadable }); len(unreadable) > 0 {
		notes = append(notes, lang.T("These tables could not be read: %s.", list(unreadable)))
	}
	if unordered := names((*watched).unordered); len(unordered) > 0 {
		notes = append(notes, lang.T("These tables are large and have no numbered key, so a row in them may have been missed: %s.", list(unordered)))
	}
	return notes
}

// unordered reports whether a table's new rows can only be found by what they hold.
func (w *watched) unordered() bool { return w.large && w.lastKey == "" }

func anyFresh(rows []row) bool { return slices.ContainsFunc(rows, func(r row) bool { return r.fresh }) }
