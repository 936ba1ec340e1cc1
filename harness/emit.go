package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/outbox"
)

// The limits of one Emit.
const (
	maxCount     = 10_000
	maxEdits     = 100
	maxID        = 1024
	maxBody      = 1 << 20
	maxEmitBytes = 64 << 20
)

var (
	amountPattern = regexp.MustCompile(`^-?\d{1,30}(\.\d{1,18})?$`)
	// An event's id goes into headers.
	eventIDPattern = regexp.MustCompile(`^[!-~]{1,200}$`)
)

// Emit returns once the events are stored. They are delivered in the background.
func (s *Sandbox) Emit(ctx context.Context, emit control.Emit) ([]control.EventRef, error) {
	drafts, err := s.draft(ctx, emit)
	if err != nil {
		return nil, err
	}
	if err := s.outbox.Store(ctx, outbox.Batch{Events: drafts}); err != nil {
		return nil, err
	}
	refs := make([]control.EventRef, len(drafts))
	for i, draft := range drafts {
		refs[i] = control.EventRef{ID: draft.EventID, PaymentID: draft.PaymentID}
	}
	return refs, nil
}

func (s *Sandbox) preview(ctx context.Context, emit control.Emit) (control.Preview, error) {
	emit.Count = 1
	drafts, err := s.draft(ctx, emit)
	if err != nil {
		return control.Preview{}, err
	}
	return control.Preview{Type: drafts[0].Event, Variant: drafts[0].Variant, Rail: drafts[0].Rail, Body: string(drafts[0].Body)}, nil
}

func (s *Sandbox) draft(ctx context.Context, emit control.Emit) ([]outbox.Draft, error) {
	if err := s.checkEmit(emit); err != nil {
		return nil, err
	}
	var past history
	var err error
	if emit.PaymentID != "" {
		if past, err = s.history(ctx, emit.PaymentID); err != nil {
			return nil, err
		}
	}
	event, rail, err := s.choose(emit, past)
	if err != nil {
		return nil, invalid(err)
	}
	variant, err := event.Variant(emit.Variant)
	if err != nil {
		return nil, invalid(err)
	}
	details := dialect.Details{PaymentID: emit.PaymentID, Amount: cmp.Or(emit.Amount, past.amount(s.provider))}
	drafts := make([]outbox.Draft, max(1, emit.Count))
	for i := range drafts {
		message := s.compose(event, variant, details, past.created)
		message.Unsigned = message.Unsigned || emit.Unsigned
		if err := s.edit(&message, emit); err != nil {
			return nil, invalid(err)
		}
		if len(message.Body) > maxBody || len(message.Body)*len(drafts) > maxEmitBytes {
			return nil, dialect.Refuse(http.StatusRequestEntityTooLarge, "too_large",
				"that is %d events of %d bytes; the limits are 1 MiB for a body and 64 MiB at once", len(drafts), len(message.Body))
		}
		drafts[i] = outbox.Draft{Message: message, Rail: rail, After: time.Duration(emit.After)}
	}
	return drafts, nil
}

func (s *Sandbox) checkEmit(emit control.Emit) error {
	switch {
	case strings.TrimSpace(emit.Event) == "":
		return dialect.Invalid("event is missing; choose from: %s", strings.Join(s.provider.EventNames(), ", "))
	case emit.Count < 0 || emit.Count > maxCount:
		return dialect.Invalid("count is %d; it must be from 1 to %d", emit.Count, maxCount)
	case len(emit.Set)+len(emit.Edits) > maxEdits:
		return dialect.Invalid("that is %d changes to the body; the limit is %d, so send a whole body instead", len(emit.Set)+len(emit.Edits), maxEdits)
	case len(emit.PaymentID) > maxID:
		return dialect.Invalid("paymentId has %d bytes; the limit is %d", len(emit.PaymentID), maxID)
	case emit.Amount != "" && !amountPattern.MatchString(emit.Amount):
		return dialect.Invalid("the amount is %.50q; write digits with no separator but a decimal point, such as 1275000", emit.Amount)
	}
	return checkSpan("after", emit.After, maxSpan)
}

