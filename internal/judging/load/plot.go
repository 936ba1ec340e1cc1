package load

import (
	"fmt"
	"math"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// The frame of a plot, in the units of its SVG.
const (
	plotLeft, plotRight = 64.0, 945.0
	plotTop             = 12.0
)

// plot is a chart over time, laid out for the page's template.
type plot struct {
	Title, Caption string
	Bottom         float64
	Across, Up     []tick
	Lines          []curve
	// Limit is a dashed line across it, such as the deadline.
	Limit *tick
}

type tick struct {
	At    float64
	Label string
}

type curve struct{ Class, Label, Points string }

// Height leaves room under the frame for the times.
func (p plot) Height() float64 { return p.Bottom + 26 }

func (r *Report) plots() []plot {
	if r.Sent == 0 {
		return nil
	}
	return []plot{r.latencyPlot(), r.throughputPlot()}
}

// latencyPlot has a logarithmic scale, since a stall is thousands of times a healthy answer.
func (r *Report) latencyPlot() plot {
	p := r.newPlot(lang.T("Latency over time"), lang.T("Each event is placed at the moment when it was meant to be sent, and timed from then."), 290)
	const floor = 0.01
	least, most := math.Inf(1), float64(r.DeadlineMs)
	for _, point := range r.Timeline {
		if point.Due > 0 {
			least, most = min(least, point.P50), max(most, point.Max)
		}
	}
	low := math.Floor(math.Log10(max(floor, min(least, most))))
	high := math.Floor(math.Log10(max(floor, most))) + 1
	y := func(ms float64) float64 { return p.y((math.Log10(max(floor, ms)) - low) / (high - low)) }
	for power := low; power <= high; power++ {
		p.Up = append(p.Up, tick{y(math.Pow(10, power)), millis(math.Pow(10, power))})
	}
	p.Limit = &tick{y(float64(r.DeadlineMs)), r.say(lang.T("deadline: %s", millis(float64(r.DeadlineMs))))}
	due := func(point Point) bool { return point.Due > 0 }
	p.Lines = []curve{
		r.curve("skip", lang.T("slowest"), due, func(point Point) float64 { return y(point.Max) }),
		r.curve("warn", lang.Raw("p99"), due, func(point Point) float64 { return y(point.P99) }),
		r.curve("unobserved", lang.Raw("p50"), due, func(point Point) float64 { return y(point.P50) }),
	}
	return p
}

func (r *Report) throughputPlot() plot {
	p := r.newPlot(lang.T("Answers a second"), lang.T("Each event is placed at the moment when its answer came, or it failed."), 170)
	// The last slot may be too thin to give a rate.
	whole := func(point Point) bool { return point.Seconds > 0 && point.Seconds >= r.Timeline[0].Seconds/2 }
	most := max(1, r.Rate)
	for _, point := range r.Timeline {
		if whole(point) {
			most = max(most, float64(max(point.Accepted, point.Errors))/point.Seconds)
		}
	}
	step := roundStep(most / 4)
	top := step * math.Ceil(most/step)
	for value := 0.0; value < top+step/2; value += step {
		p.Up = append(p.Up, tick{p.y(value / top), perSecond(value)})
	}
	if r.Rate > 0 {
		p.Limit = &tick{p.y(r.Rate / top), "--rate"}
	}
	p.Lines = []curve{r.curve("pass", lang.T("accepted"), whole, func(point Point) float64 { return p.y(float64(point.Accepted) / point.Seconds / top) })}
	if len(r.Errors) > 0 {
		p.Lines = append(p.Lines, r.curve("fail", lang.T("errors"), whole, func(point Point) float64 { return p.y(float64(point.Errors) / point.Seconds / top) }))
	}
	return p
}

func (r *Report) newPlot(title, caption lang.Text, bottom float64) plot {
	p := plot{Title: r.say(title), Caption: r.say(caption), Bottom: bottom}
	for at, step := 0.0, roundStep(r.Seconds/10); at <= r.Seconds; at += step {
		p.Across = append(p.Across, tick{r.x(at), fmt.Sprint(rounded(at, 6), " s")})
	}
	return p
}

func (r *Report) curve(class string, label lang.Text, shown func(Point) bool, y func(Point) float64) curve {
	var points []string
	for _, point := range r.Timeline {
		if shown(point) {
			points = append(points, fmt.Sprint(r.x(point.At+point.Seconds/2), ",", y(point)))
		}
	}
	if len(points) == 1 {
		points = append(points, points[0]) // with round ends, this draws a dot
	}
	return curve{class, r.say(label), strings.Join(points, " ")}
}

func (r *Report) x(seconds float64) float64 {
	return rounded(plotLeft+(plotRight-plotLeft)*min(1, seconds/max(r.Seconds, 1e-6)), 1)
}

func (p plot) y(share float64) float64 { return rounded(p.Bottom-(p.Bottom-plotTop)*share, 1) }

// roundStep returns the least of 1, 2, 5, 10, 20 and so on, or their fractions, that is at least rough.
func roundStep(rough float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(max(rough, 1e-6))))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*unit >= rough {
			return multiple * unit
		}
	}
	return 10 * unit
}
