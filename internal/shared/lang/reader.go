package lang

import "strings"

const goSuffix = "+go"

// ForGo is the language as it is spoken to a Go caller, who has a Target and no flags.
func (l Language) ForGo() Language { return l.Code() + goSuffix }

// Code is the language alone, whoever reads it.
func (l Language) Code() Language { return Language(strings.TrimSuffix(string(l), goSuffix)) }

// ByReader makes a Text that says one thing on the command line, and another to a Go caller.
func ByReader(commandLine, goCaller Text) Text {
	return Text{"%s", []any{byReader{commandLine, goCaller}}}
}

type byReader struct{ commandLine, goCaller Text }

func (b byReader) in(language Language) string {
	if language != language.Code() {
		return b.goCaller.In(language)
	}
	return b.commandLine.In(language)
}
