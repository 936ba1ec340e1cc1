//go:build unix && release

package ci_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// These tests are run by scripts/release-check, once it has filled dist/.

func inDist(t *testing.T, pattern string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(testenv.Root(t), "dist", pattern))
	NewWithT(t).Expect(found).To(HaveLen(1), "dist/%s", pattern)
	return found[0]
}

func TestReleaseHasSixArchivesWithChecksums(t *testing.T) {
	j := newJob(t)
	checked := j.mustRun(`cd "$DIST" && sha256sum --check checksums.txt`, "DIST="+filepath.Dir(inDist(t, "checksums.txt")))
	for system, ending := range map[string]string{"linux": ".tar.gz", "darwin": ".tar.gz", "windows": ".zip"} {
		for _, processor := range []string{"amd64", "arm64"} {
			j.Expect(checked).To(ContainSubstring(filepath.Base(inDist(t, "paydrill_*_"+system+"_"+processor+ending)) + ": OK"))
		}
	}
}

func TestReleaseFromAnArchive(t *testing.T) {
	j, archive := newJob(t), inDist(t, "paydrill_*_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")
	j.mustRun(`cp "$ARCHIVE" "$CHECKSUMS" .`, "ARCHIVE="+archive, "CHECKSUMS="+inDist(t, "checksums.txt"))
	j.mustRun(testenv.Code(t, "docs/install.md", "From an archive", "sh")[0], "HOME="+j.dir)
	j.Expect(filepath.Join(j.dir, strings.TrimSuffix(filepath.Base(archive), ".tar.gz"), "docs", "qa.md")).To(BeARegularFile())
	output := tryInstalled(t, j, j.path(".local/bin"))
	j.Expect(output).To(HavePrefix("paydrill v" + strings.Split(filepath.Base(archive), "_")[1] + "\n"))
}

func TestReleaseFromAClone(t *testing.T) {
	j := newJob(t)
	const stampVersion = "GOFLAGS=-buildvcs=auto" // Go's default, which a machine may have turned off
	j.mustRun(testenv.Code(t, "docs/install.md", "From a clone", "sh")[0], "DRILL_GIT_URL=file://"+testenv.Root(t), "GOBIN="+j.path("bin"), stampVersion)
	j.Expect(tryInstalled(t, j, j.path("bin"))).To(HavePrefix("paydrill v"))
}

func TestReleaseFromTheGitLabBuildJob(t *testing.T) {
	j := newJob(t)
	j.env = []string{"DRILL_GIT_URL=file://" + testenv.Root(t)}
	output, code := j.gitlab(gitlabJobs(t)["build-paydrill"])
	j.Expect(code).To(BeZero(), output)
	gitlabJudges(t, j.path("paydrill"))
}

func tryInstalled(t *testing.T, j *job, bin string) string {
	output := j.mustRun(testenv.Code(t, "docs/install.md", "Try it", "sh")[0], "PATH="+bin+":"+os.Getenv("PATH"))
	gitlabJudges(t, filepath.Join(bin, "paydrill"))
	return output
}
