package profile

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

// The checks stay a minute clear of a window's edge, so a shorter one cannot be judged.
const leastWindow = 2 * time.Minute

// placed is a place, and where the file says so.
type placed struct {
	dialect.Place
	at yamlfile.Value
}

func (p place) place() dialect.Place {
	return dialect.Place{Header: string(p.Header), Field: string(p.Field), Prefix: string(p.Prefix), Separator: string(p.Separator)}
}

func (b *builder) scheme() error {
	f, s := &b.file, &b.provider.Scheme
	*s = dialect.Scheme{
		Algorithm: dialect.Algorithm(f.Signature.Algorithm), Signed: dialect.Template(f.Signature.Signed),
		Encoding: f.Signature.Encoding, UpperCase: f.Signature.UpperCase, Overlap: f.Signature.Overlap, OmitAfter: string(f.Signature.OmitAfter),
		Secret:    dialect.SecretFormat{Prefix: string(f.Secret.Prefix), StripPrefix: f.Secret.StripPrefix, Encoding: f.Secret.Encoding},
		Signature: []dialect.Place{f.Signature.Place.place()},
	}
	places := []placed{{s.Signature[0], b.top.At("signature")}}
	for i, also := range f.Signature.Also {
		s.Signature = append(s.Signature, also.place())
		places = append(places, placed{also.place(), b.top.At("signature", "also", i)})
	}
	if t := f.Timestamp; t != nil {
		s.Timestamp = dialect.Timestamp{Place: t.Place.place(), Format: dialect.TimeFormat(t.Format), Window: t.Window, AllowsFuture: t.AllowFuture}
		s.Timestamp.EitherUnit = t.EitherUnit
		places = append(places, placed{s.Timestamp.Place, b.top.At("timestamp")})
	}
	if f.KeyID != nil {
		s.KeyID = f.KeyID.place()
		places = append(places, placed{s.KeyID, b.top.At("key_id")})
	}
	if f.Signature.Decoy != "" {
		settled, _ := b.provider.EventFor(books.Settled, "")
		s.Decoy = dialect.Decoy{Prefix: string(f.Signature.Decoy), LiveField: settled.Paths["live"]}
		beside := s.Signature[0]
		beside.Prefix = s.Decoy.Prefix
		places = append(places, placed{beside, b.top.At("signature", "decoy")})
	}
	b.provider.API.JWKSPath = string(f.JWKS)
	for i, place := range places {
		if err := b.checkPlace(place, places[:i]); err != nil {
			return err
		}
	}
	for _, check := range []func() error{b.checkKeys, b.checkSigned, b.checkTimes} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) checkPlace(p placed, earlier []placed) error {
	switch {
	case (p.Header == "") == (p.Field == ""):
		return p.at.Errorf("say where it goes with one of header and field")
	case p.Field != "" && p.Separator != "":
		return p.at.At("separator").Errorf("a separator divides a header, not a field")
	case p.Separator != "" && strings.Contains(p.Prefix, p.Separator):
		return p.at.At("separator").Errorf("the separator %q is also in the prefix %q, so items could not be told apart", p.Separator, p.Prefix)
	case p.Header != "" && b.sendsHeader(p.Header):
		return p.at.At("header").Errorf("%s is already among the headers; keep it in one place", p.Header)
	case p.Field != "":
		if err := b.inEveryBody(p.Field, p.at.At("field")); err != nil {
			return err
		}
	}
	for _, other := range earlier {
		apart := p.Separator != "" && p.Separator == other.Separator &&
			!strings.HasPrefix(p.Prefix, other.Prefix) && !strings.HasPrefix(other.Prefix, p.Prefix)
		if strings.EqualFold(p.Header, other.Header) && p.Field == other.Field && !apart {
			return p.at.Errorf("%s is also used at line %d; to share a header, give both the same separator and each its own prefix", p.Name(), other.at.Line)
		}
	}
	return nil
}

func (b *builder) sendsHeader(name string) bool {
	return strings.EqualFold(name, "Content-Type") ||
		slices.ContainsFunc(slices.Collect(maps.Keys(b.provider.Envelope.Headers)), func(sent string) bool { return strings.EqualFold(sent, name) })
}

