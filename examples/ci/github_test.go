//go:build unix

package ci_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

type githubStep struct {
	ID, If, Uses, Run, Shell string
	With, Env                map[string]string
}

type action struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []githubStep }
}

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

// exampleInputs returns what the example workflow gives the action.
func exampleInputs(t *testing.T) map[string]string {
	job := decode[struct {
		Jobs map[string]struct {
			Env   map[string]string
			Steps []githubStep
		}
	}](t, "examples/ci/github.yml").Jobs["webhooks"]
	inputs := job.Steps[slices.IndexFunc(job.Steps, func(step githubStep) bool { return step.Uses == "./.paydrill" })].With
	inputs["secret"] = strings.ReplaceAll(inputs["secret"], "${{ env.WEBHOOK_SECRET }}", job.Env["WEBHOOK_SECRET"])
	return inputs
}

// action runs the shell steps of action.yml as a runner does. The job's file "summary" is the job summary.
func (j *job) action(t *testing.T, inputs map[string]string) (log string, code int, context map[string]string) {
	definition := decode[action](t, "action.yml")
	context = map[string]string{}
	for name, input := range definition.Inputs {
		context["inputs."+name] = input.Default
	}
	for name, value := range inputs {
		j.Expect(definition.Inputs).To(HaveKey(name))
		context["inputs."+name] = j.local(value)
	}
	evaluate := func(text string) string {
		for name := range strings.SplitSeq(expression.FindStringSubmatch(text)[1], " || ") {
			if context[name] != "" {
				return context[name]
			}
		}
		return ""
	}
	j.write("summary", "")
	for _, step := range definition.Runs.Steps {
		if name, conditional := strings.CutSuffix(step.If, " == ''"); step.Run == "" || conditional && context[name] != "" {
			continue
		}
		j.write("output", "")
		env := []string{"GITHUB_ACTION_PATH=" + testenv.Root(t), "RUNNER_TEMP=" + t.TempDir(), "GITHUB_OUTPUT=" + j.path("output"), "GITHUB_STEP_SUMMARY=" + j.path("summary")}
		for name, value := range step.Env {
			env = append(env, name+"="+expression.ReplaceAllStringFunc(value, evaluate))
		}
		log, code = j.run(step.Run, env...)
		for line := range strings.Lines(j.read("output")) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			context["steps."+step.ID+".outputs."+name] = value
		}
		if code != 0 {
			break
		}
	}
	return log, code, context
}

func TestActionlintAcceptsTheWorkflowAndTheAction(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	actionlint, j := testenv.Program(t, "actionlint"), newJob(t)
	workflow := testenv.Page(t, "examples/ci/github.yml")
	j.Expect(os.Mkdir(j.path(".git"), 0o755)).To(Succeed()) // it marks the top of a project
	j.write(".paydrill/action.yml", testenv.Page(t, "action.yml"))
	j.write(".github/workflows/webhooks.yml", workflow)
	j.mustRun(actionlint)

	j.write(".github/workflows/webhooks.yml", strings.Replace(workflow, "probe-url:", "probe:", 1))
	output, _ := j.run(actionlint)
	j.Expect(output).To(ContainSubstring(`input "probe" is not defined in action "paydrill"`), "it must really read the action")
}

// actionlint does not look inside an action's steps.
func TestTheActionsStepsTakeInputsOnlyThroughEnv(t *testing.T) {
	g, definition := NewWithT(t), decode[action](t, "action.yml")
	for _, step := range definition.Runs.Steps {
		g.Expect(step.Run).NotTo(ContainSubstring("${{"))
		g.Expect(step.Run == "" || step.Shell == "bash").To(BeTrue(), "step %s needs a shell", step.ID)
	}
	var used []string
	for _, match := range regexp.MustCompile(`inputs\.([\w-]+)`).FindAllStringSubmatch(testenv.Page(t, "action.yml"), -1) {
		used = append(used, match[1])
	}
	slices.Sort(used)
	g.Expect(slices.Compact(used)).To(Equal(slices.Sorted(maps.Keys(definition.Inputs))))
	for name := range definition.Inputs {
		g.Expect(testenv.Page(t, "docs/qa.md")).To(ContainSubstring("`" + name + "`"))
	}
}

