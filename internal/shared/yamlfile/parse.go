package yamlfile

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// maxExpanded bounds the text that aliases may stand for.
const maxExpanded = 16 * MaxSize

// reader turns the library's syntax tree into Values.
type reader struct {
	name         string
	lines        []string
	anchors      map[string]Value
	values, size int
}

func parse(name string, text []byte) (top Value, err error) {
	start := Position{name, 1, 1}
	if len(text) > MaxSize {
		return top, start.Errorf("the file is larger than the limit of %d MiB", MaxSize>>20)
	}
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	r := &reader{name: name, lines: strings.Split(source, "\n"), anchors: map[string]Value{}}
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		start.Line += slices.IndexFunc(r.lines, func(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\x00") })
		return top, start.Errorf("this is not UTF-8 text; save the file as UTF-8")
	}
	defer func() {
		if recover() != nil { // the library panics on some malformed text
			err = start.Errorf("this is not valid YAML")
		}
	}()
	for i, line := range r.lines {
		if r.lines[i] = tidy(line); strings.Count(r.lines[i], "\t") > maxTabs {
			return top, Position{name, i + 1, 1}.Errorf("this line has more tabs than the limit of %d", maxTabs)
		}
	}
	tokens := lexer.Tokenize(strings.Join(r.lines, "\n"))
	if err := r.checkSize(tokens); err != nil {
		return top, err
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return top, r.syntaxError(err)
	}
	top.Position = start
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if !top.IsZero() {
			return top, r.at(document.Body.GetToken()).Errorf("a second document starts here; keep one in a file, and remove the --- line")
		}
		if top, err = r.value(document.Body, 0); err != nil {
			return top, err
		}
	}
	return top, nil
}

// tidy undoes what an editor, a chat or a web page does to a line, and leaves quoted text alone.
func tidy(line string) string {
	switch {
	case strings.Contains(line, "\t") && strings.Trim(line, " \t") == "":
		return "" // the library takes a tab on a blank line for indentation
	case strings.HasPrefix(line, "```"):
		return ""
	}
	quote := strings.IndexAny(line+`"`, `"'`)
	return strings.ReplaceAll(line[:quote], "\u00a0", " ") + line[quote:]
}

func (r *reader) syntaxError(err error) error {
	var syntax yaml.Error
	if !errors.As(err, &syntax) {
		return r.at(nil).Errorf("this is not valid YAML")
	}
	at := r.at(syntax.GetToken())
	line := r.lines[min(at.Line, len(r.lines))-1]
	if indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]; strings.Contains(indent, "\t") {
		at.Column = strings.Index(indent, "\t") + 1
		return at.Errorf("this line is indented with a tab; YAML takes only spaces")
	}
	// The library's own Error quotes the lines around, which may hold a secret.
	return at.Errorf("this is not valid YAML (%.100s); check the indentation, start a remark with #, "+
		"and put single quotes around a value that holds \": \" or \\, or starts with a symbol", syntax.GetMessage())
}

func (r *reader) at(t *token.Token) Position {
	if t == nil || t.Position == nil {
		return Position{r.name, 1, 1}
	}
	return Position{r.name, max(1, t.Position.Line), max(1, t.Position.Column)}
}

func (r *reader) value(node ast.Node, depth int) (Value, error) {
	v := Value{Position: r.at(node.GetToken())}
	switch node := node.(type) {
	case *ast.AnchorNode:
		v, err := r.value(node.Value, depth)
		r.anchors[node.Name.GetToken().Value] = v
		return v, err
	case *ast.AliasNode:
		name := node.Value.GetToken().Value
		anchored, ok := r.anchors[name]
		if !ok {
			return v, v.Errorf("a value that starts with * is an alias, and no anchor above has its name; if it is text, put it in quotes")
		}
		anchored.Position = v.Position
		return anchored, r.spend(anchored, depth, v.Position)
	case *ast.TagNode:
		if node.Start.Value != "!!str" {
			return v, v.Errorf("a value that starts with ! is a YAML tag, and tags are not read; if it is text, put it in quotes")
		}
		v, err := r.value(node.Value, depth)
		v.quoted = true
		return v, err
	case *ast.MappingKeyNode:
		return r.value(node.Value, depth)
	case *ast.MappingNode:
		return r.mapping(v, node.Values, depth)
	case *ast.MappingValueNode:
		return r.mapping(v, []*ast.MappingValueNode{node}, depth)
	case *ast.SequenceNode:
		return r.list(v, node.Values, depth)
	case *ast.NullNode:
	case *ast.LiteralNode:
		v.kind, v.text, v.quoted = scalar, node.Value.Value, true
	default:
		t := node.GetToken()
		v.kind, v.text, v.quoted = scalar, t.Value, t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	}
	return v, r.spend(v, depth, v.Position)
}

// spend counts v and all that is under it against the limits.
func (r *reader) spend(v Value, depth int, at Position) error {
	r.values++
	r.size += len(v.text) + len(v.Key)
	if r.values > MaxValues || r.size > maxExpanded {
		return tooMany(at)
	}
	if depth > MaxDepth {
		return tooDeep(at)
	}
	for _, child := range v.children {
		if err := r.spend(child, depth+1, at); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) list(v Value, items []ast.Node, depth int) (Value, error) {
	v.kind = list
	if err := r.spend(v, depth, v.Position); err != nil {
		return v, err
	}
	for _, item := range items {
		child, err := r.value(item, depth+1)
		if err != nil {
			return v, err
		}
		v.children = append(v.children, child)
	}
	return v, nil
}

func (r *reader) mapping(v Value, entries []*ast.MappingValueNode, depth int) (Value, error) {
	v.kind = mapping
	if len(entries) > 0 {
		v.Position = r.at(entries[0].Key.GetToken())
	}
	if err := r.spend(v, depth, v.Position); err != nil {
		return v, err
	}
	seen := map[string]Position{}
	var merged []Value
	for _, entry := range entries {
		child, err := r.entry(entry, depth+1)
		if err != nil {
			return v, err
		}
		if entry.Key.IsMergeKey() {
			for _, source := range child.items() {
				if source.kind != mapping {
					return v, source.Errorf("<< takes a set of keys, such as *defaults")
				}
				merged = append(merged, source.children...)
			}
			continue
		}
		if first, ok := seen[child.Key]; ok {
			return v, Twice(child, first)
		}
		seen[child.Key] = child.KeyAt
		v.children = append(v.children, child)
	}
	for _, child := range merged {
		if _, ok := seen[child.Key]; !ok {
			seen[child.Key] = child.KeyAt
			v.children = append(v.children, child)
		}
	}
	return v, nil
}

func (r *reader) entry(entry *ast.MappingValueNode, depth int) (Value, error) {
	key, err := r.value(entry.Key, depth)
	if err != nil {
		return key, err
	}
	r.values-- // a key is not a value
	if key.kind != scalar {
		return key, key.Errorf("a key must be text, but this is %s; if the value starts with {, put it in quotes", key.describe())
	}
	child, err := r.value(entry.Value, depth)
	child.Key, child.KeyAt = key.text, key.Position
	if child.kind == null {
		child.Position = key.Position
	}
	return child, err
}

// Twice returns the error for a value whose key was already given at first.
func Twice(again Value, first Position) error {
	return again.KeyAt.Errorf("%.60q is given twice, here and on line %d; keep one", again.Key, first.Line)
}
