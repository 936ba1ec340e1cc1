package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// harmless matches an option's name, a short number, and the path of a script or a data file.
var harmless = regexp.MustCompile(`^(-\w|--[a-z][a-z-]*|\d{1,3}|\.{1,2}/[\w./-]+|[\w./-]+\.(sh|py|js|mjs|ts|php|rb|sql|json|db|sqlite3?))$`)

// shortestPositional spares words such as get and paid, which an error may well hold.
const shortestPositional = 6

// Outline shows a shell command's programs, options and variables, with "…" for each other word,
// since any of those may be a password.
func Outline(command string) string {
	found, ok := arguments(command)
	if !ok {
		return "…"
	}
	var out strings.Builder
	done := 0
	for _, argument := range found {
		if argument.start >= done { // one that is inside another has gone with it
			out.WriteString(command[done:argument.start] + "…")
			done = argument.end
		}
	}
	return out.String() + command[done:]
}

// ForCommand makes a Redactor for what a shell command prints. It hides the values that the
// command gives to variables and options, its longer words, and the credentials in its URLs.
func ForCommand(command string) *Redactor {
	found, _ := arguments(command)
	known := masks{}
	for _, argument := range found {
		switch text := argument.text; {
		case strings.Contains(text, "://"):
			known.addURL(text, known)
		case strings.HasPrefix(text, "--"):
			known.add(text[strings.Index(text, "=")+1:], shortest)
		case strings.HasPrefix(text, "-"):
			known.add(text[min(2, len(text)):], shortest)
		case argument.named:
			known.add(text, shortest)
			known.add(text[strings.LastIndexAny(text, " :=")+1:], shortest)
		case !argument.said && !strings.ContainsFunc(text, unicode.IsSpace):
			known.add(text, shortestPositional)
		}
	}
	hide := known.replacer()
	return &Redactor{known: hide, echoed: hide}
}

// argument is a word that holds literal text.
type argument struct {
	start, end int
	text       string
	// named says that it is the value of a variable or an option.
	named bool
	// said says that it is echo's, and so is meant to be read.
	said bool
}

func arguments(command string) (found []argument, ok bool) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, false
	}
	programs, named, said := map[*syntax.Word]bool{}, map[*syntax.Word]bool{}, map[*syntax.Word]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			for i, word := range node.Args {
				programs[word], named[word] = i == 0, i > 0 && strings.HasPrefix(node.Args[i-1].Lit(), "-")
				said[word] = node.Args[0].Lit() == "echo"
			}
		case *syntax.Assign:
			named[node.Value] = true
		case *syntax.Comment:
			found = append(found, argument{start: int(node.Pos().Offset()), end: int(node.End().Offset())})
		case *syntax.Word:
			if text := literal(node.Parts); text != "" && !programs[node] && !harmless.MatchString(text) {
				found = append(found, argument{int(node.Pos().Offset()), min(len(command), int(node.End().Offset())), text, named[node], said[node]})
			}
		}
		return true
	})
	slices.SortStableFunc(found, func(a, b argument) int { return a.start - b.start })
	return found, true
}

func literal(parts []syntax.WordPart) (text string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			text += literal(part.Parts)
		}
	}
	return text
}
