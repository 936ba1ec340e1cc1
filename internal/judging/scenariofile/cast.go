package scenariofile

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
)

// role is one event of a scenario, as the provider knows it.
type role struct {
	name, payment string
	// called is the outcome or the event's name by which the step that described it asked for it.
	called    string
	happening dialect.Happening
	// all asks for every event of the fact.
	all            bool
	refund         string
	happened, sent bool
}

// cast is a scenario's names, resolved for one provider.
type cast struct {
	provider *dialect.Provider
	roles    []*role
	// terms holds what each payment's first event decides, by the payment's name.
	terms map[string]*terms
	// byStep lists the events that each step is about.
	byStep [][]*role
}

// Fits says why the scenario cannot be played with a provider, if it cannot.
func (s *Scenario) Fits(provider *dialect.Provider) error {
	_, err := s.cast(provider)
	return err
}

// ErrorAt places an error at one of the file's top keys.
func (s *Scenario) ErrorAt(key string, err error) error { return s.place(err, key) }

func (s *Scenario) cast(provider *dialect.Provider) (*cast, error) {
	if s.Provider != "" && word(s.Provider) != word(provider.Name) {
		return nil, s.ErrorAt("provider", lang.Errorf("this scenario is for %s, and the run is for %s", s.Provider, provider.Name))
	}
	c := &cast{provider: provider, terms: map[string]*terms{}}
	for i, step := range s.Steps {
		roles, err := c.resolve(step)
		if err != nil {
			return nil, s.place(err, "steps", i)
		}
		c.byStep = append(c.byStep, roles)
	}
	for i, step := range s.Steps {
		if err := c.checkOrder(step); err != nil {
			return nil, s.place(err, "steps", i)
		}
	}
	return c, nil
}

func (c *cast) resolve(step Step) ([]*role, error) {
	provider, verb := c.provider, step.verb()
	switch {
	case verb == "expect":
		roles, err := c.expected(step.payment(), *step.Expect)
		return roles, at(verb, err)
	case verb == "lookup" && provider.API.Lookup == nil:
		return nil, at(verb, lang.Errorf("%s has no payment lookup", provider.Name))
	case (step.Key == NoKey || step.Key == Register) && !provider.UnsignedBeforeKey:
		return nil, at(verb, lang.Errorf("%s always has a key, so it can only rotate", provider.Name))
	case step.How == delivery.Stale && provider.Scheme.Timestamp.Window == 0:
		return nil, at("how", lang.Errorf("%s's timestamps never go stale", provider.Name))
	case word(step.Retry) == Unaccepted:
		return nil, nil
	}
	var roles []*role
	for _, name := range step.Names() {
		role, err := c.roleIn(step, name)
		if err != nil {
			return nil, err
		}
		roles = append(roles, role)
	}
	return roles, nil
}

// roleIn finds or makes the event that a step names, and checks that the step can be done to it.
func (c *cast) roleIn(step Step, name string) (*role, error) {
	verb := step.verb()
	event, unknown := c.event(step.payment(), name)
	found := c.find(step.payment(), cmp.Or(step.As, name))
	var err error
	switch again := verb == "retry" || verb == "repeat"; {
	case found == nil && unknown != nil:
		err = unknown
	case again && (found == nil || !found.sent):
		err = lang.Errorf("%s has not been sent for payment %s yet; emit it first", name, step.payment())
	case found == nil:
		if found, err = c.add(step, name, event); err != nil {
			return nil, err
		}
	case verb == "emit" && found.sent, verb == "happen" && found.happened:
		err = lang.Errorf("payment %s already has %s; use repeat or retry to send it again, or \"as\" to name a second one", step.payment(), name)
	case step.Variant != "" && word(step.Variant) != word(found.happening.Variant.Name), step.Body != "", step.Set != nil,
		step.Events != "" && !found.all, step.Refund != "", step.describesOrder():
		err = lang.Errorf("an earlier step already fixed the payload of %s; describe it there", name)
	}
	if err != nil {
		return nil, at(verb, err)
	}
	found.happened = found.happened || verb != "forge"
	found.sent = found.sent || verb != "forge" && verb != "happen"
	return found, nil
}

// event reads an outcome as the event of the payment's own kind.
func (c *cast) event(payment, name string) (dialect.Event, error) {
	if event, ok := c.provider.EventFor(books.Outcome(word(name)), c.kind(payment)); ok {
		return event, nil
	}
	if event, err := c.provider.Event(name); err == nil {
		return event, nil
	}
	choices := c.provider.EventNames()
	for _, role := range c.roles {
		if role.payment == payment && !slices.Contains(choices, role.name) {
			choices = append(choices, role.name)
		}
	}
	return dialect.Event{}, suggest.Unknown(lang.T("%s event", c.provider.Name), name, choices)
}

func (c *cast) find(payment, name string) *role {
	if event, err := c.event(payment, name); err == nil {
		name = event.Name
	}
	for _, role := range c.roles {
		if role.payment == payment && word(role.name) == word(name) {
			return role
		}
	}
	return nil
}

