package books

import (
	"math/big"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Unit is what a balance counts in.
type Unit struct {
	// Major says that one is a peso or a dollar. Otherwise Factor of them make a minor unit.
	Major  bool
	Factor *big.Rat
}

// Minor is the unit in which one is a centavo or a cent.
func Minor() Unit { return Unit{Factor: big.NewRat(1, 1)} }

// ParseUnit reads minor, major or a factor.
func ParseUnit(typed string) (Unit, error) {
	switch word := strings.ToLower(strings.TrimSpace(typed)); word {
	case "minor":
		return Minor(), nil
	case "major":
		return Unit{Major: true}, nil
	default:
		if factor, ok := Number(word); ok && factor.Sign() > 0 {
			return Unit{Factor: factor}, nil
		}
	}
	return Unit{}, lang.Errorf("%.40q is not a unit; write minor, major, or how many of the balance's units make one minor unit, such as 1000000 or 0.01", typed)
}

// String writes the unit as ParseUnit reads it.
func (u Unit) String() string {
	if u.Major {
		return "major"
	}
	if u.Factor.Cmp(big.NewRat(1, 1)) == 0 {
		return "minor"
	}
	return trimmed(u.Factor, 12)
}

func trimmed(number *big.Rat, decimals int) string {
	return strings.TrimSuffix(strings.TrimRight(number.FloatString(decimals), "0"), ".")
}

// Convention is how an app writes its books. An app may teach us this, and never what is right.
type Convention struct {
	Unit Unit
	// Negative says that a settlement lowers the balance, and Net that the provider's fee is taken off.
	Negative, Net bool
}

// Minor returns a balance in minor units, as money that came in.
func (c Convention) Minor(balance *big.Rat, currency Currency) *big.Rat {
	sum := new(big.Rat).Set(balance)
	if c.Unit.Major {
		sum.Mul(sum, big.NewRat(currency.Major(), 1))
	} else {
		sum.Quo(sum, c.Unit.Factor)
	}
	if c.Negative {
		sum.Neg(sum)
	}
	return sum
}

// Shows reports whether a balance stands for a sum. It allows for the dust of a float column and,
// in a unit too coarse for the sum, for rounding to that unit.
func (c Convention) Shows(balance *big.Rat, sum int64, currency Currency) bool {
	slack := big.NewRat(1, 100)
	if factor := c.Unit.Factor; !c.Unit.Major && balance.IsInt() && !new(big.Rat).Mul(big.NewRat(sum, 1), factor).IsInt() {
		slack.Inv(factor)
	}
	difference := new(big.Rat).Sub(c.Minor(balance, currency), big.NewRat(sum, 1))
	return difference.Abs(difference).Cmp(slack) < 0
}

// Conventions returns those by which a balance shows one plain settlement, in the order of the units.
func Conventions(balance *big.Rat, settled Payment, fee int64, units []Unit) (fitting []Convention) {
	for _, unit := range units {
		convention := Convention{Unit: unit, Negative: balance.Sign() < 0}
		if !convention.Shows(balance, settled.Amount, settled.Currency) {
			convention.Net = true
			if fee == 0 || !convention.Shows(balance, settled.Amount-fee, settled.Currency) {
				continue
			}
		}
		fitting = append(fitting, convention)
	}
	return fitting
}
