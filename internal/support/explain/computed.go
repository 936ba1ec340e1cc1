package explain

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/charmap"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// guess is a receiver's mistake, with what it makes of the request before it signs.
type guess struct {
	dialect.Mistake
	request wire.Request
}

// withComputed adds to a verdict the mistake that yields the receiver's own signature.
func (e *explainer) withComputed(webhook Webhook, found verdict) verdict {
	scheme, request := webhook.Provider.Scheme, webhook.Request.Request
	note := func(text lang.Text) verdict {
		found.notes = append(found.notes, text)
		return found
	}
	if !scheme.Algorithm.Shared() {
		return note(lang.T("A receiver cannot compute %s's signatures, only verify them with a public key. One that computes its own is using the wrong algorithm.", webhook.Provider.Name))
	}
	text := strings.TrimPrefix(strings.Trim(e.Computed, " \t\r\n\"'"), scheme.Signature[0].Prefix)
	digest, encoding := decodeDigest(text, webhook.known.SignatureSize)
	if digest == nil {
		return note(lang.T("The computed signature is not %d bytes in hex or base64, so it was cut, or made with another algorithm than %s.", webhook.known.SignatureSize, scheme.Algorithm))
	}
	mistakes := e.mistakesYielding(webhook, digest)
	if slices.ContainsFunc(scheme.Signatures(request), func(sent string) bool { return strings.EqualFold(sent, scheme.Encoding.Encode(digest)) }) {
		mistakes = []dialect.Mistake{comparisonMistake(scheme, text, encoding)}
	} else if right, _ := scheme.Compute(request, dialect.Key{Secret: e.Secret}); e.Secret != "" && bytes.Equal(right, digest) {
		return note(lang.T("The receiver computes what this secret and this body give, so its code is right. The secret or the body differs from the provider's."))
	}
	switch {
	case mistakes == nil && e.Secret == "":
		return note(lang.T("Pass the secret too, to find the mistake behind the computed signature."))
	case mistakes == nil:
		return note(lang.T("No known mistake yields the computed signature. One cannot tell whether the receiver has another secret or sees another body."))
	}
	found.fault, found.fix = ReceiverFault, lang.Text{}
	found.finding = lang.Join(" ", found.finding, reproduced())
	for _, mistake := range mistakes {
		found.blame(mistake.ID, mistake.Cause)
		found.fix, found.mistake = lang.Join(" ", found.fix, mistake.Fix), lang.Join(" ", found.mistake, mistake.Cause)
	}
	return found
}

func reproduced() lang.Text {
	return lang.T("Repeating the mistake gives exactly the signature that the receiver computes.")
}

func decodeDigest(text string, size int) ([]byte, dialect.Encoding) {
	for _, encoding := range []dialect.Encoding{dialect.Hex, dialect.Base64} {
		if digest, err := encoding.Decode(text); err == nil && len(digest) == size {
			return digest, encoding
		}
	}
	return nil, ""
}

// comparisonMistake is for a receiver whose digest is the very one that was sent.
func comparisonMistake(scheme dialect.Scheme, text string, encoding dialect.Encoding) dialect.Mistake {
	switch {
	case encoding != scheme.Encoding:
		return dialect.Mistake{ID: "signature-" + string(encoding),
			Cause: lang.T("The receiver computes the right digest, but writes it in %s where the provider writes %s.", encoding, scheme.Encoding),
			Fix:   lang.T("Decode the provider's signature from %s, and compare the bytes.", scheme.Encoding)}
	case encoding == dialect.Hex && text != strings.ToLower(text):
		return dialect.Mistake{ID: "signature-upper-case",
			Cause: lang.T("The receiver computes the right digest, but writes its hex in upper case."),
			Fix:   lang.T("Decode the provider's signature from %s, and compare the bytes.", scheme.Encoding)}
	}
	return dialect.Mistake{ID: "comparison",
		Cause: lang.T("The receiver computes the right signature, so it goes wrong afterwards: in the comparison (a prefix left on one side), or in the check of the timestamp."),
		Fix:   lang.T("Compare the two signatures in the same form, with any prefix removed from both. Then check the timestamp's unit and the clock.")}
}