func (c *cast) add(step Step, called string, event dialect.Event) (_ *role, err error) {
	payment := step.payment()
	if known := c.terms[payment]; known != nil && known.kind != event.Kind {
		return nil, at(step.verb(), lang.Errorf("payment %s is a %s, and %s is for a %s; give this step another payment", payment, known.kind, event.Name, event.Kind))
	}
	if _, err := c.event(payment, step.As); err == nil {
		return nil, at("as", lang.Errorf("%s is already the name of an event; choose a word of your own, such as second", step.As))
	}
	added := &role{name: cmp.Or(strings.TrimSpace(step.As), event.Name), payment: payment, called: called, all: step.Events != "", refund: step.Refund}
	if added.happening, err = c.payload(step, event); err != nil {
		return nil, err
	}
	switch _, err := c.provider.GoesAlone(called, added.happening, books.Payment{}, added.all); {
	case err != nil:
		return nil, at(step.verb(), err)
	case event.Muted && !c.provider.Hears(event.Kind, append(event.Prelude(), event.Outcome)...):
		return nil, at(step.verb(), lang.Errorf("--events leaves out every event that tells of %s", called))
	case step.Refund != "" && event.Outcome != books.Reversed:
		return nil, at("refund", lang.Errorf("refund is the sum of a reversal, and this event is %s", event.Name))
	case step.Refund != "" && !c.provider.Life.PartialRefunds:
		return nil, at("refund", lang.Errorf("%s refunds only whole payments, so leave the sum out", c.provider.Name))
	}
	c.roles = append(c.roles, added)
	return added, c.noteTerms(step, event)
}

// payload describes an event with the step's own changes, which are sent as written.
func (c *cast) payload(step Step, event dialect.Event) (happening dialect.Happening, err error) {
	variant, err := event.Variant(step.Variant)
	if err != nil {
		return happening, at("variant", err)
	}
	if step.Body != "" {
		if variant.Body, variant.Verbatim, variant.Holes = []byte(step.Body), true, false; !json.Valid(variant.Body) || c.provider.PaymentIDIn(variant.Body) == "" {
			return happening, at("body", lang.Errorf("the body must be JSON with the payment's id at %s", c.provider.Envelope.Fields.PaymentID))
		}
	}
	happening = dialect.Happening{Event: event, Variant: variant}
	for _, path := range slices.Sorted(maps.Keys(step.Set)) {
		value, _ := json.Marshal(step.Set[path]) // it came from YAML, so it encodes
		happening.Edits = append(happening.Edits, dialect.Edit{Path: path, Typed: string(value)})
		if variant.Body, err = happening.Edits[len(happening.Edits)-1].Apply(variant.Body); err != nil {
			return happening, at("set", at(path, err))
		}
	}
	return happening, nil
}

// expected returns the events whose attempts and status an expectation is about.
func (c *cast) expected(payment string, expect Expect) ([]*role, error) {
	if c.terms[payment] == nil && (word(expect.Event) != AllEvents || len(c.terms) == 0 || expect.probes() || expect.Response != "" || expect.Sink != nil) {
		return nil, lang.Errorf("nothing has happened to payment %s yet; the payments so far are: %s", payment, cmp.Or(strings.Join(slices.Sorted(maps.Keys(c.terms)), ", "), "none"))
	}
	if err := c.checkOutcomes(payment, expect); err != nil {
		return nil, err
	}
	var last *role
	for _, roles := range c.byStep {
		for _, role := range roles {
			if role.payment == payment && role.sent {
				last = role
			}
		}
	}
	switch name := word(expect.Event); {
	case expect.Attempts == nil && expect.Status == "":
		return nil, nil
	case name == AllEvents:
		if sent := slices.DeleteFunc(slices.Clone(c.roles), func(r *role) bool { return !r.sent }); len(sent) > 0 {
			return sent, nil
		}
	case name != "" && c.find(payment, name) == nil:
		return nil, at("event", lang.Errorf("payment %s has no event %q so far", payment, expect.Event))
	case name != "":
		return []*role{c.find(payment, name)}, nil
	case last != nil:
		return []*role{last}, nil
	}
	return nil, lang.Errorf("no event has been sent yet, so none has attempts or a status")
}

func (c *cast) checkOutcomes(payment string, expect Expect) error {
	for key, items := range map[string][]string{
		"like": {expect.Like}, "state-like": {expect.StateLike},
		"effects": expect.Effects, "effects-at-most": expect.AtMost, "effects-at-least": expect.AtLeast,
	} {
		for _, item := range items {
			_, notNumber := strconv.ParseUint(item, 10, 16)
			if item == "" || word(item) == Nothing || key == "like" && word(item) == Books || notNumber == nil && strings.HasPrefix(key, "effects") {
				continue
			}
			if _, err := c.event(payment, item); err != nil {
				return at(key, lang.Errorf("%w, or %s", err, Nothing))
			}
		}
	}
	return nil
}
