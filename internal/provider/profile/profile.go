// Package profile reads a provider from one YAML file. A profile is untrusted data: nothing in it
// runs a command, reads a file or the environment, or says where requests go.
package profile

import (
	"embed"
	"io/fs"
	"os"
	"strings"

	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/suggest"
	"github.com/paydrill/paydrill/internal/shared/textfile"
	"github.com/paydrill/paydrill/internal/shared/yamlfile"
)

func format() yamlfile.Format { return yamlfile.Format{Name: lang.T("profile"), Version: 1} }

// Options are what the user, not the file, has to say. All are optional.
type Options struct {
	// Variables set those that the profile declares.
	Variables map[string]string
	// CheckIDs lists the checks that there are for a provider, so that a level that matches none can be refused.
	CheckIDs func(*dialect.Provider) []string
}

// Parse reads a profile. Errors name it by name, with a line and a column.
func Parse(name string, text []byte, options Options) (*dialect.Provider, error) {
	var head struct {
		Variables map[word]variable         `yaml:"variables"`
		Rest      map[string]yamlfile.Value `yaml:",inline"`
	}
	top, err := format().Decode(name, text, &head)
	if err != nil {
		return nil, err
	}
	variables, err := resolve(head.Variables, options.Variables)
	if err != nil {
		return nil, err
	}
	if top, err = substitute(top, variables); err != nil {
		return nil, err
	}
	b := builder{top: top, options: options}
	if err := top.Decode(&b.file); err != nil {
		return nil, err
	}
	b.provider.Variables = variables
	if err := b.build(); err != nil {
		return nil, err
	}
	return &b.provider, nil
}

// IsPath reports whether the value of --provider names a file. No provider's name has a dot or a slash.
func IsPath(value string) bool { return strings.ContainsAny(value, `./\`) }

// Read reads the profile in a file.
func Read(path string, options Options) (*dialect.Provider, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, lang.Errorf("cannot read the profile: %w", err)
	}
	defer source.Close()
	text, err := textfile.Text(source, yamlfile.MaxSize)
	if err != nil {
		return nil, lang.Errorf("cannot read the profile %s: %w", path, err)
	}
	return Parse(path, text, options)
}

//go:embed shipped/*.yaml
var shipped embed.FS

// ShippedNames lists the profiles that come with paydrill, without reading them.
func ShippedNames() []string {
	entries, _ := fs.ReadDir(shipped, "shipped") // it is embedded
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

// ShippedText returns a profile that comes with paydrill.
func ShippedText(name string) ([]byte, error) {
	match, ok := yamlfile.Match(name, ShippedNames())
	if !ok {
		return nil, suggest.Unknown(lang.T("profile"), name, ShippedNames())
	}
	return shipped.ReadFile("shipped/" + match + ".yaml")
}

// Shipped reads a profile that comes with paydrill.
func Shipped(name string, options Options) (*dialect.Provider, error) {
	text, err := ShippedText(name)
	if err != nil {
		return nil, err
	}
	return Parse(name, text, options)
}
