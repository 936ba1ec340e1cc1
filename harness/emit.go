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

	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/sandbox/ledger"
	"github.com/paydrill/paydrill/internal/sandbox/outbox"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// The limits of one Emit.
const (
	maxCount     = 10_000
	maxEdits     = 100
	maxMetadata  = 50
	maxID        = 1024
	maxBody      = 1 << 20
	maxEmitBytes = 64 << 20
)

// An event's id goes into headers.
var eventIDPattern = regexp.MustCompile(`^[!-~]{1,200}$`)

// Emit returns once the events are stored. They are delivered in the background.
func (s *Sandbox) Emit(ctx context.Context, emit control.Emit) ([]control.EventRef, error) {
	refs := []control.EventRef{}
	err := s.keepBooks(ctx, func(k *bookkeeper) error {
		_, err := k.emit(emit)
		for _, draft := range k.staged.Events {
			refs = append(refs, control.EventRef{ID: draft.EventID, PaymentID: draft.PaymentID})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return refs, nil
}

func (s *Sandbox) preview(ctx context.Context, emit control.Emit) (control.Preview, error) {
	k := &bookkeeper{Sandbox: s, ctx: ctx}
	defer k.unlock()
	emit.Count = 1
	telling, err := k.emit(emit)
	if err != nil {
		return control.Preview{}, err
	}
	if len(telling.Messages) == 0 {
		return control.Preview{}, dialect.Invalid("the endpoint is subscribed to no event that tells of %s", emit.Event)
	}
	main := k.staged.Events[telling.Main]
	return control.Preview{Type: main.Event, Variant: main.Variant, Rail: main.Rail, Body: string(main.Body)}, nil
}

// emit stages an Emit, and returns the last of its facts.
func (k *bookkeeper) emit(emit control.Emit) (telling dialect.Telling, err error) {
	if err := k.checkEmit(emit); err != nil {
		return telling, err
	}
	event, err := k.provider.Event(emit.Event)
	if err != nil {
		return telling, invalid(err)
	}
	if emit.PaymentID == "" {
		variant, _ := event.Variant(emit.Variant) // emitOne reports one that is unknown
		emit.PaymentID = k.provider.PaymentNamedBy(dialect.Happening{Event: event, Variant: variant, Rewrite: rewriter(emit)})
	}
	count := max(1, emit.Count)
	for range count {
		first := len(k.staged.Events)
		if telling, err = k.emitOne(emit, event); err != nil {
			return telling, err
		}
		drafts := k.staged.Events[first:]
		for i := range drafts {
			drafts[i].Unsigned = drafts[i].Unsigned || emit.Unsigned
			if err := k.checkDraft(drafts[i], count*len(drafts)); err != nil {
				return telling, err
			}
		}
	}
	return telling, nil
}

func (k *bookkeeper) emitOne(emit control.Emit, event dialect.Event) (dialect.Telling, error) {
	l, err := k.paymentOf(emit, event)
	if err != nil {
		return dialect.Telling{}, err
	}
	// A known payment keeps to its kind: a payout is not reversed as a pay-in.
	if alike, ok := k.provider.EventFor(event.Outcome, l.Payment.Kind); ok && !strings.EqualFold(strings.TrimSpace(emit.Event), event.Name) {
		event = alike
	}
	l.Payment.Kind = event.Kind
	if err := k.chooseRail(l, event, emit.Rail); err != nil {
		return dialect.Telling{}, err
	}
	h, err := k.happening(emit, event, l)
	if err != nil {
		return dialect.Telling{}, invalid(err)
	}
	return k.tell(l, h, time.Duration(emit.After))
}

// paymentOf finds or adds the payment that an Emit is about.
func (k *bookkeeper) paymentOf(emit control.Emit, event dialect.Event) (l *ledger.Ledger, err error) {
	given := dialect.Particulars{
		Amount: emit.Amount, Currency: emit.Currency, Reference: emit.Reference, Customer: emit.Customer, Metadata: emit.Metadata, Checkout: emit.Checkout,
	}
	if emit.PaymentID != "" {
		if l, err = k.find(emit.PaymentID); err != nil {
			return nil, err
		}
	}
	if l != nil {
		l.Payment, err = k.provider.Amended(l.Payment, given)
		return l, invalid(err)
	}
	payment, err := k.provider.PaymentFor(event, emit.PaymentID, given)
	l = k.add(payment)
	l.Presume(event, k.moment(time.Duration(emit.After)))
	return l, invalid(err)
}

func (k *bookkeeper) happening(emit control.Emit, event dialect.Event, l *ledger.Ledger) (h dialect.Happening, err error) {
	h.Event, h.Rewrite = event, rewriter(emit)
	if h.Alone, err = k.provider.GoesAlone(emit.Event, h, l.Payment, emit.AllEvents); err != nil {
		return h, err
	}
	if h.Variant, err = event.Variant(emit.Variant); err != nil || emit.Refund == "" {
		return h, err
	}
	at := k.moment(time.Duration(emit.After))
	h.Sum, err = k.provider.Refund(event, l.At(at), emit.Refund)
	return h, cmp.Or(l.CheckLatest(at), err)
}

func (s *Sandbox) checkEmit(emit control.Emit) error {
	switch {
	case strings.TrimSpace(emit.Event) == "":
		return dialect.Invalid("event is missing; choose from: %s", strings.Join(s.provider.EventNames(), ", "))
	case emit.Count < 0 || emit.Count > maxCount:
		return dialect.Invalid("count is %d; it must be from 1 to %d", emit.Count, maxCount)
	case len(emit.Set)+len(emit.Edits) > maxEdits:
		return dialect.Invalid("that is %d changes to the body; the limit is %d, so send a whole body instead", len(emit.Set)+len(emit.Edits), maxEdits)
	case len(emit.Metadata) > maxMetadata:
		return dialect.Invalid("metadata has %d keys; the limit is %d", len(emit.Metadata), maxMetadata)
	}
	texts := map[string]string{"paymentId": emit.PaymentID, "reference": emit.Reference, "customer": emit.Customer}
	orderBytes := len(emit.Reference) + len(emit.Customer)
	for key, value := range emit.Metadata {
		if orderBytes += len(key) + len(value); len(key)+len(value) > maxID {
			return dialect.Invalid("a key of metadata with its value has %d bytes; the limit is %d", len(key)+len(value), maxID)
		}
	}
	for name, text := range texts {
		if len(text) > maxID {
			return dialect.Invalid("%s has %d bytes; the limit is %d", name, len(text), maxID)
		}
	}
	if orderBytes*emit.Count > maxEmitBytes {
		return tooLarge(emit.Count, orderBytes)
	}
	return checkSpan(lang.Raw("after"), emit.After, maxSpan)
}

// checkDraft looks at what a user's changes may have spoiled, in one of so many events.
func (s *Sandbox) checkDraft(draft outbox.Draft, events int) error {
	switch {
	case len(draft.Body) > maxBody || len(draft.Body)*events > maxEmitBytes:
		return tooLarge(events, len(draft.Body))
	case !eventIDPattern.MatchString(draft.EventID):
		return dialect.Invalid("%s in the body is %.50q; an event's id is at most 200 ASCII characters, with no space", s.provider.Envelope.Fields.EventID, draft.EventID)
	case len(draft.SentID) > maxID:
		return dialect.Invalid("the payment's id in the body has %d bytes; the limit is %d", len(draft.SentID), maxID)
	}
	return nil
}

func tooLarge(events, size int) error {
	return dialect.Refuse(http.StatusRequestEntityTooLarge, "too_large", "that is %d events of %d bytes; the limits are 1 MiB for a body and 64 MiB at once", events, size)
}

// rewriter returns what makes an Emit's changes to a body, or nil if it has none.
func rewriter(emit control.Emit) func([]byte) ([]byte, error) {
	if emit.Body == "" && len(emit.Set)+len(emit.Edits) == 0 {
		return nil
	}
	return func(body []byte) (_ []byte, err error) {
		if emit.Body != "" {
			body = []byte(emit.Body)
		}
		for _, path := range slices.Sorted(maps.Keys(emit.Set)) {
			var value bytes.Buffer
			encoder := json.NewEncoder(&value)
			encoder.SetEscapeHTML(false)
			if err := encoder.Encode(emit.Set[path]); err != nil {
				return nil, err
			}
			if body, err = dialect.SetJSON(body, path, bytes.TrimSpace(value.Bytes())); err != nil {
				return nil, err
			}
		}
		edits, err := dialect.ParseEdits(emit.Edits)
		for _, edit := range edits {
			if body, err = edit.Apply(body); err != nil {
				return nil, err
			}
		}
		return body, err
	}
}
