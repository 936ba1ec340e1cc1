package outbox

import (
	"database/sql"
	"errors"
	"math/rand/v2"
	"time"
)

// Faults are the ways in which deliveries go wrong on purpose. Each is a chance from 0 to 1.
type Faults struct {
	Seed uint64
	// Duplicate sends a successful attempt a second time, byte for byte.
	Duplicate float64
	// Drop loses an attempt on its way, so that it fails and is retried.
	Drop float64
	// Delay holds a first attempt back by DelayBy.
	Delay   float64
	DelayBy time.Duration
	// Reorder holds a first attempt back until the next event has had its own, for at most reorderPatience.
	Reorder float64
}

const reorderPatience = 10 * time.Second

// The names of the faults that hold an event back, as they are stored.
const (
	delayFault   = "delay"
	reorderFault = "reorder"
)

// Each fault has dice of its own.
const (
	duplicateDice = iota
	dropDice
	delayDice
	reorderDice
)

// strikes depends on the seed and on which attempt of which event it is, and never on timing.
func (f Faults) strikes(chance float64, dice uint64, seq int64, attempt int) bool {
	return Chance(chance, f.Seed, uint64(seq)<<24|uint64(attempt)<<2|dice)
}

// Chance throws the dice that a seed and an occasion name, and reports a hit that often.
func Chance(chance float64, seed, occasion uint64) bool {
	const scatter = 0x9e3779b97f4a7c15 // neighbouring occasions must not give related throws
	return chance > 0 && rand.New(rand.NewPCG(seed, occasion*scatter)).Float64() < chance
}

// holdBack decides whether the event that is about to be inserted is late, and by how much.
func (f Faults) holdBack(t *tx) (fault string, by time.Duration, err error) {
	if f.Delay == 0 && f.Reorder == 0 {
		return "", 0, nil
	}
	var previous int64
	var overtakes bool
	err = t.QueryRow(`SELECT seq, fault = ? AND attempts = 0 FROM events ORDER BY seq DESC LIMIT 1`, reorderFault).Scan(&previous, &overtakes)
	switch {
	case err != nil && !errors.Is(err, sql.ErrNoRows):
		return "", 0, err
	case f.strikes(f.Delay, delayDice, previous+1, 0):
		return delayFault, f.DelayBy, nil
	case !overtakes && f.strikes(f.Reorder, reorderDice, previous+1, 0):
		return reorderFault, reorderPatience, nil
	}
	return "", 0, nil
}

// releaseOvertaken lets go of the event that was held back for this one.
func (f Faults) releaseOvertaken(t *tx, seq int64) error {
	if f.Reorder == 0 {
		return nil
	}
	_, err := t.Exec(`UPDATE events SET at = min(at, max(?, created_at)) WHERE seq = ? AND fault = ? AND attempts = 0`, t.now.UnixMicro(), seq-1, reorderFault)
	return err
}
