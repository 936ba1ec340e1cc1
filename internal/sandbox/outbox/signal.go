package outbox

import "sync"

// signal counts changes. Telling of one costs the same however many are waiting, and never blocks.
type signal struct {
	mutex    sync.Mutex
	revision int64
	next     chan struct{}
}

// Touch counts a change, and wakes those who wait for one.
func (o *Outbox) Touch() {
	o.changes.mutex.Lock()
	defer o.changes.mutex.Unlock()
	o.changes.revision++
	if o.changes.next != nil {
		close(o.changes.next)
		o.changes.next = nil
	}
}

// Changes returns the count of changes, and a channel that closes at the next one.
func (o *Outbox) Changes() (int64, <-chan struct{}) {
	o.changes.mutex.Lock()
	defer o.changes.mutex.Unlock()
	if o.changes.next == nil {
		o.changes.next = make(chan struct{})
	}
	return o.changes.revision, o.changes.next
}
