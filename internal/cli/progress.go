package cli

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/paydrill/paydrill/internal/shared/terminal"
)

// stepProgress keeps one line on a terminal up to date, and writes nothing anywhere else.
func stepProgress(w io.Writer, total int) (started func(name string), done func()) {
	line, step := terminal.Progress{Out: w, Width: screenWidth(w)}, 0
	return func(name string) {
		line.Show(float64(step)/float64(max(1, total)), fmt.Sprintf("%d/%d %s", step+1, total, name))
		step++
	}, line.Clear
}

// liveProgress keeps one line of a terminal up to date, and gives a log a line every few seconds.
func liveProgress(w io.Writer, progress func() (share float64, text string)) (done func()) {
	line, every := terminal.Progress{Out: w, Width: screenWidth(w)}, 250*time.Millisecond
	if line.Width == 0 {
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
			if share, text := progress(); text != "" && line.Width > 0 {
				line.Show(share, text)
			} else if text != "" {
				fmt.Fprintf(w, "%3.0f%% %s\n", 100*share, text)
			}
		}
	})
	return func() {
		stop()
		shown.Wait()
		line.Clear()
	}
}
