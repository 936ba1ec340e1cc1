package failingreceiver

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func spell(steps []step) string {
	var texts []string
	for _, step := range steps {
		texts = append(texts, step.text)
	}
	return strings.Join(texts, ",")
}

func TestScriptsAsPeopleTypeThem(t *testing.T) {
	for script, want := range map[string]string{
		"":                            "500",
		" 500, Timeout ,200,\r\n":     "500,timeout,200",
		"503x2 slow:1sX2 redirect":    "503,503,slow:1s,slow:1s,redirect",
		"redirect:307,reset,endless,": "redirect:307,reset,endless",
	} {
		NewWithT(t).Expect(parse(script)).To(WithTransform(spell, Equal(want)))
	}
}

func TestABadScriptNamesItsStep(t *testing.T) {
	for script, says := range map[string]string{
		"500,timout":                   "did you mean timeout?",
		"100":                          "200 to 599",
		"600":                          "200 to 599",
		"slow:2":                       "such as slow:2s",
		"slow:1h":                      "at most 10m",
		"redirect:200":                 "301, 302",
		"500x0":                        "x1 or more",
		"500x1000,200":                 "at most 1000 steps",
		"500,500x9223372036854775807":  "at most 1000 steps",
		"500,500x99999999999999999999": "unknown step",
	} {
		NewWithT(t).Expect(parse(script)).Error().To(MatchError(ContainSubstring(says)), script)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "500,timeout,200", "slow:1.5sx3 redirect:308", "x1x1", "+500x+2", "500x-1", "İx2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		steps, err := parse(script)
		if err != nil {
			return
		}
		g := NewWithT(t)
		g.Expect(len(steps)).To(And(BeNumerically(">", 0), BeNumerically("<=", maxSteps)))
		g.Expect(parse(spell(steps))).To(WithTransform(spell, Equal(spell(steps))))
	})
}
