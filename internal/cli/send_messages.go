package cli

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/textfile"
)

const maxSendBody = 16 << 20

// messageFlags choose what send sends.
type messageFlags struct {
	variant            string
	all                bool
	paymentID, eventID string
	edits              []string
	bodyFile           string
	unsigned           bool
}

func (f *messageFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.variant, "variant", "", "the payload's `variant`; paydrill providers NAME lists them (default: the first)")
	flags.BoolVar(&f.all, "all", false, "send every variant of the event or, with no EVENT, of every event")
	flags.StringVar(&f.paymentID, "payment-id", "", "the payment's `id` (default: a new one)")
	flags.StringVar(&f.eventID, "event-id", "", "the event's `id` (default: a new one)")
	flags.StringArrayVar(&f.edits, "set", nil, "change a field, written `path=value`, such as payload.amount=100; may be repeated")
	flags.StringVar(&f.bodyFile, "body", "", "sign and send the exact bytes of this `file`, of up to 16 MiB")
	flags.BoolVar(&f.unsigned, "unsigned", false, "send it with no signature and no timestamp")
	rivals(flags, "variant", "all", "body")
}

// messages composes what the flags ask for. eventName may be "" with --all or --body.
func (f *messageFlags) messages(cmd *cobra.Command, provider *dialect.Provider, eventName string) ([]dialect.Message, error) {
	events, err := f.events(provider, eventName)
	if err != nil {
		return nil, err
	}
	details := dialect.Details{PaymentID: f.paymentID, EventID: f.eventID}
	var messages []dialect.Message
	if f.bodyFile != "" {
		message, err := f.ownBody(cmd, provider, events, details)
		if err != nil {
			return nil, err
		}
		messages, events = append(messages, message), nil
	}
	for _, event := range events {
		chosen, err := event.Variant(f.variant)
		if err != nil {
			return nil, err
		}
		for _, variant := range event.Variants {
			// Once there is a key, the unsigned variant is a forgery, and --all sends only authentic events.
			if f.all && !variant.Unsigned || !f.all && variant.Name == chosen.Name {
				messages = append(messages, provider.Compose(event, variant, details))
			}
		}
	}
	for i := range messages {
		if err := f.edit(provider, &messages[i]); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

func (f *messageFlags) events(provider *dialect.Provider, name string) ([]dialect.Event, error) {
	switch {
	case name == "" && (f.all || f.bodyFile != ""):
		return provider.Events, nil
	case name == "":
		return nil, fmt.Errorf("the EVENT is missing; choose from: %s", strings.Join(provider.EventNames(), ", "))
	case provider.TestEvent != nil && (strings.EqualFold(name, "test") || strings.EqualFold(name, provider.TestEvent.Name)):
		return []dialect.Event{*provider.TestEvent}, nil
	}
	event, err := provider.Event(name)
	return []dialect.Event{event}, err
}

// ownBody keeps the file's bytes, but for the ids that flags name.
func (f *messageFlags) ownBody(cmd *cobra.Command, provider *dialect.Provider, events []dialect.Event, details dialect.Details) (dialect.Message, error) {
	body, err := readFile(cmd, f.bodyFile, maxSendBody, textfile.Bytes)
	if err != nil {
		return dialect.Message{}, err
	}
	if text, _ := textfile.Text(bytes.NewReader(body), 2*maxSendBody); !bytes.Equal(text, body) {
		fmt.Fprintf(cmd.ErrOrStderr(), "note: %s starts with a byte-order mark, and is signed and sent as it is; providers send UTF-8 without one\n", f.bodyFile)
	}
	event := events[0]
	if recognised := provider.Read(body).Event; recognised.Name != "" && len(events) > 1 {
		event = recognised
	}
	message, fields := provider.Compose(event, event.Variants[0], details), provider.Envelope.Fields
	if f.paymentID != "" {
		body = dialect.Fill(body, provider.PaymentFieldOf(body), f.paymentID)
	}
	if f.eventID != "" {
		body = dialect.Fill(body, fields.EventID, f.eventID)
	}
	message.Body, message.Variant = body, f.bodyFile
	return message, nil
}

// edit applies --set, and keeps the ids that headers repeat in step with the body.
func (f *messageFlags) edit(provider *dialect.Provider, message *dialect.Message) (err error) {
	for _, edit := range f.edits {
		path, value, ok := strings.Cut(edit, "=")
		if !ok || path == "" {
			return errors.New("--set takes path=value, such as payload.amount=100")
		}
		if message.Body, err = (dialect.Edit{Path: strings.TrimSpace(path), Typed: value}).Apply(message.Body); err != nil {
			return err
		}
	}
	fields := provider.Envelope.Fields
	if id := gjson.GetBytes(message.Body, fields.EventID).String(); id != "" {
		message.EventID = id
	}
	if id := provider.PaymentIDIn(message.Body); id != "" && id != message.SentID {
		message.PaymentID, message.SentID = id, id
	}
	message.Unsigned = message.Unsigned || f.unsigned
	return nil
}
