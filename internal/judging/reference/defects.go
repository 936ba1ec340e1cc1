package reference

// Defect names one mistake that a receiver can make. Each is as narrow as it can be, so that it
// trips as few checks as possible.
type Defect string

// A valid event is refused.
const (
	KeyHexDecoded       Defect = "key-hex-decoded"
	KeyWithNewline      Defect = "key-with-newline"
	KeyPrefixStripped   Defect = "key-prefix-stripped"
	OtherSeparator      Defect = "other-separator"
	SecondsForMillis    Defect = "seconds-for-millis"
	SignsBodyAlone      Defect = "signs-body-alone"
	SecretUnset         Defect = "secret-unset"
	ReencodesWithSpaces Defect = "reencodes-with-spaces"
	ExpectsBareHex      Defect = "expects-bare-hex"
	LocksOut            Defect = "locks-out"
)

// Some valid events are refused or lost.
const (
	CrashesOnOutcome         Defect = "crashes-on-outcome"
	NeedsAmount              Defect = "needs-amount"
	CrashesOnNullReference   Defect = "crashes-on-null-reference"
	CrashesOnAbsentReference Defect = "crashes-on-absent-reference"
	DropsReaperEvents        Defect = "drops-reaper-events"
	IgnoresPayouts           Defect = "ignores-payouts"
	RefusesOwnTxReversal     Defect = "refuses-own-tx-reversal"
	ReencodesCompact         Defect = "reencodes-compact"
	StripsLineBreaks         Defect = "strips-line-breaks"
	ReadsLatin1              Defect = "reads-latin1"
	SanitisesBody            Defect = "sanitises-body"
	ReadsByPosition          Defect = "reads-by-position"
	RefusesUnknownFields     Defect = "refuses-unknown-fields"
	CrashesOnEmoji           Defect = "crashes-on-emoji"
	RefusesDecimals          Defect = "refuses-decimals"
	RefusesBigIntegers       Defect = "refuses-big-integers"
	CrashesOnUnknownType     Defect = "crashes-on-unknown-type"
	ExactContentType         Defect = "exact-content-type"
	ReadsOnce                Defect = "reads-once"
	RefusesTestEvent         Defect = "refuses-test-event"
	CaseSensitiveHeaders     Defect = "case-sensitive-headers"
)

// A forgery gets through, or does harm.
const (
	VerifiesNothing       Defect = "verifies-nothing"
	SkipsMissingSignature Defect = "skips-missing-signature"
	SkipsEmptySignature   Defect = "skips-empty-signature"
	ComparesPrefix        Defect = "compares-prefix"
	IgnoresFirstByte      Defect = "ignores-first-byte"
	IgnoresLastByte       Defect = "ignores-last-byte"
	AcceptsEmptyKey       Defect = "accepts-empty-key"
	AcceptsOtherSecret    Defect = "accepts-other-secret"
	ChecksShapeOnly       Defect = "checks-shape-only"
	ActsThenRefuses       Defect = "acts-then-refuses"
	CrashesOnOddSignature Defect = "crashes-on-odd-signature"
	TrustsTypeHeader      Defect = "trusts-type-header"
)

// Freshness.
const (
	NoFreshness               Defect = "no-freshness"
	ChecksPastOnly            Defect = "checks-past-only"
	OneMinuteWindow           Defect = "one-minute-window"
	ComparesTimeOfDay         Defect = "compares-time-of-day"
	AllowsUnreadableTimestamp Defect = "allows-unreadable-timestamp"
	AllowsMissingTimestamp    Defect = "allows-missing-timestamp"
)

// Duplicates and order.
const (
	ConflictOnDuplicate      Defect = "conflict-on-duplicate"
	NoDedupe                 Defect = "no-dedupe"
	DedupesOnBody            Defect = "dedupes-on-body"
	RemembersLastOnly        Defect = "remembers-last-only"
	ChecksThenInserts        Defect = "checks-then-inserts"
	MarksSeenBeforeVerifying Defect = "marks-seen-before-verifying"
	DedupesOnHeader          Defect = "dedupes-on-header"
	DedupesOnPayment         Defect = "dedupes-on-payment"
	LastWriteWins            Defect = "last-write-wins"
	UnknownIsFinal           Defect = "unknown-is-final"
)

