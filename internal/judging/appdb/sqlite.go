package appdb

import (
	"context"
	"database/sql/driver"
	"errors"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

func sqlite3() *engine {
	return &engine{
		connect: connectSQLite, cause: sqliteCause,
		// In double quotes, SQLite would take a mistyped name for a string.
		quote: "`", decimal: "NUMERIC", placeholder: questionMark,
		opaque:  `'[^']*'|"[^"]*"|` + "`[^`]*`" + `|\[[^\]]*\]|--[^\n]*|/\*.*?\*/`,
		columns: sqliteColumns, foreignKeys: sqliteForeignKeys,
		lock:   func(string) []string { return []string{"PRAGMA busy_timeout = 50", "BEGIN IMMEDIATE"} },
		unlock: "ROLLBACK", locksAll: true,
	}
}

// sqliteFile is the name that the driver opens.
type sqliteFile string

func (f sqliteFile) Connect(context.Context) (driver.Conn, error) { return f.Driver().Open(string(f)) }
func (sqliteFile) Driver() driver.Driver                          { return &sqlite.Driver{} }

// connectSQLite never makes the file. A reader does not use mode=ro, in which a journal that a
// killed app left behind could not be rolled back.
func connectSQLite(address Address, _ dialFunc, readOnly bool) (driver.Connector, error) {
	path := strings.NewReplacer("%", "%25", "#", "%23").Replace(filepath.ToSlash(filepath.Clean(address.path)))
	name := "file:" + path + "?mode=rw&_pragma=busy_timeout(5000)"
	if readOnly {
		return sqliteFile(name + "&_pragma=query_only(1)"), nil
	}
	return sqliteFile(name + "&_txlock=immediate"), nil
}

func sqliteCause(err error) (cause, string) {
	failure, ok := errors.AsType[*sqlite.Error](err)
	said := strings.TrimSuffix(strings.TrimPrefix(err.Error(), "SQL logic error: "), " (1)")
	switch {
	case !ok:
		return otherCause, said
	case strings.HasPrefix(said, "no such table"):
		return noTable, said
	case strings.HasPrefix(said, "no such column"), strings.Contains(said, "has no column named"):
		return noColumn, said
	}
	return map[int]cause{
		codes.SQLITE_READONLY: wouldWrite, codes.SQLITE_BUSY: busy, codes.SQLITE_PERM: noPermission,
	}[failure.Code()&0xff], said // the rest of the code refines it
}

const sqliteColumns = `
SELECT '', t.name, c.name, c.type,
  c.pk = 1 OR EXISTS (SELECT 1 FROM pragma_index_list(t.name) i, pragma_index_info(i.name) k WHERE k.seqno = 0 AND k.name = c.name AND NOT i.partial),
  EXISTS (SELECT 1 FROM pragma_index_list(t.name) i WHERE i."unique" AND NOT i.partial AND (SELECT group_concat(name) FROM pragma_index_info(i.name)) = c.name),
  c.pk = 1 AND (SELECT max(pk) FROM pragma_table_info(t.name)) = 1
FROM sqlite_schema t, pragma_table_info(t.name) c
WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\' AND t.sql NOT LIKE 'CREATE VIRTUAL%'
ORDER BY t.name, c.cid`

const sqliteForeignKeys = `
SELECT '', t.name, k."from", '', p.name, coalesce(k."to", (SELECT name FROM pragma_table_info(p.name) WHERE pk = 1))
FROM sqlite_schema t, pragma_foreign_key_list(t.name) k, sqlite_schema p
WHERE t.type = 'table' AND p.type = 'table' AND p.name = k."table" COLLATE NOCASE
GROUP BY t.name, k.id HAVING count(*) = 1`
