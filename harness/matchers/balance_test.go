package matchers_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/matchers"
	"github.com/paydrill/paydrill/scenarios"
)

func TestHaveBalance(t *testing.T) {
	g := NewWithT(t)
	for _, balance := range []any{"1250.00", 1250, 1250.0000001, json.Number("1250"), scenarios.Reading{Balance: "1250.0"}} {
		g.Expect(balance).To(matchers.HaveBalance(125000, "MXN", "major"))
	}
	for _, balance := range []any{"1249.99", "-1250.00", 125000, 0} {
		g.Expect(balance).NotTo(matchers.HaveBalance(125000, "MXN", "major"))
	}
	g.Expect(int64(-125000)).To(matchers.HaveBalance(-125000, "MXN", "minor"))
	g.Expect(5000).To(matchers.HaveBalance(5000, "clp", "major"))
	g.Expect(1e21).To(matchers.HaveBalance(1e15, "USD", "1000000"))

	doubled := matchers.HaveBalance(125000, "MXN", "major")
	g.Expect(doubled.Match("2500.00")).To(BeFalse())
	g.Expect(doubled.FailureMessage("2500.00")).To(Equal("Expected the balance to stand for 1250.00 MXN\nIt stands for 2500.00 MXN, a difference of 1250.00."))
	for _, balance := range []any{nil, "", "1.250,00", scenarios.Reading{State: "paid"}} {
		g.Expect(matchers.HaveBalance(0, "MXN", "minor").Match(balance)).Error().To(MatchError(ContainSubstring("takes a number")))
	}
	g.Expect(matchers.HaveBalance(1, "MXN", "cents").Match(1)).Error().To(MatchError(ContainSubstring("is not a unit")))
}
