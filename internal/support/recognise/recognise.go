// Package recognise tells which provider a request is from.
package recognise

import (
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// Provider is a provider with what is worked out once to recognise its requests.
type Provider struct {
	*dialect.Provider
	// AllEvents has the test event too, and Types holds the type of each as a body spells it.
	AllEvents []dialect.Event
	Types     []string
	// StandIn is a key of the right kind, where the provider's is a shared secret.
	StandIn dialect.Key
	// SignatureSize is in bytes, or 0 where it depends on the key.
	SignatureSize int

	reader func() *dialect.Recogniser
}

// Study prepares providers to be recognised.
func Study(providers []*dialect.Provider) []*Provider {
	var all []*Provider
	for _, provider := range providers {
		known := &Provider{Provider: provider, AllEvents: provider.Events, reader: sync.OnceValue(provider.Recogniser)}
		if provider.TestEvent != nil {
			known.AllEvents = append(slices.Clip(provider.Events), *provider.TestEvent)
		}
		for _, event := range known.AllEvents {
			for _, variant := range event.Variants {
				if kind := Field(variant.Body, provider.Envelope.Fields.Type); kind != "" && !slices.Contains(known.Types, kind) {
					known.Types = append(known.Types, kind)
				}
			}
		}
		if provider.Scheme.Algorithm.Shared() {
			known.StandIn, _ = provider.Scheme.NewKey() // only making a key pair can fail
			signature, _ := provider.Scheme.Compute(wire.Request{}, known.StandIn)
			known.SignatureSize = len(signature)
		}
		all = append(all, known)
	}
	return all
}

// Read is the provider's own, without studying its samples each time.
func (p *Provider) Read(body []byte) dialect.Content { return p.reader().Read(body) }

// Knows reports whether a body has one of the provider's event types.
func (p *Provider) Knows(body []byte) bool {
	return slices.Contains(p.Types, Field(body, p.Envelope.Fields.Type))
}

// Signed reports whether a request carries something in the shape of the provider's signatures.
func (p *Provider) Signed(request wire.Request) bool {
	return slices.ContainsFunc(p.Scheme.Signatures(request), p.WellFormed)
}

// WellFormed reports whether an encoded signature could be one of the provider's.
func (p *Provider) WellFormed(encoded string) bool {
	const smallestFromAPair = 64
	signature, err := p.Scheme.Encoding.Decode(encoded)
	if p.SignatureSize == 0 {
		return err == nil && len(signature) >= smallestFromAPair
	}
	return err == nil && len(signature) == p.SignatureSize
}

// A strong clue is enough by itself to name a provider; weak ones add up, and break ties.
const (
	weakClue   = 1
	strongClue = 3
)

// Best returns the provider with the most clues in a request, the first of equals, or nil if none has enough.
func Best(providers []*Provider, request wire.Request) *Provider {
	var best *Provider
	most := strongClue - 1
	for _, provider := range providers {
		if clues := provider.clues(request); clues > most {
			best, most = provider, clues
		}
	}
	return best
}

// Contradicts reports whether a request has a strong clue to p that it lacks for another provider.
func (p *Provider) Contradicts(other *Provider, request wire.Request) bool {
	return !other.Signed(request) && (p.Signed(request) || p.Knows(request.Body) && !other.Knows(request.Body) && !Present(other.Scheme.Signature[0], request))
}

func (p *Provider) clues(request wire.Request) (total int) {
	count := func(weight int, holds bool) {
		if holds {
			total += weight
		}
	}
	count(strongClue, p.Signed(request))
	count(strongClue, p.Knows(request.Body))
	for _, place := range append(slices.Clip(p.Scheme.Signature), p.Scheme.Timestamp.Place, p.Scheme.KeyID) {
		count(weakClue, Present(place, request))
	}
	for name, template := range p.Envelope.Headers {
		value := request.Headers.Get(name)
		count(weakClue, value != "" && (value == string(template) || strings.Contains(string(template), "{")))
	}
	count(weakClue, Field(request.Body, p.Envelope.Fields.PaymentID) != "")
	return total
}

// Present is true also for a header whose value lacks the place's prefix.
func Present(place dialect.Place, request wire.Request) bool {
	if place.Field != "" || place.Separator != "" {
		return place.First(request) != ""
	}
	return place.Header != "" && request.Headers.Get(place.Header) != ""
}

// Field reads a path that a provider may not have.
func Field(body []byte, path string) string {
	if path == "" {
		return ""
	}
	return gjson.GetBytes(body, path).String()
}