// Timing, confirmation and storage.
const (
	SlowOnFailed           Defect = "slow-on-failed"
	GlobalLock             Defect = "global-lock"
	WaitsOnLookup          Defect = "waits-on-lookup"
	PaysAgainOnUnknown     Defect = "pays-again-on-unknown"
	NeverLooksUp           Defect = "never-looks-up"
	TrustsWebhook          Defect = "trusts-webhook"
	DropsOnLookupFailure   Defect = "drops-on-lookup-failure"
	MarksSeenBeforeWriting Defect = "marks-seen-before-writing"
	AcknowledgesUnstored   Defect = "acknowledges-unstored"
)

// Keys.
const (
	UsesFirstKey        Defect = "uses-first-key"
	TriesEveryKey       Defect = "tries-every-key"
	SkipsUnknownKid     Defect = "skips-unknown-kid"
	NeverRefetchesKeys  Defect = "never-refetches-keys"
	AlwaysRefetchesKeys Defect = "always-refetches-keys"
)

// These take three deliveries for one payment, so only a storm finds them.
const (
	ReversalForgetsSeen Defect = "reversal-forgets-seen"
	RepeatWedgesPayment Defect = "repeat-wedges-payment"
)

// DefectInfo says what a receiver with the defect does, and whose receivers can have it.
type DefectInfo struct {
	Defect      Defect
	Description string
	Providers   []string
	Money       bool // it is in the books, not in how events are taken
	Crash       bool // it shows only when the process is killed
	StormOnly   bool // a Money defect that no check's story shows
}

type defectRow struct {
	defect      Defect
	description string
	providers   []string
}

// Defects lists every defect.
func Defects() (all []DefectInfo) {
	add := func(rows []defectRow, info DefectInfo) {
		for _, row := range rows {
			info.Defect, info.Description, info.Providers = row.defect, row.description, row.providers
			all = append(all, info)
		}
	}
	add(deliveryDefects(), DefectInfo{})
	add(crashDefects(), DefectInfo{Crash: true})
	add(moneyDefects(), DefectInfo{Money: true})
	add(stormOnlyMoneyDefects(), DefectInfo{Money: true, StormOnly: true})
	return all
}

