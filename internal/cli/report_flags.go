package cli

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/lang"
	"github.com/paydrill/paydrill/reports"
)

// reportFlags are on every command that ends in a reports.Report.
type reportFlags struct {
	language lang.Language
}

func (f *reportFlags) register(_ *cobra.Command) {}

// open checks the flags before anything is sent.
func (f *reportFlags) open(_ *cobra.Command) error { return nil }

// progress returns a function to call as each of total checks starts, and one to call at the end.
func (f *reportFlags) progress(_ *cobra.Command, _ int) (started func(id string), done func()) {
	return func(string) {}, func() {}
}

// deliver writes the report in every form asked for, and returns the command's error.
func (f *reportFlags) deliver(cmd *cobra.Command, report *reports.Report) error {
	if err := json.NewEncoder(cmd.OutOrStdout()).Encode(report); err != nil {
		return err
	}
	switch {
	case report.Error != "":
		return errors.New(report.Error)
	case report.Verdict == reports.VerdictFail:
		return errAtFault
	}
	return nil
}
