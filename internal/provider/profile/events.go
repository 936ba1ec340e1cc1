package profile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
	"github.com/tidwall/sjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

const (
	maxBody   = 64 << 10
	maxBodies = 200
)

func (b *builder) events() error {
	shared, err := b.over(payload{Body: b.file.Body}, nil, b.top)
	if err != nil {
		return err
	}
	bodies := 0
	for i, written := range b.file.Events {
		at := b.top.At("events", i)
		if bodies += max(1, len(written.Variants)); bodies > maxBodies {
			return at.Errorf("a profile has at most %d variants in all", maxBodies)
		}
		if slices.ContainsFunc(b.provider.Events, func(e dialect.Event) bool { return strings.EqualFold(e.Name, string(written.Name)) }) {
			return at.At("name").Errorf("there is already an event named %s; if the provider has one type for all, name each after its status", written.Name)
		}
		event, err := b.event(written, shared, at)
		if err != nil {
			return err
		}
		b.provider.Events = append(b.provider.Events, event)
	}
	if err := b.checkSettles(); err != nil {
		return err
	}
	return b.checkSiblings()
}

func (b *builder) checkSiblings() error {
	events := b.provider.Events
	for i, event := range events {
		leads := func(lead dialect.Event) bool {
			return lead.Name == event.With && lead.With == "" && lead.Outcome == event.Outcome && lead.Kind == event.Kind
		}
		switch at := b.top.At("events", i); {
		case event.With == "" && event.Only != nil:
			return at.At("only").Errorf("only says when an event is sent with another, so it needs with")
		case event.With != "" && !slices.ContainsFunc(events, leads):
			return at.At("with").Errorf("with must name an event of the same outcome and kind that has no with itself, and %s is none", event.With)
		}
	}
	return nil
}

// checkSettles makes sure of the event that every run starts with, on each rail and of each kind.
func (b *builder) checkSettles() error {
	rails := b.provider.Rails
	if len(rails) == 0 {
		rails = []string{""}
	}
	for _, rail := range rails {
		if _, ok := b.provider.OnRail(rail).EventFor(books.Settled, ""); !ok {
			if rail == "" {
				return b.top.At("events").Errorf("one event must have \"outcome: settled\"")
			}
			return b.top.At("events").Errorf("one event must have \"outcome: settled\" on the rail %s", rail)
		}
	}
	for i, event := range b.provider.Events {
		if _, ok := b.provider.EventFor(books.Settled, event.Kind); !ok {
			return b.top.At("events", i, "kind").Errorf("no event of the kind %s has \"outcome: settled\"", event.Kind)
		}
	}
	return nil
}

func (b *builder) event(written event, shared []byte, at yamlfile.Value) (dialect.Event, error) {
	event := dialect.Event{
		Name: string(written.Name), Type: string(written.Type), Outcome: books.Outcome(written.Outcome), Kind: string(written.Kind),
		With: string(written.With), Only: as[dialect.Condition](written.Only), Optional: written.Optional, Object: string(written.Object),
		Rails: as[string](written.Rails), PaymentField: string(written.PaymentID),
	}
	for i, rail := range event.Rails {
		if _, err := b.provider.Rail(rail); err != nil {
			return event, at.At("rails", i).Errorf("%w", err)
		}
	}
	if event.PaymentField != "" && b.file.Fields.Type == "" {
		return event, at.At("payment_id").Errorf("an event with its own payment_id is known by its type, so fields.type is needed")
	}
	base, err := b.withObject(shared, event, at.At("object"))
	if err != nil {
		return event, err
	}
	// A value that the event sets in place of a hole is still read from the hole's path.
	event.Paths = dialect.HolePaths(base)
	if base, err = b.over(written.Payload, base, at); err != nil {
		return event, err
	}
	maps.DeleteFunc(event.Paths, func(_, path string) bool { return !has(base, path) })
	maps.Copy(event.Paths, dialect.HolePaths(base))
	if len(written.Variants) == 0 {
		written.Variants = []variant{{Name: "default"}}
	}
	for i, shape := range written.Variants {
		at := at.At("variants", i)
		body, err := b.over(shape.Payload, base, at)
		paymentField := cmp.Or(event.PaymentField, string(b.file.Fields.PaymentID))
		switch {
		case err != nil:
			return event, err
		case body == nil:
			return event, at.Errorf("%s has no body; give it one, or put one for all events at the top of the file", event.Name)
		case !has(body, paymentField):
			return event, at.Errorf("the body of %s lacks the payment's id: %w", event.Name, unknownPath(paymentField, body))
		case b.isAnotherID(gjson.GetBytes(body, paymentField).Str):
			return event, at.Errorf("%s of %s holds another object's id; say where it has the payment's with the event's own payment_id", paymentField, event.Name)
		case slices.Contains(event.VariantNames(), string(shape.Name)):
			return event, at.Errorf("%s already has a variant named %s", event.Name, shape.Name)
		case shape.Unsigned && (i == 0 || !b.file.UnsignedBeforeKey):
			return event, at.At("unsigned").Errorf("an unsigned variant needs \"unsigned_before_key: true\", and cannot be the first")
		}
		body = bytes.ReplaceAll(body, []byte("{event}"), []byte(cmp.Or(string(written.Type), event.Name)))
		event.Variants = append(event.Variants, dialect.Variant{
			Name: string(shape.Name), About: shape.About.text(), Assumed: cmp.Or(shape.Payload.Assumed, written.Payload.Assumed).text(),
			Body: body, Holes: dialect.BodyHole.Match(body), OwnPaymentID: shape.OwnPaymentID, Unsigned: shape.Unsigned,
		})
	}
	return event, nil
}

