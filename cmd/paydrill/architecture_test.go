package main

import (
	"go/build"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

const architecturePage = "docs/contributing/architecture.md"

func TestTheArchitecturePageListsEveryPackageBeforeItsImports(t *testing.T) {
	var listed []string
	for _, subject := range regexp.MustCompile("(?m)^- `[^`]+`((, | and )`[^`]+`)*").FindAllString(testenv.Page(t, architecturePage), -1) {
		for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(subject, -1) {
			listed = append(listed, name[1])
		}
	}
	imports := importsByPackage(t)
	NewWithT(t).Expect(listed).To(ConsistOf(slices.Collect(maps.Keys(imports))), architecturePage+" must name each package once")
	for at, name := range listed {
		for _, imported := range imports[name] {
			if own, ours := strings.CutPrefix(imported, "github.com/paydrill/paydrill/"); ours && slices.Index(listed, own) < at {
				t.Errorf("%s imports %s, which %s lists before it", name, own, architecturePage)
			}
		}
	}
}

func importsByPackage(t *testing.T) map[string][]string {
	root, imports := testenv.Root(t), map[string][]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || name == "." {
			return err
		}
		if entry.Name() == "testdata" || entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		// A folder whose files are all for another system has an error, and is a package all the same.
		if found, _ := build.ImportDir(filepath.Join(root, name), 0); found.Name != "" || len(found.IgnoredGoFiles) > 0 {
			imports[name] = found.Imports
		}
		return nil
	})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return imports
}
