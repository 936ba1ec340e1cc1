package lang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// use is one call that makes a message, in the module's source.
type use struct {
	format string
	args   int
	at     token.Position
}

// source is a Go file outside the tests. Its path starts from the module's root.
type source struct {
	path      string
	syntax    *ast.File
	positions *token.FileSet
}

func (s source) isUnder(folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(s.path, folder+"/") })
}

// speaksOnlyEnglish reports whether a file talks to Go programs alone, or is a receiver.
func (s source) speaksOnlyEnglish() bool {
	return s.isUnder("examples", "harness/container", "harness/matchers", "internal/judging/gotarget", "internal/judging/reference", "scenarios/conformance", "scenarios/suite", "internal/shared/testenv")
}

func sources(t *testing.T) []source {
	t.Helper()
	root := testenv.Root(t)
	var all []source
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name() == "testdata" || entry.Name() == "node_modules" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && (!strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, "scenarios/conformance/")): // users run that test
			file := source{path: path, positions: token.NewFileSet()}
			file.syntax, err = parser.ParseFile(file.positions, filepath.Join(root, path), nil, parser.SkipObjectResolution)
			all = append(all, file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// usesInModule lists the calls in the order of the source.
func usesInModule(t *testing.T) (uses []use) {
	t.Helper()
	for _, file := range sources(t) {
		uses = append(uses, file.uses(t)...)
	}
	return uses
}

func (s source) uses(t *testing.T) (uses []use) {
	t.Helper()
	for _, spec := range s.syntax.Imports {
		if spec.Name != nil && strings.HasSuffix(spec.Path.Value, `/internal/shared/lang"`) {
			t.Errorf("%s: lang is imported under another name, which hides its messages", s.positions.Position(spec.Pos()))
		}
	}
	s.eachCall(func(name string, call *ast.CallExpr, at token.Position) {
		index, isMessage := s.formatIndex(name)
		if !isMessage || call.Ellipsis.IsValid() { // a wrapper hands its format on, and its callers are listed
			return
		}
		if format, ok := literal(call.Args[index]); ok {
			uses = append(uses, use{format, len(call.Args) - index - 1, at})
		} else {
			t.Errorf("%s: call this with a literal format, or use lang.Raw", at)
		}
	})
	return uses
}

// formatIndex says which argument of a function is a format that needs its Spanish.
func (s source) formatIndex(name string) (index int, isMessage bool) {
	switch name {
	case "lang.T", "lang.Errorf":
		return 0, true
	case "controlapi.Errorf":
		return 1, true
	case "dialect.Invalid", "dialect.Refuse": // a provider's own API answers in its own words
		return map[string]int{"dialect.Refuse": 2}[name], !s.isUnder("internal/provider/apis", "harness/providers")
	case "fmt.Errorf", "t.Errorf":
		return 0, false
	}
	return 0, strings.HasSuffix(name, ".Errorf") && !s.speaksOnlyEnglish() // as on a yamlfile.Position
}

// eachCall names a function with its package, and a method with its receiver.
func (s source) eachCall(visit func(name string, call *ast.CallExpr, at token.Position)) {
	ast.Inspect(s.syntax, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok {
			switch function := call.Fun.(type) {
			case *ast.Ident:
				visit(s.syntax.Name.Name+"."+function.Name, call, s.positions.Position(call.Pos()))
			case *ast.SelectorExpr:
				visit(types.ExprString(function), call, s.positions.Position(call.Pos()))
			}
		}
		return true
	})
}

// literal reads a string, or strings joined with +.
func literal(expr ast.Expr) (string, bool) {
	switch expr := expr.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(expr.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		left, leftOK := literal(expr.X)
		right, rightOK := literal(expr.Y)
		return left + right, leftOK && rightOK
	}
	return "", false
}
