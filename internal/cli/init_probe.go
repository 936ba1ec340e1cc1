package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/cli/settings"
	"github.com/paydrill/paydrill/internal/judging/appdb"
	"github.com/paydrill/paydrill/internal/judging/discover"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
)

// finding is a probe that init has found, and what it reads for each sample.
type finding struct {
	discover.Result
	readings [][]string
	language lang.Language
}

// findProbe delivers a few events to the receiver, and watches its database.
func (f *initFlags) findProbe(cmd *cobra.Command, url string, language lang.Language) (*finding, error) {
	config, err := f.signer.config(cmd, url, true)
	if err != nil {
		return nil, err
	}
	config.Wait = f.wait
	if err := f.probe.apply(cmd, &config); err != nil {
		return nil, err
	}
	session, err := judge.Open(cmd.Context(), config)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	db := f.probe.database.db
	result, err := discover.Run(cmd.Context(), db, discover.Through(session, f.probe.preparesByReference()))
	switch {
	case cmd.Context().Err() != nil:
		return nil, judge.ErrInterrupted
	case (err != nil || result.ProbeSQL == "") && len(session.API.Holes()) > 0:
		return nil, lang.Errorf("no probe was written, because the app called %s, which paydrill could not answer\n%s",
			strings.Join(slices.Sorted(maps.Keys(session.API.Holes())), ", "), judge.MendHole())
	case err != nil:
		return nil, err
	case result.ProbeSQL == "":
		return nil, session.DoubtCheckout(lang.Errorf("no probe could be told from what changed in %s, so nothing was written\n%s\nCheck that the app uses this database. If it only knows its own payments, give its checkout as --prepare-url, or add --prepare-sql. Add --listen if it calls the provider, raise --settle for a slow worker, or write --probe-sql yourself.",
			f.probe.database.address, indentedTexts(result.Doubts)))
	}
	found := &finding{Result: result, language: language}
	read, err := db.Probe(result.ProbeSQL)
	if err != nil {
		return nil, err
	}
	for _, sample := range result.Samples {
		reading, err := read(cmd.Context(), sample.Payment)
		if err != nil {
			return nil, lang.Errorf("the probe failed: %w", err)
		}
		found.readings = append(found.readings, []string{"  " + sample.Story.In(language), config.Redactor().Text(reading.Text().In(language))})
	}
	return found, nil
}

// preparesByReference reports whether the prepare step gives the app the order's reference, and not the payment's id.
func (f *probeFlags) preparesByReference() bool {
	step := f.database.prepare + " " + f.prepareCommand + " " + f.prepareURL
	return regexp.MustCompile(`(?i)[:{]reference\b|PAYMENT_REFERENCE`).MatchString(step) && !regexp.MustCompile(`(?i)[:{]id\b|PAYMENT_ID`).MatchString(step)
}

func indentedTexts(texts []lang.Text) lang.Text {
	return lang.Join("", lang.Raw("  "), lang.Join("\n  ", texts...))
}

// keys returns the settings that were found, each with why it was chosen.
func (f *finding) keys() []settings.Key {
	say := func(texts ...lang.Text) string { return redact.Printable(lang.Join("\n", texts...).In(f.language)) }
	keys := []settings.Key{{Name: "probe-sql", Values: []string{f.ProbeSQL}, Comment: say(slices.Concat(f.Reasons, f.Doubts)...)}}
	if len(f.Lock) > 0 {
		keys = append(keys, settings.Key{Name: "db-lock", Values: f.Lock, IsList: true, Comment: say(
			lang.T("A settlement writes these tables, and a repeat is not logged in them. Holding those writes back for under a second makes a race certain."))})
	}
	return keys
}

// print lets the user confirm the probe.
func (f *finding) print(out io.Writer) error {
	say := func(texts ...lang.Text) {
		fmt.Fprintln(out, redact.Printable(lang.Join("\n", texts...).In(f.language)))
	}
	say(f.Reasons...)
	say(lang.Raw("\n" + lang.T("Confirm that this is what your app holds for each payment:").In(f.language)))
	if err := printTable(out, f.readings); err != nil {
		return err
	}
	if len(f.Doubts) > 0 {
		say(lang.Raw("\n"+lang.T("Still open:").In(f.language)), indentedTexts(f.Doubts))
	}
	_, err := fmt.Fprintln(out)
	return err
}

// databaseKey writes --db with its password in a variable, and names that variable unless it is set already.
func (f *initFlags) databaseKey(language lang.Language) (key settings.Key, unset []string, err error) {
	typed := f.probe.database.url
	address, err := appdb.ParseAddress(typed)
	if err != nil {
		return key, nil, err
	}
	key = settings.Key{Name: databaseFlag, Comment: lang.T("The app's database. A probe only reads it.").In(language), HasVariables: true}
	whole, password := variableHolding(typed, `.`), variableHolding(address.Password(), `(?i)pass|_pwd`)
	switch {
	case address.Path() != "":
		typed = "sqlite:" + f.fromSettings(address.Path())
	case address.Password() == "":
		typed = address.With("")
	case whole != "":
		typed = "${" + whole + "}"
	case password != "":
		typed = address.With("${" + password + "}")
	default:
		typed, unset = address.With("${DB_PASSWORD}"), []string{"DB_PASSWORD"}
	}
	key.Values = []string{typed}
	return key, unset, nil
}

// variableHolding names an environment variable that has a value, and whose name matches a pattern.
func variableHolding(value, pattern string) string {
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		name, held, _ := strings.Cut(entry, "=")
		if held == value && regexp.MustCompile(`^[A-Za-z]\w*$`).MatchString(name) && regexp.MustCompile(pattern).MatchString(name) {
			return name
		}
	}
	return ""
}

// fromSettings returns a path as the settings must spell it, since theirs start from their own folder.
func (f *initFlags) fromSettings(path string) string {
	if absolute, err := filepath.Abs(path); err == nil && filepath.Dir(f.out) != "." {
		return absolute
	}
	return path
}
