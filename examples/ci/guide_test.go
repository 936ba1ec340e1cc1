//go:build unix

package ci_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// followTheGuide runs the commands of docs/qa.md in order, in one project.
func followTheGuide(t *testing.T, bin string) {
	j := newJob(t)
	j.env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "WEBHOOK_SECRET=" + secret}
	for _, block := range testenv.Blocks(t, testenv.Page(t, "docs/qa.md"), "sh") {
		j.mustRun(block.Text, "PAYDRILL_SECRET="+secret)
	}
	j.Expect(j.verdict("report.json")).To(Equal("partial"))
}

func TestTheGuideShowsTheExampleWorkflowsStep(t *testing.T) {
	workflow := strings.ReplaceAll(testenv.Page(t, "examples/ci/github.yml"), "\n      ", "\n")
	NewWithT(t).Expect(workflow).To(ContainSubstring(testenv.Code(t, "docs/qa.md", "2. Add the step", "yaml")[0]))
}
