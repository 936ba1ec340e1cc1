package appdb

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"net"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// mariadb is MySQL's engine too.
func mariadb() *engine {
	return &engine{
		scheme: "mysql", connect: connectMariaDB, cause: mariadbCause,
		quote: "`", backslashes: true, decimal: "DECIMAL(40, 8)", placeholder: questionMark,
		opaque:  `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|(?:--\s|#)[^\n]*|/\*.*?\*/`,
		columns: mariadbColumns, foreignKeys: mariadbForeignKeys,
		lock: func(tables string) []string {
			// With wait_timeout the server ends the lock even if this process is frozen, or cut off from it.
			return []string{"SET SESSION lock_wait_timeout = 0, wait_timeout = 1", "LOCK TABLES " + tables}
		},
		lockMode: " READ", unlock: "UNLOCK TABLES",
	}
}

func connectMariaDB(address Address, dial dialFunc, _ bool) (driver.Connector, error) {
	server, query := address.server, address.server.Query()
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = server.User.Username(), address.password, strings.TrimPrefix(server.Path, "/")
	if config.DBName == "" {
		return nil, lang.Errorf("the database's URL names no database; end it with one, as in mysql://user:password@localhost:3306/shop")
	}
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(server.Hostname(), "localhost"), cmp.Or(server.Port(), "3306"))
	if socket := cmp.Or(query.Get("socket"), query.Get("unix_socket")); socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	config.TLSConfig = cmp.Or(query.Get("tls"), "preferred")
	config.DialFunc, config.Logger = dial, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, lang.Errorf("the database's URL cannot be used: %w", err)
	}
	return connector, nil
}

func mariadbCause(err error) (cause, string) {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return otherCause, err.Error()
	}
	return map[uint16]cause{
		1146: noTable, 1054: noColumn, 1044: noPermission, 1142: noPermission, 1143: noPermission, 1792: wouldWrite,
		1045: badLogin, 1698: badLogin, 1049: noDatabase, 1205: busy, 1213: busy,
	}[failure.Number], failure.Message
}

// The indexes are grouped first, since a join of the two views would read one again for each row of the other.
const mariadbColumns = `
SELECT '', c.table_name, c.column_name, c.data_type, c.column_key <> '', coalesce(i.alone, 0), coalesce(i.main, 0)
FROM information_schema.columns c
  JOIN (SELECT table_name AS name FROM information_schema.tables
    WHERE table_schema = database() AND table_type <> 'VIEW' GROUP BY table_name) t ON BINARY t.name = BINARY c.table_name
  LEFT JOIN (SELECT name, col, 1 AS alone, max(main) AS main FROM (
      SELECT table_name AS name, max(column_name) AS col, index_name = 'PRIMARY' AS main FROM information_schema.statistics
      WHERE table_schema = database() AND non_unique = 0 GROUP BY table_name, index_name HAVING count(*) = 1) u
    GROUP BY name, col) i ON i.name = c.table_name AND i.col = c.column_name
WHERE c.table_schema = database()
ORDER BY BINARY c.table_name, c.ordinal_position`

const mariadbForeignKeys = `
SELECT '', table_name, max(column_name), '', max(referenced_table_name), max(referenced_column_name)
FROM information_schema.key_column_usage
WHERE table_schema = database() AND referenced_table_schema = database()
GROUP BY table_name, constraint_name HAVING count(*) = 1`
