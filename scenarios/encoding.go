package scenarios

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/pretty"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/jsonform"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/sender"
)

const (
	accentedText = "Comisión del año"
	// markupText holds what URL decoding, trimming and the stripping of tags each change.
	markupText = "50%20 + IVA  <b>ya</b>"
	splitPause = 50 * time.Millisecond
)

// encodingChecks send bodies that a receiver breaks if it verifies anything but the bytes that arrived.
func encodingChecks(provider *dialect.Provider) []judge.Check {
	rule := lang.T("The signature covers the exact bytes of the body, in whatever form the JSON is written.")
	if !provider.Scheme.Signed.Uses("body") {
		rule = lang.T("The body is JSON, in whatever form it is written.")
	}
	check := func(name string, title, sends lang.Text, rewrite func(*judge.Trial, dialect.Message) []byte) judge.Check {
		return judge.Check{
			ID: "accept/" + name, Level: dialect.Must, Title: title, Rule: rule, Sends: sends, Fix: dialect.RawBodyAdvice(),
			Run: accepting(func(t *judge.Trial, message dialect.Message) wire.Request {
				message.Body = rewrite(t, message)
				return t.Sign(message)
			}),
		}
	}
	return []judge.Check{
		check("body-spacing", lang.T("Accepts a body with unusual spacing"), lang.T("a settlement with spaces between its JSON tokens"),
			func(_ *judge.Trial, m dialect.Message) []byte {
				spaced := jsonform.Form{Spaced: true}.Rewrite(m.Body)
				return slices.Concat([]byte("{  "), spaced[1:len(spaced)-1], []byte(" }"))
			}),
		check("body-line-breaks", lang.T("Accepts a body with line breaks"), lang.T("a settlement on several lines, with CRLF line ends and a final one"),
			func(_ *judge.Trial, m dialect.Message) []byte {
				return bytes.ReplaceAll(pretty.Pretty(m.Body), []byte("\n"), []byte("\r\n"))
			}),
		check("body-key-order", lang.T("Accepts a body with its keys in another order"), lang.T("a settlement with its keys in reverse order"),
			func(_ *judge.Trial, m dialect.Message) []byte {
				return jsonform.Form{ReverseKeys: true}.Rewrite(m.Body)
			}),
		check("body-escaped-slash", lang.T("Accepts a body with an escaped slash"), lang.T("a settlement with %s in a string", `\/`),
			func(t *judge.Trial, m dialect.Message) []byte {
				return jsonform.Form{EscapeSlash: true}.Rewrite(withText(t, m, "Factura 1/2"))
			}),
		check("body-escaped-accent", lang.T("Accepts a body with an escaped accent"), lang.T("a settlement with %s in a string", `\u00f3`),
			func(t *judge.Trial, m dialect.Message) []byte {
				return jsonform.Form{EscapeUnicode: true}.Rewrite(withText(t, m, accentedText))
			}),
		check("body-raw-accent", lang.T("Accepts a body with accents in UTF-8"), lang.T("a settlement with %s in a string", "ó, ñ"),
			func(t *judge.Trial, m dialect.Message) []byte { return withText(t, m, accentedText) }),
		check("body-markup", lang.T("Accepts a body with markup and percent signs"), lang.T("a settlement with %s in a string", strconv.Quote(markupText)),
			func(t *judge.Trial, m dialect.Message) []byte { return withText(t, m, markupText) }),
		{
			ID: "accept/split-body", Level: dialect.Should,
			Title: lang.T("Accepts a body that arrives in two parts"),
			Rule:  lang.T("A network may deliver a body in pieces, cut at any byte."),
			Sends: lang.T("a settlement in two writes, a pause apart, split inside a character"),
			Fix:   lang.T("Collect the whole body as bytes before you decode it: in Node, Buffer.concat(chunks), not body += chunk."),
			Run:   acceptsSplitBody,
		},
	}
}

// withText puts text where the provider has free text or else, if the receiver takes one, in an extra field.
func withText(t *judge.Trial, message dialect.Message, text string) []byte {
	fields, body := t.Provider.Envelope.Fields, message.Body
	taken := fields.TextIsReference && message.Payment.Reference != message.Payment.ID
	if filled := dialect.Fill(body, fields.Text, text); !taken && !bytes.Equal(filled, body) {
		return filled
	}
	needExtraField(t)
	return withExtraField(t, body, strconv.Quote(text)) // json.Marshal would escape the markup
}

func acceptsSplitBody(t *judge.Trial) {
	accented := func(t *judge.Trial, message dialect.Message) wire.Request {
		message.Body = withText(t, message, accentedText)
		return t.Sign(message)
	}
	pause := splitPause
	if !t.Holds(func(t *judge.Trial) {
		accepting(accented)(t)
		// A busy app may not start to read until both parts have come.
		pause += min(8*t.Story.Exchanges[0].Duration(), t.Provider.Delivery.Deadline/5)
	}) {
		t.Skipped(lang.T("The receiver refuses this body even in one piece. The other accept checks say why."))
	}
	acceptsSettlement(t, func(event *delivery.Event, sending *delivery.Sending) {
		sending.Request = accented(t, event.Message)
		sending.Pause = sender.Pause{
			After: bytes.Index(sending.Request.Body, []byte("ó")) + 1,
			Until: func(ctx context.Context) error { return delivery.Sleep(ctx, pause) },
		}
	})
}
