package dialect

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/jsonform"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// OtherUnit is the id of the one Mistake that is none: the provider sends that unit too.
const OtherUnit = "timestamp-other-unit"

// Mistake is a known way to get a provider's signature wrong: the scheme and key as the
// mistaken receiver has them.
type Mistake struct {
	ID string
	// Cause says what the receiver does, as a sentence.
	Cause lang.Text
	Fix   lang.Text

	Scheme Scheme
	Key    Key
	// Form is how the receiver writes the body again before it verifies, if it does.
	Form *jsonform.Form
}

// Seen returns request as the mistaken receiver sees it.
func (m Mistake) Seen(request wire.Request) wire.Request {
	if m.Form != nil {
		request.Body = m.Form.Rewrite(request.Body)
	}
	return request
}

// Sign returns request with the signature that the mistaken receiver expects of it.
func (m Mistake) Sign(request wire.Request, at time.Time) (wire.Request, error) {
	signed, err := m.Scheme.Sign(m.Seen(request), at, m.Key)
	if m.Form != nil {
		signed.Body = request.Body
	}
	return signed, err
}

// Mistakes lists the mistakes that can be made with this scheme and key, the commonest first.
func (s Scheme) Mistakes(key Key) []Mistake {
	return slices.Concat(s.keyMistakes(key), s.recipeMistakes(key), s.bodyMistakes(key))
}

func (s Scheme) keyMistakes(key Key) []Mistake {
	right, err := s.Secret.Decode(key.Secret)
	if !s.Algorithm.Shared() || err != nil {
		return nil
	}
	var mistakes []Mistake
	tried := [][]byte{right}
	add := func(id string, secret string, encoding Encoding, cause lang.Text, fix lang.Text) {
		wrong, err := encoding.Decode(secret)
		if err != nil || slices.ContainsFunc(tried, func(key []byte) bool { return bytes.Equal(key, wrong) }) {
			return
		}
		tried = append(tried, wrong)
		scheme := s
		scheme.Secret = SecretFormat{}
		mistakes = append(mistakes, Mistake{ID: id, Cause: cause, Fix: fix, Scheme: scheme, Key: Key{Secret: string(wrong)}})
	}
	useRightly := lang.T("Use the secret as text, exactly as the provider gave it. Do not decode or cut it.")
	if s.Secret.Encoding == Hex || s.Secret.Encoding == Base64 {
		useRightly = lang.T("Take the secret without its prefix, decode it from %s, and use those bytes as the key.", s.Secret.Encoding)
	}
	trim := lang.T("Trim the secret when you load it: echo, editors and secret stores often add white space.")
	bare := strings.TrimPrefix(key.Secret, s.Secret.Prefix)

	add("key-empty", "", Text, lang.T("The receiver signs with an empty key: its secret is not set, so it refuses real events and anyone can forge one."),
		lang.T("Set the secret in the receiver's environment, and make it refuse to start without one."))
	add("key-hex-decoded", bare, Hex, lang.T("The receiver hex-decodes the key."), useRightly)
	add("key-not-decoded", key.Secret, Text, lang.T("The receiver uses the secret as text, without decoding it."), useRightly)
	add("key-prefix-stripped", bare, Text, lang.T("The receiver strips the %s prefix from the key and uses the rest as text.", s.Secret.Prefix), useRightly)
	add("key-base64-decoded", bare, Base64, lang.T("The receiver base64-decodes the key."), useRightly)
	add("key-trailing-newline", string(right)+"\n", Text, lang.T("The receiver's key ends with a newline."), trim)
	add("key-trailing-crlf", string(right)+"\r\n", Text, lang.T("The receiver's key ends with a Windows line end."), trim)
	add("key-trailing-cr", string(right)+"\r", Text, lang.T("The receiver's key ends with a carriage return, left from a Windows line end."), trim)
	add("key-trailing-space", string(right)+" ", Text, lang.T("The receiver's key ends with a space."), trim)
	add("key-leading-space", " "+string(right), Text, lang.T("The receiver's key starts with a space."), trim)
	add("key-quoted", `"`+string(right)+`"`, Text, lang.T("The receiver's key has quotation marks around it."),
		lang.T("Remove the quotes from the environment file: docker run --env-file keeps them as part of the value."))
	return mistakes
}