// choose keeps a known payment on its rail, and to its kind: a payout is not reversed as a pay-in.
func (s *Sandbox) choose(emit control.Emit, past history) (dialect.Event, string, error) {
	event, err := s.provider.Event(emit.Event)
	if err != nil {
		return event, "", err
	}
	if len(past.events) > 0 {
		latest := past.events[len(past.events)-1]
		emit.Rail = cmp.Or(emit.Rail, latest.Rail)
		before, _ := s.provider.Event(latest.Event) // one that is unknown has no kind
		if alike, ok := s.provider.EventFor(event.Outcome, before.Kind); ok && !strings.EqualFold(strings.TrimSpace(emit.Event), event.Name) {
			event = alike
		}
	}
	if emit.Rail == "" && len(event.Rails) > 0 {
		emit.Rail = event.Rails[0]
	}
	rail, err := s.provider.Rail(emit.Rail)
	if err == nil && len(event.Rails) > 0 && !slices.Contains(event.Rails, rail) {
		err = dialect.Invalid("the %s rail has no %s; it is sent only on: %s", rail, event.Name, strings.Join(event.Rails, ", "))
	}
	return event, rail, err
}

// compose makes a message that agrees with what its payment was created with.
func (s *Sandbox) compose(event dialect.Event, variant dialect.Variant, details dialect.Details, created dialect.Payment) dialect.Message {
	message := s.provider.Compose(event, variant, details)
	for path, value := range created.Fields {
		if gjson.GetBytes(message.Body, path).Type == gjson.Null {
			continue
		}
		if body, err := dialect.SetJSON(message.Body, path, value); err == nil {
			message.Body = body
		}
	}
	return message
}

func (s *Sandbox) edit(message *dialect.Message, emit control.Emit) (err error) {
	if emit.Body == "" && len(emit.Set)+len(emit.Edits) == 0 {
		return nil
	}
	if emit.Body != "" {
		message.Body = []byte(emit.Body)
	}
	for _, path := range slices.Sorted(maps.Keys(emit.Set)) {
		var value bytes.Buffer
		encoder := json.NewEncoder(&value)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(emit.Set[path]); err != nil {
			return err
		}
		if message.Body, err = dialect.SetJSON(message.Body, path, bytes.TrimSpace(value.Bytes())); err != nil {
			return err
		}
	}
	for _, edit := range emit.Edits {
		path, typed, ok := strings.Cut(edit, "=")
		if !ok {
			return dialect.Invalid("the edit %.100q has no =; write it as path=value, such as payload.amount=100", edit)
		}
		if message.Body, err = (dialect.Edit{Path: path, Typed: typed}).Apply(message.Body); err != nil {
			return err
		}
	}
	return s.adoptIDs(message, emit.PaymentID != "")
}

// adoptIDs files an edited event under the ids that the receiver will read in it.
func (s *Sandbox) adoptIDs(message *dialect.Message, paymentGiven bool) error {
	fields := s.provider.Envelope.Fields
	if id := field(message.Body, fields.EventID); id != "" {
		if !eventIDPattern.MatchString(id) {
			return dialect.Invalid("%s in the body is %.50q; an event's id is at most 200 ASCII characters, with no space", fields.EventID, id)
		}
		message.EventID = id
	}
	if id := field(message.Body, s.provider.PaymentFieldOf(message.Body)); id != "" && id != message.SentID {
		if len(id) > maxID {
			return dialect.Invalid("the payment's id in the body has %d bytes; the limit is %d", len(id), maxID)
		}
		if message.SentID = id; !paymentGiven {
			message.PaymentID = id
		}
	}
	return nil
}

// field reads a path that a provider may not have.
func field(body []byte, path string) string {
	if path == "" {
		return ""
	}
	return gjson.GetBytes(body, path).String()
}
