package lang

import "fmt"

// Errorf makes an error as fmt.Errorf would, whose message OfError can translate. It is for
// what stops a run, since a report shows that.
func Errorf(format string, args ...any) error {
	return &translatable{fmt.Errorf(format, args...), T(format, args...)}
}

type translatable struct {
	error
	text Text
}

func (e *translatable) Unwrap() error { return e.error }

// OfError returns an error's message. Only one made by Errorf is translated.
func OfError(err error) Text {
	if own, ok := err.(*translatable); ok { //nolint:errorlint // unwrapping would drop the wrapper's words
		return own.text
	}
	return Raw(err.Error())
}
