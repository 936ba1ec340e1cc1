// Package option names what a user can set, for advice that both the command line and a Go test show.
package option

import "github.com/paydrill/paydrill/internal/shared/lang"

// Each reads as flags on the command line, and as a field of scenarios.Target in a Go test.
var (
	Probe           = flags(lang.Or("--probe-url", "--probe-cmd"), "Probe")
	ProbeURL        = flag("--probe-url", "Probe")
	ProbeState      = flag("--probe-state", "Probe")
	ProbeEffects    = flag("--probe-effects", "Probe")
	ProbePaths      = flags(lang.And("--probe-state", "--probe-effects"), "Probe")
	ProbeBalance    = flag("--probe-balance", "Read")
	Prepare         = flags(lang.Or("--prepare-url", "--prepare-cmd"), "Prepare")
	PrepareURL      = flag("--prepare-url", "Prepare")
	PrepareDirectly = flags(lang.Or("--prepare-sql", "--prepare-cmd"), "Prepare")
	Secret          = flag("--secret", "Secret")
	SecretFile      = flag("--secret-file", "Secret")
	AnySecret       = flags(lang.T("--secret or --secret-file, or set PAYDRILL_SECRET"), "Secret")
	OtherSecret     = flag("--other-secret", "OtherSecret")
	NoKey           = flag("--no-key", "NoKey")
	Fault           = flag("--fault-cmd", "Fault")
	Recover         = flag("--recover-cmd", "Recover")
	Restart         = flag("--restart-cmd", "Restart")
	Hold            = flag("--db-lock", "Hold")
	Listen          = flag("--listen", "Listen")
	Header          = flag("--header", "Header")
	CACert          = flags(lang.T("--ca-cert FILE"), "CACert")
	Insecure        = flag("--insecure", "Insecure")
	AllowRemote     = flag("--allow-remote", "AllowRemote")
	Settle          = flag("--settle", "Settle")
	KeyRefreshWait  = flag("--key-refresh-wait", "KeyRefreshWait")
	Wait            = flag("--wait", "Wait")
	Deadline        = flag("--deadline", "Deadline")
	Only            = flag("--only", "Only")
	Skip            = flag("--skip", "Skip")
	Events          = flag("--events", "Events")
	Set             = flag("--set", "Set")
	BalanceUnit     = flag("--balance-unit", "BalanceUnit")
	Currency        = flag("--currency", "Currencies")
	ReturnURL       = flag("--return-url", "ReturnURL")
	Concurrency     = flag("--concurrency", "Concurrency")
)

func flag(name, field string) lang.Text { return flags(lang.Raw(name), field) }

func flags(names lang.Text, field string) lang.Text {
	return lang.ByReader(names, lang.Raw("Target."+field))
}
