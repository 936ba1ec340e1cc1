package capture

import (
	"time"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Place is some lines of a file, counted from 1. The zero value is nowhere.
type Place struct {
	File        string
	First, Last int
}

// Pieces says how a request was pieced together from text.
type Pieces struct {
	// Signature, Timestamp and Arrival are the lines where each was found, or 0.
	Signature, Timestamp, Arrival int
	// Undone names the layers of quoting that were taken off the body, the outermost first.
	Undone []lang.Text
	// Sure says that the text has no other reading, so that a mismatch is not the reader's doing.
	Sure bool
}

// Hit is a POST in an access log, which has no body.
type Hit struct {
	Place Place
	URL   string
	// At is when it began, if the log says how long it took. Otherwise it may be when it ended.
	At     Moment
	Status int
	Took   time.Duration
}

// Mention is a row or a line with no body, which names an event or a payment.
type Mention struct {
	Place              Place
	EventID, PaymentID string
	At                 Moment
	// Row says that it is in a table, where each stands for something that was stored.
	Row bool
	// Amount is as the table has it, in a unit that is not known.
	Amount string
	// Kind is the same for mentions that say the same thing, ids and times apart.
	Kind uint64
}
