package dialect

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
)

// Scheme is how a provider signs.
type Scheme struct {
	Algorithm Algorithm
	Secret    SecretFormat
	// Signed gives the signed bytes: what Template.From knows, {timestamp} and {secret}.
	Signed Template
	// OmitAfter ends each part of Signed. A part is left out if it is of a header or a parameter that the request lacks.
	OmitAfter string
	Encoding  Encoding
	// UpperCase writes a hex signature in capitals. Either case verifies.
	UpperCase bool
	// Signature lists each place that the signature goes. The first is the one that is read.
	Signature []Place
	Timestamp Timestamp
	KeyID     Place
	// Overlap is how long after a rotation the old key signs too, so that a request carries
	// several signatures. Zero means that it never does.
	Overlap time.Duration
	Decoy   Decoy
}

// Decoy is an item that follows the signatures of a test event, and looks like one.
type Decoy struct {
	Prefix string
	// LiveField is where a body says that it is no test.
	LiveField string
}

// Stamped reports whether the scheme sends a timestamp.
func (s Scheme) Stamped() bool { return !s.Timestamp.Place.IsZero() }

// Sign returns a copy of request, stamped with the given moment and signed by each key.
func (s Scheme) Sign(request wire.Request, at time.Time, keys ...Key) (wire.Request, error) {
	request.Headers = request.Headers.Clone()
	if s.Stamped() {
		s.Timestamp.Place.Write(&request, s.Timestamp.Format.Format(at))
	}
	err := s.Seal(&request, keys...)
	return request, err
}

// Seal signs request in place, with whatever timestamp it has.
func (s Scheme) Seal(request *wire.Request, keys ...Key) error {
	signatures := make([]string, len(keys))
	for i, key := range keys {
		signature, err := s.Compute(*request, key)
		if err != nil {
			return err
		}
		signatures[i] = s.Encoding.Encode(signature)
	}
	if !s.KeyID.IsZero() && len(keys) > 0 {
		s.KeyID.Write(request, keys[0].ID)
	}
	s.WriteSignature(request, signatures...)
	return nil
}

// WriteSignature puts encoded signatures wherever they go; with none, it removes them.
func (s Scheme) WriteSignature(request *wire.Request, signatures ...string) {
	if s.UpperCase && s.Encoding == Hex {
		signatures = slices.Clone(signatures)
		for i, signature := range signatures {
			signatures[i] = strings.ToUpper(signature)
		}
	}
	for _, place := range s.Signature {
		place.Write(request, signatures...)
	}
	if s.Decoy.Prefix == "" {
		return
	}
	place := s.Signature[0]
	place.Prefix = s.Decoy.Prefix
	if place.Write(request); len(signatures) > 0 && field(request.Body, s.Decoy.LiveField) != "true" {
		fake := sha256.Sum256([]byte(signatures[0]))
		place.Write(request, s.Encoding.Encode(fake[:]))
	}
}

// Signatures returns the encoded signatures that request carries.
func (s Scheme) Signatures(request wire.Request) []string { return s.Signature[0].Read(request) }

// SignedBytes returns what is signed. For a plain hash that includes secret, so pass a
// placeholder to show them.
func (s Scheme) SignedBytes(request wire.Request, secret string) []byte {
	return []byte(s.signedOf(request).Expand(func(name, argument string) string {
		switch name {
		case "timestamp":
			return s.Timestamp.Place.First(request)
		case "secret":
			return secret
		}
		return requestPart(request, name, argument)
	}))
}

func (s Scheme) signedOf(request wire.Request) Template {
	if s.OmitAfter == "" {
		return s.Signed
	}
	parts := slices.DeleteFunc(strings.SplitAfter(string(s.Signed), s.OmitAfter), func(part string) (missing bool) {
		Template(part).Expand(func(name, argument string) string {
			missing = missing || (name == "header" || name == "query") && requestPart(request, name, argument) == ""
			return ""
		})
		return missing
	})
	return Template(strings.Join(parts, ""))
}

// Compute returns the signature of request, not yet encoded.
func (s Scheme) Compute(request wire.Request, key Key) ([]byte, error) {
	secret, err := s.Secret.Decode(key.Secret)
	if err != nil {
		return nil, err
	}
	return s.Algorithm.sign(s.SignedBytes(request, string(secret)), secret, key)
}

// Verify reports whether any signature on request was made by key. It looks at neither
// the key id nor the age of the timestamp.
func (s Scheme) Verify(request wire.Request, key Key) bool {
	secret, err := s.Secret.Decode(key.Secret)
	if err != nil {
		return false
	}
	holds := s.Algorithm.verifier(s.SignedBytes(request, string(secret)), secret, key)
	return slices.ContainsFunc(s.Signatures(request), func(encoded string) bool {
		signature, err := s.Encoding.Decode(encoded)
		return err == nil && holds(signature)
	})
}

// Encoding is a way to write bytes as text.
type Encoding string

// The encodings. The zero value is Text.
const (
	Text   Encoding = "text"
	Hex    Encoding = "hex"
	Base64 Encoding = "base64"
)

// Encode writes data as text.
func (e Encoding) Encode(data []byte) string {
	switch e {
	case Hex:
		return hex.EncodeToString(data)
	case Base64:
		return base64.StdEncoding.EncodeToString(data)
	default:
		return string(data)
	}
}

// Decode reads what Encode wrote.
func (e Encoding) Decode(text string) ([]byte, error) {
	switch e {
	case Hex:
		return hex.DecodeString(text)
	case Base64:
		return base64.StdEncoding.DecodeString(text)
	default:
		return []byte(text), nil
	}
}
