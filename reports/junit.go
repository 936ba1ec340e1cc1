package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped   int         `xml:"skipped,attr"` // Jenkins' xUnit schema allows it only here
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	Classname string        `xml:"classname,attr"`
	Time      string        `xml:"time,attr"`
	Failure   *junitMessage `xml:"failure"`
	Error     *junitMessage `xml:"error"`
	Skipped   *junitMessage `xml:"skipped"`
	Output    string        `xml:"system-out,omitempty"`

	durationMs int64
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a suite for each area. It holds a failure or an error exactly when the run fails.
func (r *Report) WriteJUnit(w io.Writer) error {
	all := junitSuites{junitCounts: junitCounts{Name: oneLine("paydrill " + r.subject()), Time: seconds(r.DurationMs)}}
	for _, area := range r.areas() {
		var cases []junitCase
		for _, check := range area {
			cases = append(cases, r.junitCase(check))
		}
		r.addSuite(&all, area[0].Area(), cases)
	}
	if len(all.Suites) > 0 { // GitLab shows a case's output, and not a suite's
		for _, ground := range r.grounds() {
			all.Suites[0].Cases[0].Output += "\n" + ground.Heading + ":\n" + ground.plain()
		}
	}
	var own []junitCase
	for i, problem := range r.WaiverProblems {
		own = append(own, junitCase{Name: fmt.Sprintf("waiver %d", i+1), Failure: &junitMessage{oneLine(problem), oneLine(problem)}})
	}
	if r.Error != "" {
		own = append(own, junitCase{Name: "finished", Error: &junitMessage{oneLine(r.Error), oneLine(r.Error)}})
	}
	if len(own) > 0 {
		r.addSuite(&all, "setup", own)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (r *Report) junitCase(check Check) junitCase {
	c := junitCase{Name: oneLine(check.ID), durationMs: check.DurationMs, Output: oneLine(check.Title)}
	if check.Status == Pass {
		return c
	}
	message := &junitMessage{r.word(check.Status) + ": " + oneLine(check.Finding), r.plainFinding([]Check{check})}
	switch {
	case r.fails(check.Status):
		c.Failure = message
	case check.Status == Warn: // JUnit has no warnings
		c.Output += "\n" + r.word(Warn) + ": " + message.Text
	default:
		c.Skipped = message
	}
	return c
}

// fails reports whether a check with this status fails the run.
func (r *Report) fails(status Status) bool {
	return status == Fail || status == Warn && r.Strict || (status == Unobserved || status == Skip) && r.RequireObserved
}

// addSuite names the class after the target too, since GitLab keeps one case of each class and name.
func (r *Report) addSuite(all *junitSuites, area string, cases []junitCase) {
	name := oneLine(strings.Join([]string{"paydrill", r.Command, strings.ReplaceAll(r.subject(), " · ", "."), area}, "."))
	suite := junitSuite{junitCounts{Name: name}, 0, r.StartedAt.UTC().Format("2006-01-02T15:04:05"), cases}
	var total int64
	for i, c := range cases {
		cases[i].Classname, cases[i].Time = name, seconds(c.durationMs)
		total += c.durationMs
		suite.add(c)
		all.add(c)
		if c.Skipped != nil {
			suite.Skipped++
		}
	}
	suite.Time = seconds(total)
	all.Suites = append(all.Suites, suite)
}

func (n *junitCounts) add(c junitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	}
}

func seconds(milliseconds int64) string { return fmt.Sprintf("%.3f", float64(milliseconds)/1000) }
