//go:build unix

package suite_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onsi/ginkgo/v2/reporters"
	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

const secret = "whsec_conformance_0123456789"

// shop serves a bolivar receiver, and counts the events that it gets.
func shop(t *testing.T, defects ...reference.Defect) (url string, events *atomic.Int64) {
	receiver, err := reference.New(reference.Config{Provider: "bolivar", Secret: secret, Defects: defects})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(receiver.Close)
	events = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/webhook" {
			events.Add(1)
		}
		receiver.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, events
}

func variables(url string) []string {
	return []string{"PAYDRILL_URL=" + url + "/webhook", "PAYDRILL_PROVIDER=bolivar", "PAYDRILL_SECRET=" + secret, "PAYDRILL_SETTLE=500ms"}
}

// command runs with none of the caller's own PAYDRILL_ variables.
func command(t *testing.T, dir string, env []string, args ...string) (output string, passed bool) {
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "PAYDRILL_") }), env...)
	said, err := cmd.CombinedOutput()
	return string(said), err == nil
}

// compiled is the conformance suite as a program. It is tested from here, since ginkgo would run any test beside it.
type compiled string

type result struct {
	dir, output string
	passed      bool
	specs       types.SpecReports
}

func (c compiled) run(t *testing.T, settings string, env []string, args ...string) (r result) {
	t.Helper()
	g := NewWithT(t)
	if r.dir = t.TempDir(); settings != "" {
		g.Expect(os.WriteFile(filepath.Join(r.dir, "paydrill.yaml"), []byte(settings), 0o600)).To(Succeed())
	}
	r.output, r.passed = command(t, r.dir, env, append([]string{string(c), "-ginkgo.no-color", "-ginkgo.json-report=specs.json"}, args...)...)
	if text, err := os.ReadFile(filepath.Join(r.dir, "specs.json")); err == nil {
		var suites []types.Report
		g.Expect(json.Unmarshal(text, &suites)).To(Succeed())
		g.Expect(r.output + string(text)).NotTo(ContainSubstring(secret))
		r.specs = suites[0].SpecReports.WithLeafNodeType(types.NodeTypeIt)
	}
	return r
}

func (r result) with(state types.SpecState) (texts []string) {
	for _, spec := range r.specs.WithState(state) {
		texts = append(texts, spec.FullText())
	}
	return texts
}

func TestTheConformanceSuite(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	path := filepath.Join(t.TempDir(), "conformance.test")
	output, built := command(t, testenv.Root(t), nil, "go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", path, "./scenarios/conformance")
	NewWithT(t).Expect(built).To(BeTrue(), output)
	for name, test := range map[string]func(*testing.T, compiled){
		"with no target it judges the built-in receivers": builtInReceivers,
		"a broken rule fails its spec in both reports":    brokenRule,
		"what a filter leaves out is not sent":            filters,
		"each target of the settings has its own terms":   settingsFile,
		"a mistake is never a pass":                       mistakes,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, compiled(path))
		})
	}
}

func builtInReceivers(t *testing.T, suite compiled) {
	g, r := NewWithT(t), suite.run(t, "", []string{"PAYDRILL_LANG=es"}, "-ginkgo.focus=duplicate/once-retry")
	g.Expect(r.passed).To(BeTrue(), r.output)
	g.Expect(r.output).To(ContainSubstring("que incluye paydrill"))
	g.Expect(r.with(types.SpecStatePassed)).To(ConsistOf(HavePrefix("bolivar duplicate "), HavePrefix("rivopay duplicate "), HavePrefix("alibanca duplicate ")))
}

