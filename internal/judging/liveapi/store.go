package liveapi

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/paydrill/paydrill/internal/provider/books"
	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// keptEvents bounds the memory of a long load test.
const keptEvents = 10_000

// memory is the run's books. The Server's mutex guards it.
type memory struct {
	// payments holds each one under its own id, and under any other that does not follow from it.
	payments map[string]*kept
	// opened, events and objects are oldest first.
	opened []*kept
	events []dialect.Message
	// eventAt holds each event's place among all that there have been, of which the first are forgotten.
	eventAt   map[string]int
	forgotten int
	objects   []saved
	replies   map[string]dialect.FirstReply
}

type kept struct {
	dialect.Entry
	// changed says that the app has changed it since the run last did.
	changed bool
	// hold, if set, holds its lookups until it is closed.
	hold              chan struct{}
	lookups, failures int
}

type saved struct {
	id     string
	object json.RawMessage
}

func (s *Server) keep(entry dialect.Entry) *kept {
	payment := s.payments[entry.ID]
	if payment == nil || payment.ID != entry.ID {
		payment = &kept{}
		s.payments[entry.ID], s.opened = payment, append(s.opened, payment)
	}
	for _, id := range s.provider.GivenIDs(entry.Payment) {
		s.payments[id] = cmp.Or(s.payments[id], payment)
	}
	payment.Entry = entry
	return payment
}

func (s *Server) apply(lead dialect.Message) {
	if payment := s.payments[lead.PaymentID]; payment != nil {
		if payment.Payment = lead.Payment; s.provider.API.Lookup != nil {
			payment.Record = s.provider.API.Lookup.After(payment.Record, lead)
		}
	}
}

func (s *Server) noteEvents(messages []dialect.Message) {
	for _, message := range messages {
		s.eventAt[message.EventID], s.events = s.forgotten+len(s.events), append(s.events, message)
		if len(s.events) > keptEvents {
			delete(s.eventAt, s.events[0].EventID)
			s.events, s.forgotten = s.events[1:], s.forgotten+1
		}
	}
}

// Open makes a payment known, as one to which nothing has happened.
func (s *Server) Open(payment books.Payment) {
	entry := s.provider.NewEntry(payment)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.keep(entry)
}

// Apply makes the API agree with the message that leads a fact.
func (s *Server) Apply(lead dialect.Message) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.apply(lead)
}

// Announce makes a payment known, as it stands after a message.
func (s *Server) Announce(message dialect.Message) {
	entry := dialect.Entry{Payment: message.Payment}
	if entry.ID = message.PaymentID; s.provider.API.Lookup != nil {
		entry.Record = s.provider.RecordAfter(message)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.keep(entry)
	s.noteEvents([]dialect.Message{message})
}

// Authentic lets the app read events back by their ids.
func (s *Server) Authentic(messages ...dialect.Message) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.noteEvents(messages)
}

// Changed returns a payment if the app has changed it, as by a refund, since this was last asked.
func (s *Server) Changed(id string) (_ books.Payment, changed bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	payment := s.payments[id]
	if payment == nil || !payment.changed {
		return books.Payment{}, false
	}
	payment.changed = false
	return payment.Payment, true
}

// store is the dialect.Store of one call, which holds the Server's mutex. It notes what the call did.
type store struct {
	*Server
	// asked says that it looked for a payment or an event, and read lists the payments that it found.
	asked bool
	read  []*kept
	made  []*kept
	// attempted is a payment whose money it asked to move.
	attempted *kept
	told      []dialect.Message
}

func (c *store) Put(payment books.Payment) (dialect.Entry, error) {
	entry, known := c.provider.NewEntry(payment), c.payments[payment.ID]
	if known != nil && len(known.Facts) > 0 {
		entry.Facts, entry.Record = known.Facts, known.Record
	}
	put := c.keep(entry)
	if put.changed = true; known == nil {
		c.made = append(c.made, put)
	}
	return entry, nil
}