func (s Scheme) recipeMistakes(key Key) []Mistake {
	var mistakes []Mistake
	add := func(id string, cause, fix lang.Text, change func(*Scheme)) {
		scheme := s
		scheme.Signature = slices.Clone(s.Signature)
		change(&scheme)
		mistakes = append(mistakes, Mistake{ID: id, Cause: cause, Fix: fix, Scheme: scheme, Key: key})
	}
	signRightly := lang.T("Sign exactly %s, with the raw bytes of the body.", s.Signed.Visible())

	if s.Signed.Uses("timestamp") && s.Signed.Uses("body") {
		for _, wrong := range []struct {
			id     string
			signed Template
		}{
			{"separator-dot", "{timestamp}.{body}"},
			{"separator-newline", "{timestamp}\n{body}"},
			{"separator-backslash-n", `{timestamp}\n{body}`},
			{"separator-missing", "{timestamp}{body}"},
			{"body-alone", "{body}"},
		} {
			if wrong.signed != s.Signed {
				add(wrong.id, lang.T("The receiver signs %s instead of %s.", wrong.signed.Visible(), s.Signed.Visible()), signRightly,
					func(s *Scheme) { s.Signed = wrong.signed })
			}
		}
	}
	switch stamp := s.Timestamp; {
	case stamp.EitherUnit:
		other := choose(stamp.Format == UnixSeconds, UnixMillis, UnixSeconds)
		add(OtherUnit, lang.T("The receiver takes the timestamp only as %s, and this one is in %s. The provider's own sources use both.", other, stamp.Format),
			lang.T("Accept both units, since 13 digits are milliseconds, and sign the timestamp exactly as it came."),
			func(s *Scheme) { s.Timestamp.Format = other })
	case stamp.Format == UnixMillis:
		add("timestamp-seconds", lang.T("The receiver reads the timestamp as seconds, but it is in milliseconds."),
			lang.T("Compare %s with the current time in milliseconds, and sign it exactly as it came.", s.Timestamp.Place.Name()),
			func(s *Scheme) { s.Timestamp.Format = UnixSeconds })
	case stamp.Format == UnixSeconds:
		add("timestamp-milliseconds", lang.T("The receiver reads the timestamp as milliseconds, but it is in seconds."),
			lang.T("Compare %s with the current time in seconds, and sign it exactly as it came.", s.Timestamp.Place.Name()),
			func(s *Scheme) { s.Timestamp.Format = UnixMillis })
	}
	if place := s.Signature[0]; place.Prefix != "" && place.Separator == "" {
		add("signature-prefix-forgotten", lang.T("The receiver expects the signature without its %s prefix.", place.Prefix),
			lang.T("Remove %s from the header's value before you compare.", place.Prefix),
			func(s *Scheme) { s.Signature[0].Prefix = "" })
	}
	if s.Decoy.Prefix != "" {
		add("signature-last-item", lang.T("The receiver is misled by the %s item that follows the signature in the provider's test events.", s.Decoy.Prefix),
			lang.T("Verify only the items that start with %s, wherever they stand, and ignore the others.", s.Signature[0].Prefix),
			func(s *Scheme) { s.Decoy = Decoy{} })
	}
	other := map[Encoding]Encoding{Hex: Base64, Base64: Hex}[s.Encoding]
	add("signature-"+string(other), lang.T("The receiver expects the signature in %s, but it is in %s.", other, s.Encoding),
		lang.T("Read and compare the signature as %s.", s.Encoding),
		func(s *Scheme) { s.Encoding = other })
	return mistakes
}

func (s Scheme) bodyMistakes(key Key) []Mistake {
	if !s.Signed.Uses("body") {
		return nil
	}
	var mistakes []Mistake
	for _, encoder := range jsonform.Encoders() {
		mistakes = append(mistakes, Mistake{
			ID:    "body-reserialised",
			Cause: lang.T("The receiver parses the body and verifies a re-serialised copy (as %s writes it), not the bytes that arrived.", encoder.Name),
			Fix:   RawBodyAdvice(), Scheme: s, Key: key, Form: &encoder.Form,
		})
	}
	return mistakes
}

// RawBodyAdvice says how to get at the bytes that were signed.
func RawBodyAdvice() lang.Text {
	return lang.T("Verify the raw bytes before any JSON parsing: express.raw() in Express, request.get_data() in Flask, file_get_contents('php://input') in PHP, io.ReadAll(r.Body) in Go.")
}

// Visible returns t with its line feeds shown.
func (t Template) Visible() string { return strings.ReplaceAll(string(t), "\n", "<LF>") }
