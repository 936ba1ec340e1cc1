package profile

import (
	"bytes"
	_ "embed"
	"regexp"
)

//go:embed starter.yaml
var starter string

var nameLine = regexp.MustCompile(`(?m)^name: .*$`)

// Starter returns a profile to edit: a commented one, or else a copy of the shipped profile from.
func Starter(name, from string) ([]byte, error) {
	var checked slug
	if err := checked.UnmarshalText([]byte(name)); err != nil {
		return nil, err
	}
	if from == "" {
		return bytes.ReplaceAll([]byte(starter), []byte("acme"), []byte(checked)), nil
	}
	text, err := ShippedText(from)
	return nameLine.ReplaceAllLiteral(text, []byte("name: "+checked)), err
}