func TestTheActionSetsUpGoOnlyWhereThereIsNone(t *testing.T) {
	j, steps := newJob(t), decode[action](t, "action.yml").Runs.Steps
	for _, step := range steps {
		j.Expect(step.Run).NotTo(MatchRegexp("GITHUB_(PATH|ENV)"))
		j.Expect(step.Uses == "" || step.If == "steps.go.outputs.missing == 'true'").To(BeTrue(), step.Uses)
	}
	for before, want := range map[string]string{"": "", "PATH=/nowhere\n": "missing=true\n"} {
		j.write("output", "")
		log, code := j.run(before+steps[0].Run, "GITHUB_OUTPUT="+j.path("output"))
		j.Expect(code).To(BeZero(), log)
		j.Expect(j.read("output")).To(Equal(want))
	}
}

// TestPipelines has the action build paydrill, and uses that program for every other case.
func TestPipelines(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	j := newJob(t)
	log, code, context := j.action(t, exampleInputs(t))
	j.Expect(code).To(BeZero(), log)
	j.Expect(log).NotTo(ContainSubstring("::error"))
	j.Expect(j.verdict("paydrill-reports/report.json")).To(Equal("partial"))
	j.Expect(j.read("summary")).To(And(ContainSubstring("PARTIAL"), Equal(j.read("paydrill-reports/report.md"))))

	paydrill := context["steps.build.outputs.binary"]
	inputs := func(t *testing.T, changes map[string]string) map[string]string {
		all := exampleInputs(t)
		all["binary"] = paydrill
		maps.Copy(all, changes)
		return all
	}
	for name, test := range map[string]func(*testing.T){
		"a finding fails the action, and is annotated": func(t *testing.T) {
			j := newJob(t, reference.SkipsMissingSignature)
			log, code, context := j.action(t, inputs(t, map[string]string{"args": "  --only=signature/unsigned \r\n\r\n--lang\nes\n"}))
			j.Expect(code).To(Equal(1), log)
			j.Expect(context).To(HaveKeyWithValue("steps.check.outputs.exit-code", "1"))
			j.Expect(log).To(MatchRegexp(`(?m)^::error title=.*signature/unsigned`))
			j.Expect(j.read("summary")).To(ContainSubstring("signature/unsigned"))
			j.Expect(j.read("paydrill-reports/report.html")).To(ContainSubstring(`lang="es`))
			j.Expect(log + j.read("summary")).NotTo(ContainSubstring(secret))
		},
		"an empty input leaves the job's variable alone": func(t *testing.T) {
			j := newJob(t)
			j.env = []string{"PAYDRILL_SECRET=" + secret}
			log, code, _ := j.action(t, inputs(t, map[string]string{"secret": "", "args": "--only=signature/unsigned"}))
			j.Expect(code).To(BeZero(), log)
		},
		"inputs stay text": func(t *testing.T) {
			const text = `$(touch ran) "; touch ran; ' *`
			j := newJob(t)
			log, code, _ := j.action(t, inputs(t, map[string]string{"provider": text, "secret": text, "reports": text, "args": "--only=" + text}))
			j.Expect(code).To(Equal(2), log)
			j.Expect(j.path("ran")).NotTo(BeAnExistingFile())
			j.Expect(j.path(text)).To(BeADirectory())
			j.Expect(j.read("summary")).To(ContainSubstring("could not test"))
		},
		"GitLab":    func(t *testing.T) { gitlabJudges(t, paydrill) },
		"the guide": func(t *testing.T) { followTheGuide(t, filepath.Dir(paydrill)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}
