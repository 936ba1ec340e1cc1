package judge

import (
	"slices"

	"github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/delivery"
	"github.com/paydrill/paydrill/internal/judging/probe"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// loss is a plain event that was acknowledged and had no effect, though a later one like it did.
type loss struct {
	payment *delivery.Payment
	before  probe.Reading
}

// NoteLost keeps a payment whose plain event was overtaken, to look at again when the run ends.
func (t *Trial) NoteLost(payment *delivery.Payment, before probe.Reading) {
	t.locked(func() { t.losses = append(t.losses, loss{payment, before}) })
}

func (t *Trial) stillLost() (losses []loss) {
	t.locked(func() { losses = slices.Clone(t.losses) })
	return slices.DeleteFunc(losses, func(lost loss) bool {
		reading := t.Read(lost.payment)
		return !reading.Same(lost.before) || reading.Sum().Sign() != lost.before.Sum().Sign()
	})
}

// RequireNoneLost requires that every plain event which the run sent for its own ends have taken effect by now.
func (t *Trial) RequireNoneLost() {
	var losses []loss
	t.Within(t.Settle, func() bool {
		losses = t.stillLost()
		return len(losses) == 0
	})
	finding := lostAtRandom()
	if len(losses) > 0 {
		finding.Expected = lang.T("a change of state, or an effect")
		finding.Got = lang.T("%s, for payment %s", t.Read(losses[0].payment).Text(), losses[0].payment.Of.Asked.ID)
	}
	t.Require(losses, gomega.BeEmpty(), finding)
}

func lostAtRandom() Finding {
	return Finding{
		Cause: "loses-at-random",
		What:  lang.T("The receiver acknowledged an event and lost it. It is a race, or comes and goes: another just like it took effect. The provider will not send it again."),
		Fix:   lang.T("Store each event before you answer, and retry work that fails on a lock or a full queue."),
	}
}
