// Package cli is the paydrill command. It alone reads the environment and picks an exit code.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	_ "github.com/paydrill/paydrill/internal/cli/gomegaenv" // it acts before main
	"github.com/paydrill/paydrill/internal/cli/settings"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/terminal"
	"github.com/paydrill/paydrill/internal/shared/version"
)

const (
	exitDone       = 0
	exitAtFault    = 1
	exitCannotTest = 2
)

// errAtFault ends a command whose output has already said what is wrong with the receiver or
// the capture. Any other error means that the test could not be made.
var errAtFault = lang.Errorf("at fault")

// errAlreadyTold ends a command that could not test, and has said why.
var errAlreadyTold = lang.Errorf("could not test")

// Main runs the command line, and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	defer stop()
	return run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// stopSignals end a run in order: it mends what it broke, and writes its reports.
func stopSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root, t := rootCommand(), &turn{file: &settings.File{}}
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(terminal.Guard(stdout))
	root.SetErr(terminal.Guard(stderr))
	root.SetContext(context.WithValue(ctx, turnKey{}, t))
	foreseeLanguage(root, args)
	cmd, err := root.ExecuteC()
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errAtFault):
		return exitAtFault
	case errors.Is(err, errAlreadyTold):
		return exitCannotTest
	}
	languageFromSettings(cmd)
	if len(t.several) == 0 {
		t.supersedeReports(cmd, err)
	}
	printError(cmd, err)
	return exitCannotTest
}

func printError(cmd *cobra.Command, err error) {
	remark(cmd, lang.Join(" ", lang.Raw("paydrill:"), lang.OfError(err)))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "paydrill",
		Short: "Test payment webhook receivers against their provider's rules",
		Long: `paydrill tests payment webhook receivers against their provider's rules, and stands in for the provider.

Every flag can also come from a PAYDRILL_<FLAG> variable, or from paydrill.yaml.
Exit codes: 0 conforms or done, 1 the receiver or capture is at fault, 2 could not test.`,
		Example: `  paydrill demo
  paydrill check http://localhost:3000/webhook --provider bolivar --secret-file secret.txt`,
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: fillFlags,
	}
	root.SetVersionTemplate("paydrill {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Test a receiver:", []*cobra.Command{checkCommand(), sendCommand(), demoCommand(), stormCommand(), loadCommand(), runCommand(), scenariosCommand()}},
		{"Stand in for the provider:", []*cobra.Command{serveCommand(), sandboxCommand(), healthCommand(), sinkCommand(), failingReceiverCommand()}},
		{"Work a support ticket:", []*cobra.Command{explainCommand(), replayCommand()}},
		{"Look things up, and set up:", []*cobra.Command{checksCommand(), providersCommand(), reportCommand(), initCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	registerSettings(root)
	registerLanguage(root)
	listSwitchesPlainly(root)
	translateHelpWhenShown(root)
	return root
}
