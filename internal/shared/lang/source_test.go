package lang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// use is one call of lang.T or lang.Errorf in the module's source.
type use struct {
	format string
	args   int
	at     token.Position
}

// usesInModule lists the calls outside tests, in the order of the source.
func usesInModule(t *testing.T) []use {
	t.Helper()
	root := testenv.Root(t)
	var uses []use
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && (entry.Name() == "testdata" || entry.Name() == "node_modules" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			uses = append(uses, usesInFile(t, path)...)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return uses
}

func usesInFile(t *testing.T, path string) []use {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range file.Imports {
		if spec.Name != nil && strings.HasSuffix(spec.Path.Value, `/internal/shared/lang"`) {
			t.Errorf("%s: lang is imported under another name, which hides its messages", positions.Position(spec.Pos()))
		}
	}
	var uses []use
	called := map[ast.Node]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && isMessage(call.Fun) {
			if format, ok := literal(call.Args[0]); ok {
				called[call.Fun] = true
				uses = append(uses, use{format, len(call.Args) - 1, positions.Position(call.Pos())})
			}
		}
		if isMessage(node) && !called[node] {
			t.Errorf("%s: call this with a literal format, or use lang.Raw", positions.Position(node.Pos()))
		}
		return true
	})
	return uses
}

func isMessage(node ast.Node) bool {
	selector, ok := node.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	name, ok := selector.X.(*ast.Ident)
	return ok && name.Name == "lang" && (selector.Sel.Name == "T" || selector.Sel.Name == "Errorf")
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
