package profile

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Agreement is how a part of a profile stands against a real request.
type Agreement string

// The agreements. Only Wrong means that a real receiver would refuse what the profile sends.
const (
	Agrees  Agreement = "ok"
	Differs Agreement = "note"
	Wrong   Agreement = "wrong"
)

// Text says it in any language.
func (a Agreement) Text() lang.Text {
	return map[Agreement]lang.Text{Agrees: lang.T("ok"), Differs: lang.T("note"), Wrong: lang.T("wrong")}[a]
}

// Remark is what one part of a profile has to do with a real request. Its text may quote the request.
type Remark struct {
	Agreement Agreement
	Part      string
	Text      lang.Text
}

type comparison struct {
	*dialect.Provider
	request wire.Request
	remarks []Remark
}

// Compare tests a profile against a request that the real provider sent, signed by one of the keys.
func Compare(provider *dialect.Provider, request wire.Request, keys []dialect.Key) []Remark {
	c := comparison{Provider: provider, request: request}
	c.signature(keys)
	c.timestamp()
	c.envelope()
	c.fields()
	return c.remarks
}

func (c *comparison) say(agreement Agreement, part string, text lang.Text) {
	c.remarks = append(c.remarks, Remark{agreement, part, text})
}

// found reports whether the request has a value at a place, and says what it has if not.
func (c *comparison) found(part string, place dialect.Place) bool {
	switch value := c.request.Headers.Get(place.Header); {
	case place.First(c.request) != "":
		return true
	case place.Field != "":
		c.say(Wrong, part, lang.T("%v", unknownPath(place.Field, c.request.Body)))
	case value == "":
		c.say(Wrong, part, lang.T("the request has no %s; its headers are: %s", place.Header, strings.Join(slices.Sorted(maps.Keys(c.request.Headers)), ", ")))
	default:
		c.say(Wrong, part, lang.T("%s is %.100q, with no item that starts with %q; look at prefix and separator", place.Header, value, place.Prefix))
	}
	return false
}

func (c *comparison) signature(keys []dialect.Key) {
	for _, place := range c.Scheme.Signature {
		if !c.found("signature", place) {
			return
		}
	}
	if !c.Scheme.KeyID.IsZero() && !c.found("key_id", c.Scheme.KeyID) {
		return
	}
	// An editor ends a file with a line break that the provider did not send.
	trimmed := c.request
	trimmed.Body = bytes.TrimRight(trimmed.Body, "\r\n")
	holds := func(scheme dialect.Scheme) bool {
		return slices.ContainsFunc(keys, func(key dialect.Key) bool { return scheme.Verify(c.request, key) || scheme.Verify(trimmed, key) })
	}
	if holds(c.Scheme) {
		c.say(Agrees, "signature", lang.T("the %s of %s matches", c.Scheme.Algorithm, c.Scheme.Signed.Visible()))
		c.letterCase()
		return
	}
	if len(c.request.Body) <= maxSearched {
		if changes := repair(c.Scheme, keys[0].Secret, holds); changes != nil {
			c.say(Wrong, "signature", lang.T("it does not match, but it would with %s", lang.And(changes...)))
			return
		}
	}
	c.say(Wrong, "signature", lang.T("it does not match. The profile signs %.200q. Either the recipe or the secret is wrong, "+
		"or the capture was changed on its way here; paydrill explain finds damage to a paste", c.Scheme.SignedBytes(c.request, "<secret>")))
}

func (c *comparison) letterCase() {
	if sent := c.Scheme.Signature[0].First(c.request); c.Scheme.Encoding == dialect.Hex && (sent != strings.ToLower(sent)) != c.Scheme.UpperCase {
		c.say(Wrong, "signature", lang.T("its letters are in the other case; write \"upper_case: %t\"", !c.Scheme.UpperCase))
	}
}

func (c *comparison) timestamp() {
	stamp := c.Scheme.Timestamp
	if !c.Scheme.Stamped() || !c.found("timestamp", stamp.Place) {
		return
	}
	text := stamp.Place.First(c.request)
	// In the wrong unit, a time of this century falls in 1970 or tens of thousands of years on.
	read := func(format dialect.TimeFormat) (time.Time, bool) {
		moment, err := dialect.Timestamp{Format: format, EitherUnit: stamp.EitherUnit && format == stamp.Format}.Parse(text)
		return moment, err == nil && moment.Year() >= 2000 && moment.Year() < 2200
	}
	if moment, ok := read(stamp.Format); ok {
		c.say(Agrees, "timestamp", lang.T("%.40s is %s", text, moment.UTC().Format(time.RFC3339)))
		return
	}
	for _, format := range dialect.TimeFormats() {
		if _, ok := read(format); ok {
			c.say(Wrong, "timestamp", lang.T("%.40q is not in %s; write \"format: %s\"", text, stamp.Format, format))
			return
		}
	}
	c.say(Wrong, "timestamp", lang.T("%.40q is not in %s, or in any other format; look at prefix and separator", text, stamp.Format))
}

func (c *comparison) envelope() {
	for _, name := range slices.Sorted(maps.Keys(c.Envelope.Headers)) {
		if c.request.Headers.Get(name) == "" {
			c.say(Differs, "headers", lang.T("the request has no %s", name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Envelope.Query)) {
		if dialect.Template("{query:"+name+"}").From(c.request) == "" {
			c.say(Differs, "query", lang.T("the request's URL has no %s", name))
		}
	}
}

func (c *comparison) fields() {
	body, f := c.request.Body, c.Envelope.Fields
	if id := c.PaymentIDIn(body); id != "" {
		c.say(Agrees, "payment_id", lang.T("%.80q", id))
	} else {
		c.say(Wrong, "payment_id", lang.T("%v", unknownPath(c.PaymentFieldOf(body), body)))
	}
	settled, _ := c.EventFor(books.Settled, "")
	plain := c.Compose(settled, settled.Variants[0], dialect.Details{}).Body
	for _, field := range [][2]string{{"type", f.Type}, {"event_id", f.EventID}, {"amount", f.Amount}} {
		part, path := field[0], field[1]
		switch value, sample := gjson.GetBytes(body, path), gjson.GetBytes(plain, path); {
		case path == "":
		case !value.Exists():
			c.say(Differs, part, lang.T("the body has no %s", path))
		case sample.Exists() && sample.Type != value.Type:
			c.say(Differs, part, lang.T("%.80s is of another JSON type than the profile's %.80s", value.Raw, sample.Raw))
		case part == "type" && !c.sendsType(value.String()):
			c.say(Differs, part, lang.T("no event of the profile has the type %.80s", value.Raw))
		default:
			c.say(Agrees, part, lang.T("%.80s", value.Raw))
		}
	}
}

func (c *comparison) sendsType(name string) bool {
	return slices.ContainsFunc(c.Events, func(event dialect.Event) bool {
		return slices.ContainsFunc(event.Variants, func(variant dialect.Variant) bool {
			return gjson.GetBytes(variant.Body, c.Envelope.Fields.Type).String() == name
		})
	})
}
