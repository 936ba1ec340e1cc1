package appdb

import (
	"regexp"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// parameters lists what a statement may ask for, each after a colon.
func parameters() []string {
	return []string{"id", "reference", "amount", "amount_minor", "amount_major", "currency", "kind"}
}

// statement is SQL in which the engine's placeholders stand for the named parameters.
type statement struct {
	text       string
	parameters []string
	// verb is its first word, in capitals.
	verb string
}

// spliced matches the ways in which a probe's command or URL asks for a payment, and a parameter in quotes.
var spliced = regexp.MustCompile(`^(?:['"]?(?::(?:` + strings.Join(parameters(), "|") + `)|\$\{?PAYMENT_\w+\}?)['"]?|\{\w+\})$`)

// parse splits a user's SQL into statements, and finds their parameters.
func (e *engine) parse(script string) ([]statement, error) {
	tokens := regexp.MustCompile(`(?s)` + e.opaque + `|::+|:[a-zA-Z_]\w*|\$\{?PAYMENT_\w+\}?|\{\w+\}|[\pL\pN_]+|.`)
	var statements []statement
	var text strings.Builder
	var current statement
	for _, token := range append(tokens.FindAllString(strings.TrimPrefix(script, "\ufeff"), -1), ";") {
		name, isParameter := strings.CutPrefix(token, ":")
		isParameter = isParameter && name != "" && name[0] != ':'
		switch {
		case token == ";":
			if current.text = text.String(); current.verb != "" {
				statements = append(statements, current)
			}
			current = statement{}
			text.Reset()
			continue
		case isParameter && slices.Contains(parameters(), strings.ToLower(name)):
			current.parameters = append(current.parameters, strings.ToLower(name))
			token = e.placeholder(len(current.parameters))
		case isParameter || spliced.MatchString(token):
			return nil, lang.Errorf("%.60s is not a parameter; write one of these, with no quotes around it: %s", token, ":"+strings.Join(parameters(), ", :"))
		case current.verb == "" && strings.Trim(strings.ToUpper(token), "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "":
			current.verb = strings.ToUpper(token)
		}
		text.WriteString(token)
	}
	if len(statements) == 0 {
		return nil, lang.Errorf("it holds no SQL statement")
	}
	return statements, nil
}
