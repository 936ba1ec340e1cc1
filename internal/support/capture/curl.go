package capture

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

var (
	// curlStart wants what a command has after the word, so that "I tried curl and…" is not one.
	curlStart = regexp.MustCompile("(?:^|[\\s`>|;])((?i:curl)(?:\\.exe)?\\s+(?:[-'\"^$\\\\]|https?://|localhost|\\d+\\.))")
	// lineLead is what may stand before a second command on its line: a prompt, or the end of a pipe.
	lineLead = regexp.MustCompile("^(?:[\\s$#%>`]*|[\\s$#%>]*(?:echo|printf|cat) .*\\|\\s*|[A-Z]:\\\\.*>\\s*)$")
	cmdMarks = regexp.MustCompile(`^[^']*?(?:\s\^"|\s\^[ \t]*\r?\n)`)
)

// word is one argument of a command.
type word struct {
	text string
	// unexpanded is a variable or a substitution in it, which was kept as text.
	unexpanded string
}

func readCurl(text string) (*Capture, error) {
	found := &Capture{}
	starts := curlStarts(text)
	previous := 0
	for i, start := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1]
		}
		command, before := text[start:end], text[previous:start]
		previous = start
		command, _, _ = strings.Cut(command, "\n```")
		if strings.HasSuffix(before, "`") {
			command = command[:cmp.Or(strings.LastIndex(command, "`")+1, len(command)+1)-1]
		}
		if len(command) > maxCommand {
			return nil, lang.Errorf("a curl command is limited to %d KiB; paste the request as headers and a body", maxCommand>>10)
		}
		command, input := takeInput(before, command)
		form, split := Curl, bashWords
		if cmdMarks.MatchString(command) {
			form, split = CurlCmd, cmdWords
		}
		words, err := split(command)
		if err != nil {
			return nil, lang.Errorf("the curl command cannot be read, so it may be cut short: %w", err)
		}
		request, err := curlRequest(words, input)
		if err != nil {
			return nil, err
		}
		found.add(form, request)
	}
	return found, nil
}

// curlStarts finds each command. Only the first may start in the middle of a line, so that a
// body which mentions curl is not cut in two.
func curlStarts(text string) []int {
	var starts []int
	offset, afterJSON := 0, false
	for line := range strings.Lines(text) {
		if at := curlStart.FindStringSubmatchIndex(line); at != nil {
			lead := line[:at[2]]
			if lineLead.MatchString(lead) || len(starts) == 0 && !afterJSON && !strings.Contains(lead, `{"`) {
				starts = append(starts, offset+at[2])
			}
		}
		afterJSON = afterJSON || strings.Contains(line, "{")
		offset += len(line)
	}
	return starts
}

// curlOption is an option with its value, or else a plain argument.
type curlOption struct {
	name  string
	value word
	// doubtful says that it follows an option that we do not know, whose value it may be.
	doubtful bool
}

func curlOptions(words []word) []curlOption {
	const shortWithValue = "HdXAbeuoxmwEFTKcrDUCPQtYyz"
	longWithValue := strings.Fields(`--header --data --data-raw --data-binary --data-ascii --data-urlencode --json --url --request
		--user-agent --cookie --referer --user --output --proxy --max-time --connect-timeout --write-out --cacert --cert --key
		--form --upload-file --config --resolve --retry --oauth2-bearer --preproxy --doh-url`)
	var options []curlOption
	afterUnknown := 0
	for i := 1; i < len(words); i++ {
		name, value := words[i].text, words[i]
		switch at := strings.IndexAny(name, shortWithValue); {
		case !strings.HasPrefix(name, "-"):
			name = ""
		case strings.HasPrefix(name, "--"):
			name, value.text, _ = strings.Cut(name, "=")
			if !slices.Contains(longWithValue, name) {
				afterUnknown = i + 1
				continue
			}
		case at < 0:
			continue
		default: // as in -sSXPOST
			name, value.text = "-"+name[at:at+1], name[at+1:]
		}
		if name != "" && value.text == "" && i+1 < len(words) {
			i++
			value = words[i]
		}
		options = append(options, curlOption{name, value, i == afterUnknown})
	}
	return options
}

func curlRequest(words []word, piped string) (Request, error) {
	request := Request{Request: wire.Request{Headers: wire.Header{}}}
	var data strings.Builder
	options := curlOptions(words)
	request.URL = curlURL(options)
	for _, option := range options {
		value := option.value.text
		switch option.name {
		case "-X", "--request":
			request.Method = value
		case "-A", "--user-agent":
			addHeader(request.Headers, "User-Agent", value)
		case "-H", "--header":
			if name, content, found := strings.Cut(value, ":"); found && strings.TrimSpace(content) != "" {
				addHeader(request.Headers, strings.TrimSpace(name), strings.TrimSpace(content))
			} else if name, empty := strings.CutSuffix(value, ";"); empty {
				addHeader(request.Headers, name, "")
			}
		case "--json", "-d", "--data", "--data-ascii", "--data-binary", "--data-raw":
			switch {
			case piped != "" && (value == "@-" || value == "@/dev/stdin"):
				if value = piped; option.name != "--json" && option.name != "--data-binary" {
					value = strings.NewReplacer("\r", "", "\n", "").Replace(piped) // as curl does
				}
			case piped != "" && strings.Join(strings.Fields(value), "") == "$(cat)":
				value, option.value.unexpanded = strings.TrimRight(piped, "\n"), ""
			case strings.HasPrefix(value, "@") && option.name != "--data-raw", value != "" && value == option.value.unexpanded:
				return request, lang.Errorf("the curl command takes its body from %.80s, and paydrill opens no file and runs nothing that a paste names; put the body itself in the command, or paste the headers and the body", value)
			}
			if data.Len() > 0 && option.name != "--json" {
				data.WriteByte('&')
			}
			data.WriteString(value)
			if option.name == "--json" && request.Headers.Values("Content-Type") == nil {
				addHeader(request.Headers, "Content-Type", "application/json")
			}
		default:
			continue
		}
		request.Unexpanded = cmp.Or(request.Unexpanded, option.value.unexpanded)
		if len(request.Headers) > maxHeaders {
			break
		}
	}
	request.Body = []byte(data.String())
	return request, nil
}

// curlURL prefers an argument that cannot be an option's value. One that can must at least start as a URL does.
func curlURL(options []curlOption) (doubtful string) {
	for _, option := range options {
		switch text := option.value.text; {
		case option.name == "--url", option.name == "" && !option.doubtful:
			return text
		case option.name == "" && (strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")):
			doubtful = text
		}
	}
	return doubtful
}
