package discover

import (
	"strings"

	"github.com/paydrill/paydrill/internal/judging/appdb"
)

// link leads from the rows of one table to those of another that hold the same value.
type link struct {
	from, to             *appdb.Table
	fromColumn, toColumn int
	// up says that from points at to. Otherwise to points at from.
	up bool
}

// foreignKeys returns the declared links between two tables, whichever way they point.
func foreignKeys(from, to *appdb.Table) (links []link) {
	if from == to {
		return nil
	}
	for at, column := range to.Columns {
		if column.Parent == from {
			links = append(links, link{from, to, column.ParentColumn, at, false})
		}
	}
	for at, column := range from.Columns {
		if column.Parent == to {
			links = append(links, link{from, to, at, column.ParentColumn, true})
		}
	}
	return links
}

// likelyKeys returns the links that the columns' types allow, for apps that declare no foreign keys.
func likelyKeys(from, to *appdb.Table) (links []link) {
	if from == to {
		return nil
	}
	for fromAt := range from.Columns {
		for toAt := range to.Columns {
			if canPoint(to, toAt, from.Columns[fromAt]) {
				links = append(links, link{from, to, fromAt, toAt, false})
			} else if canPoint(from, fromAt, to.Columns[toAt]) {
				links = append(links, link{from, to, fromAt, toAt, true})
			}
		}
	}
	return links
}

func canPoint(table *appdb.Table, at int, target appdb.Column) bool {
	column := table.Columns[at]
	isKeyKind := column.Kind == appdb.Integer || column.Kind == appdb.Text || column.Kind == appdb.UUID
	return isKeyKind && target.Unique && column.Kind == target.Kind && column.Parent == nil && (at != table.Key || column.Kind != appdb.Integer)
}

// named reports whether the column that points is named after the table that it points at, as pedido_id is after pedidos.
func (l link) named() bool {
	if l.up {
		return namedAfter(l.from.Columns[l.fromColumn].Name, l.to)
	}
	return namedAfter(l.to.Columns[l.toColumn].Name, l.from)
}

func namedAfter(name string, table *appdb.Table) bool {
	bare := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	stem := []rune(strings.TrimPrefix(strings.TrimSuffix(bare(name), "id"), "id"))
	if len(stem) > 4 {
		stem = stem[:len(stem)-1] // a plural may change the last letter
	}
	return len(stem) > 1 && strings.Contains(bare(table.Name), string(stem))
}

// telling reports whether a value is too long to be met by chance, as a row's number can be.
func telling(value string) bool { return len(value) > 7 }
