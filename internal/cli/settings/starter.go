package settings

import (
	"bytes"
	_ "embed"
	"regexp"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

//go:embed starter.yaml.tmpl
var starter string

var (
	plainScalar = regexp.MustCompile(`^[\w.][\w./:@?&=%+-]*[\w/]$`)
	comment     = regexp.MustCompile(`(?m)^# .*`)
)

// Starter says what a first settings file is for.
type Starter struct {
	URL, Provider, SecretFile string
	// Rails become targets.
	Rails       []string
	NeedsSecret bool
	// Keys are further settings, and Probes says that a probe is among them.
	Keys   []Key
	Probes bool
	// Expires is the date in the sample waiver.
	Expires time.Time
}

// Key is one setting of a Starter. With no values, only its comment is written.
type Key struct {
	Name, Comment string
	Values        []string
	IsList        bool
	// HasVariables says that a ${NAME} in it is meant as one.
	HasVariables bool
}

// String writes the key as YAML.
func (k Key) String() string {
	var lines, values []string
	for line := range strings.Lines(k.Comment) {
		lines = append(lines, "# "+strings.TrimRight(line, "\n"))
	}
	for _, value := range k.Values {
		if !k.HasVariables {
			value = variable.ReplaceAllString(value, "$$$0")
		}
		values = append(values, scalar(value))
	}
	switch {
	case len(values) == 0:
	case k.IsList:
		lines = append(lines, k.Name+":\n  - "+strings.Join(values, "\n  - "))
	default:
		lines = append(lines, k.Name+": "+values[0])
	}
	return strings.Join(lines, "\n")
}

// scalar keeps a text of several lines, such as SQL, fit to edit.
func scalar(text string) string {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	switch {
	case redact.Printable(text) != text || strings.EqualFold(text, "null"):
		return strconv.QuoteToASCII(text)
	case strings.Contains(text, "\n"):
		return "|\n    " + strings.ReplaceAll(text, "\n", "\n    ")
	}
	return quoted(text)
}

// Text returns the commented file.
func (s Starter) Text(language lang.Language) ([]byte, error) {
	translated := comment.ReplaceAllStringFunc(starter, func(line string) string { return "# " + lang.Prose(line[len("# "):]).In(language) })
	page, err := template.New("").Funcs(template.FuncMap{"quoted": quoted, "variable": SecretVariable}).Parse(translated)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = page.Execute(&text, s)
	return text.Bytes(), err
}

// SecretVariable names the environment variable from which a Starter reads a rail's secret.
func SecretVariable(rail string) string {
	return strings.ToUpper(strings.ReplaceAll(rail, "-", "_")) + "_SECRET"
}

func quoted(text string) string {
	if plainScalar.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
