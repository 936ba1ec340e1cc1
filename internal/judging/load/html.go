package load

import (
	_ "embed"
	"html/template"
	"io"
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/redact"
	"github.com/paydrill/paydrill/reports"
)

//go:embed report.html
var pageTemplate string

// WriteHTML writes one page that holds no script and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("load").Funcs(template.FuncMap{"text": redact.Printable}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, map[string]any{
		"Report": r, "Style": template.CSS(reports.PageStyle()), "Outcome": r.outcome(),
		"Figures": r.figureRows(), "Steps": r.stepRows(), "Thresholds": r.thresholdRows(),
		"Plots": r.plots(), "Left": plotLeft, "Right": plotRight,
		"Details": []row{
			r.row("", lang.T("Receiver"), lang.Raw(r.Target)),
			r.row("", lang.T("Started"), lang.Raw(r.StartedAt.UTC().Format(time.DateTime)+" UTC")),
			r.row("", lang.T("Version"), lang.Raw("paydrill "+r.Version)),
		},
		"Label": map[string]string{
			"Title":      r.say(lang.T("Webhook load report")),
			"Stopped":    r.say(lang.T("Why the run stopped")),
			"Thresholds": r.say(lang.T("Thresholds")),
			"Steps":      r.say(lang.T("Rates tried")),
			"Notes":      r.say(lang.T("Notes")),
			"Rerun":      r.say(lang.T("Rerun")),
			"Footer":     r.say(lang.T("paydrill imitates the provider from its documentation, and is not affiliated with it. Credentials are redacted.")),
		},
	})
}
