package outbox

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
)

const (
	// A page looks at no more than MaxScan events that fail its search, in chunks so short that
	// the writer never waits long for the connection that it shares in memory.
	MaxScan   = 20_000
	scanChunk = 1000
)

// Query picks a page of events, newest first. Its Limit is at least 1.
type Query struct {
	dialect.EventQuery
	PaymentID string
	// Search is text in an id, the type, the variant, the body or the last error. ASCII letters match in any case.
	Search string
	// Until leaves out the events that happen after it.
	Until        time.Time
	WithAttempts bool
}

// Page is a Query's answer. A search may give a short or empty page that still has a NextCursor.
type Page struct {
	Events     []dialect.StoredEvent
	NextCursor string
}

// List costs the same however many events are stored.
func (o *Outbox) List(ctx context.Context, query Query) (Page, error) {
	before, err := o.position(ctx, query.Cursor)
	if err != nil {
		return Page{}, err
	}
	sources, err := o.sources(ctx, &query)
	if err != nil {
		return Page{}, err
	}
	var found []row
	var page Page
	chunk := query.Limit + 1
	if query.Search != "" {
		chunk = scanChunk
	}
	for scanned := 0; len(found) <= query.Limit; scanned += chunk {
		candidates, err := o.candidates(ctx, sources, before, chunk)
		if err != nil {
			return Page{}, err
		}
		matches, err := o.matching(ctx, candidates, query, query.Limit+1-len(found))
		if err != nil {
			return Page{}, err
		}
		if found = append(found, matches...); len(candidates) < chunk {
			break
		}
		before = candidates[chunk-1]
		if scanned+chunk >= MaxScan {
			last, err := o.events(ctx, `seq = ?`, before)
			if err != nil || len(last) == 0 {
				return Page{}, err
			}
			page.NextCursor = last[0].EventID
			break
		}
	}
	if len(found) > query.Limit {
		found = found[:query.Limit]
		page.NextCursor = found[query.Limit-1].EventID
	}
	for _, event := range found {
		if query.WithAttempts {
			if event.StoredEvent, err = o.withAttempts(ctx, event); err != nil {
				return Page{}, err
			}
		}
		page.Events = append(page.Events, event.StoredEvent)
	}
	return page, nil
}

func (o *Outbox) position(ctx context.Context, cursor string) (int64, error) {
	if cursor == "" {
		return math.MaxInt64, nil
	}
	found, err := o.events(ctx, `id = ?`, cursor)
	if err != nil {
		return 0, err
	}
	if len(found) == 0 {
		return 0, dialect.Refuse(http.StatusBadRequest, "invalid_cursor", "the cursor %.100q is not the id of an event; use the nextCursor of the page before", cursor)
	}
	return found[0].seq, nil
}

// source is a condition that an index answers in order.
type source struct {
	where string
	args  []any
}

// sources picks the indexes that hold every event that the query could match.
func (o *Outbox) sources(ctx context.Context, query *Query) ([]source, error) {
	if query.PaymentID != "" {
		return []source{{`payment_id = ?`, []any{query.PaymentID}}}, nil
	}
	if query.Search != "" {
		// A whole id is found at once, however old it is.
		byID := []source{{`id = ?`, []any{query.Search}}, {`payment_id = ?`, []any{query.Search}}}
		if found, err := o.candidates(ctx, byID, math.MaxInt64, 1); err != nil || len(found) > 0 {
			query.Search = ""
			return byID, err
		}
	}
	if query.Status == "" && query.Type == "" {
		return []source{{where: `true`}}, nil
	}
	counts, err := o.counts(ctx)
	var sources []source
	for g := range counts {
		if cmp.Or(query.Status, g.status) == g.status && cmp.Or(query.Type, g.eventType) == g.eventType {
			sources = append(sources, source{`status = ? AND type = ?`, []any{string(g.status), g.eventType}})
		}
	}
	return sources, err
}

// candidates merges the sources, newest first.
func (o *Outbox) candidates(ctx context.Context, sources []source, before int64, limit int) ([]int64, error) {
	var all []int64
	for _, from := range sources {
		found, err := collect(ctx, o, func(rows *sql.Rows) (seq int64, err error) {
			err = rows.Scan(&seq)
			return seq, err
		}, `SELECT seq FROM events WHERE `+from.where+` AND seq < ? ORDER BY seq DESC LIMIT ?`, slices.Concat(from.args, []any{before, limit})...)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	slices.Reverse(all)
	return all[:min(len(all), limit)], nil
}

func (o *Outbox) matching(ctx context.Context, candidates []int64, query Query, limit int) ([]row, error) {
	// The plus signs keep SQLite from preferring another index to the list.
	where, args := `seq IN (SELECT value FROM json_each(?))`, []any{seqList(candidates)}
	and := func(wanted bool, condition string, arg any) {
		if wanted {
			where, args = where+` AND `+condition, append(args, arg)
		}
	}
	and(query.Status != "", `+status = ?`, string(query.Status))
	and(query.Type != "", `+type = ?`, query.Type)
	and(!query.Until.IsZero(), `created_at <= ?`, query.Until.UnixMicro())
	and(query.Search != "", `concat_ws(char(10), id, payment_id, type, variant, last_error, CAST(body AS TEXT)) LIKE ? ESCAPE '\'`,
		"%"+strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(query.Search)+"%")
	return o.events(ctx, where+` ORDER BY seq DESC LIMIT ?`, append(args, limit)...)
}