func (b *builder) checkKeys() error {
	f, s := &b.file, b.provider.Scheme
	switch shared := s.Algorithm.Shared(); {
	case shared && f.JWKS != "":
		return b.top.At("jwks").Errorf("%s uses a shared secret, which is never published; remove jwks", s.Algorithm)
	case strings.Contains(string(f.JWKS), "{id}"):
		return b.top.At("jwks").Errorf("the path of a JWKS has no {id}")
	case f.KeyID != nil && f.JWKS == "":
		return b.top.At("key_id").Errorf("key_id names a published key, so it needs jwks; an id that never changes goes under headers")
	case f.KeyID == nil && f.JWKS != "":
		return b.top.At("jwks").Errorf("jwks needs key_id: where a request names the key that signed it")
	case !shared && f.Secret != secret{}:
		return b.top.At("secret").Errorf("%s signs with a key pair, which has no prefix or encoding; remove secret", s.Algorithm)
	case f.Secret.StripPrefix && f.Secret.Prefix == "":
		return b.top.At("secret", "strip_prefix").Errorf("strip_prefix needs the prefix, such as \"prefix: whsec_\"")
	case f.Secret.Prefix != "" && !f.Secret.StripPrefix && (f.Secret.Encoding == dialect.Hex || f.Secret.Encoding == dialect.Base64):
		return b.top.At("secret", "prefix").Errorf("the prefix cannot be decoded as %s with the rest; add \"strip_prefix: true\"", f.Secret.Encoding)
	case s.UpperCase && s.Encoding != dialect.Hex:
		return b.top.At("signature", "upper_case").Errorf("upper_case is for hex alone")
	}
	return nil
}

func (b *builder) checkSigned() error {
	s, at := b.provider.Scheme, b.top.At("signature", "signed")
	holes := holesOf(s.Signed)
	switch {
	case s.Algorithm.Plain() && !s.Signed.Uses("secret"):
		return at.Errorf("%s takes no key, so the signed string needs {secret}; or did you mean an HMAC, such as hmac-sha256?", s.Algorithm)
	case !s.Algorithm.Shared() && s.Signed.Uses("secret"):
		return at.Errorf("%s signs with a key pair, so there is no {secret}", s.Algorithm)
	case s.Signed.Uses("timestamp") && !s.Stamped():
		return at.Errorf("{timestamp} needs a timestamp section that says where it is sent")
	case !strings.Contains(string(s.Signed), s.OmitAfter):
		return b.top.At("signature", "omit_missing").Errorf("the signed string has no %q to end its parts", s.OmitAfter)
	case !slices.ContainsFunc(holes, func(h hole) bool { return h.name != "secret" }):
		return at.Errorf("this signs nothing of the request; use holes such as \"{timestamp}.{body}\"")
	}
	// These are written after signing, so they would break the signature.
	for _, place := range append(slices.Clone(s.Signature), s.KeyID) {
		if place.Field != "" && (s.Signed.Uses("body") || s.Signed.Uses("field:"+place.Field)) {
			return at.Errorf("%s is filled in after signing, so it cannot be signed; sign other fields with {field:PATH}", place.Field)
		}
	}
	return b.checkSent(s.Signed, at)
}

// checkSent refuses a template that reads what no request has, since that would be silently empty.
func (b *builder) checkSent(template dialect.Template, at yamlfile.Value) error {
	stamp := b.provider.Scheme.Timestamp.Place
	for _, hole := range holesOf(template) {
		_, inQuery := b.provider.Envelope.Query[hole.argument]
		switch {
		case hole.name == "header" && strings.EqualFold(hole.argument, stamp.Header):
			return at.Errorf("write {timestamp} in place of {header:%s}, and only in signature.signed", hole.argument)
		case hole.name == "header" && !b.sendsHeader(hole.argument):
			return at.Errorf("no request has the header %s; add it under headers", hole.argument)
		case hole.name == "query" && !inQuery:
			return at.Errorf("no request has the parameter %s; add it under query", hole.argument)
		}
		for _, path := range hole.paths() {
			if err := b.inSomeBody(path, at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) checkTimes() error {
	s := b.provider.Scheme
	stamp := s.Timestamp
	signed := s.Signed.Uses("timestamp") || stamp.Place.Field != "" && (s.Signed.Uses("body") || s.Signed.Uses("field:"+stamp.Place.Field))
	switch {
	case s.Stamped() && !signed:
		return b.top.At("timestamp").Errorf("the timestamp is not signed, so it proves nothing; put {timestamp} in signature.signed, or remove this section")
	case stamp.EitherUnit && stamp.Format != dialect.UnixSeconds && stamp.Format != dialect.UnixMillis:
		return b.top.At("timestamp", "either_unit").Errorf("either_unit is for %s and %s, not %s", dialect.UnixSeconds, dialect.UnixMillis, stamp.Format)
	case stamp.Window != 0 && (stamp.Window < leastWindow || stamp.Window > maxWait):
		return b.top.At("timestamp", "window").Errorf("the window is %s; it should be from %.0fm to %.0fh, as the checks stay a minute clear of its edge",
			stamp.Window, leastWindow.Minutes(), maxWait.Hours())
	case s.Overlap < 0 || s.Overlap > maxWait:
		return b.top.At("signature", "overlap").Errorf("the overlap is %s; it should be from 0 to %.0fh", s.Overlap, maxWait.Hours())
	case s.Overlap > 0 && s.Signature[0].Separator == "":
		return b.top.At("signature", "overlap").Errorf("several signatures need a header with a separator")
	}
	return nil
}

func has(body []byte, path string) bool { return gjson.GetBytes(body, path).Exists() }