func brokenRule(t *testing.T, suite compiled) {
	g := NewWithT(t)
	url, _ := shop(t, reference.DedupesOnBody)
	r := suite.run(t, "", append(variables(url), "PAYDRILL_PROBE_URL="+url+"/probe/{id}"), "-ginkgo.label-filter=duplicate || signature", "-ginkgo.junit-report=specs.xml")
	g.Expect(r.passed).To(BeFalse(), r.output)
	g.Expect(r.with(types.SpecStatePassed)).To(ContainElement(ContainSubstring("signature/unsigned")))
	finding := MatchRegexp(`Expected +state "paid" and 1 effect.*\n +Got +state "paid" and 2 effects`)
	g.Expect(r.specs.WithState(types.SpecStateFailed)).To(ContainElement(And(
		HaveField("ContainerHierarchyTexts", Equal([]string{"bolivar", "duplicate"})),
		HaveField("LeafNodeText", "Acts once on the provider's retry (duplicate/once-retry)"),
		HaveField("Failure.Message", finding))))

	var junit reporters.JUnitTestSuites
	text, err := os.ReadFile(filepath.Join(r.dir, "specs.xml"))
	g.Expect(xml.Unmarshal(text, &junit), err).To(Succeed())
	g.Expect(junit.Failures).To(Equal(len(r.with(types.SpecStateFailed))))
	at := slices.IndexFunc(junit.TestSuites[0].TestCases, func(c reporters.JUnitTestCase) bool { return strings.Contains(c.Name, "(duplicate/once-retry)") })
	g.Expect(junit.TestSuites[0].TestCases[at].Failure.Message).To(finding)
}

func filters(t *testing.T, suite compiled) {
	g := NewWithT(t)
	url, events := shop(t)
	r := suite.run(t, "", variables(url), "-ginkgo.focus=signature/unsigned")
	g.Expect(r.with(types.SpecStatePassed)).To(HaveExactElements(HaveSuffix("(signature/unsigned)")), r.output)
	focused := events.Swap(0)
	r = suite.run(t, "", append(variables(url), "PAYDRILL_ONLY=signature/unsigned"))
	g.Expect(r.passed).To(BeTrue(), r.output)
	g.Expect(events.Load()).To(Equal(focused))

	r = suite.run(t, "", variables(url), "-ginkgo.label-filter=duplicate && must")
	g.Expect(r.passed).To(BeTrue(), r.output)
	g.Expect(r.specs.WithState(types.SpecStateSkipped)).To(ContainElement(And(
		HaveField("LeafNodeText", HaveSuffix("(duplicate/once-retry)")), HaveField("Failure.Message", ContainSubstring("--probe-url")))))
}

func settingsFile(t *testing.T, suite compiled) {
	g := NewWithT(t)
	correct, _ := shop(t)
	doubling, _ := shop(t, reference.DedupesOnBody)
	target := func(name, url, rest string) string {
		return fmt.Sprintf("  %s:\n    url: %s/webhook\n    probe-url: %[2]s/probe/{id}\n%s", name, url, rest)
	}
	waiver := "    waivers:\n      - {check: duplicate/once-retry, reason: being mended, expires: 2999-01-01}\n"
	settings := "version: 1\nprovider: bolivar\nsecret: ${SHOP_SECRET}\nsettle: 500ms\njunit: own.xml\ntargets:\n" +
		target("correct", correct, "") + target("doubling", doubling, "") + target("waived", doubling, waiver)

	r := suite.run(t, settings, []string{"SHOP_SECRET=" + secret}, "-ginkgo.focus=duplicate/once-retry")
	g.Expect(r.with(types.SpecStateFailed)).To(HaveExactElements(HavePrefix("bolivar (doubling) ")), r.output)
	g.Expect(r.with(types.SpecStatePassed)).To(ConsistOf(HavePrefix("bolivar (correct) "), HavePrefix("bolivar (waived) ")))
	g.Expect(r.output).To(ContainSubstring("being mended"))
	g.Expect(filepath.Glob(filepath.Join(r.dir, "own*"))).To(BeEmpty())

	named := []string{"SHOP_SECRET=" + secret, "PAYDRILL_CONFIG=" + filepath.Join(r.dir, "paydrill.yaml")}
	r = suite.run(t, "", named, "-ginkgo.focus=duplicate/once-retry", "-ginkgo.label-filter=correct")
	g.Expect(r.with(types.SpecStatePassed|types.SpecStateFailed)).To(HaveExactElements(HavePrefix("bolivar (correct) ")), r.output)
}

