package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

func addLanguageFlag(cmd *cobra.Command) {
	cmd.Flags().String("lang", "en", "the `language`: en or es")
	completeWith(cmd, "lang", "en", "es")
}

// languageOf reads a command's --lang. One without that flag speaks English.
func languageOf(cmd *cobra.Command) (lang.Language, error) {
	code, _ := cmd.Flags().GetString("lang")
	return lang.Parse(code)
}

// translateError returns a command's error in its language, or as it is if it has no translation.
func translateError(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	language, _ := languageOf(cmd) // a bad --lang is told in English
	if message := lang.OfError(err).In(language); message != err.Error() {
		return errors.New(message)
	}
	return err
}
