package capture

import (
	"regexp"
	"strings"
)

var (
	hereDocument   = regexp.MustCompile(`(?:^|\s)<<(-?)[ \t]*(['"\\]?)(\w+)['"]?`)
	hereString     = regexp.MustCompile(`\s<<<`)
	documentEscape = regexp.MustCompile("\\\\([$`\\\\])")
)

// takeInput returns what a command is given on its standard input, and the command without it.
// before is the text that leads up to the command.
func takeInput(before, command string) (rest, input string) {
	if at := hereString.FindStringIndex(command); at != nil {
		if words, err := bashWords(command[at[1]:]); err == nil && len(words) > 0 {
			return command, words[0].text + "\n"
		}
	}
	if rest, input, found := cutHereDocument(command); found {
		return rest, input
	}
	lead := before[strings.LastIndexByte(before, '\n')+1:]
	if at := hereDocument.FindStringIndex(lead); at != nil { // cat <<EOF | curl …
		if rest, input, found := cutHereDocument(lead[at[0]:at[1]] + " " + command); found {
			return strings.TrimSpace(rest), input
		}
	}
	return command, pipedText(before)
}

func cutHereDocument(command string) (rest, input string, found bool) {
	at := hereDocument.FindStringSubmatchIndex(command)
	if at == nil {
		return command, "", false
	}
	indented, quoted, mark := at[3] > at[2], at[5] > at[4], command[at[6]:at[7]]
	start := at[1]
	for line := range strings.Lines(command[at[1]:]) {
		if start += len(line); !strings.HasSuffix(strings.TrimRight(line, " \t\r\n"), `\`) {
			break
		}
	}
	var text strings.Builder
	end := start
	for line := range strings.Lines(command[start:]) {
		if end += len(line); strings.TrimSpace(line) == mark {
			if input = text.String(); !quoted {
				input = documentEscape.ReplaceAllString(input, "$1")
			}
			return command[:at[0]] + " " + command[at[1]:start] + command[end:], input, true
		}
		if indented {
			line = strings.TrimLeft(line, "\t")
		}
		text.WriteString(line)
	}
	return command, "", false
}

// pipedText reads `echo … |`, and the `printf '…' |` with which paydrill's own curl commands keep line ends.
func pipedText(before string) string {
	before = strings.TrimSpace(before)
	if !strings.HasSuffix(before, "|") {
		return ""
	}
	at := max(strings.LastIndex(before, "printf "), strings.LastIndex(before, "echo "))
	if at < 0 || len(before)-at > maxCommand {
		return ""
	}
	words, err := bashWords(strings.TrimSuffix(before[at:], "|"))
	switch {
	case err != nil || len(words) < 2:
		return ""
	case len(words) == 3 && (words[1].text == "%s" || words[1].text == "-n"):
		return words[2].text
	case words[0].text == "echo":
		return words[1].text + "\n"
	}
	return unescape(words[1].text, false)
}