func mistakes(t *testing.T, suite compiled) {
	url, _ := shop(t)
	with := func(more ...string) []string { return append(variables(url), more...) }
	mistyped := "version: 1\nwaivers:\n  - {check: no/such, reason: a slip, expires: 2999-01-01}\n"
	for want, c := range map[string]struct {
		settings string
		env      []string
		focus    string
	}{
		"URL is missing":                    {env: []string{"PAYDRILL_PROVIDER=bolivar"}},
		"set PAYDRILL_URL":                  {settings: "version: 1\n"},
		"--provider is missing":             {env: []string{"PAYDRILL_URL=" + url}},
		"cannot read absent.yaml":           {env: []string{"PAYDRILL_CONFIG=absent.yaml"}},
		"paydrill.yaml:2":                   {settings: "version: 1\nurll: " + url + "\n"},
		"nothing was sent":                  {env: with("PAYDRILL_DRY_RUN=true")},
		"no specs ran":                      {env: with(), focus: "no-such-rule"},
		"none of the chosen checks applies": {env: with(), focus: "crash/"},
		"leave none of the chosen checks":   {env: with("PAYDRILL_SKIP=signature"), focus: "signature/unsigned"},
		"FAIL accept/valid-event":           {env: with("PAYDRILL_SECRET=whsec_another"), focus: "signature/unsigned"},
		"--probe-url":                       {env: with("PAYDRILL_REQUIRE_OBSERVED=true"), focus: "duplicate/once-retry"},
		// With no probe the only spec is skipped, and the waiver's problem comes after that.
		"There is a waiver": {settings: mistyped, env: with(), focus: "duplicate/once-retry"},
	} {
		g, r := NewWithT(t), suite.run(t, c.settings, c.env, "-ginkgo.focus="+c.focus)
		g.Expect(r.output).To(ContainSubstring(want))
		g.Expect(r.passed).To(BeFalse(), r.output)
	}
}

func TestTheGuidesCommandsJudgeTheReceiverEachTime(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	g, root, dir := NewWithT(t), testenv.Root(t), t.TempDir()
	url, events := shop(t)
	script := strings.NewReplacer("http://localhost:3000", url, "specs.xml", dir+"/specs.xml", "specs.json", dir+"/specs.json").
		Replace(strings.Join(testenv.Code(t, "docs/go.md", "The conformance suite", "sh"), ""))
	output, passed := command(t, root, []string{"SECRET=" + secret}, "sh", "-ec", script)
	g.Expect(passed).To(BeTrue(), output)
	g.Expect(filepath.Glob(dir + "/specs.*")).To(HaveLen(2))
	var suites []types.Report
	text, err := os.ReadFile(filepath.Join(dir, "specs.json"))
	g.Expect(json.Unmarshal(text, &suites), err).To(Succeed())
	g.Expect(suites[0].SpecReports.WithState(types.SpecStatePassed)).To(HaveEach(HaveField("Labels()", ContainElements("duplicate", "must"))))

	// The path is from the top of the clone, and go test may not answer from its cache.
	settings, err := filepath.Rel(root, filepath.Join(dir, "paydrill.yaml"))
	g.Expect(os.WriteFile(filepath.Join(root, settings), []byte("version: 1\nonly: [signature/unsigned]\n"), 0o600), err).To(Succeed())
	for range 2 {
		events.Store(0)
		output, passed = command(t, root, append(variables(url), "PAYDRILL_CONFIG="+settings), "go", "test", "-vet=off", "./scenarios/conformance")
		g.Expect(passed).To(BeTrue(), output)
		g.Expect(events.Load()).To(BeNumerically(">", 0))
	}
}