func deliveryDefects() []defectRow {
	var (
		all          = []string{bolivar, rivopay, alibanca}
		hmac         = []string{bolivar, rivopay}
		lookup       = []string{bolivar, alibanca}
		onlyBolivar  = []string{bolivar}
		onlyRivopay  = []string{rivopay}
		onlyAlibanca = []string{alibanca}
	)
	return []defectRow{
		{KeyHexDecoded, "decodes the key from hex instead of using it as text", onlyRivopay},
		{KeyWithNewline, "keeps a trailing newline on the key", hmac},
		{KeyPrefixStripped, "strips whsec_ from the key", onlyBolivar},
		{OtherSeparator, "joins timestamp and body with the other provider's separator", hmac},
		{SecondsForMillis, "reads the timestamp as seconds", onlyBolivar},
		{SignsBodyAlone, "leaves the timestamp out of the signed bytes", hmac},
		{SecretUnset, "verifies with the empty key, as its secret is unset", hmac},
		{ReencodesWithSpaces, "verifies over JSON written again as Python does, with spaces", all},
		{ExpectsBareHex, "compares against hex without the sha256= prefix", hmac},
		{LocksOut, "refuses everything after five bad signatures", all},

		{CrashesOnOutcome, "answers 500 to every event of one outcome", all},
		{NeedsAmount, "answers 500 to a settlement with no amount", onlyBolivar},
		{CrashesOnNullReference, "answers 500 when reference is null", onlyBolivar},
		{CrashesOnAbsentReference, "answers 500 when a payload that is not bare has no reference", onlyBolivar},
		{DropsReaperEvents, "acknowledges reaper-resolved events, and its worker drops them", onlyBolivar},
		{IgnoresPayouts, "acknowledges payouts and does nothing with them", onlyRivopay},
		{RefusesOwnTxReversal, "answers 404 to the reversal of a txId that it does not know", onlyRivopay},
		{ReencodesCompact, "verifies over compact JSON written again in the same key order, as Node does", all},
		{StripsLineBreaks, "strips line breaks before verifying", all},
		{ReadsLatin1, "reads the body as Latin-1, so raw accents break the signature", all},
		{SanitisesBody, "strips tags and percent codes before verifying, as a sanitiser of text fields does", all},
		{ReadsByPosition, "answers 400 when the keys come in another order", all},
		{RefusesUnknownFields, "answers 400 to a field that it does not know", all},
		{CrashesOnEmoji, "answers 500 to a character of four UTF-8 bytes", all},
		{RefusesDecimals, "answers 400 to a number like 1.0", all},
		{RefusesBigIntegers, "answers 400 to an integer above 2^53", all},
		{CrashesOnUnknownType, "answers 500 to an event type that it does not know", all},
		{ExactContentType, "answers 415 unless Content-Type is exactly application/json", all},
		{ReadsOnce, "takes the first read of the body for all of it", all},
		{RefusesTestEvent, "answers 400 to the test event", onlyBolivar},
		{CaseSensitiveHeaders, "finds the signature header only in the provider's letter case", all},

		{VerifiesNothing, "checks neither signature nor timestamp", all},
		{SkipsMissingSignature, "skips verification when the signature header is missing", all},
		{SkipsEmptySignature, "skips verification when the signature header is empty", all},
		{ComparesPrefix, "compares only as many characters as were sent, if any", hmac},
		{IgnoresFirstByte, "ignores the first byte of the signature", hmac},
		{IgnoresLastByte, "ignores the last byte of the signature", hmac},
		{AcceptsEmptyKey, "also accepts the empty key", hmac},
		{AcceptsOtherSecret, "also accepts the other rail's key", onlyRivopay},
		{ChecksShapeOnly, "takes any well-formed signature, so another key, body or timestamp passes", all},
		{ActsThenRefuses, "acts on an event with a bad signature, then answers 401", all},
		{CrashesOnOddSignature, "answers 500 to a missing, short, long or non-ASCII signature", all},
		{TrustsTypeHeader, "believes the unsigned event-type header over the body", hmac},

		{NoFreshness, "never looks at the timestamp", hmac},
		{ChecksPastOnly, "accepts any timestamp in the future", hmac},
		{OneMinuteWindow, "allows one minute instead of five", hmac},
		{ComparesTimeOfDay, "compares only the time of day, so a day-old event passes", hmac},
		{AllowsUnreadableTimestamp, "lets a timestamp that it cannot read through", hmac},
		{AllowsMissingTimestamp, "lets a missing timestamp through", hmac},

		{ConflictOnDuplicate, "answers 409 to a duplicate", all},
		{NoDedupe, "acts on every delivery", all},
		{DedupesOnBody, "dedupes on a hash of the body, which a real retry changes", onlyBolivar},
		{RemembersLastOnly, "remembers only the last event", all},
		{ChecksThenInserts, "looks for the id and inserts it in two steps, so copies race", all},
		{MarksSeenBeforeVerifying, "lets a refused event use up its id", all},
		{DedupesOnHeader, "dedupes on the unsigned x-event-id header", onlyBolivar},
		{DedupesOnPayment, "dedupes on the payment id alone, so it drops a payment's second event", all},
		{LastWriteWins, "lets a late event overwrite a later state", all},
		{UnknownIsFinal, "never moves a payment on from unknown", onlyAlibanca},

		{SlowOnFailed, "answers failed events after the deadline", all},
		{GlobalLock, "spends an eighth of the deadline on each event under one lock, so a burst overruns", all},
		{WaitsOnLookup, "waits for the payment lookup before answering, with no time-out", lookup},
		{PaysAgainOnUnknown, "issues a new payment for one that is unknown", onlyAlibanca},
		{NeverLooksUp, "never reads the payment back", lookup},
		{TrustsWebhook, "reads the payment back, but believes the webhook", onlyAlibanca},
		{DropsOnLookupFailure, "drops the event when the lookup fails", lookup},
		{MarksSeenBeforeWriting, "keeps the id when the write fails, so the retry is taken for a duplicate", all},
		{AcknowledgesUnstored, "answers 2xx though the write failed", all},

		{UsesFirstKey, "uses only the first key of the JWKS", onlyAlibanca},
		{TriesEveryKey, "ignores the kid and tries every key", onlyAlibanca},
		{SkipsUnknownKid, "skips verification for a kid that it does not know", onlyAlibanca},
		{NeverRefetchesKeys, "fetches the JWKS once and never again", onlyAlibanca},
		{AlwaysRefetchesKeys, "fetches the JWKS for every unknown kid", onlyAlibanca},

		{ReversalForgetsSeen, "forgets a payment's event ids on reversal, so settle, reverse, settle credits twice", hmac},
		{RepeatWedgesPayment, "drops the reversal of a payment whose settlement was repeated", hmac},
	}
}
