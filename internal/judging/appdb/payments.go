package appdb

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Probe returns a probe that runs a query, read-only.
func (db *DB) Probe(query string) (probe.Func, error) {
	statements, err := db.engine.parse(query)
	switch {
	case err != nil:
		return nil, err
	case len(statements) > 1 || !slices.Contains([]string{"SELECT", "WITH"}, statements[0].verb):
		return nil, lang.Errorf("a probe only reads, so it must be one SELECT statement")
	case !db.Asks(query, "id") && !db.Asks(query, "reference"):
		return nil, lang.Errorf("it must ask for one payment by :id or :reference, as in SELECT status FROM orders WHERE payment_id = :id")
	}
	return func(ctx context.Context, payment probe.Payment) (probe.Reading, error) {
		got, err := db.read(ctx, 2, statements[0].text, statements[0].values(payment)...)
		switch {
		case err != nil || len(got.rows) == 0:
			return probe.Reading{}, err
		case len(got.rows) > 1:
			return probe.Reading{}, lang.Errorf("the query returned several rows for one payment; it must return one, so use count(*) and sum() for a ledger")
		}
		return reading(got.columns, got.rows[0])
	}, nil
}

// Asks reports whether some SQL uses a parameter, which is named with no colon.
func (db *DB) Asks(script, parameter string) bool {
	statements, _ := db.engine.parse(script) // what cannot be read asks for nothing
	return slices.ContainsFunc(statements, func(s statement) bool { return slices.Contains(s.parameters, parameter) })
}

func (s statement) values(payment probe.Payment) []any {
	all := map[string]any{
		"id": payment.ID, "reference": payment.Reference, "amount": payment.Amount, "amount_minor": payment.AmountMinor,
		"amount_major": probe.AmountMajor(payment), "currency": payment.Currency, "kind": payment.Kind,
	}
	values := make([]any, len(s.parameters))
	for i, name := range s.parameters {
		values[i] = all[name]
	}
	return values
}

// reading takes a column that is named as a part for that part, and the others for the rest, in order.
func reading(columns []string, row Row) (probe.Reading, error) {
	open := []string{"state", "effects", "balance"}
	if len(columns) > len(open) {
		return probe.Reading{}, lang.Errorf("the query returned %d columns; it may return state, effects and balance", len(columns))
	}
	if len(columns) == 1 && strings.HasPrefix(strings.ToLower(columns[0]), "count") {
		columns[0] = "effects"
	}
	for i := range columns {
		columns[i] = strings.ToLower(columns[i])
	}
	rest := slices.DeleteFunc(slices.Clone(open), func(part string) bool { return slices.Contains(columns, part) })
	parts := map[string]any{}
	for i, name := range columns {
		if !slices.Contains(open, name) {
			name, rest = rest[0], rest[1:]
		}
		if row[i].Valid {
			parts[name] = row[i].String
		} else if name == "balance" { // the sum of no rows
			parts[name] = "0"
		}
	}
	text, _ := json.Marshal(parts) // a map of strings always encodes
	return probe.Parse(string(text), probe.DefaultPaths())
}

// Prepare returns a prepare step that runs statements in one transaction. A row that one returns
// is its answer, which the later ones are given too.
func (db *DB) Prepare(script string) (probe.Prepare, error) {
	statements, err := db.engine.parse(script)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, proposed probe.Payment) (probe.Payment, error) {
		ctx, cancel := context.WithTimeout(ctx, probe.TimeLimit)
		defer cancel()
		tx, err := begin(ctx, db.writer, nil)
		if err != nil {
			return proposed, db.explainConnecting(ctx, err)
		}
		defer tx.Rollback() //nolint:errcheck // it fails only after a commit
		prepared := proposed
		for _, statement := range statements {
			got, err := collect(ctx, tx, 2, statement.text, statement.values(prepared))
			if err != nil {
				return proposed, db.explain(ctx, err)
			}
			if prepared, err = answered(prepared, got); err != nil {
				return proposed, err
			}
		}
		return prepared, db.explain(ctx, tx.Commit())
	}, nil
}

func answered(proposed probe.Payment, got answer) (probe.Payment, error) {
	switch {
	case len(got.rows) == 0:
		return proposed, nil
	case len(got.rows) > 1:
		return proposed, lang.Errorf("a statement returned several rows; it may return one, for the new order")
	}
	known := []string{"id", "reference", "amount", "amountMinor", "currency", "customer", "metadata", "live"}
	fields := map[string]any{}
	for i, column := range got.columns {
		at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, strings.ReplaceAll(column, "_", "")) })
		switch value := got.rows[0][i]; {
		case at < 0:
			return proposed, lang.Errorf("it returned the column %.60q; name each with AS, as one of: %s", column, "id, reference, amount, amount_minor, currency, customer, metadata, live")
		case !value.Valid:
		case known[at] == "metadata" && (!json.Valid([]byte(value.String)) || !strings.HasPrefix(value.String, "{")):
			return proposed, lang.Errorf("its metadata is not a JSON object: %s", probe.Quote(value.String))
		case known[at] == "metadata":
			fields["metadata"] = json.RawMessage(value.String)
		case known[at] == "live":
			fields["live"], _ = strconv.ParseBool(value.String) // anything else is not true
		default:
			fields[known[at]] = value.String
		}
	}
	text, _ := json.Marshal(fields) // each value was checked
	return probe.Prepared(proposed, string(text))
}
