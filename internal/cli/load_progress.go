package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/paydrill/paydrill/internal/shared/redact"
)

// liveProgress keeps one line of a terminal up to date, and gives a log a line every few seconds.
func liveProgress(w io.Writer, progress func() (share float64, text string)) (done func()) {
	const cells, clearLine = 10, "\r\x1b[K"
	width, every := screenWidth(w), 250*time.Millisecond
	if width == 0 {
		every = 5 * time.Second
	}
	ctx, stop := context.WithCancel(context.Background())
	var shown sync.WaitGroup
	shown.Go(func() {
		for ticks := time.Tick(every); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			share, text := progress()
			if filled := int(cells * share); text != "" && width > 0 {
				fmt.Fprint(w, clearLine, redact.Excerpt(strings.Repeat("█", filled)+strings.Repeat("░", cells-filled)+" "+text, max(1, width-2)))
			} else if text != "" {
				fmt.Fprintf(w, "%3.0f%% %s\n", 100*share, text)
			}
		}
	})
	return func() {
		stop()
		if shown.Wait(); width > 0 {
			fmt.Fprint(w, clearLine)
		}
	}
}
