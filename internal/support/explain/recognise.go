package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/support/capture"
)

// Webhook is a captured request and the provider that it is from.
type Webhook struct {
	capture.Request
	Number   int
	Provider *dialect.Provider
	known    *knownProvider
}

// knownProvider is a provider with what is worked out once to recognise its requests.
type knownProvider struct {
	*dialect.Provider
	samples []sample
	// standIn is a key of the right kind, where the provider's is a shared secret.
	standIn dialect.Key
	// signatureSize is in bytes, or 0 where it depends on the key.
	signatureSize int
}

type sample struct {
	event   dialect.Event
	variant dialect.Variant
	kind    string // the value of the body's type field
	leaves  map[string]string
}

func study(providers []*dialect.Provider) []*knownProvider {
	var all []*knownProvider
	for _, provider := range providers {
		known := &knownProvider{Provider: provider}
		events := provider.Events
		if provider.TestEvent != nil {
			events = append(slices.Clip(events), *provider.TestEvent)
		}
		for _, event := range events {
			for _, variant := range event.Variants {
				known.samples = append(known.samples, sample{event, variant, field(variant.Body, provider.Envelope.Fields.Type), leavesOf(variant.Body)})
			}
		}
		if provider.Scheme.Algorithm.Shared() {
			known.standIn, _ = provider.Scheme.NewKey() // only making a key pair can fail
			signature, _ := provider.Scheme.Compute(wire.Request{}, known.standIn)
			known.signatureSize = len(signature)
		}
		all = append(all, known)
	}
	return all
}

// A strong clue is enough by itself to name a provider; weak ones add up, and break ties.
const (
	weakClue   = 1
	strongClue = 3
)

func recognise(providers []*knownProvider, request wire.Request, alone bool) *knownProvider {
	if alone && len(providers) == 1 {
		return providers[0]
	}
	var best *knownProvider
	most := strongClue - 1
	for _, provider := range providers {
		if clues := provider.clues(request); clues > most {
			best, most = provider, clues
		}
	}
	return best
}

func (p *knownProvider) clues(request wire.Request) (total int) {
	count := func(weight int, holds bool) {
		if holds {
			total += weight
		}
	}
	scheme, fields := p.Scheme, p.Envelope.Fields
	count(strongClue, slices.ContainsFunc(scheme.Signatures(request), p.wellFormed))
	for _, place := range append(slices.Clip(scheme.Signature), scheme.Timestamp.Place, scheme.KeyID) {
		count(weakClue, present(place, request))
	}
	for name, template := range p.Envelope.Headers {
		value := request.Headers.Get(name)
		count(weakClue, value != "" && (value == string(template) || strings.Contains(string(template), "{")))
	}
	kind := field(request.Body, fields.Type)
	count(strongClue, kind != "" && slices.ContainsFunc(p.samples, func(s sample) bool { return s.kind == kind }))
	count(weakClue, field(request.Body, fields.PaymentID) != "")
	return total
}

// wellFormed reports whether an encoded signature could be one of the provider's.
func (p *knownProvider) wellFormed(encoded string) bool {
	const smallestFromAPair = 64
	signature, err := p.Scheme.Encoding.Decode(encoded)
	if p.signatureSize == 0 {
		return err == nil && len(signature) >= smallestFromAPair
	}
	return err == nil && len(signature) == p.signatureSize
}

// present is true also for a header whose value lacks the place's prefix.
func present(place dialect.Place, request wire.Request) bool {
	if place.Field != "" || place.Separator != "" {
		return place.First(request) != ""
	}
	return place.Header != "" && request.Headers.Get(place.Header) != ""
}

func field(body []byte, path string) string {
	if path == "" {
		return ""
	}
	return gjson.GetBytes(body, path).String()
}

// Subject reads the event and its ids.
func (w Webhook) Subject() Subject {
	fields := w.Provider.Envelope.Fields
	subject := Subject{Event: field(w.Body, fields.Type), EventID: field(w.Body, fields.EventID), PaymentID: w.Provider.PaymentIDIn(w.Body)}
	for name, template := range w.Provider.Envelope.Headers {
		if template == "{eventId}" && subject.EventID == "" {
			subject.EventID = w.Headers.Get(name)
		}
	}
	if nearest, exact, ok := w.known.nearestSample(w.Body); ok {
		subject.Event, subject.Outcome = nearest.event.Name, string(nearest.event.Outcome)
		if exact {
			subject.Variant = nearest.variant.Name
		}
	}
	return subject
}

// nearestSample finds the variant that a body is most like, and says whether it has the very
// same fields. It fails where events with different outcomes fit equally well.
func (p *knownProvider) nearestSample(body []byte) (nearest sample, exact, ok bool) {
	kind, leaves := field(body, p.Envelope.Fields.Type), leavesOf(body)
	var most, fewest int
	found := false
	for _, candidate := range p.samples {
		if candidate.kind != kind {
			continue
		}
		shared, equal := 0, 0
		for path, value := range candidate.leaves {
			if ours, has := leaves[path]; has && (ours == "null") == (value == "null") {
				shared++
				if ours == value {
					equal++
				}
			}
		}
		differing := len(leaves) + len(candidate.leaves) - 2*shared
		switch likeness := equal - 2*differing; {
		case !found || likeness > most:
			nearest, most, fewest, found, ok = candidate, likeness, differing, true, true
		case likeness == most && candidate.event.Outcome != nearest.event.Outcome:
			ok = false
		}
	}
	return nearest, fewest == 0, ok
}

// leavesOf maps the paths in a body to their JSON, to the depth at which variants differ.
func leavesOf(body []byte) map[string]string {
	const deepest = 4
	leaves := map[string]string{}
	var walk func(value gjson.Result, path string, depth int)
	walk = func(value gjson.Result, path string, depth int) {
		if !value.IsObject() || depth == deepest {
			leaves[path] = value.Raw
			return
		}
		value.ForEach(func(key, child gjson.Result) bool {
			walk(child, path+"."+key.Str, depth+1)
			return true
		})
	}
	walk(gjson.ParseBytes(body), "", 0)
	return leaves
}

// Retries groups the webhooks by the event that they carry, each group in the order of arrival.
func (f Found) Retries() [][]Webhook {
	var groups [][]Webhook
	index := map[string]int{}
	for _, webhook := range f.Webhooks {
		key := strings.TrimSpace(webhook.Provider.Rules.DedupeKey.From(webhook.Request.Request))
		if key == "" {
			key = string(webhook.Body)
		}
		key = webhook.Provider.Name + " " + key
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], webhook)
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b Webhook) int { return a.Received.Compare(b.Received.Time) })
	}
	return groups
}

// Record is a dump and the provider that it is from.
type Record struct {
	capture.Dump
	Provider *dialect.Provider
	known    *knownProvider
}

func recogniseDump(providers []*knownProvider, dump capture.Dump) (Record, error) {
	for _, provider := range providers {
		if slices.ContainsFunc(provider.samples, func(s sample) bool { return s.event.Name == dump.Event }) {
			return Record{dump, provider.Provider, provider}, nil
		}
	}
	if len(providers) == 1 {
		return Record{dump, providers[0].Provider, providers[0]}, nil
	}
	return Record{}, fmt.Errorf("no provider has an event called %.80q; name the provider with --provider", dump.Event)
}
