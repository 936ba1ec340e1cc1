package profile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

const (
	maxListed   = 100 // items in any one list of a profile
	maxDeadline = 2 * time.Minute
	maxWait     = 30 * 24 * time.Hour
)

// builder turns a file into a provider, and refuses what cannot work.
type builder struct {
	file     file
	top      yamlfile.Value
	options  Options
	provider dialect.Provider
}

func (b *builder) build() error {
	f, p := &b.file, &b.provider
	p.Name, p.Summary = string(f.Name), f.Summary.text()
	if p.Summary.IsZero() {
		p.Summary = lang.T("a provider read from a profile")
	}
	p.Rails, p.UnsignedBeforeKey = as[string](f.Rails), f.UnsignedBeforeKey
	for _, assumed := range f.Assumed {
		p.Assumptions = append(p.Assumptions, assumed.text())
	}
	for _, step := range []func() error{
		func() error { return checkLengths(b.top) },
		b.envelope, b.objects, b.events, b.money, b.checkFields, b.scheme, b.lookup, b.api, b.delivery, b.dedupe, b.levels,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	b.notes()
	return nil
}

// checkLengths bounds every list but those in sample bodies, which are bounded by their size.
func checkLengths(value yamlfile.Value) error {
	if _, sample := yamlfile.Match(value.Key, []string{"body", "pending"}); sample {
		return nil
	}
	if len(value.Children()) > maxListed {
		return value.Errorf("%s has more than the limit of %d items", cmp.Or(value.Key, "this"), maxListed)
	}
	for _, child := range value.Children() {
		if err := checkLengths(child); err != nil {
			return err
		}
	}
	return nil
}

// notJSON matches the media types that a receiver would parse in another way. Some providers send JSON as text/plain.
var notJSON = regexp.MustCompile(`(?i)^\s*(application/x-www-form-urlencoded|multipart/|[^;]*[/+]xml)`)

func (b *builder) envelope() error {
	f := b.file.Fields
	envelope := dialect.Envelope{
		Headers: map[string]dialect.Template{}, Query: map[string]dialect.Template{},
		NewEventID: b.file.IDs.Event.source(), NewPaymentID: b.file.IDs.Payment.source(),
		NumericPaymentIDs: b.file.IDs.Numeric,
		Fields: dialect.Fields{
			Type: string(f.Type), EventID: string(f.EventID), PaymentID: string(f.PaymentID), Attempt: string(f.Attempt),
			Amount: string(f.Amount), Object: string(f.Object), Shares: as[string](f.Shares), Text: string(f.Text), Personal: as[string](f.Personal),
			Times: map[string]dialect.TimeFormat{},
		},
	}
	for path, format := range f.Times {
		envelope.Fields.Times[string(path)] = dialect.TimeFormat(format)
	}
	for name, value := range b.file.Query {
		envelope.Query[string(name)] = dialect.Template(value)
	}
	for name, value := range b.file.Headers {
		envelope.Headers[string(name)] = dialect.Template(value)
	}
	seen := map[string]yamlfile.Position{}
	for _, header := range b.section("headers").Children() {
		if first, twice := seen[strings.ToLower(header.Key)]; twice {
			return yamlfile.Twice(header, first)
		}
		seen[strings.ToLower(header.Key)] = header.KeyAt
		if strings.EqualFold(header.Key, "Content-Type") && notJSON.MatchString(header.Text()) {
			return header.Errorf("a profile's bodies are JSON, so they cannot be sent as %.60s; a provider that posts a form or XML cannot be described", header.Text())
		}
	}
	b.provider.Envelope = envelope
	return nil
}

// section returns a value at the top of the file, which is zero if it is absent.
func (b *builder) section(key string) yamlfile.Value {
	if value := b.top.At(key); value.Key != "" {
		return value
	}
	return yamlfile.Value{}
}

func (b *builder) delivery() error {
	d, at, p := b.file.Delivery, b.top.At("delivery"), &b.provider
	if d.Deadline < 0 || d.Deadline > maxDeadline {
		return at.At("deadline").Errorf("the deadline is %s; it should be above 0 and at most %s", d.Deadline, maxDeadline)
	}
	if i := slices.IndexFunc(d.Waits, func(wait time.Duration) bool { return wait <= 0 || wait > maxWait }); i >= 0 {
		return at.At("waits", i).Errorf("this wait is %s; it should be above 0 and at most %.0fh", d.Waits[i], maxWait.Hours())
	}
	if i := slices.IndexFunc(d.Success, func(status int) bool { return status/100 != 2 }); i >= 0 {
		return at.At("success", i).Errorf("%d cannot be a success; list statuses from 200 to 299, or leave success out for all of them", d.Success[i])
	}
	p.Delivery = dialect.Delivery{Deadline: d.Deadline, Waits: d.Waits, Resign: d.Resign == nil || *d.Resign, Success: d.Success}
	if d.Deadline == 0 {
		p.Delivery.Deadline = 10 * time.Second
		p.Assumptions = append(p.Assumptions, lang.T("The deadline is 10 seconds."))
		p.Rules.Levels = append(p.Rules.Levels, dialect.LevelOverride{
			Checks: "timing/deadline", Level: dialect.Should, Why: lang.T("The profile gives no deadline; this one is assumed."),
		})
	}
	if d.Waits == nil {
		p.Delivery.Waits = []time.Duration{5 * time.Second, time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour}
		p.Assumptions = append(p.Assumptions, lang.T("Retries come after waits of 5 seconds, 1 minute, 10 minutes, 1 hour and 6 hours."))
	}
	if d.Resign == nil && p.Scheme.Stamped() {
		p.Assumptions = append(p.Assumptions, lang.T("A retry has a new timestamp and signature."))
	}
	return nil
}

func (b *builder) levels() error {
	var ids []string
	if b.options.CheckIDs != nil {
		unleveled := b.provider
		unleveled.Rules.Levels = nil
		ids = b.options.CheckIDs(&unleveled)
	}
	// An event's name is part of its check's id, and two checks with one id would share a verdict.
	for i, id := range ids {
		if slices.Contains(ids[:i], id) {
			return b.top.At("events").Errorf("two checks would have the id %s; rename that event or variant", id)
		}
	}
	var written []dialect.LevelOverride
	for i, level := range b.file.Levels {
		glob := string(level.Checks)
		if ids != nil && !slices.ContainsFunc(ids, func(id string) bool { return dialect.MatchCheck(glob, id) }) {
			return b.top.At("levels", i, "checks").Errorf("%w", suggest.Unknown(lang.T("check"), glob, nearChecks(glob, ids)))
		}
		written = append(written, dialect.LevelOverride{Checks: glob, Level: level.Level, Why: level.Why.text()})
	}
	// The first match wins, so these go before those that follow from the rest of the file.
	b.provider.Rules.Levels = append(written, b.provider.Rules.Levels...)
	return nil
}

// nearChecks returns the checks in a glob's area, or the areas if it names none.
func nearChecks(glob string, ids []string) []string {
	var checks, areas []string
	for _, id := range ids {
		area, _, _ := strings.Cut(id, "/")
		areas = append(areas, area)
		if strings.HasPrefix(glob, area+"/") {
			checks = append(checks, id)
		}
	}
	if checks == nil {
		checks = areas
	}
	return slices.Compact(slices.Sorted(slices.Values(checks)))
}

func (b *builder) dedupe() error {
	key := cmp.Or(dialect.Template(b.file.Dedupe.Key), b.defaultDedupeKey())
	if err := b.checkSent(key, b.top.At("dedupe", "key")); err != nil {
		return err
	}
	var parts []string
	for _, hole := range holesOf(key) {
		parts = append(parts, cmp.Or(hole.argument, hole.name))
	}
	if parts == nil {
		return b.top.At("dedupe", "key").Errorf("this key is the same for every event; write it with holes, such as \"{field:%s}\"", b.file.Fields.PaymentID)
	}
	b.provider.Rules.DedupeKey = key
	b.provider.Rules.DedupeAdvice = cmp.Or(b.file.Dedupe.Advice, prose(strings.Join(parts, " + "))).text()
	return nil
}

func (b *builder) defaultDedupeKey() dialect.Template {
	switch f := b.file.Fields; {
	case f.EventID != "":
		return dialect.Template("{field:" + f.EventID + "}")
	case f.Type != "":
		return dialect.Template("{field:" + f.PaymentID + "} {field:" + f.Type + "}")
	}
	return "{body}"
}

// notes says what the scheme leaves unprotected, and what the profile leaves unchecked.
func (b *builder) notes() {
	p := &b.provider
	note := func(text lang.Text) { p.Rules.Notes = append(p.Rules.Notes, text) }
	switch signed := p.Scheme.Signed; {
	case signed.Uses("body"):
	case slices.ContainsFunc(holesOf(signed), func(h hole) bool { return h.paths() != nil }):
		note(lang.T("%s signs only some fields of the body. Anyone who has seen one event can change the others and keep its signature, so trust only the signed ones.", p.Name))
	default:
		note(lang.T("%s does not sign the body. Anyone who has seen one request can send it again with any body, so act only on the signed values and read the rest from the provider's API.", p.Name))
	}
	if p.Scheme.Timestamp.Window == 0 {
		note(lang.T("%s sets no limit on an event's age, so dedupe is the only defence against a replay. Keep what you dedupe on for good.", p.Name))
	}
	for _, text := range b.file.Notes {
		note(text.text())
	}
	for _, level := range b.file.Levels {
		if level.Level == dialect.Off {
			note(lang.T("The profile leaves out %s: %s", string(level.Checks), level.Why.text()))
		}
	}
}
