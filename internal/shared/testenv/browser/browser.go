// Package browser drives Chromium for tests of pages.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/paydrill/paydrill/internal/shared/testenv"
)

// patience is long, because it only bounds a test that has already failed.
const patience = 60 * time.Second

// Browser is one Chromium. It is slow to start, so let subtests share it, each with its own Tab.
type Browser struct{ ctx context.Context }

// Start runs Chromium until the test ends. It can reach 127.0.0.1 and nothing else.
func Start(t testing.TB) *Browser {
	t.Helper()
	testenv.Slow(t)
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.NoSandbox, // CI runs as root
		chromedp.DisableGPU,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("accept-lang", "en-US"),
	)
	testenv.KeepInterfaces(t)
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}
	return &Browser{ctx}
}

// Tab is one page. Its methods end the test if they fail.
type Tab struct {
	t   testing.TB
	ctx context.Context

	mutex      sync.Mutex
	complaints []string
}

// Tab opens a blank tab, 1280 by 800, that closes when the test ends.
func (b *Browser) Tab(t testing.TB) *Tab {
	t.Helper()
	ctx, stop := chromedp.NewContext(b.ctx)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)); err != nil {
		t.Fatalf("opening a tab: %v", err)
	}
	tab := &Tab{t: t, ctx: ctx}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleWarning {
				tab.mutex.Lock()
				tab.complaints = append(tab.complaints, message.Text+" "+message.URL)
				tab.mutex.Unlock()
			}
		}
	}()
	return tab
}

// Complaints returns the console's errors and warnings so far. They include uncaught exceptions,
// failed requests and violations of the Content-Security-Policy.
func (tab *Tab) Complaints() []string {
	tab.mutex.Lock()
	defer tab.mutex.Unlock()
	return slices.Clone(tab.complaints)
}

// Run performs an action and returns its value.
func Run[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		tab.t.Fatalf("in Chromium: %v\nconsole: %q", err, tab.Complaints())
	}
	return value
}

// Eval returns the value of a JavaScript expression, or of the promise that it gives.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return Run(tab, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Do performs actions that have no value.
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	Run(tab, chromedp.Steps(steps...))
}

// Until waits for a JavaScript expression to be truthy.
func (tab *Tab) Until(expression string) {
	tab.t.Helper()
	for deadline := time.Now().Add(patience); !Eval[bool](tab, "Boolean("+expression+")"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			tab.t.Fatalf("never true: %s\nconsole: %q\npage:\n%.3000s", expression, tab.Complaints(), Eval[string](tab, "document.body.innerText"))
		}
	}
}

// Shows waits until an element that matches a CSS selector shows a text.
func (tab *Tab) Shows(selector, text string) {
	tab.t.Helper()
	tab.Until(fmt.Sprintf("[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && e.innerText.includes(%s))", Quote(selector), Quote(text)))
}

// Look sets the window's size, and its colour scheme: light or dark.
func (tab *Tab) Look(width, height int64, scheme string) {
	tab.t.Helper()
	tab.Do(chromedp.EmulateViewport(width, height), chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		return err
	}))
}

// Quote writes a text as a JavaScript string.
func Quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always can be
	return string(quoted)
}
