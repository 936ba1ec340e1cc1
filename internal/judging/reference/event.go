package reference

import (
	"slices"

	"github.com/tidwall/gjson"
)

type outcome string

const (
	open         outcome = "pending"
	unknown      outcome = "unknown"
	failed       outcome = "failed"
	expired      outcome = "expired"
	settled      outcome = "settled"
	disputed     outcome = "disputed"
	disputeWon   outcome = "dispute-won"
	partRefunded outcome = "part-refunded"
	reversed     outcome = "reversed"
	disputeLost  outcome = "dispute-lost"

	// notified is a reason to look the payment up, and says nothing itself.
	notified outcome = "notified"
)

// before orders the outcomes as a payment can meet them. It never moves back.
func (o outcome) before(other outcome) bool {
	life := []outcome{open, unknown, failed, expired, settled, disputed, disputeWon, partRefunded, reversed, disputeLost}
	return slices.Index(life, o) < slices.Index(life, other)
}

// returnPage is the kind of the event that the payer's return stands for.
const returnPage = "the return page"

// event is a notice about a payment, in the same terms for every provider and for their lookups.
type event struct {
	kind      string  // the provider's name for it
	outcome   outcome // empty if this receiver has no use for it
	id        string  // the same in every delivery of it
	key       string  // what it is deduped on: id, but for a defect
	paymentID string
	reference string // the order's, where the provider carries one
	currency  string
	mode      mode
	payout    bool
	current   bool // it is the payment's state now, and cannot be late
	sum
	json gjson.Result
}

// withRefunds tells a partial refund from a whole one by its running total.
func (ev event) withRefunds(total int64) event {
	ev.outcome, ev.refunded = partRefunded, total
	if total >= ev.amount {
		ev.outcome = reversed
	}
	return ev
}
