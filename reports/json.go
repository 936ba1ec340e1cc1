package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// WriteJSON writes the report in the form that Parse reads.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// Parse reads a saved report. It ignores keys that it does not know, since a schema may gain some.
func Parse(text []byte) (*Report, error) {
	var report Report
	err := json.Unmarshal(text, &report)
	syntax, misfit := new(json.SyntaxError), new(json.UnmarshalTypeError)
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return nil, lang.Errorf("it is empty")
	case errors.As(err, &syntax):
		return nil, lang.Errorf("line %d is not valid JSON (%w); the file should hold what --json wrote, and nothing else", lineAt(text, syntax.Offset), err)
	case report.Schema > Schema:
		return nil, lang.Errorf("its schema is %d, and this paydrill reads up to %d; upgrade paydrill", report.Schema, Schema)
	case errors.As(err, &misfit) && misfit.Field != "":
		return nil, lang.Errorf("on line %d, %s cannot be a JSON %s", lineAt(text, misfit.Offset), misfit.Field, misfit.Value)
	case err != nil && report.Schema > 0:
		return nil, lang.Errorf("a time or a body in it is damaged: %w", err)
	case report.Schema < 1 || report.Verdict == "" || report.Checks == nil:
		return nil, lang.Errorf("it is not a report: one has schema, verdict and checks, as check, run and storm write them with --json")
	}
	for _, check := range report.Checks {
		if !slices.Contains(bySeverity(), check.Status) {
			return nil, lang.Errorf("check %.80q has the status %.80q, which is none of %v", check.ID, check.Status, bySeverity())
		}
	}
	report.Conclude() // what is shown follows the checks, whatever an edited file claims
	return &report, nil
}

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:max(0, min(offset-1, int64(len(text))))], []byte("\n"))
}
