package liveapi

import (
	"slices"

	"github.com/paydrill/paydrill/internal/provider/books"
)

// Created is a payment that the app made through the API.
type Created struct {
	books.Payment
	// Moves says that the call asked for its money to be moved, so that an outcome may come at any moment.
	Moves bool
	// Vague says that the call could not be read, so that only the id is the app's.
	Vague bool
}

// checkout is a prepare call that is under way.
type checkout struct {
	made []*kept
	// moved and vague are among those made.
	moved, vague *kept
	onMove       func(Created)
}

// CanCreate reports whether an app can make a payment through the API.
func (s *Server) CanCreate() bool { return s.provider.API.Creates() }

// Watch runs a prepare call, and returns the payments that the app made meanwhile, oldest first. Nothing
// says whose call made a payment, so calls to Watch take turns. onMove may be nil; it is called once,
// before the answer to a call that moves money is sent.
func (s *Server) Watch(prepare func(), onMove func(Created)) (created []Created) {
	s.watching.Lock()
	defer s.watching.Unlock()
	watched := &checkout{onMove: onMove}
	s.mutex.Lock()
	s.checkout = watched
	s.mutex.Unlock()

	defer func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.checkout = nil
		for _, payment := range watched.made {
			created = append(created, watched.created(payment))
		}
	}()
	prepare()
	return nil
}

func (c *checkout) created(payment *kept) Created {
	payment.changed = false
	return Created{Payment: payment.Payment, Moves: payment == c.moved, Vague: payment == c.vague}
}

// note returns what is to be done before the call is answered, if anything.
func (c *checkout) note(call *store, vague bool) func() {
	if c.made = append(c.made, call.made...); !slices.Contains(c.made, call.attempted) {
		return nil
	}
	if c.moved = call.attempted; vague {
		c.vague = call.attempted
	}
	onMove, created := c.onMove, c.created(c.moved)
	if c.onMove = nil; onMove == nil {
		return nil
	}
	return func() { onMove(created) }
}

// owns reports whether a read is the prepare call's own, and so no part of handling an event.
func (c *checkout) owns(read []*kept) bool {
	return c != nil && !slices.ContainsFunc(read, func(payment *kept) bool { return !slices.Contains(c.made, payment) || len(payment.Facts) > 0 })
}
