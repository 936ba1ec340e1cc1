package harness

import (
	"strings"
	"sync"

	"github.com/paydrill/paydrill/harness/control"
)

// keptLookups is how many lookups are remembered, of all payments together.
const keptLookups = 10_000

// lookupLog remembers the latest lookups, in memory only.
type lookupLog struct {
	mutex   sync.Mutex
	entries []loggedLookup
}

type loggedLookup struct {
	paymentID string
	control.Lookup
}

func (l *lookupLog) add(paymentID string, lookup control.Lookup) {
	if len(paymentID) > maxID {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.entries = append(l.entries[max(0, len(l.entries)+1-keptLookups):], loggedLookup{strings.Clone(paymentID), lookup})
}

func (l *lookupLog) of(paymentID string) []control.Lookup {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	found := []control.Lookup{}
	for _, entry := range l.entries {
		if entry.paymentID == paymentID {
			found = append(found, entry.Lookup)
		}
	}
	return found[max(0, len(found)-maxLimit):]
}

func (l *lookupLog) clear() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.entries = nil
}
