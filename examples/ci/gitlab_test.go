//go:build unix

package ci_test

import (
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/judging/reference"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// gitlabJob has only keywords that GitLab knows, so that decoding strictly finds a misspelt one.
type gitlabJob struct {
	Stage, Image string
	Needs        []string
	Variables    map[string]string
	Script       []string
	Artifacts    struct {
		When    string
		Paths   []string
		Reports struct{ Junit string }
	}
}

func gitlabJobs(t *testing.T) map[string]gitlabJob {
	return decode[map[string]gitlabJob](t, "examples/ci/gitlab.yml", yaml.Strict())
}

// gitlab runs a job's script, and demands the artifacts that it lists.
func (j *job) gitlab(definition gitlabJob) (string, int) {
	var env []string
	for name, value := range definition.Variables {
		env = append(env, name+"="+os.Expand(value, func(other string) string { return definition.Variables[other] }))
	}
	output, code := j.run(strings.Join(definition.Script, "\n"), env...)
	for _, artifact := range definition.Artifacts.Paths {
		j.Expect(j.path(artifact)).To(BeARegularFile(), output)
	}
	return output, code
}

func TestTheGitLabJobsFitTogether(t *testing.T) {
	g, jobs := NewWithT(t), gitlabJobs(t)
	for _, job := range jobs {
		g.Expect(job.Stage).To(BeElementOf("build", "test"), "GitLab's default stages")
		for _, needed := range job.Needs {
			g.Expect(jobs).To(HaveKey(needed))
		}
	}
	_, version, _ := strings.Cut(jobs["build-paydrill"].Image, "golang:")
	g.Expect(testenv.Page(t, "go.mod")).To(ContainSubstring("\ngo " + version + "."))
	g.Expect(testenv.Page(t, "docs/install.md")).To(ContainSubstring("Go " + version + " or later"))
}

// gitlabJudges runs the example's main job with a program, against a correct receiver and a flawed one.
func gitlabJudges(t *testing.T, paydrill string) {
	webhooks := gitlabJobs(t)["webhooks"]
	for verdict, defects := range map[string][]reference.Defect{"partial": nil, "fail": {reference.NoDedupe}} {
		t.Run(verdict, func(t *testing.T) {
			t.Parallel()
			j := newJob(t, defects...)
			j.Expect(os.Symlink(paydrill, j.path("paydrill"))).To(Succeed())
			output, code := j.gitlab(webhooks)
			j.Expect(code).To(Equal(len(defects)), output)
			j.Expect(j.verdict("report.json")).To(Equal(verdict), output)
			j.Expect(strings.Contains(j.read(webhooks.Artifacts.Reports.Junit), "<failure")).To(Equal(verdict == "fail"))
		})
	}
}
