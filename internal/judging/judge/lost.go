package judge

import (
	"slices"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// loss is a plain event that was acknowledged and had no effect, though a later one like it did.
type loss struct {
	payment *delivery.Payment
	before  probe.Reading
}

func (l loss) mended(reading probe.Reading) bool {
	return !reading.Same(l.before) || reading.Sum().Sign() != l.before.Sum().Sign()
}

// NoteLost keeps a payment whose plain event was overtaken, to look at again when the run ends.
func (t *Trial) NoteLost(payment *delivery.Payment, before probe.Reading) {
	t.locked(func() { t.losses = append(t.losses, loss{payment, before}) })
}

func (t *Trial) stillLost() (losses []loss) {
	t.locked(func() { losses = slices.Clone(t.losses) })
	return slices.DeleteFunc(losses, func(lost loss) bool { return lost.mended(t.Read(lost.payment)) })
}

// RequireNoneLost requires that every plain event which the run sent for its own ends have taken effect by now.
func (t *Trial) RequireNoneLost() {
	var losses []loss
	t.Within(t.Settle, func() bool {
		losses = t.stillLost()
		return len(losses) == 0
	})
	for _, lost := range losses {
		tookEffect := HaveMoved(lost.mended)
		tookEffect.Got = func(reading probe.Reading) lang.Text {
			return lang.T("%s, for payment %s", reading.Text(), lost.payment.Of.Asked.ID)
		}
		t.Require(t.Read(lost.payment), tookEffect, lostAtRandom())
	}
}

func lostAtRandom() Finding {
	return Finding{
		Cause: "loses-at-random",
		What:  lang.T("The receiver acknowledged an event and lost it. It is a race, or comes and goes: another just like it took effect. The provider will not send it again."),
		Fix:   lang.T("Store each event before you answer, and retry work that fails on a lock or a full queue."),
	}
}
