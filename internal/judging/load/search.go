package load

import "math"

const (
	mostSteps = 12
	// closeEnough is the ratio of a rate that was not held to one that was, at which a search ends.
	closeEnough = 1.1
)

// Search is the result of --find-rate.
type Search struct {
	// HighestRate is the highest that was held, or 0.
	HighestRate float64 `json:"highestRate"`
	// AtLeast says that no higher rate failed by the receiver's doing.
	AtLeast bool   `json:"atLeast"`
	Steps   []Step `json:"steps"`
}

// Step is one rate that a search tried. The flat-out one only gives the first guess.
type Step struct {
	Rate       float64 `json:"rate"`
	Held       bool    `json:"held"`
	PerSecond  float64 `json:"perSecond"`
	P99        float64 `json:"p99Ms"`
	ErrorShare Share   `json:"errorShare"`
	LateShare  Share   `json:"lateShare"`
	FellBehind bool    `json:"fellBehind"`
	Limit      Limit   `json:"senderLimit,omitempty"`
}

// search closes in on the highest rate that holds, from a first rate or else from a flat-out stage.
// It returns the figures of that rate or, if none held, of the last one tried.
func search(rate float64, holds func(Figures) bool, play func(rate float64) (Figures, error)) (*Search, Figures, error) {
	found := &Search{AtLeast: true, Steps: []Step{}}
	var shown Figures
	// A guess from a flat-out stage is close, so the first move from it is short.
	failed, stride := math.Inf(1), 2.0
	for len(found.Steps) < mostSteps {
		f, err := play(rate)
		held := err == nil && rate > 0 && holds(f)
		if held || found.HighestRate == 0 && (err == nil || f.Sent > 0 || len(found.Steps) == 0) {
			shown = f
		}
		if err != nil {
			return found, shown, err
		}
		found.Steps = append(found.Steps, Step{rate, held, f.PerSecond, f.Latency.P99, f.ErrorShare, f.LateShare, f.FellBehind, f.Limit})
		if rate == 0 {
			rate, stride = wholeRate(0.9*f.PerSecond), 1.25
			continue
		}
		if held {
			found.HighestRate = rate
		} else {
			failed, found.AtLeast = rate, f.Limit != ""
		}

		switch {
		case found.HighestRate == 0:
			rate = wholeRate(rate / stride)
		case math.IsInf(failed, 1):
			rate = wholeRate(max(rate*stride, rate+1))
		default:
			rate = wholeRate((found.HighestRate + failed) / 2)
		}
		if stride = 2; rate <= found.HighestRate || rate >= failed || failed <= closeEnough*found.HighestRate {
			break
		}
	}
	return found, shown, nil
}

// wholeRate rounds to three figures, within the limits.
func wholeRate(rate float64) float64 {
	rate = min(max(1, rate), mostRate)
	unit := math.Pow(10, max(0, math.Floor(math.Log10(rate))-2))
	return math.Round(rate/unit) * unit
}
