package books

import "slices"

// Standing is what an order's state must show.
type Standing int

// The standings.
const (
	Unpaid Standing = iota
	Paid
	// Undecided is for a part refund or a dispute, for which an app may have a word of its own or keep "paid".
	Undecided
	GivenBack
)

// Holding is what a receiver should hold for an order, once it has been told everything.
type Holding struct {
	Standing Standing
	// Open says that no money has moved and some still may, so the balance is what it was after prepare.
	Open bool
	// Sums are the balances that are right, in minor units and as money that came in. The first is the plainest.
	Sums []int64
}

// Hold works out the Holding of an order from its payments. fee is nil for books that are gross.
func Hold(fee func(Payment) int64, payments ...Payment) Holding {
	holding := Holding{Sums: []int64{0}}
	for _, payment := range payments {
		holding.Open = holding.Open || payment.Last().Outcome.Open()
		if !payment.Had(Settled) {
			continue
		}
		if standing := standingOf(payment); holding.Standing == Unpaid || standing < holding.Standing {
			holding.Standing = standing
		}
		var sums []int64
		for _, before := range holding.Sums {
			for _, sum := range sumsOf(payment, fee) {
				if !slices.Contains(sums, before+sum) {
					sums = append(sums, before+sum)
				}
			}
		}
		holding.Sums = sums
	}
	holding.Open = holding.Open && holding.Standing == Unpaid
	return holding
}

func standingOf(settled Payment) Standing {
	switch {
	case settled.Moved() == 0:
		return GivenBack
	case settled.Had(Reversed) || settled.Had(Disputed):
		return Undecided
	}
	return Paid
}

func sumsOf(settled Payment, fee func(Payment) int64) []int64 {
	gross := []int64{settled.Moved()}
	if settled.Last().Outcome == Disputed {
		gross = append(gross, 0)
	}
	if fee == nil {
		return gross
	}
	var net []int64
	for _, left := range gross {
		// The fee on what went back is either given back too, or stays booked.
		rest := settled
		rest.Amount = left
		net = append(net, left-fee(rest), left-fee(settled))
	}
	return net
}
