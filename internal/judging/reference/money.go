package reference

import (
	"math/big"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// sum is what an event or a lookup says about money, in the minor unit of ISO 4217.
type sum struct {
	stated   bool // false where no amount is given
	amount   int64
	fee      int64
	refunded int64 // a running total
}

func sumOf(amount gjson.Result, shift int) sum {
	return sum{stated: amount.Type != gjson.Null, amount: shifted(amount, shift)}
}

// shifted reads a JSON number or string exactly, times ten to a power. It is 0 unless that is an integer.
func shifted(value gjson.Result, power int) int64 {
	number, ok := new(big.Rat).SetString(strings.Trim(value.Raw, `"`))
	if !ok {
		return 0
	}
	number.Mul(number, big.NewRat(tenTo(power), tenTo(-power)))
	if !number.IsInt() || !number.Num().IsInt64() {
		return 0
	}
	return number.Num().Int64()
}

// tenTo is 1 for a negative power.
func tenTo(power int) int64 {
	if power <= 0 {
		return 1
	}
	return 10 * tenTo(power-1)
}

// feeAt is a fee that events do not state, from the rate in the shop's contract. It is cut to a multiple of step.
func feeAt(basisPoints, amount, step int64) int64 {
	return amount * basisPoints / 10_000 / step * step
}

func decimals(currency string) int {
	for digits, codes := range map[int]string{
		0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF",
		3: "BHD IQD JOD KWD LYD OMR TND",
		4: "CLF UYW",
	} {
		if slices.Contains(strings.Fields(codes), currency) {
			return digits
		}
	}
	return 2
}

func inMajorUnits(minor int64, currency string) string {
	return big.NewRat(minor, tenTo(decimals(currency))).FloatString(decimals(currency))
}

func currencyIn(code gjson.Result) string { return strings.ToUpper(code.Str) }

// mode is test or live, or empty where the provider does not say.
type mode string

const (
	testMode mode = "test"
	liveMode mode = "live"
)

func modeOf(live gjson.Result) mode {
	return map[gjson.Type]mode{gjson.True: liveMode, gjson.False: testMode}[live.Type]
}
