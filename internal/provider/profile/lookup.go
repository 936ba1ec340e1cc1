package profile

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

// ledger answers a profile's lookup.
type ledger struct {
	lookup
	provider *dialect.Provider
	pending  []byte
	// changes holds, by event, what its record sets.
	changes map[string]yamlfile.Value
}

func (b *builder) lookup() error {
	if b.file.Lookup == nil {
		for _, event := range b.file.Events {
			if !event.Record.IsZero() {
				return event.Record.Errorf("record is what the lookup shows, so the profile needs a lookup section")
			}
		}
		return nil
	}
	l, at := ledger{lookup: *b.file.Lookup, provider: &b.provider, changes: map[string]yamlfile.Value{}}, b.top.At("lookup")
	l.ID = cmp.Or(l.ID, "id")
	var err error
	switch l.pending, err = sample(l.Pending); {
	case err != nil:
		return err
	case strings.Count(string(l.Path), "{id}") != 1 || strings.HasPrefix(string(l.Path), "/{id}"):
		return at.At("path").Errorf("the path needs {id} once, after its start, as in /v1/payments/{id}")
	case !has(l.pending, string(l.ID)):
		return at.At("id").Errorf("pending lacks the payment's id: %w", unknownPath(string(l.ID), l.pending))
	case l.Amount != "" && !has(l.pending, string(l.Amount)):
		return at.At("amount").Errorf("pending lacks the amount: %w", unknownPath(string(l.Amount), l.pending))
	}
	if err := b.checkRecordHoles(l.Pending); err != nil {
		return err
	}
	for i, event := range b.file.Events {
		_, err := set(l.pending, event.Record)
		switch err = cmp.Or(err, b.checkRecordHoles(event.Record)); {
		case err != nil:
			return err
		case !event.Record.IsZero() && event.With != "":
			return event.Record.Errorf("the lookup follows %s, so the record goes there", event.With)
		}
		if event.Record.IsZero() && event.With == "" && !gjson.GetBytes(b.provider.Events[i].Variants[0].Body, string(l.Copy)).IsObject() {
			return b.top.At("events", i).Errorf("the lookup would not change after %s; give it a record, or name an object of its body in lookup.copy", event.Name)
		}
		l.changes[string(event.Name)] = event.Record
	}
	if l.Optional {
		b.provider.Rules.Levels = append(b.provider.Rules.Levels, dialect.LevelOverride{Checks: "timing/lookup-hangs", Level: dialect.Off})
	}
	b.provider.API.Lookup = &dialect.Lookup{Path: string(l.Path), Wins: l.Wins, Optional: l.Optional, Pending: l.start, Apply: l.apply, Reply: l.reply}
	return nil
}

func (l ledger) start(payment books.Payment) []byte {
	record := dialect.Fill(l.provider.FillHoles(l.pending, payment, time.Now()), string(l.ID), payment.ID)
	return dialect.Fill(record, string(l.Amount), l.provider.Money.AmountOf(payment.Order))
}

func (l ledger) apply(record []byte, message dialect.Message) []byte {
	changes := l.changes[message.Event]
	if payment := gjson.GetBytes(message.Body, string(l.Copy)); changes.IsZero() && payment.IsObject() {
		return []byte(payment.Raw)
	}
	for _, change := range changes.Children() {
		// The value is filled alone, since the record may hold a user's text that looks like a hole.
		value := l.provider.FillHoles(slices.Concat([]byte("["), change.JSON(), []byte("]")), message.Payment, l.timeOf(message))
		if changed, err := dialect.SetJSON(record, strings.TrimPrefix(change.Key, "$."), value[1:len(value)-1]); err == nil {
			record = changed
		}
	}
	return record
}

// timeOf returns when a message's fact happened, so that a record reads the same each time.
func (l ledger) timeOf(message dialect.Message) time.Time {
	times := l.provider.Envelope.Fields.Times
	for _, path := range slices.Sorted(maps.Keys(times)) {
		if at, err := times[path].Parse(gjson.GetBytes(message.Body, path).String()); err == nil {
			return slices.MaxFunc([]time.Time{at, message.Payment.CreatedAt}, time.Time.Compare) // the body may round it down
		}
	}
	return time.Now()
}

func (l ledger) reply(record []byte) []byte {
	if wrapped, err := sjson.SetRawBytes(nil, string(l.Wrap), record); l.Wrap != "" && err == nil {
		return wrapped
	}
	return record
}
