package profile

import (
	"maps"
	"regexp"
	"slices"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

// maxText bounds a profile's text once its aliases and variables are written out.
const maxText = 4 << 20

var variableUse = regexp.MustCompile(`\$\{[^{}]*\}`)

// resolve gives each declared variable its value: the one that was set, or else its default.
func resolve(declared map[word]variable, set map[string]string) ([]dialect.Variable, error) {
	names := as[string](slices.Sorted(maps.Keys(declared)))
	variables := make([]dialect.Variable, len(names))
	for i, name := range names {
		variable := declared[word(name)]
		variables[i] = dialect.Variable{Name: name, Value: string(variable.Default), About: variable.About.text(), Follows: string(variable.Follows)}
	}
	for _, typed := range slices.Sorted(maps.Keys(set)) {
		if len(names) == 0 {
			return nil, lang.Errorf("cannot set %q: this provider has no variables", typed)
		}
		name, ok := yamlfile.Match(typed, names)
		if !ok {
			return nil, suggest.Unknown(lang.T("variable"), typed, names)
		}
		var value prose
		if err := value.UnmarshalText([]byte(set[typed])); err != nil {
			return nil, lang.Errorf("%s: %w", name, err)
		}
		if choices := as[string](declared[word(name)].Choices); len(choices) > 0 {
			choice, ok := yamlfile.Match(string(value), choices)
			if !ok {
				return nil, suggest.Unknown(lang.Raw(name), string(value), choices)
			}
			value = prose(choice)
		}
		variables[slices.Index(names, name)].Value = string(value)
	}
	return variables, nil
}

// substitute puts variables into the file's values. It works on the parsed file, so a value
// cannot change the file's shape.
func substitute(top yamlfile.Value, variables []dialect.Variable) (yamlfile.Value, error) {
	values := map[string]string{}
	for _, variable := range variables {
		values["${"+variable.Name+"}"] = variable.Value
	}
	size := 0
	return top.Rewrite(func(value yamlfile.Value) (string, error) {
		size += len(value.Key) + len(value.Text())
		for _, use := range variableUse.FindAllString(value.Text(), -1) {
			text, declared := values[use]
			if !declared {
				return "", value.Errorf("%.60s is not declared under variables; a profile cannot read the environment", use)
			}
			size += len(text)
		}
		if size > maxText {
			return "", value.Errorf("with its aliases and variables written out, the profile is larger than the limit of %d MiB", maxText>>20)
		}
		return variableUse.ReplaceAllStringFunc(value.Text(), func(use string) string { return values[use] }), nil
	})
}
