package redact

import (
	"regexp"
	"strings"
)

var longWord = regexp.MustCompile(`\w[\w.:+/=-]{3,}\w`)

// Particulars drops the ids, sums and times from a text and keeps statuses and small counts, so that
// what was said of two payments can be compared.
func Particulars(text string) string {
	return longWord.ReplaceAllStringFunc(text, func(word string) string {
		if strings.ContainsAny(word, "0123456789") {
			return ""
		}
		return word
	})
}
