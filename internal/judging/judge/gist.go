package judge

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"github.com/paydrill/paydrill/internal/shared/redact"
)

const (
	// longestGist is in characters, and leadIn in words before the one that names the trouble.
	longestGist = 400
	leadIn      = 8
	deepestJSON = 4
)

var (
	tellingField = regexp.MustCompile(`(?i)^(err|errors?|error_?(message|description)|exception|message|mensaje|msg|details?|description|reason|title|code)$`)
	// A stack trace's own line is looked for first, since the source that it quotes speaks of errors too.
	troubleMarks = []*regexp.Regexp{
		regexp.MustCompile(`\w(Error|Exception):`),
		regexp.MustCompile(`(?i)error|exception|invalid|inválid|expect|missing|unknown|fail|cannot|not found|signature|firma`),
	}
)

// gist returns the part of an answer that says what went wrong, as one line: a page's text
// without its markup, a long JSON document's messages, or a stack trace's error.
func gist(body string) string {
	text := strings.TrimSpace(body)
	switch {
	case strings.HasPrefix(text, "<"):
		text = visibleText(text)
	case len(text) > longestGist/2 && gjson.Valid(text):
		if messages := messagesIn(gjson.Parse(text), false, deepestJSON); len(messages) > 0 {
			text = strings.Join(messages, "; ")
		}
	}
	if text = strings.Join(strings.Fields(text), " "); len(text) > longestGist {
		text = fromTrouble(text)
	}
	return redact.Excerpt(text, longestGist)
}

func fromTrouble(text string) string {
	for _, mark := range troubleMarks {
		if at := mark.FindStringIndex(text); at != nil {
			if before := strings.Split(text[:at[0]], " "); len(before) > leadIn {
				if lead := strings.Join(before[len(before)-leadIn:], " "); len(lead) < longestGist/2 {
					return "…" + lead + text[at[0]:]
				}
			} else if at[0] < longestGist/2 {
				return text
			}
			return "…" + text[at[0]:]
		}
	}
	return text
}

func visibleText(page string) string {
	var text strings.Builder
	hidden := false
	for tokens := html.NewTokenizer(strings.NewReader(page)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if token.Type == html.TextToken && !hidden {
			text.WriteString(token.Data + " ")
		}
		hidden = token.Type == html.StartTagToken && (token.Data == "style" || token.Data == "script")
	}
	return text.String()
}

func messagesIn(value gjson.Result, telling bool, depth int) (messages []string) {
	if value.Type == gjson.String && telling {
		return []string{value.Str}
	}
	if value.Type == gjson.JSON && depth > 0 {
		value.ForEach(func(key, inner gjson.Result) bool {
			messages = append(messages, messagesIn(inner, tellingField.MatchString(key.Str) || telling && value.IsArray(), depth-1)...)
			return true
		})
	}
	return messages
}
