package appdb

import (
	"context"
	"math"
	"slices"
	"strings"
)

// Kind is what a column holds.
type Kind int

// The kinds. A Document is JSON, or anything else that can be read but not compared.
const (
	Text Kind = iota
	Integer
	Decimal
	UUID
	Enum
	Boolean
	Time
	Document
)

// Table is one of the app's tables.
type Table struct {
	// Name has the schema before it only where that is needed. SQL is the same, quoted.
	Name, SQL string
	Columns   []Column
	// Key is the place of the primary key among the Columns, or -1 if it is not one column.
	Key int
}

// Column is a column of a Table.
type Column struct {
	Name string
	Kind Kind
	// Indexed says that an index starts with it, and Unique that no two rows share a value.
	Indexed, Unique bool
	// Parent is the table that its foreign key points at, or nil. ParentColumn is a place in that table.
	Parent       *Table
	ParentColumn int
}

// Place returns where a column is among the table's, or -1.
func (t *Table) Place(name string) int {
	return slices.IndexFunc(t.Columns, func(column Column) bool { return strings.EqualFold(column.Name, name) })
}

// Tables lists the app's tables, by name. It reads none of their rows.
func (db *DB) Tables(ctx context.Context) ([]*Table, error) {
	columns, err := db.read(ctx, math.MaxInt, db.engine.columns)
	if err != nil {
		return nil, err
	}
	var tables []*Table
	named := map[[2]string]*Table{}
	for _, row := range columns.rows {
		name := [2]string{row[0].String, row[1].String}
		if named[name] == nil {
			named[name] = db.table(name[0], name[1])
			tables = append(tables, named[name])
		}
		table, isKey := named[name], row[6].String == "1"
		if isKey {
			table.Key = len(table.Columns)
		}
		table.Columns = append(table.Columns, Column{
			Name: row[2].String, Kind: kindOf(row[3].String), Indexed: row[4].String == "1", Unique: isKey || row[5].String == "1",
		})
	}
	keys, err := db.read(ctx, math.MaxInt, db.engine.foreignKeys)
	for _, row := range keys.rows {
		child, parent := named[[2]string{row[0].String, row[1].String}], named[[2]string{row[3].String, row[4].String}]
		if child == nil || parent == nil {
			continue
		}
		if from, to := child.Place(row[2].String), parent.Place(row[5].String); from >= 0 && to >= 0 {
			child.Columns[from].Parent, child.Columns[from].ParentColumn = parent, to
		}
	}
	return tables, err
}

func (db *DB) table(schema, name string) *Table {
	if schema == "" {
		return &Table{Name: name, SQL: db.Quote(name), Key: -1}
	}
	return &Table{Name: schema + "." + name, SQL: db.Quote(schema) + "." + db.Quote(name), Key: -1}
}

// kindOf goes by the words in a type's name, as SQLite itself does.
func kindOf(typeName string) Kind {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(typeName), word) })
	}
	switch {
	case has("point", "interval", "range", "vector"):
		return Document
	case has("char", "text", "clob", "string") || typeName == "":
		return Text
	case has("int"):
		return Integer
	case has("numeric", "decimal", "real", "double", "float"):
		return Decimal
	case has("uuid"):
		return UUID
	case has("enum"):
		return Enum
	case has("bool"):
		return Boolean
	case has("time", "date"):
		return Time
	}
	return Document
}