// over returns the body that p makes of the one above it. Either may be nil.
func (b *builder) over(p payload, body []byte, at yamlfile.Value) (_ []byte, err error) {
	if !p.Body.IsZero() {
		if body, err = sample(p.Body); err != nil {
			return nil, err
		}
	}
	if body == nil && p.Set.IsZero() && p.Remove == nil {
		return nil, nil
	}
	if body == nil {
		return nil, at.Errorf("there is no body to change; put one here, or at the top of the file")
	}
	if body, err = set(body, p.Set); err != nil {
		return nil, err
	}
	for i, path := range p.Remove {
		if !has(body, string(path)) {
			return nil, at.At("remove", i).Errorf("%w", unknownPath(string(path), body))
		}
		if body, err = sjson.DeleteBytes(body, string(path)); err != nil {
			return nil, at.At("remove", i).Errorf("%w", err)
		}
	}
	for _, found := range dialect.BodyHole.FindAll(body, -1) {
		if err := b.checkHole(found); err != nil {
			return nil, cmp.Or(placeOf(p.Set, found), placeOf(p.Body, found), &at.Position).Errorf("%w", err)
		}
	}
	return body, nil
}

// placeOf finds the first value that holds some text.
func placeOf(value yamlfile.Value, text []byte) *yamlfile.Position {
	if strings.Contains(value.Text(), string(text)) {
		return &value.Position
	}
	for _, child := range value.Children() {
		if found := placeOf(child, text); found != nil {
			return found
		}
	}
	return nil
}

// sample reads a JSON object, written as YAML or pasted as a block of text.
func sample(value yamlfile.Value) ([]byte, error) {
	body := value.JSON()
	if !value.IsMapping() {
		if err := json.Unmarshal([]byte(value.Text()), new(map[string]json.RawMessage)); err != nil || !gjson.Parse(value.Text()).IsObject() {
			return nil, value.Errorf("%s should be a JSON object, written as YAML or as JSON; a profile cannot read it from a file", value.Key)
		}
		body = pretty.Ugly([]byte(value.Text()))
	}
	return body, checkSize(body, value)
}

func checkSize(body []byte, at yamlfile.Value) error {
	if len(body) > maxBody {
		return at.Errorf("this makes a body larger than the limit of %d KiB", maxBody>>10)
	}
	return nil
}

// set changes a body by a mapping of paths to values, in the file's order.
func set(body []byte, changes yamlfile.Value) (_ []byte, err error) {
	if !changes.IsZero() && !changes.IsMapping() {
		return nil, changes.Errorf("%s takes \"path: value\" lines, such as \"data.status: failed\"", changes.Key)
	}
	for _, change := range changes.Children() {
		var to path
		if err := to.UnmarshalText([]byte(change.Key)); err != nil {
			return nil, change.KeyAt.Errorf("%w", err)
		}
		if body, err = dialect.SetJSON(body, string(to), change.JSON()); err != nil {
			return nil, change.KeyAt.Errorf("%w", err)
		}
		if err := checkSize(body, change); err != nil {
			return nil, err
		}
	}
	return body, nil
}

// checkFields refuses a path that no body has, since nothing would be filled in.
func (b *builder) checkFields() error {
	f, at := b.file.Fields, b.top.At("fields")
	named := map[string][]path{
		"event_id": {f.EventID}, "type": {f.Type}, "amount": {f.Amount}, "attempt": {f.Attempt}, "text": {f.Text},
		"shares": f.Shares, "times": slices.Sorted(maps.Keys(f.Times)),
	}
	for _, key := range slices.Sorted(maps.Keys(named)) {
		for i, path := range named[key] {
			if path == "" {
				continue
			}
			where := at.At(key, i)
			if key == "times" {
				where = at.At(key, string(path))
			}
			if err := b.inSomeBody(string(path), where); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) inSomeBody(path string, at yamlfile.Value) error {
	for _, event := range b.provider.Events {
		if slices.ContainsFunc(event.Variants, func(v dialect.Variant) bool { return has(v.Body, path) }) {
			return nil
		}
	}
	return at.Errorf("no body has this field: %w", unknownPath(path, b.provider.Events[0].Variants[0].Body))
}

func (b *builder) inEveryBody(path string, at yamlfile.Value) error {
	for _, event := range b.provider.Events {
		for _, variant := range event.Variants {
			if !has(variant.Body, path) {
				return at.Errorf("every body needs this field, and that of %s lacks it: %w", event.Name, unknownPath(path, variant.Body))
			}
		}
	}
	return nil
}

func unknownPath(path string, body []byte) error {
	return suggest.Unknown(lang.T("path"), path, dialect.Paths(body))
}
