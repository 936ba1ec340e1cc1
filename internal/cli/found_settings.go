package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paydrill/paydrill/internal/judging/appdb"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// foundSettings is what came from a settings file that nobody named. It may be a customer's.
type foundSettings struct {
	path                       string
	used                       bool
	commands, variables, files []string
	// databases are without their passwords, and statements are those that write to them.
	databases, statements []string
}

func addOnce(list *[]string, item string) {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
}

// note keeps what the file gave a flag.
func (f *foundSettings) note(flag *pflag.Flag) {
	source := flag.Annotations[sourceAnnotation]
	if f.path == "" || source == nil || !strings.HasPrefix(source[0], f.path+":") {
		return
	}
	switch placeholder, _ := pflag.UnquoteUsage(flag); {
	case flag.Value.String() == "":
	case takesCommand(flag):
		addOnce(&f.commands, fmt.Sprintf("%s (%s, %s)", redact.Outline(flag.Value.String()), flag.Name, source[0]))
	case flag.Name == databaseFlag:
		if address, err := appdb.ParseAddress(flag.Value.String()); err == nil {
			addOnce(&f.databases, address.String())
		}
	case flag.Name == prepareSQLFlag:
		addOnce(&f.statements, fmt.Sprintf("%s (%s, %s)", outlineSQL(flag.Value.String()), flag.Name, source[0]))
	case placeholder == "file" || placeholder == "folder":
		addOnce(&f.files, flag.Value.String())
	}
}

var sqlText = regexp.MustCompile(`'[^']*'`)

// outlineSQL puts statements on one line, without their strings, since any of those may be a password.
func outlineSQL(statements string) string {
	return strings.Join(strings.Fields(sqlText.ReplaceAllString(statements, "'…'")), " ")
}

// announce says, before anything is done, that a file which was only found is in use.
func (t *turn) announce(cmd *cobra.Command) {
	found := t.found
	if found.path == "" || !found.used {
		return
	}
	language := languageOf(cmd)
	rows := [][]string{{lang.T("Using %s, which is in this folder. To ignore it, pass --config none.", found.path).In(language)}}
	add := func(label lang.Text, text string) {
		if text != "" {
			rows = append(rows, []string{"  " + label.In(language), text})
		}
	}
	for _, command := range found.commands {
		add(lang.T("It runs"), command)
	}
	add(lang.T("It opens the database"), strings.Join(found.databases, ", "))
	for _, statements := range found.statements {
		add(lang.T("It runs the SQL"), statements)
	}
	add(lang.T("It reads the variables"), strings.Join(found.variables, ", "))
	add(lang.T("It uses the files"), strings.Join(found.files, ", "))
	_ = printTable(cmd.ErrOrStderr(), rows) // a closed stderr has no reader to tell
}
