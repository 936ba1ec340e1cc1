package load

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func keptUp(f Figures) bool { return !f.FellBehind }

// modelled takes up to a rate. Flat out, it misleads by a factor.
func modelled(capacity, misleads float64, limit Limit) func(float64) (Figures, error) {
	return func(rate float64) (Figures, error) {
		switch {
		case rate == 0:
			return Figures{PerSecond: capacity * misleads}, nil
		case rate > capacity:
			return Figures{Rate: rate, PerSecond: capacity, FellBehind: true, Limit: limit}, nil
		}
		return Figures{Rate: rate, PerSecond: rate}, nil
	}
}

func TestASearchEndsWithinATenthOfTheCapacity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewGomega(func(message string, _ ...int) { t.Fatal(message) })
		capacity := rapid.Float64Range(20, 200_000).Draw(t, "capacity")
		guess := rapid.Float64Range(0.05, 4).Draw(t, "guess")
		first := rapid.SampledFrom([]float64{0, capacity * guess}).Draw(t, "first")
		found, shown, err := search(first, keptUp, modelled(capacity, guess, ""))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(found.HighestRate).To(And(BeNumerically("<=", capacity), BeNumerically(">=", capacity/closeEnough)))
		g.Expect(found.AtLeast).To(BeFalse())
		g.Expect(shown.Rate).To(Equal(found.HighestRate))
	})
}

func TestASearchSaysWhenItFoundNoCeiling(t *testing.T) {
	g := NewWithT(t)
	found, _, _ := search(0, keptUp, modelled(500, 1, LimitCPU))
	g.Expect(found.AtLeast).To(BeTrue())
	found, _, _ = search(1, keptUp, modelled(mostRate, 1, ""))
	g.Expect(found).To(And(HaveField("AtLeast", true), HaveField("Steps", HaveLen(mostSteps))))
	found, _, _ = search(0, keptUp, modelled(0, 1, ""))
	g.Expect(found).To(And(HaveField("HighestRate", 0.0), HaveField("AtLeast", false), HaveField("Steps", HaveLen(2))))
}

func TestAStoppedSearchKeepsItsBestRate(t *testing.T) {
	found, shown, err := search(100, keptUp, func(rate float64) (Figures, error) {
		if rate > 200 {
			return Figures{Rate: rate, Sent: 1}, errors.New("interrupted")
		}
		return Figures{Rate: rate}, nil
	})
	NewWithT(t).Expect(err).To(HaveOccurred())
	NewWithT(t).Expect([]float64{found.HighestRate, shown.Rate}).To(HaveEach(200.0))
}
