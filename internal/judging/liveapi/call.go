package liveapi

import (
	"errors"
	"net/http"
	"slices"

	"github.com/paydrill/paydrill/internal/provider/dialect"
)

// outcome is a call's answer, and what must come before and after it is sent.
type outcome struct {
	reply dialect.Reply
	err   error
	holds []chan struct{}
	// before is optional.
	before func()
	told   []dialect.Message
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, route dialect.Route) {
	call, err := s.provider.ReadCall(r)
	result := outcome{err: err}
	if err == nil {
		result = s.answer(call, route)
	}
	for _, hold := range result.holds {
		if hold != nil {
			select {
			case <-hold:
			case <-r.Context().Done():
			}
		}
	}
	if result.before != nil {
		result.before()
	}
	if result.err != nil {
		refusal, refused := errors.AsType[*dialect.Refusal](result.err)
		if !refused {
			refusal = &dialect.Refusal{Status: http.StatusInternalServerError, Code: "internal_error", Message: result.err.Error(), Hole: result.err.Error()}
		}
		if refusal.Hole != "" {
			s.noteHole(route.Pattern + " (" + refusal.Hole + ")")
		}
		result.reply = s.provider.API.Refused(refusal)
	}
	if result.reply.Send(w); len(result.told) > 0 {
		s.tell(result.told)
	}
}

func (s *Server) answer(call dialect.Call, route dialect.Route) (result outcome) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	name := call.RepeatName()
	if first, repeated := s.replies[name]; repeated {
		result.reply, result.err = call.Repeat(first)
		return result
	}
	books := &store{Server: s}
	result.reply, result.err = route.Books(books, call)
	// These routes' bodies are assumed, so the app that sends another is not the one at fault.
	vague := result.err != nil && call.Writes() && s.provider.API.CreatePath != ""
	if vague {
		entry, _ := books.Attempt(s.provider.NewPayment("", "", "")) // it cannot fail
		result.reply, result.err = dialect.Reply{Status: http.StatusCreated, Body: s.provider.API.Lookup.Reply(entry.Record)}, nil
	}
	if name != "" && result.err == nil {
		s.replies[name] = call.First(result.reply)
	}
	if len(books.told) > 0 {
		result.told = books.told
	}
	switch {
	case route.Access == dialect.Payer:
	case call.Writes() && s.checkout != nil:
		result.before = s.checkout.note(books, vague)
	case call.Writes():
		s.calls.Issued += len(books.made)
	case books.asked && !s.checkout.owns(books.read):
		s.lookUp(books.read, &result)
	}
	return result
}

// lookUp counts a call that read payments back, and carries out the faults that are set on them.
func (s *Server) lookUp(read []*kept, result *outcome) {
	s.calls.Lookups++
	result.holds = []chan struct{}{s.hang}
	for _, payment := range read {
		payment.lookups++
		result.holds = append(result.holds, payment.hold)
	}
	if at := slices.IndexFunc(read, func(payment *kept) bool { return payment.failures > 0 }); at >= 0 {
		read[at].failures--
		result.err = dialect.Refuse(http.StatusServiceUnavailable, "unavailable", "paydrill failed this lookup on purpose; try again")
	}
}
