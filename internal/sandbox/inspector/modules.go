package inspector

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
)

// joinModules makes one script of a module and all that it imports, each in a scope of its own.
// It knows only the forms that the page uses: a line of named imports, an exported declaration,
// and no cycle. Anything else stops the script, which every browser test then shows.
func joinModules(entry string) []byte {
	imports := regexp.MustCompile(`(?m)^import (\{.*\}) from '(.+)';`)
	exports := regexp.MustCompile(`(?m)^export ((?:const|class|function|async function) (\w+))`)
	script, joined := []byte("const modules = {};\n"), map[string]bool{}
	var join func(name string)
	join = func(name string) {
		if joined[name] {
			return
		}
		joined[name] = true
		source := imports.ReplaceAllFunc(embedded(name), func(line []byte) []byte {
			parts := imports.FindSubmatch(line)
			needed := path.Join(path.Dir(name), string(parts[2]))
			join(needed)
			return fmt.Appendf(nil, "const %s = modules[%q];", parts[1], needed)
		})
		var names [][]byte
		for _, parts := range exports.FindAllSubmatch(source, -1) {
			names = append(names, parts[2])
		}
		script = fmt.Appendf(script, "modules[%q] = (() => {\n%sreturn { %s };\n})();\n", name, exports.ReplaceAll(source, []byte("$1")), bytes.Join(names, []byte(", ")))
	}
	join(entry)
	return script
}
