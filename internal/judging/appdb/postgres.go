package appdb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

func postgres() *engine {
	return &engine{
		scheme: "postgres", connect: connectPostgres, cause: postgresCause,
		quote: `"`, decimal: "numeric", toText: "::text",
		opaque:      `\b[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|\$\$.*?\$\$|\$[a-zA-Z_]\w*\$.*?\$[a-zA-Z_]\w*\$|--[^\n]*|/\*.*?\*/`,
		placeholder: func(position int) string { return "$" + strconv.Itoa(position) },
		columns:     postgresColumns, foreignKeys: postgresForeignKeys,
		lock: func(tables string) []string {
			return []string{
				"BEGIN",
				// Far below deadlock_timeout, so that the app is never the one that gives way.
				"SET LOCAL lock_timeout = 50",
				// The server ends the lock even if this process is frozen, or cut off from it.
				fmt.Sprint("SET LOCAL idle_in_transaction_session_timeout = ", (LongestHold + LongestHold/8).Milliseconds()),
				"LOCK TABLE " + tables + " IN SHARE MODE",
			}
		},
		unlock: "ROLLBACK",
	}
}

func connectPostgres(address Address, dial dialFunc, _ bool) (driver.Connector, error) {
	server, query := address.server, address.server.Query()
	config, err := pgx.ParseConfig(server.String())
	if err != nil {
		return nil, lang.Errorf("the database's URL cannot be used: %w", err)
	}
	// The server would refuse what frameworks add for themselves, such as Prisma's connection_limit.
	config.RuntimeParams = map[string]string{"application_name": "paydrill"}
	for _, name := range []string{"options", "search_path"} {
		if query.Has(name) {
			config.RuntimeParams[name] = query.Get(name)
		}
	}
	for _, name := range []string{"schema", "currentSchema"} {
		if query.Has(name) && query.Get(name) != "public" {
			config.RuntimeParams["search_path"] = pgx.Identifier{query.Get(name)}.Sanitize()
		}
	}
	if address.password != "" {
		config.Password = address.password
	}
	config.DialFunc = dial
	config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil } // dial vets the name
	// Parameters are bound, but nothing stays prepared, which a pooler would not allow.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	return stdlib.GetConnector(*config), nil
}

func postgresCause(err error) (cause, string) {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return map[string]cause{
			"42P01": noTable, "42703": noColumn, "42501": noPermission, "25006": wouldWrite,
			"28P01": badLogin, "28000": badLogin, "3D000": noDatabase, "55P03": busy, "40P01": busy,
		}[failure.Code], failure.Message
	}
	if failure, ok := errors.AsType[*dialError](err); ok { // pgx would say it once with TLS and once without
		return otherCause, failure.Error()
	}
	return otherCause, err.Error()
}

const postgresColumns = `
SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE n.nspname END, c.relname, a.attname,
  CASE WHEN t.typtype = 'e' THEN 'enum' WHEN t.typcategory = 'A' THEN 'array' ELSE format_type(coalesce(nullif(t.typbasetype, 0), t.oid), NULL) END,
  EXISTS (SELECT FROM pg_index i WHERE i.indrelid = c.oid AND i.indkey[0] = a.attnum AND i.indpred IS NULL)::int,
  EXISTS (SELECT FROM pg_index i WHERE i.indrelid = c.oid AND i.indkey[0] = a.attnum AND i.indnkeyatts = 1 AND i.indisunique AND i.indpred IS NULL)::int,
  EXISTS (SELECT FROM pg_index i WHERE i.indrelid = c.oid AND i.indkey[0] = a.attnum AND i.indnkeyatts = 1 AND i.indisprimary)::int
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped JOIN pg_type t ON t.oid = a.atttypid
WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY 1, 2, a.attnum`

const postgresForeignKeys = `
SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE n.nspname END, c.relname, a.attname,
  CASE WHEN pg_table_is_visible(pc.oid) THEN '' ELSE pn.nspname END, pc.relname, pa.attname
FROM pg_constraint k
  JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
  JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = k.conkey[1]
  JOIN pg_class pc ON pc.oid = k.confrelid JOIN pg_namespace pn ON pn.oid = pc.relnamespace
  JOIN pg_attribute pa ON pa.attrelid = pc.oid AND pa.attnum = k.confkey[1]
WHERE k.contype = 'f' AND cardinality(k.conkey) = 1`
