package lang

import (
	"fmt"
	"strings"
)

// Errorf makes an error as fmt.Errorf would. Its Error method speaks English, and OfError translates it.
func Errorf(format string, args ...any) error {
	return &translatable{fmt.Errorf(format, args...), T(format, args...)}
}

type translatable struct {
	error
	text Text
}

func (e *translatable) Unwrap() error { return e.error }

func (e *translatable) Text() Text { return e.text }

// OfError returns an error's message. An error type of our own is translated if it is Worded.
func OfError(err error) Text {
	switch err := err.(type) { //nolint:errorlint // unwrapping would drop the wrapper's words
	case Worded:
		return err.Text()
	case interface{ Unwrap() []error }:
		var parts []Text
		for _, part := range err.Unwrap() {
			parts = append(parts, OfError(part))
		}
		if joined := Join("\n", parts...); joined.String() == err.(error).Error() { // it is from errors.Join
			return joined
		}
	}
	return Recognise(err.Error())
}

// Recognise makes a Text of a message that is only at hand as a string. Its end is translated
// if that is one of the known texts, or a common complaint of the operating system. Those of
// our libraries are in es/shipped/libraries.yaml.
func Recognise(message string, known ...Text) Text {
	for _, ending := range append(known, systemErrors()...) {
		if start, ok := strings.CutSuffix(message, ending.String()); ok && (start == "" || strings.HasSuffix(start, " ")) {
			return Join("", Raw(start), ending)
		}
	}
	return Prose(message)
}

func systemErrors() []Text {
	return []Text{
		T("no such file or directory"), T("is a directory"), T("not a directory"), T("file exists"), T("file name too long"),
		T("permission denied"), T("read-only file system"), T("no space left on device"), T("too many open files"),
		T("connection refused"), T("connection reset by peer"), T("no such host"), T("network is unreachable"), T("i/o timeout"),
		T("address already in use"), T("cannot assign requested address"), T("context canceled"), T("context deadline exceeded"),
	}
}
