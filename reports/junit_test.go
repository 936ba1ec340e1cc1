package reports_test

import (
	"encoding/xml"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/reports"
)

type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element  `xml:",any"`
	Text       string     `xml:",chardata"`
}

func (e element) attribute(name string) string {
	for _, attribute := range e.Attributes {
		if attribute.Name.Local == name {
			return attribute.Value
		}
	}
	return ""
}

func (e element) all(name string) (found []element) {
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			found = append(found, child)
		}
		found = append(found, child.all(name)...)
	}
	return found
}

// readJUnit holds a file to what Jenkins' xUnit plugin allows (junit-10.xsd), which is the strictest reader.
func readJUnit(t testing.TB, text string) element {
	t.Helper()
	g := NewWithT(t)
	allowed := map[string]struct{ attributes, children []string }{
		"testsuites": {[]string{"name", "time", "tests", "failures", "errors"}, []string{"testsuite"}},
		"testsuite":  {[]string{"name", "time", "tests", "failures", "errors", "skipped", "timestamp"}, []string{"testcase"}},
		"testcase":   {[]string{"name", "classname", "time"}, []string{"failure", "error", "skipped", "system-out"}},
		"failure":    {attributes: []string{"message"}}, "error": {attributes: []string{"message"}}, "skipped": {attributes: []string{"message"}},
	}
	var walk func(element)
	walk = func(e element) {
		for _, attribute := range e.Attributes {
			g.Expect(allowed[e.XMLName.Local].attributes).To(ContainElement(attribute.Name.Local))
		}
		for _, child := range e.Children {
			g.Expect(allowed[e.XMLName.Local].children).To(ContainElement(child.XMLName.Local))
			walk(child)
		}
	}
	var top element
	g.Expect(xml.Unmarshal([]byte(text), &top)).To(Succeed())
	g.Expect(top.XMLName.Local).To(Equal("testsuites"))
	walk(top)
	return top
}

func TestJUnitCountsItsCases(t *testing.T) {
	g, report := NewWithT(t), sample(t)
	report.Error, report.WaiverProblems = "interrupted", []string{"expired"}
	top := readJUnit(t, written(t, report.WriteJUnit))
	g.Expect(top.all("testcase")).To(HaveLen(len(report.Checks) + 2))
	for _, suite := range append(top.all("testsuite"), top) {
		for attribute, counted := range map[string]string{"tests": "testcase", "failures": "failure", "errors": "error"} {
			g.Expect(suite.attribute(attribute)).To(Equal(strconv.Itoa(len(suite.all(counted)))))
		}
		g.Expect(suite.attribute("time")).To(MatchRegexp(`^\d+\.\d{3}$`))
	}
	for _, suite := range top.all("testsuite") {
		g.Expect(suite.attribute("skipped")).To(Equal(strconv.Itoa(len(suite.all("skipped")))))
	}
}

// GitLab keeps only the first case of each class and name, and shows a failure's text but not its message.
func TestGitLabLosesNothingOfTwoTargets(t *testing.T) {
	g, seen := NewWithT(t), map[[2]string]bool{}
	for _, target := range []string{"nequi", "breb"} {
		report := sample(t)
		report.Name = target
		top := readJUnit(t, written(t, report.WriteJUnit))
		for _, testcase := range top.all("testcase") {
			seen[[2]string{testcase.attribute("classname"), testcase.attribute("name")}] = true
		}
		g.Expect(top.all("failure")).To(HaveLen(report.Count(reports.Fail)))
		g.Expect(top.all("failure")).To(HaveEach(HaveField("Text", MatchRegexp(`(?s)^The receiver.*\nExpected: .*\nFix: .*\nRerun: paydrill check `))))
	}
	g.Expect(seen).To(HaveLen(2 * len(sample(t).Checks)))
}
