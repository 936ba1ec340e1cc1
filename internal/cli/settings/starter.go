package settings

import (
	"bytes"
	_ "embed"
	"regexp"
	"strings"
	"text/template"
	"time"
)

//go:embed starter.yaml.tmpl
var starter string

var plainScalar = regexp.MustCompile(`^[\w.][\w./:@?&=%+-]*[\w/]$`)

// Starter says what a first settings file is for.
type Starter struct {
	URL, Provider, SecretFile string
	// Rails become targets.
	Rails       []string
	NeedsSecret bool
	// Expires is the date in the sample waiver.
	Expires time.Time
}

// Text returns the commented file.
func (s Starter) Text() ([]byte, error) {
	page, err := template.New("").Funcs(template.FuncMap{"quoted": quoted, "variable": SecretVariable}).Parse(starter)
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
