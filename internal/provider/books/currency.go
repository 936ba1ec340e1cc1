package books

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Currency is a code in capitals, such as MXN. Sums are integers of its minor unit.
type Currency string

// Decimals is how many digits the minor unit has, by ISO 4217.
func (c Currency) Decimals() int {
	switch c {
	case "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "UYI", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND":
		return 3
	case "CLF", "UYW":
		return 4
	}
	return 2
}

// Major is how many minor units make a major one.
func (c Currency) Major() int64 { return Pow10(c.Decimals()) }

// Pow10 returns ten to a power that is not negative.
func Pow10(power int) int64 {
	result := int64(1)
	for range power {
		result *= 10
	}
	return result
}

// Decimal writes a sum in major units, with all its decimals: 1250.00.
func (c Currency) Decimal(sum int64) string {
	return big.NewRat(sum, c.Major()).FloatString(c.Decimals())
}

// Text writes a sum for a person: 1250.00 MXN.
func (c Currency) Text(sum int64) string { return strings.TrimSpace(c.Decimal(sum) + " " + string(c)) }

// Parse reads a sum in major units, such as 19.99.
func (c Currency) Parse(major string) (int64, error) { return Scale(major, big.NewRat(c.Major(), 1)) }

// maxSum leaves room to add sums up, and is exact in the floats of any receiver.
const maxSum = 1 << 50

var decimalForm = regexp.MustCompile(`^[-+]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][-+]?\d{1,2})?$`)

// Number reads a decimal number exactly.
func Number(text string) (*big.Rat, bool) {
	if text = strings.TrimSpace(text); !decimalForm.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// Scale reads a decimal number of units that are each worth so many minor ones.
func Scale(text string, worth *big.Rat) (int64, error) {
	// Nearly every sum is a small whole number, and load reads several for each event.
	if whole, err := strconv.ParseUint(text, 10, 31); err == nil && worth.IsInt() && worth.Num().BitLen() <= 16 && worth.Sign() > 0 {
		return int64(whole) * worth.Num().Int64(), nil
	}
	number, ok := Number(text)
	if !ok {
		return 0, lang.Errorf("%.50q is not a sum; write digits with no separator but a decimal point, such as 1250 or 19.99", text)
	}
	switch sum := number.Mul(number, worth); {
	case !sum.IsInt():
		return 0, lang.Errorf("%.50s has more decimals than its currency", text)
	case sum.Sign() < 0 || sum.Num().Cmp(big.NewInt(maxSum)) > 0:
		return 0, lang.Errorf("%.50s is out of range; a sum is from 0 to %d minor units", text, int64(maxSum))
	default:
		return sum.Num().Int64(), nil
	}
}
