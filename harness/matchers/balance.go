package matchers

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/onsi/gomega/types"

	"github.com/paydrill/paydrill/internal/judging/gotarget"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/books"
)

// HaveBalance matches a balance that stands for a sum in a currency's minor unit, such as a control.Payment's
// Moved.Minor, sign included. The balance is a number, a decimal string or a scenarios.Reading, and unit
// says what it counts in: "minor", "major", or how many of its units make a minor one.
func HaveBalance(minor int64, currency, unit string) types.GomegaMatcher {
	code := books.Currency(strings.ToUpper(currency))
	parsed, badUnit := books.ParseUnit(unit)
	convention := books.Convention{Unit: parsed}
	return &matcher[*big.Rat]{
		goal: "stand for " + code.Text(minor), from: balanceIn,
		match: func(balance *big.Rat) (bool, error) {
			return badUnit == nil && convention.Shows(balance, minor, code), badUnit
		},
		show: func(balance *big.Rat) (string, string) {
			statement := judge.NewStatement(minor, convention.Minor(balance, code), code)
			return "the balance", fmt.Sprintf("It stands for %s %s, a difference of %s.", statement.Booked, code, statement.Difference)
		},
	}
}

func balanceIn(actual any) (*big.Rat, error) {
	text := fmt.Sprint(actual)
	switch value := actual.(type) {
	case gotarget.Reading:
		text = value.Balance
	case float64: // Sprint would write a large one with an exponent
		text = strconv.FormatFloat(value, 'f', -1, 64)
	}
	balance, ok := books.Number(text)
	if !ok {
		return nil, fmt.Errorf("HaveBalance takes a number such as 125000 or \"1250.00\", or a scenarios.Reading with one, and got the %T %.50q", actual, text)
	}
	return balance, nil
}
