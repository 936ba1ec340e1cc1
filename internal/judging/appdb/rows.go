package appdb

import (
	"context"
	"fmt"
	"strings"
)

// longestValue is how much of a value is read from a table, since one may hold a whole file.
const longestValue = 4000

// Count returns how many rows a table has, but stops counting at a limit.
func (db *DB) Count(ctx context.Context, table *Table, limit int) (count int, err error) {
	got, err := db.read(ctx, 1, fmt.Sprintf("SELECT count(*) FROM (SELECT 1 AS one FROM %s LIMIT %d) counted", table.SQL, limit))
	if err == nil {
		_, err = fmt.Sscan(got.rows[0][0].String, &count)
	}
	return count, err
}

// LastKey returns the greatest primary key of a table that has one.
func (db *DB) LastKey(ctx context.Context, table *Table) (string, error) {
	got, err := db.read(ctx, 1, fmt.Sprintf("SELECT max(%s) FROM %s", db.Quote(table.Columns[table.Key].Name), table.SQL))
	if err != nil {
		return "", err
	}
	return got.rows[0][0].String, nil
}

// Rows returns a table's rows, up to a limit.
func (db *DB) Rows(ctx context.Context, table *Table, limit int) ([]Row, error) {
	return db.rows(ctx, table, "", limit)
}

// RowsAfter returns the first rows whose primary key is greater than the one given.
func (db *DB) RowsAfter(ctx context.Context, table *Table, key string, limit int) ([]Row, error) {
	name := db.Quote(table.Columns[table.Key].Name)
	return db.rows(ctx, table, fmt.Sprintf("WHERE %s > %s ORDER BY %[1]s", name, db.engine.placeholder(1)), limit, key)
}

// RowsWith returns rows in which any of the columns holds any of the values.
func (db *DB) RowsWith(ctx context.Context, table *Table, columns []int, values []string, limit int) ([]Row, error) {
	var conditions []string
	var args []any
	for _, column := range columns {
		var marks []string
		for _, value := range values {
			args = append(args, value)
			marks = append(marks, db.engine.placeholder(len(args)))
		}
		conditions = append(conditions, db.Quote(table.Columns[column].Name)+" IN ("+strings.Join(marks, ", ")+")")
	}
	return db.rows(ctx, table, "WHERE "+strings.Join(conditions, " OR "), limit, args...)
}

func (db *DB) rows(ctx context.Context, table *Table, clauses string, limit int, args ...any) ([]Row, error) {
	names := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		names[i] = db.Quote(column.Name)
		if column.Kind == Text || column.Kind == Document {
			names[i] = fmt.Sprintf("substr(%s%s, 1, %d)", names[i], db.engine.toText, longestValue)
		}
	}
	got, err := db.read(ctx, limit, fmt.Sprintf("SELECT %s FROM %s %s LIMIT %d", strings.Join(names, ", "), table.SQL, clauses, limit), args...)
	return got.rows, err
}
