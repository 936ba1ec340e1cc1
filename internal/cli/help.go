package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// plainSwitch hides from pflag that a flag is a switch, which it would list as --strict[=true|false].
type plainSwitch struct{ pflag.Value }

func listSwitchesPlainly(root *cobra.Command) {
	usage := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() == "bool" {
				flag.Value = plainSwitch{flag.Value}
			}
		})
		return usage(cmd)
	})
}