// mistakesYielding finds one mistake, or else a key mistake together with another, that gives a digest.
func (e *explainer) mistakesYielding(webhook Webhook, digest []byte) []dialect.Mistake {
	scheme, request := webhook.Provider.Scheme, webhook.Request.Request
	yields := func(g guess) bool {
		if e.budget -= len(g.request.Body); e.budget <= 0 {
			return false
		}
		computed, err := g.Scheme.Compute(g.Seen(g.request), g.Key)
		return err == nil && bytes.Equal(computed, digest)
	}
	key := dialect.Key{Secret: e.Secret}
	if e.Secret == "" {
		key = webhook.known.StandIn // an empty key can be found without the secret
	}
	first := guesses(scheme, key, request)
	for _, other := range e.otherSecret(webhook.Provider) {
		first = append(first, guess{other.Mistake, request})
	}
	if at := slices.IndexFunc(first, yields); at >= 0 {
		return []dialect.Mistake{first[at].Mistake}
	}
	for _, one := range first {
		if !strings.HasPrefix(one.ID, "key-") {
			continue
		}
		for _, another := range guesses(one.Scheme, one.Key, request) {
			if !strings.HasPrefix(another.ID, "key-") && yields(another) {
				return []dialect.Mistake{one.Mistake, another.Mistake}
			}
		}
	}
	return nil
}

func guesses(scheme dialect.Scheme, key dialect.Key, request wire.Request) []guess {
	var all []guess
	for _, mistake := range scheme.Mistakes(key) {
		all = append(all, guess{mistake, restamped(request, scheme, mistake.Scheme.Timestamp.Format.Format)})
	}
	withBody := func(id string, body []byte, cause lang.Text) {
		seen := request
		seen.Body = body
		all = append(all, guess{dialect.Mistake{ID: id, Cause: cause, Fix: dialect.RawBodyAdvice(), Scheme: scheme, Key: key}, seen})
	}
	withBody("body-empty", nil, lang.T("The receiver signs an empty body: something read the request before it did."))
	withBody("body-object", []byte("[object Object]"), lang.T("The receiver signs the text [object Object]: its body was already parsed."))
	withBody("body-undefined", []byte("undefined"), lang.T("The receiver signs the text undefined: its raw body was never kept."))
	withBody("body-final-newline", append(bytes.Clone(request.Body), '\n'), lang.T("The receiver adds a final newline to the body, as echo does."))
	misread := lang.T("The receiver turns the body into text in the wrong encoding, which changes its accents.")
	if decoded, err := charmap.ISO8859_1.NewDecoder().Bytes(request.Body); err == nil {
		withBody("body-encoding", decoded, misread)
	}
	if encoded, err := charmap.ISO8859_1.NewEncoder().Bytes(request.Body); err == nil {
		withBody("body-encoding", encoded, misread)
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05.000000-07:00", "2006-01-02T15:04:05.000-07:00"} {
		all = append(all, guess{dialect.Mistake{
			ID: "timestamp-reformatted", Scheme: scheme, Key: key,
			Cause: lang.T("The receiver parses the timestamp and signs it written another way."), Fix: lang.T("Sign the timestamp exactly as it came."),
		}, restamped(request, scheme, func(at time.Time) string { return at.UTC().Format(layout) })})
	}
	return all
}

// restamped returns request with its timestamp written another way.
func restamped(request wire.Request, scheme dialect.Scheme, write func(time.Time) string) wire.Request {
	stamp := scheme.Timestamp
	at, err := stamp.Parse(stamp.Place.First(request))
	if err != nil || write(at) == stamp.Format.Format(at) {
		return request
	}
	request.Headers = request.Headers.Clone()
	stamp.Place.Write(&request, write(at))
	return request
}
