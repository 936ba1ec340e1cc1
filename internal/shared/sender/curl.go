package sender

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/paydrill/paydrill/harness/wire"
)

// Curl returns a POSIX shell command that sends the same bytes as request.
func Curl(request wire.Request, options ...string) string {
	first := append([]string{"curl", "-sS", "-i", "--globoff"}, options...)
	if request.Method != http.MethodPost {
		first = append(first, "-X", request.Method)
	}
	lines := []string{Command(append(first, "--url", request.URL)...)}
	for _, name := range slices.Sorted(maps.Keys(request.Headers)) {
		if strings.EqualFold(name, "Content-Length") || strings.EqualFold(name, "Transfer-Encoding") {
			continue
		}
		for _, value := range request.Headers[name] {
			header := name + ": " + value
			if value == "" {
				header = name + ";" // curl drops a header written as "name:"
			}
			lines = append(lines, Command("-H", header))
		}
	}
	body, feed := string(request.Body), ""
	if printable(body) {
		lines = append(lines, Command("--data-raw", body))
	} else {
		// Line ends and control bytes would not survive a terminal and a clipboard.
		feed = Command("printf", printfFormat(request.Body)) + " |\n  "
		lines = append(lines, "--data-binary @-")
	}
	return feed + strings.Join(lines, " \\\n  ")
}

// runnerCommand is what a CI runner obeys anywhere in a line. Empty quotes break it up, and change no byte.
var runnerCommand = regexp.MustCompile(`(##\w*)\[`)

// Command joins words so that a POSIX shell reads each one back as it is.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		plain := word != "" && !strings.ContainsFunc(word, func(r rune) bool {
			return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:,@%+=", r)
		})
		quoted[i] = word
		if !plain {
			quoted[i] = "'" + runnerCommand.ReplaceAllString(strings.ReplaceAll(word, "'", `'\''`), "$1''[") + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

func printfFormat(data []byte) string {
	var format strings.Builder
	for i, b := range data {
		switch {
		case b == '\n':
			format.WriteString(`\n`)
		case b < ' ' || b > '~' || b == '\\' || b == '%' || b == '-' && i == 0:
			fmt.Fprintf(&format, `\%03o`, b)
		default:
			format.WriteByte(b)
		}
	}
	return format.String()
}
