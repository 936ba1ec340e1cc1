package sink

import (
	"cmp"
	"slices"
	"sync"
)

// store holds the newest requests in memory.
type store struct {
	maxRequests int
	maxBytes    int64

	mutex sync.Mutex
	held  []*Request
	bytes int64
	// IDs have no gaps, so those after cleared that are not held were dropped.
	lastID, cleared int64
	// signal is made only while someone waits, so that recording does not pay for it.
	signal chan struct{}
}

// add numbers requests and holds them.
func (s *store) add(requests ...*Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, request := range requests {
		request.ID = s.lastID + 1
		s.hold(request)
	}
	if s.signal != nil {
		close(s.signal)
		s.signal = nil
	}
}

// hold always keeps the newest request, even if it alone is over the limit.
func (s *store) hold(request *Request) {
	s.held, s.lastID = append(s.held, request), request.ID
	s.bytes += request.size()
	for len(s.held) > s.maxRequests || s.bytes > s.maxBytes && len(s.held) > 1 {
		s.bytes -= s.held[0].size()
		s.held[0], s.held = nil, s.held[1:]
	}
}

// changed returns a channel that closes when the next request is added.
func (s *store) changed() <-chan struct{} {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.signal == nil {
		s.signal = make(chan struct{})
	}
	return s.signal
}

// span returns the IDs of the oldest and the newest request that are held.
func (s *store) span() (first, last int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.lastID + 1 - int64(len(s.held)), s.lastID
}

func (s *store) find(id int64) (int, bool) {
	return slices.BinarySearchFunc(s.held, id, func(r *Request, id int64) int { return cmp.Compare(r.ID, id) })
}

// after returns a list of the caller's own, so that a slow search never holds recording up.
func (s *store) after(id int64) (requests []*Request, dropped int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	at, found := s.find(id)
	if found {
		at++
	}
	return slices.Clone(s.held[at:]), s.lastID - s.cleared - int64(len(s.held))
}

func (s *store) get(id int64) (Request, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if at, found := s.find(id); found {
		return *s.held[at], true
	}
	return Request{}, false
}

func (s *store) clear() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.held, s.bytes, s.cleared = nil, 0, s.lastID
}