func (c *store) Find(id string) (dialect.Entry, error) {
	c.asked = true
	for _, id := range append([]string{id}, c.provider.PaymentIDsIn(id)...) {
		if payment := c.payments[id]; payment != nil {
			return c.reading(payment), nil
		}
	}
	if c.stranger != nil {
		if within := c.provider.PaymentIDsIn(id); len(within) > 0 && !c.provider.Envelope.NumericPaymentIDs { // a number is taken as it is
			id = within[0]
		}
		return c.stranger(id), nil
	}
	return dialect.Entry{}, dialect.NoSuch("payment", id)
}

func (c *store) reading(payment *kept) dialect.Entry {
	if !slices.Contains(c.read, payment) {
		c.read = append(c.read, payment)
	}
	return payment.Entry
}

func (c *store) List(reference string) (entries []dialect.Entry, _ error) {
	c.asked = c.asked || reference != ""
	for _, payment := range slices.Backward(c.opened) {
		switch {
		case len(entries) == dialect.MaxListed:
			return entries, nil
		case reference == "":
			entries = append(entries, payment.Entry)
		case reference == payment.Reference:
			entries = append(entries, c.reading(payment))
		}
	}
	return entries, nil
}

func (c *store) Happen(payment books.Payment, fact books.Fact) (dialect.Entry, error) {
	event, _ := c.provider.EventFor(fact.Outcome, payment.Kind)
	if err := c.provider.Allows(payment, fact); err != nil {
		return dialect.Entry{}, dialect.Invalid("%v", err)
	}
	telling, err := c.provider.Tell(payment, dialect.Happening{Event: event, Sum: fact.Sum})
	if err != nil {
		return dialect.Entry{}, err
	}
	_, _ = c.Put(payment) // it cannot fail
	c.apply(telling.Lead)
	c.noteEvents(telling.Messages)
	c.told = append(c.told, telling.Messages...)
	return c.payments[payment.ID].Entry, nil
}

// Attempt leaves the payment open, since what becomes of it is the run's to say. Where the provider
// settles within the call, as for a card, a race is played here, so that the answer tells its outcome.
func (c *store) Attempt(payment books.Payment, usual ...dialect.Step) (dialect.Entry, error) {
	entry, err := c.Put(payment)
	if c.attempted = c.payments[payment.ID]; c.checkout == nil || len(usual) == 0 || usual[0].After > 0 {
		return entry, err
	}
	if event, _ := c.provider.Event(usual[0].Event); event.Outcome == books.Settled {
		race := c.checkout.note(c, false)
		if c.made = nil; race != nil {
			c.mutex.Unlock()
			race()
			c.mutex.Lock()
		}
	}
	return c.attempted.Entry, err
}

func (c *store) Save(id string, object json.RawMessage) error {
	if at := slices.IndexFunc(c.objects, func(each saved) bool { return each.id == id }); at >= 0 {
		c.objects[at].object = object
	} else {
		c.objects = append(c.objects, saved{id, object})
	}
	return nil
}

func (c *store) Saved(id string) (objects []json.RawMessage, _ error) {
	for _, each := range slices.Backward(c.objects) {
		if (id == "" || id == each.id) && len(objects) < dialect.MaxListed {
			objects = append(objects, each.object)
		}
	}
	return objects, nil
}

func (c *store) Event(id string) (dialect.StoredEvent, error) {
	at, known := c.eventAt[id]
	if c.asked = true; !known {
		return dialect.StoredEvent{}, dialect.NoSuch("event", id)
	}
	message := c.events[at-c.forgotten]
	if payment := c.payments[message.PaymentID]; payment != nil {
		c.reading(payment)
	}
	return dialect.StoredEvent{Message: message}, nil
}

func (c *store) LatestEvents() (events []dialect.StoredEvent, _ error) {
	for _, message := range slices.Backward(c.events[max(0, len(c.events)-dialect.MaxListed):]) {
		events = append(events, dialect.StoredEvent{Message: message})
	}
	return events, nil
}
