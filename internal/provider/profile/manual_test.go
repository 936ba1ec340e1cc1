package profile_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/provider/profile"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// It saves the page's files and types its commands, on free ports.
func TestTheWorkedExampleRunsAsThePageShowsIt(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	testenv.Program(t, "webhook")
	dir, env := t.TempDir(), append(os.Environ(), "PATH="+filepath.Dir(testenv.Binary(t))+":"+os.Getenv("PATH"))
	ports := strings.NewReplacer("9000", testenv.FreePort(t), "9001", testenv.FreePort(t))

	var checks []string
	for _, block := range testenv.Blocks(t, testenv.Page(t, "docs/profiles.md")) {
		kind, title, text := block.Language, block.Title, block.Text
		if title != "" {
			g.Expect(os.WriteFile(filepath.Join(dir, title), []byte(text), 0o644)).To(Succeed())
		}
		if kind != "console" {
			continue
		}
		for _, step := range strings.Split("\n"+text, "\n$ ")[1:] {
			line, shown, _ := strings.Cut(ports.Replace(step), "\n")
			command := exec.CommandContext(t.Context(), "sh", "-c", line)
			command.Dir, command.Env = dir, env
			if variable, ok := strings.CutPrefix(line, "export "); ok {
				env = append(env, variable)
			} else if server, ok := strings.CutSuffix(line, " &"); ok {
				command.Args[2] = "exec " + server
				g.Expect(command.Start()).To(Succeed())
				t.Cleanup(func() { _ = command.Wait() }) // the test's context has ended it
			} else {
				output, err := command.CombinedOutput()
				g.Expect(err).NotTo(HaveOccurred(), "%s\n%s", line, output)
				for want := range strings.Lines(shown) {
					g.Expect(string(output)).To(ContainSubstring(strings.TrimSpace(want)), "%s\n%s", line, output)
				}
				if strings.HasPrefix(line, "paydrill check") {
					checks = append(checks, string(output))
				}
			}
		}
	}
	g.Expect(checks).To(HaveLen(3))
	g.Expect(checks[0]).To(And(ContainSubstring("so it may discard them."), ContainSubstring("Refused, but crashed.")))
	g.Expect(checks[1]).To(And(Not(ContainSubstring("so it may discard them.")), ContainSubstring("Refused, but crashed.")))
	g.Expect(checks[2]).NotTo(ContainSubstring("Refused, but crashed."))
}

func TestTheManualNamesEveryKey(t *testing.T) {
	page := testenv.Page(t, "docs/profiles.md")
	for _, key := range regexp.MustCompile(`"(\w+)": \{`).FindAllStringSubmatch(string(profile.Schema()), -1) {
		if name := key[1]; name != "properties" && name != "additionalProperties" && name != "items" && name != "propertyNames" {
			NewWithT(t).Expect(regexp.MustCompile("[`.{ ]"+name+"[`.:]").MatchString(page)).To(BeTrue(), name)
		}
	}
}
